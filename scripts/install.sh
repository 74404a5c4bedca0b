#!/usr/bin/env bash
# Builds a static rtsmeasure and installs it in $PREFIX/bin. The default prefix is
# /usr/local, because sudo looks there and not in ~/go/bin. Only the copy uses
# sudo, and only if it must.
set -euo pipefail

if [[ $# -ne 0 ]]; then
	echo "usage: [PREFIX=/usr/local] $0" >&2
	exit 2
fi
if ! command -v go >/dev/null; then
	echo "$0: go is not in PATH. Install Go (https://go.dev/dl/), and run this without sudo." >&2
	exit 1
fi

built=$(mktemp -d)
trap 'rm -rf "$built"' EXIT
# -buildvcs gives --version the commit, whatever GOFLAGS says.
CGO_ENABLED=0 go build -C "$(dirname "$0")/.." -trimpath -buildvcs=auto -o "$built" ./cmd/rtsmeasure

bin=${PREFIX:-/usr/local}/bin
if mkdir -p "$bin" 2>/dev/null && [[ -w $bin ]]; then
	install -m 755 "$built/rtsmeasure" "$bin"
else
	echo "Copying to $bin with sudo."
	[[ -d $bin ]] || sudo install -d "$bin"
	sudo install -m 755 "$built/rtsmeasure" "$bin"
fi
echo "Installed $("$bin/rtsmeasure" --version) in $bin."
