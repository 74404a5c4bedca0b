package match

import (
	"bufio"
	"encoding/binary"
	"io"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// A client's log is a run of events: a kind byte, then the time on the client's
// clock in nanoseconds and the length of the body as unsigned varints, then the
// body.
type eventKind uint8

const (
	streamEvent   = eventKind(rts.Stream)
	datagramEvent = eventKind(rts.Datagram)
)

const (
	roundTripEvent eventKind = iota + 3 // always first; its time is the round trip
	startEvent                          // its time is that of tick 0
	moveEvent                           // only in logs of the first release, which had no other orders
	wakeEvent
	finishEvent
	orderEvent
)

// RecordingClient is a client that logs every call that changes it. A client depends on
// nothing else, so a [Replay] of the log passes through the very same states.
type RecordingClient struct {
	rts.Client
	log  *bufio.Writer
	body []byte
	cfg  rts.Config
	view rts.View
	// flushed is when the log was last written out, on the client's clock.
	flushed time.Duration
}

// flushInterval lets a reader follow the log of a client that receives little.
const flushInterval = 500 * time.Millisecond

type clientPort struct {
	rts.Sender
	sighted func(rts.UnitID)
}

func (p clientPort) Sighted(id rts.UnitID) { p.sighted(id) }

// NewRecordingClient returns a client of a protocol that logs to a writer.
func NewRecordingClient(protocol rts.Protocol, cfg rts.Config, sender rts.Sender, log io.Writer) *RecordingClient {
	c := &RecordingClient{
		Client: protocol.NewClient(cfg, clientPort{sender, func(rts.UnitID) {}}),
		log:    bufio.NewWriterSize(log, 32<<10),
		cfg:    cfg,
	}
	c.record(roundTripEvent, cfg.RoundTrip, nil)
	return c
}

// Start logs when tick 0 is on the client's clock. The protocol is not told.
func (c *RecordingClient) Start(zero time.Duration) { c.record(startEvent, zero, nil) }

// Receive logs the data and passes it on.
func (c *RecordingClient) Receive(now time.Duration, ch rts.Channel, data []byte) error {
	c.record(eventKind(ch), now, data)
	return c.Client.Receive(now, ch, data)
}

// Order logs the order and passes it on.
func (c *RecordingClient) Order(now time.Duration, order rts.Order) {
	c.body = appendOrder(c.body[:0], order)
	c.record(orderEvent, now, c.body)
	c.Client.Order(now, order)
}

// Click gives the order that a click stands for, going by what the client draws now.
func (c *RecordingClient) Click(now time.Duration, click rts.Click) {
	if click.NeedsView() {
		c.Draw(now, &c.view)
	}
	if order, ok := click.Resolve(c.cfg.Rules, c.cfg.Player, &c.view); ok {
		c.Order(now, order)
	}
}

// Wake logs the call and passes it on.
func (c *RecordingClient) Wake(now time.Duration) {
	c.record(wakeEvent, now, nil)
	c.Client.Wake(now)
}

// Finish logs the call and passes it on.
func (c *RecordingClient) Finish(now time.Duration) {
	c.record(finishEvent, now, nil)
	c.Client.Finish(now)
}

// Flush writes out the log, and returns the first error in writing any of it.
func (c *RecordingClient) Flush() error { return c.log.Flush() }

func (c *RecordingClient) record(kind eventKind, at time.Duration, body []byte) {
	head := append(c.log.AvailableBuffer(), byte(kind))
	head = binary.AppendUvarint(head, uint64(at))
	head = binary.AppendUvarint(head, uint64(len(body)))
	// The writer keeps its first error for Flush.
	_, _ = c.log.Write(head)
	_, _ = c.log.Write(body)
	if at-c.flushed >= flushInterval {
		_ = c.log.Flush()
		c.flushed = at
	}
}
