#!/usr/bin/env bash
# Compares `rtsmeasure analyze` with tshark on every capture under a folder:
# the totals, and each direction of each TCP and UDP conversation.
#
#   scripts/check-captures.sh FOLDER
#
# tshark's tables print 10,000 bytes and more in whole kB, MB or GB, so those
# are compared at that precision. Totals and frame counts are exact.
# Needs tshark and jq. RTSMEASURE names a binary to use in place of a new build.
set -euo pipefail
export LC_ALL=C

if [[ $# -ne 1 || ! -d $1 ]]; then
	echo "usage: $0 FOLDER" >&2
	exit 2
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
if [[ -z ${RTSMEASURE:-} ]]; then
	RTSMEASURE=$scratch/rtsmeasure
	go build -C "$(dirname "$0")/.." -o "$RTSMEASURE" ./cmd/rtsmeasure
fi

# Both print "total FRAMES BYTES", and "TRANSPORT FROM TO FRAMES SIZE UNIT" for
# each direction that has frames.
ours() {
	{ "$RTSMEASURE" analyze --format json -- "$1" 2>"$scratch/ours.err" || true; } | jq -r '
		def size: if . < 1e4 then "\(.) bytes" elif . < 1e7 then "\(. / 1e3 | floor) kB"
			elif . < 1e10 then "\(. / 1e6 | floor) MB" else "\(. / 1e9 | floor) GB" end;
		def plain: gsub("[\\[\\]]"; "");
		"total \(.packets) \(.bytes)",
		(.flows[], .tunnelled[]?
			| select((.transport == "tcp" or .transport == "udp") and .part == null)
			| .transport as $transport
			| [.a, .b, .a_to_b], [.b, .a, .b_to_a]
			| select(.[2].packets > 0)
			| "\($transport) \(.[0] | plain) \(.[1] | plain) \(.[2].packets) \(.[2].bytes | size)")'
}

theirs() {
	{ tshark -n -r "$1" -T fields -E occurrence=f -e frame.len -z conv,tcp -z conv,udp 2>"$scratch/theirs.err" || true; } | awk '
		/^[0-9]+$/ { frames++; bytes += $1 }
		/ Conversations$/ { transport = tolower($1) }
		$2 == "<->" {
			if ($4 > 0) print transport, $3, $1, $4, $5, $6
			if ($7 > 0) print transport, $1, $3, $7, $8, $9
		}
		END { if (transport != "") printf "total %.0f %.0f\n", frames, bytes }'
}

checked=0 failed=0
while IFS= read -r -d '' file; do
	checked=$((checked + 1))
	ours "$file" | sort >"$scratch/ours"
	theirs "$file" | sort >"$scratch/theirs"
	if [[ ! -s $scratch/ours && ! -s $scratch/theirs ]]; then
		echo "refused by both  $file"
	elif diff "$scratch/theirs" "$scratch/ours" >"$scratch/diff"; then
		echo "equal            $file"
	else
		failed=$((failed + 1))
		echo "DIFFERENT        $file"
		sed -n 's/^</    tshark:    /p; s/^>/    rtsmeasure:/p' "$scratch/diff"
	fi
done < <(find "$1" -type f \( -iname '*.pcap' -o -iname '*.pcapng' -o -iname '*.cap' -o -iname '*cap.gz' -o -iname '*.pcapng.gz' \) -print0 | sort -z)

echo "$checked captures, $failed different"
[[ $checked -gt 0 && $failed -eq 0 ]]
