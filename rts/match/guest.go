package match

import (
	"bufio"
	"encoding/binary"
	"io"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// A guest's log is a run of events: a kind byte, then the time on the client's
// clock in nanoseconds and the length of the body as unsigned varints, then the
// body. An order's body is its x, y and unit IDs as unsigned varints.
type eventKind uint8

const (
	streamEvent   = eventKind(rts.Stream)
	datagramEvent = eventKind(rts.Datagram)
)

const (
	roundTripEvent eventKind = iota + 3 // always first; its time is the round trip
	startEvent                          // its time is that of tick 0
	orderEvent
	wakeEvent
	finishEvent
)

// Guest is a client that logs every call that changes it. A client depends on
// nothing else, so a [Replay] of the log passes through the very same states.
type Guest struct {
	rts.Client
	log  *bufio.Writer
	body []byte
}

type clientPort struct {
	rts.Sender
	sighted func(rts.UnitID)
}

func (p clientPort) Sighted(id rts.UnitID) { p.sighted(id) }

// NewGuest returns a client of a protocol that logs to a writer.
func NewGuest(protocol rts.Protocol, cfg rts.Config, sender rts.Sender, log io.Writer) *Guest {
	g := &Guest{
		Client: protocol.NewClient(cfg, clientPort{sender, func(rts.UnitID) {}}),
		log:    bufio.NewWriterSize(log, 32<<10),
	}
	g.record(roundTripEvent, cfg.RoundTrip, nil)
	return g
}

// Start logs when tick 0 is on the client's clock. The protocol is not told.
func (g *Guest) Start(zero time.Duration) { g.record(startEvent, zero, nil) }

// Receive logs the data and passes it on.
func (g *Guest) Receive(now time.Duration, ch rts.Channel, data []byte) error {
	g.record(eventKind(ch), now, data)
	return g.Client.Receive(now, ch, data)
}

// Order logs the order and passes it on.
func (g *Guest) Order(now time.Duration, order rts.Order) {
	g.body = binary.AppendUvarint(g.body[:0], uint64(uint16(order.To.X)))
	g.body = binary.AppendUvarint(g.body, uint64(uint16(order.To.Y)))
	for _, id := range order.Units {
		g.body = binary.AppendUvarint(g.body, uint64(id))
	}
	g.record(orderEvent, now, g.body)
	g.Client.Order(now, order)
}

// Wake logs the call and passes it on.
func (g *Guest) Wake(now time.Duration) {
	g.record(wakeEvent, now, nil)
	g.Client.Wake(now)
}

// Finish logs the call and passes it on.
func (g *Guest) Finish(now time.Duration) {
	g.record(finishEvent, now, nil)
	g.Client.Finish(now)
}

// Flush writes out the log, and returns the first error in writing any of it.
func (g *Guest) Flush() error { return g.log.Flush() }

func (g *Guest) record(kind eventKind, at time.Duration, body []byte) {
	head := append(g.log.AvailableBuffer(), byte(kind))
	head = binary.AppendUvarint(head, uint64(at))
	head = binary.AppendUvarint(head, uint64(len(body)))
	// The writer keeps its first error for Flush.
	_, _ = g.log.Write(head)
	_, _ = g.log.Write(body)
}
