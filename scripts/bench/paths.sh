#!/usr/bin/env bash
# Times the paths of one order (25 units, 512 x 512 tiles, a tenth blocked): with
# a search shared by the group, and with one A* for each unit. Then the same order
# on the largest map, with waypoints and with shortest paths.
set -euo pipefail

cd "$(dirname "$0")/../.."
go test -run '^$' -bench Order -benchtime 2000x -cpu 1 ./rts/grid | awk '
	/^BenchmarkOrder/ {
		sub(/.*\//, "", $1)
		mean[$1] = $3
		printf "%-10s mean %.2f ms, p90 %.2f ms, p99 %.2f ms\n", $1, $3 / 1e6, $5 / 1e6, $7 / 1e6
	}
	END { printf "singly / together: %.2f\n", mean["singly"] / mean["together"] }'
go test -run '^$' -bench Journey -benchtime 40x -cpu 1 ./rts/grid | awk '
	/waypoints=true/ { time = $3; tiles = $5 }
	/waypoints=false/ {
		split($1, name, "/")
		printf "%-8s %.1f ms against %.0f ms, %.1f%% longer\n", name[2], time / 1e6, $3 / 1e6, 100 * (tiles / $5 - 1)
	}'
