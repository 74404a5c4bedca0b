package capture

import (
	"bytes"
	"fmt"
	"slices"
	"sort"
)

const (
	// maxHeldBytes bounds what a Reassembler holds behind holes, over all its
	// streams. Linux sends at most 4 MiB ahead on a connection by default.
	maxHeldBytes = 32 << 20
	// heldOverhead is what a held segment costs besides its bytes.
	heldOverhead = 64
)

// Reassembler recovers what applications sent from the packets that carried
// it. A TCP stream starts at its SYN, or failing that where it is first seen.
//
// The zero value is ready to use.
type Reassembler struct {
	connections map[FlowKey]*streamPair
	held        int
	joined      []byte
	err         error
}

type streamPair struct {
	Connection
	streams [2]stream
}

type stream struct {
	next      int64     // position of the first byte not yet returned
	held      []segment // beyond next, by position
	abandoned bool
}

type segment struct {
	position int64
	data     []byte
}

// Feed returns the bytes that p makes newly available in its direction: for
// TCP the next bytes of the stream, in order and once each; for UDP the
// payload. They are valid until the next call of Feed or [Reader.Next].
//
// Feed never returns bytes with a gap in them. A datagram that is fragmented
// or cut by a snap length gives nothing. A stream ends at such a segment, or
// when 32 MiB are waiting behind holes. [Reassembler.Err] tells of both.
func (r *Reassembler) Feed(p *Packet) []byte {
	whole := len(p.Payload) == p.PayloadLength && !p.Fragment
	if !whole && (p.Transport == UDP || p.Transport == TCP) {
		r.fail(p, "a packet is fragmented or was not captured whole")
	}
	if p.Transport == UDP && whole {
		return p.Payload
	}
	if !p.HasTCPHeader {
		return nil
	}
	pair, side := r.pairOf(p)
	position, inStream := pair.locate(p, side)
	s := &pair.streams[side]
	switch {
	case !inStream || s.abandoned || p.PayloadLength == 0:
		return nil
	case !whole:
		r.abandon(s)
		return nil
	case position > s.next:
		r.hold(p, s, position)
		return nil
	}
	ready := s.take(segment{position, p.Payload})
	if len(s.held) == 0 || s.held[0].position > s.next {
		return ready
	}
	r.joined = append(r.joined[:0], ready...)
	for len(s.held) > 0 && s.held[0].position <= s.next {
		r.joined = append(r.joined, s.take(s.held[0])...)
		r.held -= len(s.held[0].data) + heldOverhead
		s.held[0] = segment{}
		s.held = s.held[1:]
	}
	return r.joined
}

// Err returns the first reason that Feed had to withhold bytes for good.
func (r *Reassembler) Err() error { return r.err }

func (r *Reassembler) fail(p *Packet, why string) {
	if r.err == nil {
		r.err = fmt.Errorf("reassemble %v from %v to %v: %s", p.Transport, p.Src, p.Dst, why)
	}
}

func (r *Reassembler) pairOf(p *Packet) (*streamPair, int) {
	key, side := p.Flow()
	pair := r.connections[key]
	if pair != nil && !pair.restartedBy(p, side) {
		return pair, side
	}
	if pair != nil {
		r.abandon(&pair.streams[0])
		r.abandon(&pair.streams[1])
	}
	if r.connections == nil {
		r.connections = map[FlowKey]*streamPair{}
	}
	pair = &streamPair{}
	r.connections[key] = pair
	return pair, side
}

func (r *Reassembler) hold(p *Packet, s *stream, position int64) {
	at := sort.Search(len(s.held), func(i int) bool { return s.held[i].position > position })
	if at > 0 && s.held[at-1].position+int64(len(s.held[at-1].data)) >= position+int64(len(p.Payload)) {
		return
	}
	s.held = slices.Insert(s.held, at, segment{position, bytes.Clone(p.Payload)})
	r.held += len(p.Payload) + heldOverhead
	if r.held > maxHeldBytes {
		r.fail(p, "a missing segment never came")
		r.abandon(s)
	}
}

func (r *Reassembler) abandon(s *stream) {
	for _, held := range s.held {
		r.held -= len(held.data) + heldOverhead
	}
	*s = stream{abandoned: true}
}

// take advances over a segment that starts at or before s.next, and returns
// the part of it that is new.
func (s *stream) take(seg segment) []byte {
	old := s.next - seg.position
	if old >= int64(len(seg.data)) {
		return nil
	}
	s.next += int64(len(seg.data)) - old
	return seg.data[old:]
}
