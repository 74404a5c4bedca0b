#!/usr/bin/env bash
# Measures every figure of docs/figures.md, beside its peers. Run it as root on a
# quiet machine. Give the parts to run, or none for all (about an hour).
#
#   parts: bandwidth others findings runs large exec link tick analyze reports audit play loss
#
# Results directories are left in $OUT if that is set. Debian packages, beyond
# those of .ci/run: jq hyperfine time iproute2 tcpdump vde-switch vde-wirefilter
# curl iperf3 irtt iputils-ping netpanzer xvfb xdotool
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export OUT=${OUT:-$work}
tool=$work/rtsmeasure
CGO_ENABLED=0 go build -o "$tool" ./cmd/rtsmeasure

# veil was tuned on seeds below 100.
measure() {
	local name=$1
	shift
	"$tool" run --seed 1001 --out "$OUT/$name" "$@"
}

[[ $# -gt 0 ]] || set -- bandwidth others findings runs large exec link tick analyze reports audit play loss
for part; do
	printf '\n== %s\n' "$part"
	case $part in
	bandwidth) measure bandwidth --suite bandwidth --repeat 10 ;;
	others)
		measure 4g --suite bandwidth --protocol batched,delta,veil --profile 4g --repeat 3
		measure modem --scenario battle --set units=750 --protocol batched,delta,lockstep,veil --profile modem --repeat 5
		;;
	findings)
		scripts/bench/runs.sh study
		"$tool" report "$OUT/study" --format markdown | sed -n "/The thesis's findings/,\$p"
		;;
	runs) scripts/bench/runs.sh main crowd battle long commands tenfold ;;
	link)
		scripts/bench/link.sh
		scripts/bench/backends.sh
		;;
	tick)
		go run ./scripts/bench/tickbench
		scripts/bench/paths.sh
		;;
	large | exec | analyze | reports | audit | play) "scripts/bench/$part.sh" ;;
	loss) go test ./rts/protocol/veil -run '^$' -bench Loss -benchtime 1x ;;
	*) echo "figures.sh: unknown part $part" >&2 && exit 2 ;;
	esac
done
