#!/usr/bin/env bash
# Measures `rtsmeasure run` on large inputs, at a tenth of each limit and just
# under it. Give the parts to run, or none for all (about a minute).
#
#   parts: orders units groups terrain map cases traces
#
# "first run" is the time until a run begins: reading, checking and saving the
# plan. "overhead" is what that run then takes beyond its match. Memory is the
# peak of all processes together (RSS). Set $TOOL to measure another build, and
# $SHARES to other percentages of the limits.
set -euo pipefail
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tool=$work/rtsmeasure
if [[ -v TOOL ]]; then cp "$TOOL" "$tool"; else CGO_ENABLED=0 go build -o "$tool" ./cmd/rtsmeasure; fi

# resident prints the pages that this build's processes hold.
resident() {
	find /proc/[0-9]*/exe -maxdepth 0 -lname "$tool" -printf '%h/statm\n' 2>/dev/null |
		xargs -r cat 2>/dev/null | awk '{ pages += $2 } END { print pages + 0 }' || true
}

# timed LABEL ARGUMENT... starts a plan of 1 s matches, and stops it after one.
timed() {
	local label=$1 out=$work/out began=$EPOCHREALTIME first='' ended='' peak=0 pages
	shift
	"$tool" run --protocol command --repeat 1 --duration 1s --jobs 1 --out "$out" "$@" >"$work/log" 2>&1 &
	local running=$!
	while kill -0 "$running" 2>/dev/null; do
		pages=$(resident)
		peak=$((pages > peak ? pages : peak))
		[[ -n $first || ! -d $out/runs ]] || first=$EPOCHREALTIME
		if [[ -z $ended ]] && compgen -G "$out/runs/*/logs/*.run.json" >/dev/null; then
			ended=$EPOCHREALTIME
			kill "$running" 2>/dev/null || true
		fi
		sleep 0.05
	done
	wait "$running" || true
	if ! grep -qs '"seconds": 1' "$out"/runs/*/logs/*.run.json; then
		cat "$work/log" >&2
		exit 1
	fi
	awk -v label="$label" -v began="$began" -v first="$first" -v ended="${ended:-$EPOCHREALTIME}" -v bytes=$((peak * $(getconf PAGESIZE))) \
		'BEGIN { printf "%-44s first run %6.2f s   overhead %6.2f s   %5.0f MB\n", label, first - began, ended - first - 1, bytes / 1e6 }'
	rm -rf "$out"
}

# fill BYTES AWK-EXPRESSION prints the expression for i = 0, 1, … while it fits.
fill() {
	awk -v room="$1" "BEGIN { srand(1); for (i = 0; (room -= length(line = $2) + 1) > 0; i++) print line }"
}

# rows SIDE INDENT prints a square of terrain, about a tenth of it blocked.
rows() {
	awk -v side="$1" -v indent="$2" 'BEGIN {
		srand(1)
		for (i = 0; i < 16 * side; i++) strip = strip (rand() < 0.1 ? "T" : ".")
		for (y = 0; y < side; y++) print indent substr(strip, 1 + int(rand() * 15 * side), side)
	}'
}

armies='groups:
  - {player: red, count: 100}
  - {player: blue, count: 100}'

# scenario LABEL times the scenario whose text, after the format, is on standard input.
scenario() {
	{ echo "format: 1" && cat; } >"$work/large.yaml"
	timed "$1, $(numfmt --to=iec-i --suffix=B "$(stat -c %s "$work/large.yaml")")" --scenario "$work/large.yaml" --profile clean
}

# measure PART PERCENT
measure() {
	local bytes=$((16 * 1024 * 1024 * $2 / 100 - 1000)) side
	side=$(awk -v share="$2" 'BEGIN { print int(4096 * sqrt(share / 100)) }')
	case $1 in
	orders)
		scenario "orders to one unit each" < <(
			printf 'map: {size: [64, 64]}\n%s\norders:\n' "$armies"
			fill "$bytes" 'sprintf("  - {player: %s, at: %dms, to: [%d, %d], units: [%d]}", i % 2 ? "red" : "blue", i * 20, rand() * 64, rand() * 64, rand() * 100)'
		) ;;
	units)
		scenario "orders to 100 units each" < <(
			printf 'map: {size: [64, 64]}\n%s\norders:\n' "$armies"
			fill "$bytes" 'sprintf("  - {player: %s, at: %dms, to: [%d, %d], units: ['"$(seq -s ', ' 0 99)"']}", i % 2 ? "red" : "blue", i * 150, rand() * 64, rand() * 64)'
		) ;;
	groups)
		scenario "named groups, most of them empty" < <(
			printf 'map: {size: [64, 64]}\ngroups:\n'
			fill "$bytes" 'sprintf("  - {name: g%d, player: %s, count: %d, area: [[0, 0], [63, 63]]}", i, i % 2 ? "red" : "blue", i < 200)'
		) ;;
	terrain)
		side=$((side - 4))
		scenario "drawn terrain, $side x $side" < <(printf '%s\nmap:\n rows: |\n' "$armies" && rows "$side" '  ') ;;
	map)
		{ printf 'type octile\nheight %d\nwidth %d\nmap\n' "$side" "$side" && rows "$side" ''; } >"$work/large.map"
		printf 'format: 1\nmap: {size: [64, 64]}\n%s\n' "$armies" >"$work/standing.yaml"
		timed "--map, $side x $side" --scenario "$work/standing.yaml" --map "$work/large.map" --profile clean ;;
	cases)
		timed "$((1000 * $2)) cases" --scenario battle --set units=1..1000 --set "orders=1..$2" --profile clean ;;
	traces)
		awk -v lines=$((100000 * $2)) 'BEGIN { srand(1); while (lines--) print ms += int(rand() * 4) }' >"$work/long.trace"
		seq -f '- {name: p%g, delay: 5ms, trace: long.trace}' $((10 * $2)) >"$work/links.yaml"
		timed "$((10 * $2)) profiles, a trace of $((100000 * $2)) lines" --scenario pass-by --profile "$work/links.yaml" ;;
	*) echo "large.sh: unknown part $1" >&2 && exit 2 ;;
	esac
}

[[ $# -gt 0 ]] || set -- orders units groups terrain map cases traces
for part; do
	for share in ${SHARES:-10 100}; do
		measure "$part" "$share"
	done
done
