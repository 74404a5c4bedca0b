package capture

import (
	"fmt"
	"time"

	"github.com/gopacket/gopacket/layers"
)

// Warning points out something in a capture that would make its figures mislead.
type Warning struct {
	// Kind is a stable name for programs: "incomplete", "dropped", "offload",
	// "cooked", "no-ethernet", "interfaces", "snap-length", "bad-headers",
	// "fragments", "tunnels", "other", "disorder" or "untimed".
	Kind string `json:"kind"`
	// Frames is how many frames it concerns, if that is known.
	Frames  uint64 `json:"frames,omitempty"`
	Message string `json:"message"`
}

const ethernetMTU = 1500

// oddities counts the frames behind each Warning.
type oddities struct {
	oversize, cooked, notEthernet, elsewhere, snapped       uint64
	badHeaders, fragments, tunnelled, other, early, untimed uint64

	longest        int
	link           layers.LinkType // the latest that was not Ethernet or cooked
	started        bool
	firstInterface int
}

func (o *oddities) inspect(p *Packet, at time.Duration, before period) {
	count := func(counter *uint64, applies bool) {
		if applies {
			*counter++
		}
	}
	if !o.started {
		o.started, o.firstInterface = true, p.Interface
	}
	switch p.Link {
	case layers.LinkTypeEthernet:
	case layers.LinkTypeLinuxSLL, layers.LinkTypeLinuxSLL2:
		o.cooked++
	default:
		o.notEthernet++
		o.link = p.Link
	}
	o.longest = max(o.longest, p.Length)
	count(&o.oversize, p.ipLength > ethernetMTU)
	count(&o.elsewhere, p.Interface != o.firstInterface)
	count(&o.snapped, len(p.Data) < p.Length)
	count(&o.fragments, p.part == Fragments)
	count(&o.badHeaders, p.part == BadHeaders)
	count(&o.tunnelled, p.tunnelled)
	count(&o.other, p.Transport == Other)
	count(&o.untimed, at == untimed)
	count(&o.early, at != untimed && at < before.last-harmlessDisorder)
}

func (o *oddities) warnings(dropped uint64, readErr error) []Warning {
	warnings := []Warning{}
	if readErr != nil {
		warnings = append(warnings, Warning{Kind: "incomplete", Message: fmt.Sprintf("The figures cover only part of the file: %v.", readErr)})
	}
	for _, w := range []Warning{
		{"dropped", dropped, "lost by the tool that made the capture, by its own count. The figures are too low."},
		{"offload", o.oversize, fmt.Sprintf("too long for Ethernet's MTU of 1500 (the longest is %d bytes). Unless the link has jumbo frames, "+
			"segmentation offload or a loopback interface joined them, and a real wire carries more packets and headers. "+
			"Capture on a real interface, after: ethtool -K DEVICE tso off gso off gro off", o.longest)},
		{"cooked", o.cooked, "with a Linux cooked header (16 bytes; 20 in SLL2) in place of Ethernet's 14, as from tcpdump -i any. " +
			"The byte counts include it, and a packet that crossed two interfaces counts twice. Capture on one named interface."},
		{"no-ethernet", o.notEthernet, fmt.Sprintf("from a link that is not Ethernet (%s). "+
			"The byte counts include that link's header, if any, in place of Ethernet's 14 bytes.", linkName(o.link))},
		{"interfaces", o.elsewhere, "from other interfaces than the first frame's. " +
			"A packet seen on two counts twice, and in TCP as a retransmission."},
		{"snap-length", o.snapped, "cut short by a snap length. Byte counts are still of whole frames."},
		{"bad-headers", o.badHeaders, "with a TCP or UDP header that is cut short or impossible, so that the split may be wrong. " +
			"As in Wireshark, a flow leaves such frames out: add the row marked \"bad-headers\" for its full cost."},
		{"fragments", o.fragments, "with an IP fragment that does not complete its datagram. As in Wireshark, a flow counts only " +
			"the completing fragment: add the row marked \"fragments\" for its full cost."},
		{"tunnels", o.tunnelled, "in a tunnel, whose headers count as headers. A flow inside a UDP tunnel is listed besides the tunnel's own."},
		{"other", o.other, "with no IP packet that could be read, counted as \"other\" and as headers."},
		{"disorder", o.early, "more than 1 ms out of time order, which spoils intervals and peak rates. Wireshark's reordercap sorts a file."},
		{"untimed", o.untimed, "with no usable timestamp, so the flows concerned have no rates or intervals."},
	} {
		if w.Frames == 0 {
			continue
		}
		noun := "frames"
		if w.Frames == 1 {
			noun = "frame"
		}
		w.Message = fmt.Sprintf("%d %s %s", w.Frames, noun, w.Message)
		warnings = append(warnings, w)
	}
	return warnings
}

func linkName(link layers.LinkType) string {
	switch link {
	case layers.LinkTypeNull, layers.LinkTypeLoop:
		return "loopback"
	case layers.LinkTypeRaw, layers.LinkTypeIPv4, layers.LinkTypeIPv6, linkRawBSD, linkRawOpenBSD:
		return "raw IP"
	}
	return fmt.Sprintf("link type %d", link)
}
