package veil

import (
	"errors"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

const (
	// leadStep is how far the estimate of an order's time to the server moves when an order
	// lands on another tick than was promised.
	leadStep = 2 * time.Millisecond
	// minLateness is the least by which a record of a steady flow may be late before the
	// server is told. It covers the scheduling of two processes.
	minLateness = 8 * time.Millisecond
	// queueDelay is the least delay that may be a queue's. On a local network a busy machine is
	// the likelier cause, up to localQueueDelay.
	queueDelay, localQueueDelay = 40 * time.Millisecond, 120 * time.Millisecond
	// accountTime and a few round trips is how long the client waits for a record to account for
	// an acknowledged order. The client's clock may have been set by a record that came very late,
	// so this is longer than a server goes on making records that are not acknowledged.
	accountTime = 4 * time.Second
	// maxRepairDelay bounds how long a client that keeps diverging waits to say hello.
	maxRepairDelay = 2 * time.Second
)

var errOrderLost = errors.New("an order was acknowledged, but never accounted for")

type client struct {
	session
	port rts.ClientPort
	// reader has no body until the epoch's first record.
	reader *reader
	up     *upstream
	clock  *wire.Clock

	// certain counts the orders that the game is known to have been handed. unchecked are the
	// next, which records have accounted for since the last checksum. Those records may yet
	// prove to have been damaged.
	certain   uint32
	unchecked []promise
	// unsent are orders that wait for Wake, or for a view. After a restart, the first
	// doubtful of them had been sent before it.
	unsent   []promise
	doubtful int
	sendDue  time.Duration
	// lead is how much longer than half the shortest round trip an order takes.
	lead time.Duration
	// accountDue is the tick by which the oldest waiting order must be accounted for, or 0.
	accountDue rts.Tick

	// In a steady flow: when the last record came, how much arrivals vary, and when the
	// next record will be late.
	arrived, jitter, lateAt time.Duration
	// longestGap is between its records. Gaps vary if the send rate does not divide the tick rate.
	longestGap time.Duration
}

func newClient(cfg rts.Config, port rts.ClientPort, o options) *client {
	c := &client{session: newSession(cfg, port, o, o.up), port: port, sendDue: rts.Never}
	c.reader = newReader(cfg, c.own, c.bodies)
	c.history = func() uint32 {
		if w := c.reader.waiting; !c.hasView() || len(w) > 0 && w[len(w)-1].receipt > c.link.Delivered() {
			return 0
		}
		return c.reader.history ^ c.up.sum
	}
	c.restart(0, control{kind: hello})
	return c
}

// restart drops the view, and asks for another in a new epoch.
func (c *client) restart(now time.Duration, greeting control) {
	c.doubtful += len(c.unchecked) + len(c.reader.waiting)
	c.unsent, c.unchecked = slices.Concat(c.unchecked, c.reader.waiting, c.unsent), nil
	for i := range c.unsent {
		c.unsent[i].tick = unpromised
	}
	c.reader, c.clock = newReader(c.cfg, c.own, c.bodies), wire.NewClock(c.cfg)
	c.epoch, c.linked, c.lateAt, c.accountDue = greeting.epoch, true, rts.Never, 0
	c.link.Restart(now, c.epoch)
	if greeting.diverged && c.repeatedDivergences > maxRepeatedDivergences {
		now += min(time.Duration(c.repeatedDivergences-maxRepeatedDivergences)*controlInterval, maxRepairDelay)
	}
	c.repeatControl(now, greeting)
}

func (c *client) hasView() bool { return c.reader.body != nil }

func (c *client) Order(now time.Duration, order rts.Order) {
	if len(order.Units) > rts.MaxUnits || c.err != nil {
		return // no game could accept it
	}
	p := promise{order: order, tick: unpromised}
	if tick, since := c.clock.Present(now); tick > 0 && c.up.promises {
		arrival := c.cfg.Rules.Time(tick) + since + c.clock.RoundTrip()/2 + c.lead
		p.tick = max(c.cfg.Rules.TickAt(arrival)+1, c.reader.tick+1, c.up.lastTick)
	}
	// It leaves from Wake, with any others given at this instant.
	c.unsent, c.sendDue = append(c.unsent, p), now
}

func (c *client) sendOrders(now time.Duration) {
	c.sendDue = rts.Never
	for c.hasView() && len(c.unsent) > 0 {
		message, count := c.up.write(c.unsent)
		receipt := c.link.Queue(now, message)
		for _, p := range c.unsent[:count] {
			p.sent, p.receipt = now, receipt
			c.reader.waiting = append(c.reader.waiting, p)
			c.reader.body.ordered(p)
		}
		c.unsent = slices.Delete(c.unsent, 0, count)
	}
}

func (c *client) Receive(now time.Duration, ch rts.Channel, data []byte) error {
	err := c.receive(now, ch, data,
		func(message control) error { return c.control(now, message) },
		func(record []byte) error { return c.read(now, record) },
		func(cause error) error {
			err := c.noteDivergence(now, cause)
			c.restart(now, control{kind: hello, epoch: c.epoch + 1, diverged: true})
			return err
		})
	// The first chunk answers the hello. Other frames may have been meant for an earlier client.
	if c.err == nil && c.link.Received() > 0 {
		c.controlDue = rts.Never
	}
	if trip := c.link.MinRTT(); trip > 0 {
		c.clock.ObserveRoundTrip(trip)
	}
	return err
}

func (c *client) control(now time.Duration, message control) (err error) {
	switch {
	case message.kind == refusal && !c.hasView():
		err = c.rules.mismatch(message)
		if err != nil {
			c.end(err)
		}
	case message.kind == restart && (isLater(message.epoch, c.epoch) || !c.hasView() && message.epoch != c.epoch):
		if message.diverged {
			err = c.noteDivergence(now, errPeerDiverged)
		}
		c.restart(now, control{kind: hello, epoch: message.epoch, diverged: message.diverged})
	}
	return err
}

func (c *client) read(now time.Duration, record []byte) error {
	r := c.reader
	err := r.read(record, nil)
	c.unchecked = append(c.unchecked, r.settled...)
	if err != nil {
		return err
	}
	if r.count == 1 {
		c.begin(now, r.opening)
	}
	if r.header.checked {
		c.certain, c.unchecked = c.certain+uint32(len(c.unchecked)), nil
	}
	c.observe(now)
	for _, u := range r.body.sighted() {
		c.port.Sighted(u.ID)
	}
	return c.checkOrders(now)
}

// begin takes the opening of an epoch. Orders that the server took before it are not sent again.
func (c *client) begin(now time.Duration, o opening) {
	taken := min(o.taken-c.certain, uint32(c.doubtful))
	c.unsent, c.doubtful, c.certain = c.unsent[taken:], 0, o.taken
	c.up = newUpstream(c.cfg.Rules, c.own != nil && !o.learned)
	c.sendDue = now
	if c.link.MinRTT() == 0 {
		c.link.Queue(now, nil)
	}
}

// observe takes what the last record shows of the time and the path.
func (c *client) observe(now time.Duration) {
	r := c.reader
	c.clock.Observe(now, r.tick)
	if r.header.roundTrip > 0 {
		c.clock.ObserveRoundTrip(r.header.roundTrip)
	}
	if len(r.settled) > 0 {
		c.observeLanding(now, r.settled[len(r.settled)-1])
	}
	if len(r.waiting) > 0 && r.waiting[0].tick < r.tick {
		c.link.SuspectLoss(now)
	}

	interval := c.cfg.Rules.Time(rts.Tick(r.header.gap))
	if now > c.arrived {
		c.jitter += (min((now-c.arrived-interval).Abs(), 2*c.jitter+minLateness) - c.jitter) / 16
	}
	c.arrived = now
	if r.steady {
		c.longestGap = max(c.longestGap, interval)
		c.lateAt = now + c.longestGap + minLateness + 3*c.jitter
	} else {
		c.longestGap, c.lateAt = 0, rts.Never
	}
	c.link.SetSteady(r.steady)

	// A record that is slower than the quickest may have waited in a queue, which the server
	// can see only if it is acknowledged at once.
	tick, since := c.clock.Present(now)
	slower, limit := c.cfg.Rules.Time(tick-r.tick)+since-c.clock.RoundTrip()/2, queueDelay+4*c.jitter
	if c.link.Trusted() {
		limit = localQueueDelay
	}
	if slower > limit && !c.finished {
		c.link.Acknowledge(now)
	}
}

// observeLanding takes the newest order that the last record accounted for.
func (c *client) observeLanding(now time.Duration, newest promise) {
	c.accountDue = 0
	c.link.Confirm(now, newest.receipt)
	if c.link.MinRTT() > 0 {
		c.clock.ObserveRoundTrip(now - newest.sent)
	}
	if len(c.reader.settled) == c.reader.asPromised || newest.tick == unpromised || c.link.Trusted() {
		return
	}
	// Misses are fewest when as many are early as late.
	if interval := c.cfg.Rules.Time(1); newest.tick < c.reader.tick {
		c.lead = min(c.lead+leadStep, interval)
	} else if newest.tick > c.reader.tick {
		c.lead = max(c.lead-leadStep, -interval)
	}
}

// checkOrders finds an order that a damaged datagram made the server acknowledge and
// never see. No checksum would, until the next order.
func (c *client) checkOrders(now time.Duration) error {
	switch r := c.reader; {
	case len(r.waiting) == 0 || r.waiting[0].receipt > c.link.Delivered() || r.header.quiet:
	case c.accountDue == 0:
		// The clock stops after a long outage, and is then no guide.
		if present, _ := c.clock.Present(now); present < r.tick+c.cfg.Rules.TickAt(wire.MaxLead) {
			c.accountDue = present + c.cfg.Rules.TickAt(accountTime+4*c.link.MinRTT())
		}
	case r.tick > c.accountDue:
		return errOrderLost
	}
	return nil
}

func (c *client) predict(tick rts.Tick, since time.Duration, into *rts.View) {
	into.Tick, into.Own, into.Enemies = tick, into.Own[:0], into.Enemies[:0]
	if c.hasView() {
		c.reader.body.predict(tick, since, c.reader.waiting, into)
	}
}

func (c *client) ViewAt(tick rts.Tick, into *rts.View) { c.predict(tick, 0, into) }

func (c *client) Draw(now time.Duration, into *rts.View) {
	tick, since := c.clock.Present(now)
	c.predict(tick, since, into)
}

func (c *client) Newest() rts.Tick {
	if !c.hasView() {
		return -1
	}
	return c.reader.tick
}

// stuckAt is when to give up on a first view that has begun to come. A damaged chunk can
// promise more of it than there is.
func (c *client) stuckAt() time.Duration {
	if c.err != nil || c.hasView() || c.link.Received() == 0 {
		return rts.Never
	}
	return c.link.Heard() + c.cfg.Timeout/4
}

func (c *client) Deadline() time.Duration { return min(c.deadline(), c.sendDue, c.lateAt, c.stuckAt()) }

func (c *client) Wake(now time.Duration) {
	if c.stuckAt() <= now {
		c.restart(now, control{kind: hello, epoch: c.epoch + 1})
	}
	// What seemed to answer the hello may have been a damaged chunk of the epoch before.
	if c.err == nil && c.epoch != 0 && c.link.Overdue() && c.link.Delivered() == 0 {
		c.controlDue = min(c.controlDue, now)
	}
	c.sendOrders(now)
	if c.lateAt <= now {
		c.lateAt = rts.Never
		c.link.Acknowledge(now)
		c.link.SetSteady(false)
	}
	c.wake(now)
}

func (c *client) Settled() bool {
	return c.settled() && (c.err != nil || c.hasView() && len(c.unsent) == 0)
}

func (c *client) Finish(now time.Duration) { c.finish(now) }
