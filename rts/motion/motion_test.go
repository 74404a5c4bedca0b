package motion_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/motion"
)

const side = 24

func rulesFor(tickRate int, speed int32, blocked func(grid.Tile) bool) *rts.Rules {
	m, err := grid.New(side, side, blocked)
	if err != nil {
		panic(err)
	}
	return &rts.Rules{Map: m, TickRate: tickRate, Kinds: []rts.Kind{{Speed: speed}}}
}

func open(grid.Tile) bool { return false }

func armyAt(rules *rts.Rules, tiles ...grid.Tile) *motion.Army {
	army := motion.NewArmy(rules, grid.NewFinder(rules.Map))
	for id, tile := range tiles {
		army.Put(rts.Unit{ID: rts.UnitID(id), Pos: rts.Centre(tile)})
	}
	return army
}

func TestTurnsAQuarterOfTheWayIn(t *testing.T) {
	rules := rulesFor(30, rts.DefaultSpeed, open)
	u := rts.Unit{Pos: rts.Centre(grid.Tile{})}
	route := motion.Route{{X: 1}, {X: 1, Y: 1}}.Start(rules, &u)
	for u.Vel == (rts.Vec{X: 26}) {
		route = route.Advance(rules, &u)
	}
	// The tile starts at 256, and 128 + 8×26 is the first step past 320.
	if want := (rts.Unit{Pos: rts.Vec{X: 336, Y: 128}, Vel: rts.Vec{X: 5, Y: 25}}); u != want {
		t.Errorf("turned as %+v, want %+v", u, want)
	}
}

func TestSpeedIsAsSet(t *testing.T) {
	for _, tickRate := range []int{1, 5, 6, 10, 30, 60} {
		army := armyAt(rulesFor(tickRate, rts.DefaultSpeed, open), grid.Tile{})
		army.Apply(rts.Order{Units: []rts.UnitID{0}, To: grid.Tile{X: side - 1}})
		for range 5 * tickRate {
			army.Step()
		}
		if tiles := float64(army.Units[0].Pos.X)/rts.TileSize - 0.5; math.Abs(tiles-15) > 0.3 {
			t.Errorf("at %d ticks a second it went %.2f tiles in 5 s", tickRate, tiles)
		}
	}
}

var anyTile = rapid.Custom(func(t *rapid.T) grid.Tile {
	return grid.Tile{X: rapid.Int16Range(0, side-1).Draw(t, "x"), Y: rapid.Int16Range(0, side-1).Draw(t, "y")}
})

// A group's order and its single orders give one world, in which each unit
// moves by its velocity and ends on the centre of its tile.
func TestUnitsArrive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		starts := rapid.SliceOfNDistinct(anyTile, 3, 3, rapid.ID).Draw(t, "starts")
		walls := rapid.SliceOfN(anyTile, 40, 120).Draw(t, "walls")
		tickRate := rapid.IntRange(1, rts.MaxTickRate).Draw(t, "tick rate")
		speed := rapid.Int32Range(max(int32(2*tickRate), 128), 12*rts.TileSize).Draw(t, "speed")
		rules := rulesFor(tickRate, speed, func(at grid.Tile) bool { return slices.Contains(walls, at) && !slices.Contains(starts, at) })
		whole, single := armyAt(rules, starts...), armyAt(rules, starts...)
		goals := map[rts.UnitID]grid.Tile{}
		for _, ticks := range []int{rapid.IntRange(0, 2*tickRate).Draw(t, "interrupted after"), 200 * tickRate} {
			order := rts.Order{Units: []rts.UnitID{2, 0, 1}, To: anyTile.Draw(t, "to")}
			whole.Destinations(order, func(id rts.UnitID, to grid.Tile) {
				goals[id] = rules.Map.Nearest(starts[id], to)
				single.Apply(rts.Order{Units: []rts.UnitID{id}, To: to})
			})
			whole.Apply(order)
			for range ticks {
				before := [3]rts.Unit(whole.Units)
				whole.Step()
				single.Step()
				for i, u := range whole.Units {
					if u != single.Units[i] || !u.Vel.IsZero() && u.Pos != before[i].Pos.Add(before[i].Vel) {
						t.Fatalf("%+v became %+v, and %+v by single orders", before[i], u, single.Units[i])
					}
				}
			}
		}
		for _, u := range whole.Units {
			if !u.Vel.IsZero() || u.Pos != rts.Centre(goals[u.ID]) {
				t.Fatalf("%+v did not end on %v", u, goals[u.ID])
			}
		}
	})
}
