package sim_test

import (
	"slices"
	"testing"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/sim"
)

// newWorld puts one blue unit at 10,10, and red's on some tiles.
func newWorld(t *testing.T, red ...grid.Tile) *sim.World {
	t.Helper()
	m, err := grid.New(32, 32, func(grid.Tile) bool { return false })
	if err != nil {
		t.Fatal(err)
	}
	rules := &rts.Rules{Map: m, TickRate: 30, Kinds: []rts.Kind{{Speed: rts.DefaultSpeed, Sight: rts.DefaultSight}}}
	units := [rts.Players][]rts.Placement{rts.Blue: {{Tile: grid.Tile{X: 10, Y: 10}}}}
	for _, tile := range red {
		units[rts.Red] = append(units[rts.Red], rts.Placement{Tile: tile})
	}
	return sim.New(rules, grid.NewFinder(m), units)
}

// send orders a red unit, plays some ticks, and returns blue's enemies on each.
func send(t *testing.T, w *sim.World, o *sim.Observer, to map[rts.UnitID]grid.Tile, ticks int) (seen [][]rts.Unit) {
	t.Helper()
	for id, tile := range to {
		if err := w.Submit(rts.Red, rts.Order{Units: []rts.UnitID{id}, To: tile}); err != nil {
			t.Fatal(err)
		}
	}
	for range ticks {
		w.Step()
		seen = append(seen, slices.Clone(o.Look().Enemies))
	}
	return seen
}

func TestEachSightingHasANewID(t *testing.T) {
	for needs, want := range map[rts.Privileges][]rts.UnitID{{}: {0, 1, 2}, {StableIDs: true}: {1, 1, 1}} {
		w := newWorld(t, grid.Tile{X: 30, Y: 30}, grid.Tile{X: 18, Y: 10})
		o := w.Observer(rts.Blue, needs)
		if view := o.Look(); len(view.Enemies) != 0 || view.Opponent != nil {
			t.Fatalf("blue starts with %+v", view)
		}
		for _, id := range want {
			if seen := send(t, w, o, map[rts.UnitID]grid.Tile{1: {X: 17, Y: 10}}, 15)[14]; len(seen) != 1 || seen[0].ID != id || o.StableID(0) != 1 {
				t.Errorf("with %+v, blue sees %+v on the rim; want ID %d", needs, seen, id)
			}
			if seen := send(t, w, o, map[rts.UnitID]grid.Tile{1: {X: 18, Y: 10}}, 15)[14]; len(seen) != 0 {
				t.Errorf("blue sees %+v past the rim", seen)
			}
		}
	}
}

// Units come into sight one on top of another, and then part. Which of them was
// created first must not show.
func TestIDsDoNotShowCreationOrder(t *testing.T) {
	watch := func(a, b, c rts.UnitID) [][]rts.Unit {
		start, meeting := grid.Tile{X: 19, Y: 10}, grid.Tile{X: 16, Y: 10}
		w := newWorld(t, start, start, start)
		o := w.Observer(rts.Blue, rts.Privileges{})
		o.Look()
		seen := send(t, w, o, map[rts.UnitID]grid.Tile{a: meeting, b: meeting, c: meeting}, 40)
		return append(seen, send(t, w, o, map[rts.UnitID]grid.Tile{a: {X: 16, Y: 5}, b: {X: 12, Y: 10}}, 60)...)
	}
	first := watch(0, 1, 2)
	if len(first[39]) != 3 || len(first[99]) != 2 {
		t.Fatalf("blue saw %v, and then %v", first[39], first[99])
	}
	for _, other := range [][][]rts.Unit{watch(2, 1, 0), watch(1, 2, 0), watch(1, 0, 2)} {
		if !slices.EqualFunc(first, other, slices.Equal) {
			t.Errorf("the views differ:\n%v\n%v", first, other)
		}
	}
}

func TestBadOrdersAreRefused(t *testing.T) {
	w := newWorld(t, grid.Tile{}, grid.Tile{X: 1})
	for name, order := range map[string]rts.Order{
		"not its unit": {Units: []rts.UnitID{0, 1}},
		"no unit":      {},
		"a unit twice": {Units: []rts.UnitID{0, 0}},
		"off the map":  {Units: []rts.UnitID{0}, To: grid.Tile{X: 32}},
		"before it":    {Units: []rts.UnitID{0}, To: grid.Tile{Y: -1}},
	} {
		if w.Submit(rts.Blue, order) == nil {
			t.Errorf("%s: accepted", name)
		}
	}
	if w.Step(); len(w.Applied(rts.Blue)) != 0 || !w.Units(rts.Blue)[0].Vel.IsZero() {
		t.Errorf("blue is now %+v", w.Units(rts.Blue))
	}
}
