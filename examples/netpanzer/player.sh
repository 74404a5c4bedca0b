#!/usr/bin/env bash
# Plays NetPanzer's ordinary client with a scripted mouse, on a display of its
# own, for 'rtsmeasure exec'. The game's --bot never picks a flag, so it is never
# given an army.
set -eu
cd "$RTSMEASURE_SCRATCH"
export HOME=$PWD SDL_AUDIODRIVER=dummy SDL_RENDER_DRIVER=software SDL_FRAMEBUFFER_ACCELERATION=0
mkdir -p .netpanzer/config
cat >.netpanzer/config/client.cfg <<EOF
player.name = "client-$RTSMEASURE_CLIENT"
video.fullscreen = false
video.width = 800
video.height = 600
sound.enable = false
EOF

# The clients share /tmp. Without a socket there, X has only its abstract one,
# which belongs to this client's network namespace.
read -r display < <(Xvfb -displayfd 1 -nolisten unix -noreset -extension GLX -screen 0 800x600x24)
export DISPLAY=:$display

# The server may turn away a player who comes while another is joining.
sleep $((3 * (RTSMEASURE_CLIENT - 1)))
/usr/games/netpanzer --master_server=none --connect="$RTSMEASURE_SERVER_ADDR:$RTSMEASURE_PORT" > >(tee game.log) 2>&1 &
game=$!

# pause fails once the game has ended, which makes the run invalid.
pause() { sleep "$1" && kill -0 "$game"; }
drag() { xdotool mousemove "$1" "$2" sleep 0.1 mousedown 1 sleep 0.1 mousemove "$3" "$4" sleep 0.1 mouseup 1; }
click() { drag "$1" "$2" "$1" "$2"; }
press() { xdotool keydown "$1" sleep 0.1 keyup "$1"; }

# A client that the server has turned away goes on running.
SECONDS=0
until grep -qs 'Regenerating minimap' game.log; do
	((SECONDS < 8)) || { echo "could not join the game" && exit 1; }
	pause 0.1
done
pause 2
click 483 100 # a flag
pause 1
drag 170 60 770 570 # round the army
press ctrl+1        # make it a group
click 80 545        # on the minimap: look south of the lake

# Both armies are sent about the same field, where they fight.
RANDOM=$((RTSMEASURE_SEED * 100 + RTSMEASURE_CLIENT))
while :; do
	click $((180 + RANDOM % 560)) $((100 + RANDOM % 440))
	pause 1.5
	press 1
done
