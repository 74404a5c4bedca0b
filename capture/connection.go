package capture

import "net/netip"

// flowKey names both directions of a flow. It is plain memory without padding
// or pointers, which a map hashes in one step.
type flowKey struct {
	addrs     [2][16]byte
	ports     [2]uint16
	transport Transport
	part      Part
	traits    flowTraits
}

type flowTraits uint8

const (
	traitIPv4 flowTraits = 1 << iota
	traitPorts
	traitInUDPTunnel
)

// flow returns the key of the innermost flow, and the side that sent the packet.
func (d *Decoded) flow() (key flowKey, side int) {
	var traits flowTraits
	if d.HasPorts {
		traits = traitPorts
	}
	if d.TunnelSrc.IsValid() {
		traits |= traitInUDPTunnel
	}
	return keyOf(d.Transport, d.Src, d.Dst, traits)
}

// keyOf returns a flow's key, and which of its two sides src is.
func keyOf(transport Transport, src, dst netip.AddrPort, traits flowTraits) (key flowKey, side int) {
	if src.Compare(dst) > 0 {
		src, dst, side = dst, src, 1
	}
	if src.Addr().Is4() {
		traits |= traitIPv4
	}
	return flowKey{
		addrs:     [2][16]byte{src.Addr().As16(), dst.Addr().As16()},
		ports:     [2]uint16{src.Port(), dst.Port()},
		transport: transport,
		traits:    traits,
	}, side
}

// connection is the state of a TCP connection's two senders.
type connection [2]sender

// sender is one direction of a TCP connection. A position counts the stream's
// bytes from the one after the initial sequence number, and does not wrap.
type sender struct {
	known    bool
	initial  uint32   // the SYN's sequence number, or one before the first seen
	controls TCPFlags // which of SYN and FIN it has sent
	ended    bool     // by a FIN, or by a reset that was no refusal
	furthest int64
	sent     spanSet
}

// supersededBy reports whether p opens what Wireshark takes for a new connection
// between the same ports.
func (c *connection) supersededBy(p *Packet, side int) bool {
	return p.Flags&(SYN|ACK) == SYN && c[side].known && c[side].initial != p.Seq
}

// restartedBy reports whether p begins new streams. Small devices and replayed
// traffic begin them with the very sequence numbers of a connection that ended.
func (c *connection) restartedBy(p *Packet, side int) bool {
	return c.supersededBy(p, side) || p.Flags&(SYN|ACK) == SYN && (c[0].ended || c[1].ended)
}

// locate returns the position of the first payload byte of a segment. A reset
// has none: its text is no part of the stream.
func (c *connection) locate(p *Packet, side int) (position int64, inStream bool) {
	s, peer := &c[side], &c[1-side]
	if p.Flags&RST != 0 {
		s.ended = s.known
		return 0, false
	}
	seq := p.Seq
	if p.Flags&SYN != 0 {
		if seq++; s.initial != p.Seq { // a second answer to one SYN starts over
			*s = sender{}
		}
	}
	if !s.known {
		s.known, s.initial = true, seq-1
	}
	if !peer.known && p.Flags&ACK != 0 {
		peer.known, peer.initial = true, p.Ack-1
	}
	// Of the positions with this sequence number, take the nearest.
	position = s.furthest + int64(int32(seq-s.initial-1-uint32(s.furthest)))
	if p.PayloadLength > 0 {
		s.furthest = max(s.furthest, position)
	}
	s.ended = s.ended || p.Flags&FIN != 0
	return position, true
}
