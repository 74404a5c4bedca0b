#!/usr/bin/env bash
# Measures every figure of docs/figures.md, beside its peers. Run it as root on a
# quiet machine. Give the parts to run, or none for all (about two hours). A part
# that fails does not stop the next.
#
#   On the wire      bandwidth real modem whole skirmish transports colyseus findings
#   In virtual time  payload loss audit
#   Time and memory  runs large recordings read logging serve tick analyze reports play
#   Accuracy         exec link gate
#
#   $OUT         where to leave the results directories
#   $RECORDINGS  a folder of scenario files that point at whole recorded matches, for the
#                parts real, payload and tick (in place of the built-in recordings), and for
#                whole, recordings and read (which need it)
#   $REPEAT      fewer or more repeats for the parts on the wire
#
# Debian packages, beyond those of .ci/run: jq hyperfine time iproute2 tcpdump
# vde-switch vde-wirefilter curl iperf3 irtt iputils-ping netpanzer xvfb xdotool
set -euo pipefail
[[ ! -v OUT ]] || OUT=$(realpath -m "$OUT")
[[ ! -v RECORDINGS ]] || RECORDINGS=$(realpath -e "$RECORDINGS")
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export OUT=${OUT:-$work}
mkdir -p "$OUT"
CGO_ENABLED=0 go build -o "$work/" ./cmd/rtsmeasure ./scripts/bench/{leads,payload,readbench,serve,skirmish,tickbench}
tool=$work/rtsmeasure

recordings=(0ad-duel 0ad-teams spring-clash)
[[ ! -v RECORDINGS ]] || recordings=("$RECORDINGS"/*.yaml)

# measure NAME REPEATS ARGUMENT... runs a plan, and prints its table and veil's leads.
# A run that stays invalid shows in both. veil was tuned on seeds below 100.
measure() {
	"$tool" run --seed 1001 --out "$OUT/$1" --repeat "${REPEAT:-$2}" "${@:3}" || true
	"$work/leads" "$OUT/$1" | tee "$OUT/$1.md"
}

veil_benchmark() {
	go test ./rts/protocol/veil -run '^$' -benchtime 1x -bench "$@" ${RECORDINGS:+-args -recordings "$RECORDINGS"}
}

run_part() {
	local file tolerance
	case $1 in
	bandwidth) measure bandwidth 5 --suite bandwidth ;;
	real) measure real 1 --scenario "$(IFS=, && echo "${recordings[*]}")" --protocol delta,veil --tolerance 0,0.0625 --profile clean,lossy ;;
	modem)
		measure modem-exact 1 --scenario spring-clash --protocol delta,veil --profile modem
		measure modem-near 1 --scenario spring-clash --protocol delta,veil --profile modem --tolerance 0.0625 --send-rate 10
		;;
	skirmish)
		time measure skirmish-4g 3 --scenario skirmish --set players=4 --set units=300 --profile 4g
		measure skirmish 3 --scenario skirmish --duration 60s --protocol delta,veil --profile clean
		"$work/skirmish" ticks
		"$work/skirmish" compare
		;;
	transports) measure transports 1 --scenario 0ad-teams --protocol veil --profile clean --transport plain,tls,quic ;;
	colyseus)
		scripts/bench/colyseus.sh --duration 30s --repeat "${REPEAT:-1}" --out "$OUT/colyseus" || true
		"$work/leads" "$OUT/colyseus" | tee "$OUT/colyseus.md"
		;;
	findings)
		scripts/bench/runs.sh study
		"$tool" report "$OUT/study" --format markdown | sed -n "/The thesis's findings/,\$p"
		;;
	payload)
		for tolerance in 0 0.0625; do
			echo "Within $tolerance tiles"
			"$work/payload" -protocol delta,veil -tolerance "$tolerance" "${recordings[@]}"
		done
		veil_benchmark Real -v
		;;
	loss) veil_benchmark Loss ;;
	runs) scripts/bench/runs.sh main crowd battle long commands tenfold ;;
	whole | recordings) scripts/bench/runs.sh "$1" ;;
	read)
		for file in "${RECORDINGS:?needs a folder of recordings}"/*.yaml; do
			basename "$file" .yaml
			"$work/readbench" "$RECORDINGS/$(awk '$1 == "file:" { print $2 }' "$file")" "$(awk '$1 == "tile:" { print $2 }' "$file")"
		done
		;;
	serve)
		"$work/serve" 0ad-teams
		"$work/serve" -transport tls 0ad-teams
		;;
	tick)
		veil_benchmark Tick
		"$work/tickbench"
		scripts/bench/paths.sh
		;;
	link)
		scripts/bench/link.sh
		scripts/bench/backends.sh
		;;
	large | exec | analyze | reports | audit | play | logging | gate) "scripts/bench/$1.sh" ;;
	*) echo "figures.sh: unknown part $1" >&2 && exit 2 ;;
	esac
}

[[ $# -gt 0 ]] || set -- bandwidth real modem skirmish transports colyseus findings payload loss audit \
	runs large ${RECORDINGS:+whole recordings read} logging serve tick analyze reports play exec link gate
failed=()
for part; do
	printf '\n== %s\n' "$part"
	SECONDS=0
	# Under "if" or "||", the shell would ignore errors inside the part.
	set +e
	(
		set -e
		run_part "$part"
	)
	status=$?
	set -e
	[[ $status == 0 ]] || failed+=("$part")
	echo "== $part took $SECONDS s"
done
[[ ${#failed[@]} == 0 ]] || { echo "figures.sh: these parts failed: ${failed[*]}" >&2 && exit 1; }
