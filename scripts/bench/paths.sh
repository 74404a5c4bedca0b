#!/usr/bin/env bash
# Times the paths of one order (25 units, 512 x 512 tiles, a tenth blocked): with
# a search shared by the group, and with one A* for each unit.
set -euo pipefail

cd "$(dirname "$0")/../.."
go test -run '^$' -bench Order -benchtime 2000x -cpu 1 ./rts/grid | awk '
	/^BenchmarkOrder/ {
		sub(/.*\//, "", $1)
		mean[$1] = $3
		printf "%-10s mean %.2f ms, p90 %.2f ms, p99 %.2f ms\n", $1, $3 / 1e6, $5 / 1e6, $7 / 1e6
	}
	END { printf "singly / together: %.2f\n", mean["singly"] / mean["together"] }'
