package transport

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// TraceReader finds the plaintext of captured packets in a [Trace].
type TraceReader struct {
	decoder *gob.Decoder
	flows   map[flowKey]*flow
	err     error // io.EOF at the end
}

type flowKey struct {
	peer netip.AddrPort
	dir  rts.Direction
}

// flow is what has been read of one direction of a connection, and not yet asked for.
type flow struct {
	records, packets []tracedPacket
	stream           []byte
	datagrams        [][]byte
	captured         int64 // bytes of the TCP stream
}

// lookahead is how many traced datagrams a captured one is compared with. Around the end
// of a handshake, some are put aside and read a little later than they arrived.
const lookahead = 4

// NewTraceReader returns a reader of what a Trace wrote.
func NewTraceReader(r io.Reader) *TraceReader {
	return &TraceReader{decoder: gob.NewDecoder(r), flows: map[flowKey]*flow{}}
}

// Open takes the capture's next packet between the server and a client, and calls each
// with the plaintext that it completes. The payload is a UDP datagram's, or the next
// bytes of the reassembled TCP stream, as wire says.
func (r *TraceReader) Open(client netip.AddrPort, dir rts.Direction, wire rts.Channel, payload []byte, each func(rts.Channel, []byte)) error {
	f := r.flow(flowKey{client, dir})
	if wire == rts.Stream {
		f.captured += int64(len(payload))
		for r.readUntil(func() bool { return len(f.records) > 0 }) && f.records[0].End <= f.captured {
			record := f.records[0]
			f.records = f.records[1:]
			r.deliver(f, record, each)
		}
	} else {
		r.readUntil(func() bool { return len(f.packets) >= lookahead })
		sum, shortHeader := checksum(payload), len(payload) > 0 && payload[0]&0x80 == 0
		found := slices.IndexFunc(f.packets[:min(len(f.packets), lookahead)], func(p tracedPacket) bool {
			return p.Checksum == sum || p.Checksum == 0 && shortHeader && p.Size == len(payload)
		})
		for range found + 1 {
			packet := f.packets[0]
			f.packets = f.packets[1:]
			r.deliver(f, packet, each)
		}
	}
	if r.err != nil && !errors.Is(r.err, io.EOF) {
		return fmt.Errorf("reading the server's trace: %w", r.err)
	}
	return nil
}

// deliver gives less than the packet held if the trace was closed before that was read.
func (r *TraceReader) deliver(f *flow, packet tracedPacket, each func(rts.Channel, []byte)) {
	r.readUntil(func() bool { return len(f.datagrams) >= packet.Datagrams && len(f.stream) >= packet.StreamBytes })
	for range min(packet.Datagrams, len(f.datagrams)) {
		each(rts.Datagram, f.datagrams[0])
		f.datagrams = f.datagrams[1:]
	}
	if n := min(packet.StreamBytes, len(f.stream)); n > 0 {
		each(rts.Stream, f.stream[:n])
		f.stream = f.stream[n:]
	}
}

func (r *TraceReader) flow(key flowKey) *flow {
	if r.flows[key] == nil {
		r.flows[key] = &flow{}
	}
	return r.flows[key]
}

func (r *TraceReader) readUntil(done func() bool) bool {
	for !done() && r.err == nil {
		var entry traceEntry
		r.err = r.decoder.Decode(&entry)
		if r.err == nil {
			r.flow(flowKey{entry.Peer, entry.Direction}).add(entry)
		}
	}
	return done()
}

func (f *flow) add(entry traceEntry) {
	switch onStream := entry.Channel == rts.Stream; {
	case entry.Packet != nil && onStream:
		f.records = append(f.records, *entry.Packet)
	case entry.Packet != nil:
		f.packets = append(f.packets, *entry.Packet)
	case onStream:
		f.stream = append(f.stream, entry.Plaintext...)
	default:
		f.datagrams = append(f.datagrams, entry.Plaintext)
	}
}
