#!/usr/bin/env bash
# Times `rtsmeasure report` and `compare` on a real results directory whose runs
# are multiplied: into many cases of two repeats, and into many repeats of one
# case. The peer is jq, which only parses the same results.json.
#
#   scripts/bench/reports.sh [RUNS...]     multiples of 8; default 1000 10000 100000
#
# Needs jq and GNU time.
set -euo pipefail
export LC_ALL=C

[[ $# -gt 0 ]] || set -- 1000 10000 100000
root=$(cd "$(dirname "$0")/../.." && pwd)
sample=$root/cmd/rtsmeasure/testdata/format1/results
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
go build -C "$root" -o "$scratch/" ./cmd/rtsmeasure
cd "$scratch"

# multiply RUNS CASES makes the directory "many" from the sample's 8 runs. The
# bytes vary, so that there are intervals to work out.
multiply() {
	rm -rf many
	cp -r "$sample" many
	jq -c --argjson runs "$1" --argjson cases "$2" '
		.planned = $runs | .runs = [range($runs / 8) as $n | .runs[]
			| .repeat += 2 * ($n / $cases | floor) | .seed = .repeat | .params.scouts = $n % $cases + 1
			| .down.bytes += $n % 97 | .down.payload += $n % 97]' "$sample/results.json" >many/results.json
}

# measure COMMAND... prints the seconds and the peak MB of one run.
measure() {
	command time -f '%e %M' -o usage "$@" >/dev/null
	awk '{ printf "%s %f ", $1, $2 * 1024 / 1e6 }' usage
}

echo 'Wall time and peak memory of one run. compare reads the directory twice.'
printf '%-7s %7s %16s %8s %16s %16s %10s\n' many runs report page compare 'jq .format' report/jq
for shape in cases repeats; do
	for runs; do
		cases=1
		[[ $shape == repeats ]] || cases=$((runs / 8))
		multiply "$runs" "$cases"
		{
			measure ./rtsmeasure report many
			measure ./rtsmeasure compare many many --max-increase 5%
			measure jq .format many/results.json
			wc -c <many/report.html
		} >figures
		# Without this, a report of fewer runs would look faster.
		[[ $(wc -l <many/results.csv) -eq $((runs + 1)) ]]
		awk -v shape="$shape" -v runs="$runs" '{
			printf "%-7s %7d %6.2f s %4.0f MB %5.1f MB %6.2f s %4.0f MB %6.2f s %4.0f MB %10.1f\n",
				shape, runs, $1, $2, $7 / 1e6, $3, $4, $5, $6, $1 / ($5 > 0 ? $5 : 0.01)
		}' figures
	done
done
