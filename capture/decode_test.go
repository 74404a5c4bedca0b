package capture

import (
	"maps"
	"slices"
	"testing"

	"github.com/gopacket/gopacket/layers"
)

const testPayloadBytes = 30

// wrappings returns one UDP datagram from the given port in every framing that
// the decoder knows.
func wrappings(port int) map[string]record {
	datagram := udp(port, 40000, text(testPayloadBytes))
	v4, v6 := ipv4(1, 2, 17, datagram), ipv6(1, 2, 17, datagram)
	on := func(link layers.LinkType, parts ...[]byte) record {
		return record{link: link, data: slices.Concat(parts...)}
	}
	eth := func(kind int, parts ...[]byte) record { return on(layers.LinkTypeEthernet, ethernet(kind, parts...)) }
	outer := func(protocol byte, parts ...[]byte) record { return eth(0x0800, ipv4(8, 9, protocol, parts...)) }
	extended := func(protocol byte, parts ...[]byte) record {
		return eth(0x86dd, ipv6(1, 2, protocol, slices.Concat(parts...), datagram))
	}
	snap := slices.Concat(be32(snapHeader), zeros(2), be16(0x0800), v4)
	wifi := slices.Concat([]byte{0x88, 0x01}, zeros(24))
	pppoe := slices.Concat([]byte{0x11, 0, 0, 1}, be16(2+len(v4)), be16(0x21), v4)
	return map[string]record{
		"ethernet":         eth(0x0800, v4),
		"ethernet, padded": eth(0x0800, v4, zeros(10)),
		"ethernet, IPv6":   eth(0x86dd, v6),
		"vlan":             eth(0x8100, be16(5), be16(0x0800), v4),
		"qinq":             eth(0x88a8, be16(5), be16(0x8100), be16(6), be16(0x86dd), v6),
		"qinq, old":        eth(0x9100, be16(5), be16(0x8100), be16(6), be16(0x0800), v4),
		"snap":             eth(len(snap), snap),
		"mpls":             eth(0x8847, []byte{0, 2, 0, 64, 0, 3, 1, 64}, v4),
		"pppoe":            eth(0x8864, pppoe),
		"pppoe, bare":      on(layers.LinkTypePPPEthernet, pppoe),
		"ppp":              on(layers.LinkTypePPP, []byte{0xff, 3, 0, 0x57}, v6),
		"ppp, compressed":  on(layers.LinkTypePPP, []byte{0x21}, v4),
		"ppp, serial":      on(layers.LinkTypePPP_HDLC, []byte{0xff, 3, 0, 0x21}, v4),
		"hdlc, serial":     on(layers.LinkTypePPP_HDLC, []byte{0x0f, 0}, be16(0x0800), v4),
		"hdlc":             on(layers.LinkTypeC_HDLC, []byte{0x0f, 0}, be16(0x0800), v4),
		"sll":              on(layers.LinkTypeLinuxSLL, be16(0), be16(1), be16(6), zeros(8), be16(0x0800), v4),
		"sll2":             on(layers.LinkTypeLinuxSLL2, be16(0x86dd), zeros(6), be16(1), []byte{0, 6}, zeros(8), v6),
		"null":             on(layers.LinkTypeNull, []byte{2, 0, 0, 0}, v4),
		"null, big-endian": on(layers.LinkTypeNull, be32(30), v6),
		"loop":             on(layers.LinkTypeLoop, be32(24), v6),
		"raw":              on(layers.LinkTypeRaw, v6),
		"raw, BSD":         on(linkRawBSD, v4),
		"raw IPv4":         on(layers.LinkTypeIPv4, v4),
		"raw IPv6":         on(layers.LinkTypeIPv6, v6),
		"wifi":             on(layers.LinkTypeIEEE802_11, wifi, snap),
		"radiotap, padded": on(layers.LinkTypeIEEE80211Radio, []byte{0, 0, 17, 0, 3, 0, 0, 0}, zeros(8), []byte{0x20}, wifi, zeros(2), snap),
		"ppi":              on(linkPPI, []byte{0, 0, 8, 0, 1, 0, 0, 0}, ethernet(0x0800, v4)),

		"IPv4 length 0":     eth(0x0800, patched(v4, 2, 0, 0)),
		"IPv4 options":      eth(0x0800, patched(ipv4(1, 2, 17, []byte{148, 4, 0, 0}, datagram), 0, 0x46)),
		"IPv4 source route": eth(0x0800, patched(ipv4(1, 2, 17, []byte{1, 131, 7, 4}, addr("10.0.0.3"), datagram), 0, 0x47)),
		"IPv6 options":      extended(0, []byte{60, 0, 1, 4}, zeros(4), []byte{17, 0, 1, 4}, zeros(4)),
		"IPv6 home address": extended(60, []byte{17, 2, 1, 2, 0, 0, 0xc9, 16}, addr("2001:db8::5")),
		"IPv6 source route": extended(43, []byte{17, 4, 0, 2}, zeros(4), addr("2001:db8::3"), addr("2001:db8::4")),
		"IPv6 segments":     extended(43, []byte{17, 4, 4, 1, 1}, zeros(3), addr("2001:db8::3"), addr("2001:db8::2")),
		"IPv6 atomic piece": extended(44, []byte{17}, zeros(7)),
		"authentication":    eth(0x0800, ipv4(1, 2, 51, []byte{17, 4}, zeros(22), datagram)),

		"ipip":         outer(4, v4),
		"6in4":         outer(41, v6),
		"gre":          outer(47, be16(0x3000), be16(0x0800), zeros(8), v4),
		"gre ethernet": outer(47, be16(0), be16(0x6558), ethernet(0x86dd, v6)),
		"erspan":       outer(47, be16(0x1000), be16(0x88be), zeros(4), []byte{0x10}, zeros(7), ethernet(0x0800, v4)),
		"pptp":         outer(47, be16(0x3081), be16(0x880b), be16(2+len(v4)), zeros(10), be16(0x21), v4),
		"vxlan":        outer(17, udp(port, portVXLAN, []byte{8}, zeros(7), ethernet(0x0800, v4))),
		"geneve":       outer(17, udp(port, portGeneve, be16(0), be16(0x6558), zeros(4), ethernet(0x0800, v4))),
		"gtp":          outer(17, udp(port, portGTP, []byte{0x34, 0xff}, be16(8+len(v4)), zeros(7), []byte{0x85, 1, 0, 1, 0}, v4)),
		"l2tp":         outer(17, udp(port, portL2TP, be16(0x4002), be16(12+len(v4)), be16(1), be16(1), []byte{0xff, 3, 0, 0x21}, v4)),
		"mpls in udp":  outer(17, udp(port, portMPLS, []byte{0, 3, 1, 64}, v4)),
		"teredo":       outer(17, udp(port, portTeredo, v6)),
	}
}

