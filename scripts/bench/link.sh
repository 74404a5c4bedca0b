#!/usr/bin/env bash
# Compares the user-space link with wirefilter, and a testbed with a script of
# ip and tcpdump commands. It takes about 90 s, and needs root for wirefilter's
# TAP devices. Everything happens in namespaces that end with the script.
#
# Run it on a quiet machine: the packet rate needs a processor for the sender.
# Debian packages: iproute2 tcpdump vde-switch vde-wirefilter
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

if [[ $$ != 1 ]]; then
	[[ $EUID == 0 ]] || { echo "link.sh: run it as root" >&2; exit 2; }
	for tool in ip tcpdump vde_switch wirefilter; do
		command -v "$tool" >/dev/null || { echo "link.sh: $tool is missing" >&2; exit 2; }
	done
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	(cd "$(dirname "$0")/../.." && CGO_ENABLED=0 go build -o "$work/linkbench" ./scripts/bench/linkbench)
	unshare --pid --net --mount-proc --kill-child bash "$0" "$work"
	exit
fi

work=$1
bench=$work/linkbench
mount -t tmpfs run /run
ratio() { awk -v a="$1" -v b="$2" 'BEGIN { printf "%.2f", a / b }'; }

await() {
	for _ in {1..500}; do
		"$@" &>/dev/null && return
		sleep 0.01
	done
	echo "link.sh: timed out waiting for: $*" >&2
	exit 1
}

# wirefilter_host NAME NUMBER OTHER plugs the host 198.18.0.NUMBER into a switch.
wirefilter_host() {
	ip netns add "$1"
	vde_switch --daemon --sock "$work/$1" --tap "$1"
	await ip link show "$1"
	ip link set "$1" netns "$1"
	ip -n "$1" -batch - <<-BATCH
		link set $1 address 02:00:00:00:00:$2 addrgenmode none txqueuelen 20000 up
		address add 198.18.0.$2/24 dev $1
		neighbour add 198.18.0.$3 lladdr 02:00:00:00:00:$3 dev $1
	BATCH
}

# The switches talk through Unix sockets, whose queue of 10 would hold them back.
sysctl -qw net.unix.max_dgram_qlen=20000
wirefilter_host left 1 11
wirefilter_host right 11 1
wirefilter --daemon -v "$work/left:$work/right" -d 20
sleep 1
peer=(/run/netns/left /run/netns/right)

figures=$("$bench" delay)
read -r p50 p99 early <<<"$figures"
figures=$("$bench" delay "${peer[@]}")
read -r peer_p50 peer_p99 peer_early <<<"$figures"
echo "Error of a 20 ms delay, 2,500 packets"
echo "  rtsmeasure  p50 $p50 ms, p99 $p99 ms, $early early"
echo "  wirefilter  p50 $peer_p50 ms, p99 $peer_p99 ms, $peer_early early"
echo "  ours / theirs at p99: $(ratio "$p99" "$peer_p99")"

rate=$("$bench" rate)
peer_rate=$("$bench" rate "${peer[@]}")
echo "100-byte frames through a 20 ms delay, without loss"
echo "  rtsmeasure  $rate a second"
echo "  wirefilter  $peer_rate a second"
echo "  ours / theirs: $(ratio "$rate" "$peer_rate")"

# scripted_testbed does less than a testbed: it leaves offloads on and adds no delay.
scripted_testbed() {
	local number line tcpdump
	ip -batch - <<<$'netns add wire\nnetns add h1\nnetns add h11\nnetns add h12'
	ip -n wire link add name hub up type bridge
	for number in 1 11 12; do
		ip -n wire link add "port$number" master hub up type veth peer name eth0 address "02:00:00:00:00:$number" netns "h$number"
		ip -n "h$number" -batch - <<-BATCH
			link set lo up
			link set eth0 addrgenmode none
			link set eth0 up
			address add 198.18.0.$number/24 dev eth0
			neighbour add 198.18.0.1 lladdr 02:00:00:00:00:01 dev eth0
			neighbour add 198.18.0.11 lladdr 02:00:00:00:00:11 dev eth0
			neighbour add 198.18.0.12 lladdr 02:00:00:00:00:12 dev eth0
		BATCH
	done
	ip netns exec h1 tcpdump -Z root -i eth0 -w "$work/scripted.pcap" 2>"$work/messages" &
	tcpdump=$!
	{
		read -r line
		[[ $line == *listening* ]] || { echo "link.sh: $line" >&2; exit 1; }
		kill "$tcpdump"
		wait "$tcpdump"
	} <"$work/messages"
	ip -batch - <<<$'netns delete wire\nnetns delete h1\nnetns delete h11\nnetns delete h12'
}

rounds=30
mkfifo "$work/messages"
ours=$("$bench" updown $rounds)
sleep 1 # The kernel frees namespaces in the background.
start=$(date +%s%N)
for ((round = 0; round < rounds; round++)); do
	scripted_testbed
done
theirs=$(ratio $(($(date +%s%N) - start)) $((rounds * 1000000)))
echo "A testbed of two clients up and down, with a capture, mean of $rounds"
echo "  rtsmeasure      $ours ms"
echo "  ip and tcpdump  $theirs ms"
echo "  ours / theirs: $(ratio "$ours" "$theirs")"

sleep 1
figures=$("$bench" many 64)
read -r p99 processor memory <<<"$figures"
echo "64 testbeds, 256 links of 20 ms, 30 packets a second each"
echo "  delay error $p99 ms at p99; the links take $processor% of one processor; $memory MB (PSS) a testbed"
