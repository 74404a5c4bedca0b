package wire

import (
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/motion"
)

// Follower moves one player's units as the server does, knowing only where they
// started and on which tick each of their orders is applied.
type Follower struct {
	certain progress
	// ahead spares a client that draws often from starting at certain each time.
	ahead      progress
	aheadValid bool
	scheduled  []scheduledOrder // in turn, and not yet applied to certain
}

type progress struct {
	army    *motion.Army
	tick    rts.Tick
	applied int // of scheduled
}

type scheduledOrder struct {
	tick  rts.Tick
	order rts.Order
}

// NewFollower returns a follower of units as they are on tick 0.
func NewFollower(cfg rts.Config, units []rts.Unit) *Follower {
	f := &Follower{}
	f.certain.army, f.ahead.army = motion.NewArmy(cfg.Rules, cfg.Finder), motion.NewArmy(cfg.Rules, cfg.Finder)
	for _, u := range units {
		f.certain.army.Put(u)
	}
	return f
}

// Schedule adds an order. Its tick is not before that of the last order, nor
// before the last one reached.
func (f *Follower) Schedule(tick rts.Tick, order rts.Order) {
	f.scheduled = append(f.scheduled, scheduledOrder{tick, order})
	f.aheadValid = f.aheadValid && f.ahead.tick < tick
}

// Reach moves on for good to a tick, and returns the units as they then are.
func (f *Follower) Reach(tick rts.Tick) []rts.Unit {
	f.certain.run(tick, f.scheduled)
	f.scheduled = slices.Delete(f.scheduled, 0, f.certain.applied)
	f.ahead.applied -= f.certain.applied
	f.certain.applied = 0
	f.aheadValid = f.aheadValid && f.ahead.tick >= tick
	return f.certain.army.Units
}

// Peek returns the units as they will be on a tick if no more orders are
// scheduled. They are valid until the next call.
func (f *Follower) Peek(tick rts.Tick) []rts.Unit {
	if !f.aheadValid || tick < f.ahead.tick {
		f.ahead.army.Set(f.certain.army)
		f.ahead.tick, f.ahead.applied, f.aheadValid = f.certain.tick, 0, true
	}
	f.ahead.run(tick, f.scheduled)
	return f.ahead.army.Units
}

func (p *progress) run(to rts.Tick, scheduled []scheduledOrder) {
	for ; p.applied < len(scheduled) && scheduled[p.applied].tick <= to; p.applied++ {
		p.step(scheduled[p.applied].tick)
		p.army.Apply(scheduled[p.applied].order)
	}
	p.step(to)
}

// step takes no longer than the longest journey, however far off the tick is.
func (p *progress) step(to rts.Tick) {
	for ; p.tick < to && slices.ContainsFunc(p.army.Units, moves); p.tick++ {
		p.army.Step()
	}
	p.tick = max(p.tick, to)
}
