package delta

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

const (
	helloInterval = 400 * time.Millisecond
	// ackWorth is how many bytes of snapshots earn an ack at once. Until one is sent
	// the server repeats their news, and two more such would cost as much as the ack.
	ackWorth = 24
	// longestGathering bounds the wait of the first snapshot that an ack is for.
	longestGathering = 200 * time.Millisecond
)

type client struct {
	rules      *rts.Rules
	port       rts.ClientPort
	clock      *wire.Clock
	roundTrips wire.RoundTrips
	packet     wire.Bits

	helloDue time.Duration // Never once welcomed
	hellos   int
	helloAt  [64]time.Duration

	in       receiver
	arrived  time.Duration // the newest snapshot
	ackDue   time.Duration
	ackLimit time.Duration
	gathered int // bytes since the last ack

	orders   *wire.OrderStream
	order    []byte
	outbox   wire.Outbox
	given    time.Duration // the last order
	timeout  time.Duration // when the outbox's bytes count as lost
	failures int
}

func newClient(cfg rts.Config, port rts.ClientPort) rts.Client {
	return &client{
		rules: cfg.Rules, port: port, clock: wire.NewClock(cfg), in: newReceiver(cfg.Rules),
		ackDue: rts.Never, orders: wire.NewOrderStream(cfg.Rules), timeout: rts.Never,
	}
}

func (c *client) Receive(now time.Duration, _ rts.Channel, data []byte) error {
	before := c.in.held.newest()
	a, err := c.in.read(data)
	switch {
	case err != nil:
		return err
	case a.fresh:
		c.take(now, before, len(data)*max(a.fragment.count, 1))
	case a.packetType == welcomePacket && a.number < min(c.hellos, len(c.helloAt)):
		c.helloDue = rts.Never
		c.roundTrips.Observe(now - c.helloAt[a.number])
		c.clock.ObserveRoundTrip(now - c.helloAt[a.number])
	case a.packetType <= fragmentPacket && a.number == before.sequence:
		// The server is repeating itself, so the ack was lost.
		c.ackDue = min(c.ackDue, now+holdUnit)
	}
	if !a.hasReceipt {
		return nil
	}
	progress, err := c.outbox.Acknowledge(a.receipt)
	if progress {
		c.failures = 0
		c.awaitReceipt(now)
	}
	return err
}

// take follows up a new snapshot of some size.
func (c *client) take(now time.Duration, before *record, size int) {
	held := &c.in.held
	newest, base := held.newest(), held.base()
	newest.Sight(&before.Snapshot, c.port)
	c.clock.Observe(now, newest.Tick)
	if base.sequence > 0 && base.at != rts.Never {
		// The ack of the base has been there and back, though it may have waited.
		c.clock.ObserveRoundTrip(now - base.at)
	}
	if before.at == rts.Never && before != base {
		// Only what was acknowledged can become a base.
		held.drop(len(held.records)-2, len(held.records)-1)
	}
	if c.gathered == 0 {
		c.ackLimit = now + longestGathering
	}
	c.arrived, c.ackDue = now, min(c.ackLimit, now+longestHold)
	if c.gathered += size; c.gathered >= ackWorth || newest.Tick == 0 {
		c.ackDue = now
	}
}

func (c *client) Order(now time.Duration, order rts.Order) {
	c.order = c.orders.Append(c.order[:0], order)
	c.outbox.Write(c.order)
	c.given = now
}

func (c *client) Deadline() time.Duration {
	if c.outbox.Unsent() {
		return c.given
	}
	return min(c.helloDue, c.ackDue, c.timeout)
}

func (c *client) Wake(now time.Duration) {
	if now >= c.helloDue {
		attempt := c.hellos % len(c.helloAt)
		c.hellos, c.helloAt[attempt], c.helloDue = c.hellos+1, now, now+helloInterval
		c.send(upPacket{head: head{helloPacket, attempt}})
	}
	if now >= c.timeout {
		c.outbox.Rewind()
		c.failures, c.timeout = c.failures+1, rts.Never
	}
	c.outbox.Flush(func(offset uint32, data []byte) {
		p := c.ack(now)
		p.packetType, p.offset, p.orders = ordersPacket, offset, data
		c.send(p)
	})
	if c.timeout == rts.Never {
		c.awaitReceipt(now)
	}
	if now >= c.ackDue {
		c.send(c.ack(now))
	}
}

func (c *client) awaitReceipt(now time.Duration) {
	c.timeout = rts.Never
	if !c.outbox.Empty() {
		c.timeout = now + c.roundTrips.Timeout(nextTick(c.rules), c.failures)
	}
}

// ack returns an ack of the newest snapshot that the client can promise to keep.
func (c *client) ack(now time.Duration) upPacket {
	c.ackDue, c.gathered = rts.Never, 0
	held := &c.in.held
	r, hold := held.newest(), repeatedAck
	switch {
	case r.at != rts.Never:
	case len(held.records) > 2 && held.full():
		r = held.records[len(held.records)-2]
	default:
		r.at, hold = now, min(int((now-c.arrived)/holdUnit), repeatedAck)
	}
	return upPacket{head: head{ackPacket, r.sequence}, hold: hold}
}

func (c *client) send(p upPacket) {
	c.packet.Reset()
	p.code(&c.packet)
	c.port.Send(rts.Datagram, c.packet.Bytes())
}

func (c *client) Settled() bool { return c.Deadline() == rts.Never && c.in.held.newest().sequence > 0 }

func (c *client) Finish(time.Duration) {}

func (c *client) ViewAt(tick rts.Tick, into *rts.View) { c.in.held.newest().ViewAt(tick, into) }

func (c *client) Draw(now time.Duration, into *rts.View) { c.clock.Draw(now, c, into) }
