package motion

import (
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

// Army is one player's units and where they are going.
type Army struct {
	// Units are in ascending order of ID, and Routes[i] belongs to Units[i].
	Units  []rts.Unit
	Routes []Route

	rules  *rts.Rules
	finder *grid.Finder

	// Scratch for one order.
	ordered  []int
	from, to []grid.Tile
}

// NewArmy returns an army with no units.
func NewArmy(rules *rts.Rules, finder *grid.Finder) *Army {
	return &Army{rules: rules, finder: finder}
}

// Put adds a unit with no route, or replaces the one with its ID.
func (a *Army) Put(u rts.Unit) {
	i, found := rts.Find(a.Units, u.ID)
	if found {
		a.Units[i], a.Routes[i] = u, nil
		return
	}
	a.Units = slices.Insert(a.Units, i, u)
	a.Routes = slices.Insert(a.Routes, i, nil)
}

// Set makes a's units and routes a copy of b's, reusing a's memory.
func (a *Army) Set(b *Army) {
	a.Units = append(a.Units[:0], b.Units...)
	a.Routes = append(a.Routes[:0], b.Routes...)
}

// Step moves every unit by one tick.
func (a *Army) Step() {
	for i := range a.Units {
		if u := &a.Units[i]; !u.Vel.IsZero() {
			a.Routes[i] = a.Routes[i].Advance(a.rules, u)
		}
	}
}

// Apply sends units along shortest paths to their tiles of an order's
// formation. It passes over units that it does not have or that cannot move.
func (a *Army) Apply(order rts.Order) {
	a.assign(order)
	a.finder.Paths(a.from, a.to, func(n int, path []grid.Tile) {
		if len(path) == 0 {
			// Already on the tile: go to its centre.
			path = a.from[n : n+1]
		}
		i := a.ordered[n]
		a.Routes[i] = Route(slices.Clone(path)).Start(a.rules, &a.Units[i])
	})
}

// Destinations calls each with the tile that an order gives each unit. Orders
// for those single units and tiles have the same effect as the whole order.
func (a *Army) Destinations(order rts.Order, each func(rts.UnitID, grid.Tile)) {
	a.assign(order)
	for n, i := range a.ordered {
		each(a.Units[i].ID, a.to[n])
	}
}

func (a *Army) assign(order rts.Order) {
	a.ordered, a.from, a.to = a.ordered[:0], a.from[:0], a.to[:0]
	if !a.rules.Map.Contains(order.To) {
		return
	}
	for _, id := range order.Units {
		i, found := rts.Find(a.Units, id)
		if !found || a.rules.Kinds[a.Units[i].Kind].Speed == 0 {
			continue
		}
		from := a.Units[i].Pos.Tile()
		if !a.rules.Map.Open(from) && len(a.Routes[i]) > 0 {
			// Rounding has taken it across the corner of a wall.
			from = a.Routes[i][0]
		}
		if a.rules.Map.Open(from) {
			a.ordered, a.from = append(a.ordered, i), append(a.from, from)
		}
	}
	if len(a.from) > 0 {
		a.to = a.finder.Formation(a.to, a.from[0], order.To, len(a.from))
	}
}
