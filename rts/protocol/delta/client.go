package delta

import (
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/delivery"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

const (
	// ackWorth is how many bytes of snapshots earn a prompt ack at once. Until one is sent
	// the server repeats their news, and two more such would cost as much as the ack.
	ackWorth = 24
	// longestGathering bounds the wait of the first snapshot that a prompt ack is for.
	longestGathering = 200 * time.Millisecond
	// fallbacks is how many acknowledged snapshots are kept while each new one builds on
	// the one before. If the server falls back on an older one, a nack sets it right.
	fallbacks = 8
)

// orderStrategy sends a small order twice where loss is likely, which repairs it sooner
// than an acknowledgement could and costs nothing down.
var orderStrategy = delivery.Strategy{RepeatBytes: 16, Echo: true, RoundTrips: 3}

type client struct {
	port   rts.ClientPort
	clock  *wire.Clock
	packet wire.Bits
	now    time.Duration // of the Wake in progress

	in       receiver
	arrived  time.Duration // the newest snapshot
	ackDue   time.Duration
	ackLimit time.Duration
	gathered int // bytes since the last ack
	nack     bool
	finished bool

	link        *delivery.End
	batches     *wire.OrderBatches
	unsent      []rts.Order
	given       time.Duration // the last of unsent
	queued      int           // orders in all
	unconfirmed []queuedBatch
}

// queuedBatch is a message of orders that no snapshot has told of.
type queuedBatch struct {
	orders  int // in all, up to its end
	receipt int
}

func newClient(cfg rts.Config, port rts.ClientPort) rts.Client {
	c := &client{port: port, clock: wire.NewClock(cfg), in: newReceiver(cfg), ackDue: rts.Never, batches: wire.NewOrderBatches(cfg.Rules)}
	c.link = delivery.NewEnd(senderFunc(c.send), cfg.DatagramSize()-ackSize, orderStrategy)
	// An empty message makes the client known to the server, and times the round trip.
	c.link.Queue(0, nil)
	return c
}

func (c *client) Receive(now time.Duration, _ rts.Channel, data []byte) error {
	before := c.in.held.newest()
	a, err := c.in.read(data)
	switch {
	case err != nil:
		return err
	case a.packetType == receiptPacket:
		err = c.link.Receive(now, a.receipt, func([]byte) error { return errUnknownType })
		if rtt := c.link.MinRTT(); rtt > 0 {
			c.clock.ObserveRoundTrip(rtt)
		}
	case a.base != nil:
		c.take(now, before, a)
		c.scheduleAck(now, a, len(data)*max(a.fragment.count, 1))
	case a.baseMissing:
		c.nack, c.ackDue = true, now
	case a.number == before.sequence:
		// The server is repeating itself, so the ack was lost.
		c.ackDue = min(c.ackDue, now+holdUnit)
	}
	return err
}

// take follows up a new snapshot.
func (c *client) take(now time.Duration, before *record, a arrival) {
	held := &c.in.held
	newest := held.newest()
	newest.ReportSightings(&before.Snapshot, c.port)
	c.clock.Observe(now, newest.Tick)
	if a.skipped > 0 && a.base.sequence > 0 && a.base.at != rts.Never {
		// The ack of the base has been there and back, though it may have waited.
		c.clock.ObserveRoundTrip(now - a.base.at)
	}
	if before.at == rts.Never {
		// The server falls back only on what was acknowledged.
		held.drop(len(held.records)-2, len(held.records)-1)
	}
	if a.skipped == 0 {
		held.drop(0, max(len(held.records)-1-fallbacks, 0))
	}
	for len(c.unconfirmed) > 0 && c.unconfirmed[0].orders <= newest.Orders {
		c.link.Confirm(now, c.unconfirmed[0].receipt)
		c.unconfirmed = c.unconfirmed[1:]
	}
}

func (c *client) scheduleAck(now time.Duration, a arrival, size int) {
	if c.gathered == 0 {
		c.ackLimit = now + delivery.MaxAckDelay
	}
	c.arrived, c.gathered = now, c.gathered+size
	switch {
	case c.finished || c.nack || c.Newest() == 0 || !a.ackMayWait && c.gathered >= ackWorth:
		c.ackDue = now
	case a.ackMayWait:
		c.ackDue = min(c.ackDue, c.ackLimit)
	default:
		c.ackLimit = min(c.ackLimit, now+longestGathering)
		c.ackDue = min(c.ackLimit, now+longestHold)
	}
}

// Order leaves from Wake, with any others given at this instant.
func (c *client) Order(now time.Duration, order rts.Order) {
	c.in.decoder.Given(order)
	c.unsent, c.given = append(c.unsent, order), now
}

func (c *client) Deadline() time.Duration {
	if len(c.unsent) > 0 {
		return c.given
	}
	return min(c.ackDue, c.link.Deadline())
}

func (c *client) Wake(now time.Duration) {
	c.now = now
	for batch := range slices.Chunk(c.unsent, wire.MaxBatch) {
		c.queued += len(batch)
		c.unconfirmed = append(c.unconfirmed, queuedBatch{c.queued, c.link.Queue(now, c.batches.Write(batch))})
	}
	c.unsent = c.unsent[:0]
	c.link.Flush(now)
	if now >= c.ackDue {
		c.send(nil)
	}
}

// send acknowledges the newest snapshot, with any datagram of orders.
func (c *client) send(orders []byte) {
	newest := c.in.held.newest()
	p := upPacket{head{ackPacket, newest.sequence}, untimedAck, orders}
	if c.nack {
		p.packetType = nackPacket
	}
	if newest.at == rts.Never {
		newest.at, p.hold = c.now, min(int((c.now-c.arrived)/holdUnit), untimedAck)
	}
	c.ackDue, c.gathered, c.nack = rts.Never, 0, false
	c.packet.Reset()
	p.code(&c.packet)
	c.port.Send(rts.Datagram, c.packet.Bytes())
}

func (c *client) Settled() bool {
	return c.Deadline() == rts.Never && c.link.Settled() && c.Newest() >= 0
}

func (c *client) Finish(now time.Duration) {
	c.finished = true
	c.link.Finish(now)
	if c.ackDue != rts.Never {
		c.ackDue = now
	}
}

func (c *client) Newest() rts.Tick {
	if newest := c.in.held.newest(); newest.sequence > 0 {
		return newest.Tick
	}
	return -1
}

func (c *client) ViewAt(tick rts.Tick, into *rts.View) {
	c.in.decoder.ViewAt(&c.in.held.newest().Snapshot, tick, into)
}

func (c *client) Draw(now time.Duration, into *rts.View) {
	tick, since := c.clock.Present(now)
	c.in.decoder.Draw(&c.in.held.newest().Snapshot, tick, since, into)
}