func wrappingNames() []string { return slices.Sorted(maps.Keys(wrappings(0))) }

func TestEveryFramingYieldsItsPayload(t *testing.T) {
	for name, r := range wrappings(50000) {
		p := decoded(r.link, r.data)
		if p.Transport != UDP || p.Src.Port() != 50000 || p.Dst.Port() != 40000 ||
			p.PayloadLength != testPayloadBytes || !slices.Equal(p.Payload, text(testPayloadBytes)) {
			t.Errorf("%s: decoded as %+v", name, p.Decoded)
		}
	}
}

func TestAGameOnATunnelsPortKeepsItsPayload(t *testing.T) {
	for _, port := range []int{portVXLAN, portGeneve, portGTP, portL2TP, portMPLS, portTeredo} {
		for _, fill := range []byte{0, 'E', '`', 'x', 0xff} {
			payload := slices.Repeat([]byte{fill}, 100)
			if p := decoded(layers.LinkTypeRaw, ipv4(1, 2, 17, udp(50000, port, payload))); p.PayloadLength != 100 || p.tunnelled {
				t.Errorf("port %d, bytes of %#x: decoded as %+v", port, fill, p.Decoded)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, r := range wrappings(50000) {
		f.Add(uint16(r.link), r.data, int16(0))
	}
	f.Add(uint16(layers.LinkTypeRaw), fragment6(1, 6, tcp(1, 2, 3, 4, ACK, text(40)), 0, 24), int16(9))
	f.Fuzz(func(t *testing.T, link uint16, data []byte, missing int16) {
		p := &Packet{Link: layers.LinkType(link), Data: data, Length: max(len(data)+int(missing), 0)}
		new(decoder).decode(p)
		if len(p.Payload) > p.PayloadLength || p.PayloadLength > p.Length || p.Src.IsValid() != (p.Transport != Other) {
			t.Fatalf("a frame of %d bytes decoded as %+v", p.Length, p.Decoded)
		}
	})
}
