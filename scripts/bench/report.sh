#!/usr/bin/env bash
# Times `rtsmeasure report` on the study suite, against the target of 5 s.
#
#   scripts/bench/report.sh [DIR]
#
# DIR holds the results of `run --suite study --repeat 10`. Without it, the
# script makes as many runs, of 2 s each, whose replays are shorter.
#
# Needs hyperfine and jq.
set -euo pipefail
export LC_ALL=C

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
CGO_ENABLED=0 go build -C "$(dirname "$0")/../.." -o "$scratch/" ./cmd/rtsmeasure
if (($#)); then
	"$scratch/rtsmeasure" report "$1" --out "$scratch/study" >/dev/null
else
	"$scratch/rtsmeasure" run --suite study --repeat 10 --duration 2s --out "$scratch/study" >/dev/null
fi
cd "$scratch"

hyperfine --shell none --style none --warmup 1 --runs 5 --export-json time.json './rtsmeasure report study'
awk -v seconds="$(jq '.results[0].median' time.json)" -v runs="$(jq '.runs | length' study/results.json)" \
	-v bytes="$(wc -c <study/report.html)" -v charts="$(find study/charts -name '*.svg' | wc -l)" 'BEGIN {
	printf "%d runs, %d charts, a page of %.1f MB; median wall time\n", runs, charts, bytes / 1e6
	printf "rtsmeasure report   %6.2f s\n", seconds
	printf "target              %6.2f s\n", 5
	printf "ratio               %6.1f\n", 5 / seconds
}'
