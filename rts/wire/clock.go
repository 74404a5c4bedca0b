package wire

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

const (
	// clockWindow is how long the quickest packet is believed. Forgetting it
	// lets the estimate follow a drifting clock or a longer route.
	clockWindow = 15 * time.Second
	// MaxLead bounds how far a client draws past the newest tick that it has
	// heard of. It is longer than any keep-alive interval.
	MaxLead = 20 * time.Second
)

// Clock is a client's estimate of the server's present, made from the tick
// stamps of packets and the round trip. Every protocol that stamps ticks draws
// by this one estimate, so none scores better for having a better clock.
type Clock struct {
	rules     *rts.Rules
	roundTrip time.Duration
	newest    rts.Tick
	// zero is when a packet of tick 0 would have arrived, going by the quickest
	// packet of this window and of the one before.
	zero      [2]time.Duration
	windowEnd time.Duration
}

// NewClock returns a clock that stands at tick 0 until it observes a later one.
func NewClock(cfg rts.Config) *Clock {
	return &Clock{rules: cfg.Rules, roundTrip: cfg.RoundTrip}
}

// ObserveRoundTrip takes a measured round trip. The shortest is kept.
func (c *Clock) ObserveRoundTrip(d time.Duration) {
	if c.roundTrip == 0 || d < c.roundTrip {
		c.roundTrip = max(d, 1)
	}
}

// RoundTrip returns the shortest round trip observed, or zero.
func (c *Clock) RoundTrip() time.Duration { return c.roundTrip }

// Observe takes a packet that arrived now and was sent on or after a tick.
// Tick 0 says nothing of time, since it is sent before the match starts.
func (c *Clock) Observe(now time.Duration, tick rts.Tick) {
	if tick <= 0 {
		return
	}
	zero := now - c.rules.Time(tick)
	switch {
	case c.newest == 0:
		c.zero, c.windowEnd = [2]time.Duration{zero, zero}, now+clockWindow
	case now >= c.windowEnd:
		c.zero, c.windowEnd = [2]time.Duration{zero, c.zero[0]}, now+clockWindow
	default:
		c.zero[0] = min(c.zero[0], zero)
	}
	c.newest = max(c.newest, tick)
}

// Present returns the server's tick at this instant, which is never before the
// newest observed, and the time since that tick.
func (c *Clock) Present(now time.Duration) (tick rts.Tick, since time.Duration) {
	if c.newest == 0 {
		return 0, 0
	}
	newest := c.rules.Time(c.newest)
	elapsed := now - min(c.zero[0], c.zero[1]) + c.roundTrip/2
	elapsed = min(max(elapsed, newest), newest+MaxLead)
	tick = c.rules.TickAt(elapsed)
	return tick, elapsed - c.rules.Time(tick)
}

// Draw is [rts.Client.Draw] for a client that can give the view of any tick.
func (c *Clock) Draw(now time.Duration, client rts.Exact, into *rts.View) {
	tick, since := c.Present(now)
	client.ViewAt(tick, into)
	c.rules.Extrapolate(into.Own, since)
	c.rules.Extrapolate(into.Enemies, since)
}
