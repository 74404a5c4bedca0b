package snapshot

import (
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/motion"
)

// replay moves a snapshot's own units as the thesis's game does, knowing only on which
// tick each of their orders was applied.
type replay struct {
	rules *rts.Rules
	army  *motion.Army
	// The army is the snapshot with this serial, moved on to a tick with no more
	// orders. Keeping it spares an end that asks for each tick in turn.
	serial uint64
	tick   rts.Tick
	valid  bool
}

func newReplay(cfg rts.Config) *replay {
	if cfg.Finder == nil {
		cfg.Finder = grid.NewFinder(cfg.Rules.Map)
	}
	return &replay{rules: cfg.Rules, army: motion.NewArmy(cfg.Rules, cfg.Finder)}
}

// at returns the base's own units as they are on a tick, valid until the next call.
func (r *replay) at(base *Snapshot, tick rts.Tick, orders []appliedOrder) []rts.Unit {
	if !r.valid || r.serial != base.serial || tick < r.tick || len(orders) > 0 && orders[0].tick < r.tick {
		r.army.Units, r.army.Routes = r.army.Units[:0], append(r.army.Routes[:0], base.routes...)
		for i := range base.units[ownList] {
			r.army.Units = append(r.army.Units, base.units[ownList][i].Unit)
		}
		r.serial, r.tick = base.serial, base.Tick
	}
	for _, o := range orders {
		r.advance(o.tick)
		r.army.Apply(o.order)
	}
	r.advance(tick)
	r.valid = len(orders) == 0
	return r.army.Units
}

// advance takes no longer than the longest journey, however far off the tick is.
func (r *replay) advance(to rts.Tick) {
	if to <= r.tick {
		return
	}
	for i := range r.army.Units {
		u, route, ticks := &r.army.Units[i], r.army.Routes[i], int32(to-r.tick)
		for ; ticks > 0 && route != nil; ticks-- {
			route = route.Advance(r.rules, u)
		}
		// A unit that had to be corrected has no route, and carries straight on.
		u.Pos, r.army.Routes[i] = carry(u.Pos, u.Vel, ticks), route
	}
	r.tick = to
}

// keepRoutes gives a snapshot the routes of those units that are as replayed.
// If all of them are, the next replay from that snapshot goes on from here.
func (r *replay) keepRoutes(s *Snapshot, allAsReplayed bool) {
	s.routes = s.routes[:0]
	if allAsReplayed {
		s.routes, r.serial, r.valid = append(s.routes, r.army.Routes...), s.serial, true
		return
	}
	j := 0
	for i := range s.units[ownList] {
		var route motion.Route
		u := &s.units[ownList][i].Unit
		for j < len(r.army.Units) && r.army.Units[j].ID < u.ID {
			j++
		}
		if j < len(r.army.Units) && r.army.Units[j] == *u {
			route = r.army.Routes[j]
		}
		s.routes = append(s.routes, route)
	}
}
