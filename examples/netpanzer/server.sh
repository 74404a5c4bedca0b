#!/usr/bin/env bash
# A private NetPanzer server for 'rtsmeasure exec', which logs the score.
set -eu
export HOME=$RTSMEASURE_SCRATCH
mkdir -p "$HOME/.netpanzer/config"
cat >"$HOME/.netpanzer/config/server.cfg" <<EOF
server.public = false
game.mapcycle = "Duell"
game.powerups = false
game.unit_spawnlist = "2, 2, 2, 2, 2, 2, 2, 2, 2, 2"
EOF

# Its console prints without end once its input closes, so that outlasts it.
exec stdbuf -oL /usr/games/netpanzer --dedicated --master_server=none --port="$RTSMEASURE_PORT" \
	< <(trap '' TERM && while sleep 1; do ((SECONDS % 5)) || echo status; done)
