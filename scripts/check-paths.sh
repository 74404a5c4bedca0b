#!/usr/bin/env bash
# Checks the path finder against the optimal lengths in a folder of Moving AI
# .map and .scen files.
set -euo pipefail

if [[ $# -ne 1 || ! -d $1 ]]; then
	echo "usage: $0 FOLDER" >&2
	exit 2
fi
folder=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
exec go run ./scripts/check-paths "$folder"
