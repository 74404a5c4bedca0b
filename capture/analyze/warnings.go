package analyze

import (
	"fmt"
	"time"

	"github.com/gopacket/gopacket/layers"

	"github.com/rtsmeasure/rtsmeasure/capture"
)

// Warning points out something in a capture that would make its figures mislead.
type Warning struct {
	// Kind is a stable name for programs. docs/analyze.md lists them.
	Kind string `json:"kind"`
	// Frames is how many frames it concerns, if that is known.
	Frames  uint64 `json:"frames,omitempty"`
	Message string `json:"message"`
}

const ethernetMTU = 1500

// anomalies counts the frames behind each Warning.
type anomalies struct {
	oversize, cooked, notEthernet, elsewhere, snapped       uint64
	badHeaders, fragments, tunnelled, other, early, untimed uint64
	dropped, undecided                                      uint64
	// These also count the bytes by which the figures are out.
	duplicates, truncated, pktap tally

	longest        int
	link           layers.LinkType // the latest that was not Ethernet or cooked
	started        bool
	firstInterface int
}

type tally struct{ frames, bytes uint64 }

func (t *tally) add(bytes int) {
	if bytes > 0 {
		t.frames++
		t.bytes += uint64(bytes)
	}
}

func (a *anomalies) inspect(p *frame, at time.Duration, before period) {
	count := func(counter *uint64, applies bool) {
		if applies {
			*counter++
		}
	}
	if !a.started {
		a.started, a.firstInterface = true, p.Interface
	}
	if p.duplicate {
		a.duplicates.add(p.Length)
	}
	a.truncated.add(p.Missing)
	switch {
	case p.Link == layers.LinkTypeEthernet:
	case p.Metadata > 0:
		a.pktap.add(p.Metadata)
	case p.Link == layers.LinkTypeLinuxSLL, p.Link == layers.LinkTypeLinuxSLL2:
		a.cooked++
	default:
		a.notEthernet++
		a.link = p.Link
	}
	a.longest = max(a.longest, p.Length)
	count(&a.oversize, p.IPLength > ethernetMTU)
	count(&a.elsewhere, p.Interface != a.firstInterface)
	count(&a.snapped, len(p.Data) < p.Length)
	count(&a.fragments, p.Part == capture.Fragments)
	count(&a.badHeaders, p.Part == capture.BadHeaders)
	count(&a.tunnelled, p.Tunnelled)
	count(&a.other, p.Transport == capture.Other)
	count(&a.untimed, at == untimed)
	count(&a.early, at != untimed && at < before.last-harmlessDisorder)
}

func (a *anomalies) warnings(readErr error) []Warning {
	warnings := []Warning{}
	if readErr != nil {
		warnings = append(warnings, Warning{Kind: "incomplete", Message: fmt.Sprintf("The figures cover only part of the file: %v.", readErr)})
	}
	for _, w := range []Warning{
		{"dropped", a.dropped, "lost by the tool that made the capture, by its own count. The figures are too low."},
		{"duplicates", a.duplicates.frames, fmt.Sprintf("identical to a frame less than 1 ms earlier, as when Npcap or a mirror port records a packet twice. "+
			"Unless they crossed the wire twice, the figures are %d bytes too high, and TCP's retransmissions too many. "+
			"To remove them: editcap -w 0.001 IN OUT", a.duplicates.bytes)},
		{"truncated", a.truncated.frames, fmt.Sprintf("recorded as whole, but shorter than the IP header says, as when a Windows trace is cut and then converted. "+
			"The wire bytes and the payload are %d bytes too low. Capture whole packets (pktmon start --pkt-size 0).", a.truncated.bytes)},
		{"undecided", a.undecided, "left out for want of the port or the time that the filter needs, such as IP fragments ahead of their first piece. " +
			"The figures may be too low. --host alone needs neither."},
		{"pktap", a.pktap.frames, fmt.Sprintf("with macOS's PKTAP header, as from tcpdump -i any or with no -i. Like Wireshark's, the byte counts include it, "+
			"so they are %d bytes too high. Capture on one named interface.", a.pktap.bytes)},
		{"offload", a.oversize, fmt.Sprintf("too long for Ethernet's MTU of 1500 (the longest is %d bytes). Unless the link has jumbo frames, "+
			"segmentation offload or a loopback interface joined them, and a real wire carries more packets and headers. "+
			"Capture on a real interface, after: ethtool -K DEVICE tso off gso off gro off", a.longest)},
		{"cooked", a.cooked, "with a Linux cooked header (16 bytes; 20 in SLL2) in place of Ethernet's 14, as from tcpdump -i any. " +
			"The byte counts include it, and a packet that crossed two interfaces counts twice. Capture on one named interface."},
		{"no-ethernet", a.notEthernet, fmt.Sprintf("from a link that is not Ethernet (%s). "+
			"The byte counts include that link's header, if any, in place of Ethernet's 14 bytes.", linkName(a.link))},
		{"interfaces", a.elsewhere, "from other interfaces than the first frame's. " +
			"A packet seen on two counts twice, and in TCP as a retransmission."},
		{"snap-length", a.snapped, "cut short by a snap length. Byte counts are still of whole frames."},
		{"bad-headers", a.badHeaders, "with a TCP or UDP header that is cut short or impossible, so that the split may be wrong. " +
			"As in Wireshark, a flow leaves such frames out: add the row marked \"bad-headers\" for its full cost."},
		{"fragments", a.fragments, "with an IP fragment that does not complete its datagram. As in Wireshark, a flow counts only " +
			"the completing fragment: add the row marked \"fragments\" for its full cost."},
		{"tunnels", a.tunnelled, "in a tunnel, whose headers count as headers. A flow inside a UDP tunnel is listed besides the tunnel's own."},
		{"other", a.other, "with no IP packet that could be read, counted as \"other\" and as headers."},
		{"disorder", a.early, "more than 1 ms out of time order, which spoils intervals and peak rates. Wireshark's reordercap sorts a file."},
		{"untimed", a.untimed, "with no usable timestamp, so the flows concerned have no rates or intervals."},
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
	case layers.LinkTypeRaw, layers.LinkTypeIPv4, layers.LinkTypeIPv6, 12, 14: // BSD has two numbers of its own
		return "raw IP"
	}
	return fmt.Sprintf("link type %d", link)
}
