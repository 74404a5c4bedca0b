package transport

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"hash/crc32"
	"io"
	"net/netip"
	"sync"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// Trace records a server's plaintext, and which encrypted packet carried each part of it.
// With a [TraceReader], a capture of the server's interface can then be decoded without
// being decrypted. Several listeners may share one.
type Trace struct {
	mu      sync.Mutex
	out     *bufio.Writer
	encoder *gob.Encoder
	err     error
}

// traceEntry is a piece of plaintext on a channel, or else a packet on the channel that
// is the wire's. QUIC reports the two separately, and in no fixed order.
type traceEntry struct {
	Peer      netip.AddrPort
	Direction rts.Direction
	Channel   rts.Channel
	Plaintext []byte
	Packet    *tracedPacket
}

// tracedPacket is a UDP datagram or a TLS record.
type tracedPacket struct {
	// A datagram is known by its Checksum. Where QUIC gives none, it is known by its Size
	// and its place among the others.
	Checksum uint32
	Size     int
	// End is the offset in the TCP stream at which a record ends.
	End int64
	// It completes the next so many datagrams and bytes of the stream.
	Datagrams, StreamBytes int
}

// checksum is the one that quic-go uses.
func checksum(datagram []byte) uint32 {
	return crc32.Checksum(datagram, crc32.MakeTable(crc32.Castagnoli))
}

// NewTrace returns a trace that writes to w.
func NewTrace(w io.Writer) *Trace {
	out := bufio.NewWriterSize(w, 64<<10)
	return &Trace{out: out, encoder: gob.NewEncoder(out)}
}

// Close writes out the trace, ignores all that comes later, and returns the first error.
func (t *Trace) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.encoder = nil
	return cmp.Or(t.err, t.out.Flush())
}

type peerTrace struct {
	*Trace
	peer netip.AddrPort
}

func (t *Trace) of(peer netip.AddrPort) *peerTrace { return &peerTrace{t, peer} }

func (t *peerTrace) write(entry traceEntry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry.Peer = t.peer
	if t.encoder != nil && t.err == nil {
		t.err = t.encoder.Encode(entry)
	}
}

func (t *peerTrace) plaintext(dir rts.Direction, ch rts.Channel, data []byte) {
	t.write(traceEntry{Direction: dir, Channel: ch, Plaintext: data})
}

func (t *peerTrace) packet(dir rts.Direction, wire rts.Channel, packet tracedPacket) {
	t.write(traceEntry{Direction: dir, Channel: wire, Packet: &packet})
}

func (t *peerTrace) record(dir rts.Direction, plaintext []byte, end int64) {
	t.plaintext(dir, rts.Stream, plaintext)
	t.packet(dir, rts.Stream, tracedPacket{End: end, StreamBytes: len(plaintext)})
}

func (t *peerTrace) datagram(dir rts.Direction, plaintext, encrypted []byte) {
	t.plaintext(dir, rts.Datagram, plaintext)
	t.packet(dir, rts.Datagram, tracedPacket{Checksum: checksum(encrypted), Datagrams: 1})
}
