#!/usr/bin/env bash
# Times `rtsmeasure analyze` and `tshark -q -z conv,udp` on one generated
# capture, and measures our peak memory at that size and at ten times it.
# Then times it in every format as the flows multiply, and as the same number of
# packets is spread over a longer time.
#
#   scripts/bench/analyze.sh [PACKETS [CLIENTS]]
#
# Needs tshark, hyperfine, jq and GNU time.
set -euo pipefail
export LC_ALL=C

packets=${1:-1000000}
clients=${2:-100}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
go build -C "$(dirname "$0")/../.." -o "$scratch/" ./cmd/rtsmeasure ./scripts/bench/gencapture
cd "$scratch"
./gencapture -packets "$packets" -clients "$clients" >capture.pcapng

# peak_mb COMMAND... prints the command's peak resident memory, and leaves its
# output in the file "output".
peak_mb() {
	command time -f %M -o peak "$@" >output
	awk '{ printf "%.1f", $1 * 1024 / 1e6 }' peak
}

# Without this, a run that read less would look faster.
expect_packets() {
	jq -e --argjson want "$1" '.packets == $want and .complete' output >/dev/null
}

ours_mb=$(peak_mb ./rtsmeasure analyze --format json capture.pcapng)
expect_packets "$packets"
tenfold_mb=$(./gencapture -packets $((10 * packets)) -clients "$clients" | peak_mb ./rtsmeasure analyze --format json -)
expect_packets $((10 * packets))

hyperfine --shell none --style none --warmup 1 --runs 10 --export-json ours.json './rtsmeasure analyze capture.pcapng'
hyperfine --shell none --style none --runs 3 --export-json tshark.json 'time -f %M -o peak tshark -q -z conv,udp -r capture.pcapng'
ours=$(jq '.results[0].median' ours.json)
theirs=$(jq '.results[0].median' tshark.json)

echo "$packets packets in $((2 * clients)) flows, $(($(wc -c <capture.pcapng) / 1000000)) MB of pcapng; median wall time"
awk -v ours="$ours" -v theirs="$theirs" -v mb="$ours_mb" -v tenfold="$tenfold_mb" '{
	printf "rtsmeasure analyze      %7.3f s  %7.1f MB  (%.1f MB at ten times the packets)\n", ours, mb, tenfold
	printf "tshark -q -z conv,udp   %7.3f s  %7.1f MB\n", theirs, $1 * 1024 / 1e6
	printf "ratio                   %7.1f    %7.1f\n", theirs / ours, $1 * 1024 / 1e6 / mb
}' peak

# row LABEL GENCAPTURE-FLAGS... prints one run's seconds and peak MB for each way
# to print.
row() {
	local label=$1 way cells=
	shift
	./gencapture -packets "$packets" "$@" >capture.pcapng
	./rtsmeasure analyze --format json capture.pcapng >output
	expect_packets "$packets"
	local flows
	flows=$(grep -c '"transport"' output)
	for way in table markdown html json csv 'table --top 0'; do
		# shellcheck disable=SC2086 # a way may be several words
		command time -f '%e %M' -o usage ./rtsmeasure analyze capture.pcapng --format $way >/dev/null
		cells+=$(awk '{ printf " %6.2f s %4.0f MB", $1, $2 * 1024 / 1e6 }' usage)
	done
	printf '%-10s %7d%s\n' "$label" "$flows" "$cells"
}

printf '\n%s packets; wall time and peak memory of one run\n' "$packets"
printf '%-10s %7s' lasting flows
printf ' %16s' table markdown html json csv '--top 0'
printf '\n'
for many in 100 1000 10000 100000; do
	row '100 s' -clients "$many" -duration 100s
done
for seconds in 1000 100000; do
	row "$seconds s" -clients 100 -duration "${seconds}s"
done
