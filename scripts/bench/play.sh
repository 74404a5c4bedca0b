#!/usr/bin/env bash
# Watches battle, 200 units a side on lossy, in headless Chromium without a GPU,
# while every protocol plays it. The aim is 30 frames a second with every run
# valid. It needs chromium, and root or user namespaces.
set -euo pipefail

cd "$(dirname "$0")/../.."
RTSMEASURE_TEST_ALL=1 go test -run '^$' -bench Battle -benchtime 1x -count 3 ./internal/play | awk '
	/is invalid|FAIL|cannot run/
	/frames\/s/ {
		for (i = 2; i <= NF; i++) figure[$i] = $(i - 1)
		printf "%.1f frames a second, %.2f times the aim of 30; %.0f%% of runs valid\n",
			figure["frames/s"], figure["frames/s"] / 30, figure["%valid"]
	}'
