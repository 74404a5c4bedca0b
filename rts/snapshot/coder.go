package snapshot

import (
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// Options must be the same at both ends.
type Options struct {
	// Orders makes a snapshot say what became of the client's orders. In the thesis's
	// game the client then moves its own units by them, so they need not be sent.
	Orders bool
}

// coder is what an [Encoder] and a [Decoder] share: one difference, and its layout.
type coder struct {
	cfg     rts.Config
	options Options
	model   model
	replay  *replay // nil unless orders are replayed

	tick     rts.Tick
	outcome  outcome
	lists    [lists]listDifference
	replayed []entry
	costs    costs
	made     uint64 // snapshots
}

func newCoder(cfg rts.Config, options Options) coder {
	c := coder{cfg: cfg, options: options, model: modelFor(cfg)}
	if options.Orders && cfg.Rules.Game == rts.GridGame {
		c.replay = newReplay(cfg)
	}
	return c
}

// predict starts a list from what the base and the outcome of orders lead to.
func (c *coder) predict(n int, base *Snapshot) *listDifference {
	l := &c.lists[n]
	l.clear()
	l.list, l.before, l.tick, l.age = n, base.units[n], c.tick, int32(c.tick-base.Tick)
	if n == ownList && c.replay != nil {
		units := c.replay.at(base, c.tick, c.outcome.applied)
		c.replayed = slices.Grow(c.replayed[:0], len(units))[:len(units)]
		for i := range units {
			c.replayed[i].Unit = units[i]
		}
		l.before, l.age = c.replayed, 0
	}
	return l
}

// codeHead codes all that comes before the lists, and reports whether own units'
// list follows. No more orders can be dealt with than the client has given.
func (c *coder) codeHead(b *wire.Bits, base *Snapshot, given int) (withOwn bool) {
	c.tick = base.Tick + rts.Tick(b.Count(int(c.tick-base.Tick), 1, lastTick-int(base.Tick)))
	replays, ownNews := c.replay != nil, !c.lists[ownList].empty()
	if !c.options.Orders || !b.Flag(c.outcome.dealtWith > 0 || replays && ownNews) {
		return !replays
	}
	c.outcome.dealtWith = b.Count(c.outcome.dealtWith, 0, given-base.Orders)
	if !replays {
		return true
	}
	c.outcome.codeApplied(b, base, c.tick)
	return b.Flag(ownNews)
}

// codeLists codes the rest, and makes into the snapshot that it leads to.
func (c *coder) codeLists(b *wire.Bits, base, into *Snapshot, withOwn bool) error {
	c.made++
	c.costs = costs{mark: b.Len()}
	into.Tick, into.Orders, into.serial = c.tick, base.Orders+c.outcome.dealtWith, c.made
	into.codes, into.next = base.codes, base.next
	for n := range lists {
		l := &c.lists[n]
		l.codes, l.costs = &into.codes, &c.costs
		if n != ownList || withOwn {
			l.code(b, c.model, base.next[n])
		}
		if err := b.Err(); err != nil {
			return err
		}
		units, err := l.apply(into.units[n])
		into.units[n] = units
		if err != nil {
			return err
		}
		if len(units) > 0 {
			into.next[n] = max(into.next[n], units[len(units)-1].ID+1)
		}
	}
	if c.replay != nil {
		c.replay.keepRoutes(into, c.lists[ownList].empty())
	}
	return nil
}
