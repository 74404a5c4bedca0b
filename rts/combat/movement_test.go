package combat_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/combat"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

func TestAccelerationAndTurningAreLimited(t *testing.T) {
	g := newGame(t, 40, nil)
	ids := g.place(rts.Red, truck, at(15, 20), 1, 1)
	g.start()
	g.order(rts.Red, combat.Move, ids, at(2, 20), 0) // it starts facing the other way
	var last, fastest int32
	for range 300 {
		before := g.Units(rts.Red)[0]
		g.step()
		u := g.Units(rts.Red)[0]
		step := distance(u.Pos, before.Pos)
		turn := g.rules.Fields[combat.HeadingField].Difference(u.Fields.Get(combat.HeadingField), before.Fields.Get(combat.HeadingField))
		if max(step-last, last-step) > 3 || max(turn, -turn) > 7 || !u.Vel.IsZero() {
			t.Fatalf("on tick %d it went from %d to %d a tick and turned %d°: %+v", g.Tick(), last, step, turn, u)
		}
		last, fastest = step, max(fastest, step)
	}
	if u := g.Units(rts.Red)[0]; distance(u.Pos, rts.Centre(at(2, 20))) > tile/4 || g.action(u) != "idle" || fastest < 25 || fastest > 27 {
		t.Errorf("it ended as %+v, after a top speed of %d", u, fastest)
	}
}

func TestCrowdsGetThroughAGap(t *testing.T) {
	for _, c := range []struct {
		name     string
		kind     rts.KindID
		gap      int16
		columns  int
		opposing bool
		limit    time.Duration
	}{
		{"one tile", truck, 1, 10, false, 60 * time.Second},
		{"three tiles", truck, 3, 10, false, 40 * time.Second},
		{"both ways", truck, 1, 10, true, 90 * time.Second},
		{"wider than the gap", giant, 1, 2, true, 3 * time.Minute},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := newGame(t, 48, func(t grid.Tile) bool { return t.X >= 22 && t.X < 26 && (t.Y < 24 || t.Y >= 24+c.gap) })
			red := g.place(rts.Red, c.kind, at(5, 10), c.columns, 10)
			var blue []rts.UnitID
			if c.opposing {
				blue = g.place(rts.Blue, c.kind, at(33, 10), c.columns, 10)
			}
			g.start()
			g.order(rts.Red, combat.Move, red, at(39, 34), 0)
			g.order(rts.Blue, combat.Move, blue, at(8, 34), 0)
			t.Log(g.settle(c.limit))
			for _, u := range g.all() {
				if crossed := u.Pos.X > 26*tile; crossed != (u.Owner == rts.Red.Owner()) {
					t.Fatalf("a unit gave up: %+v", u)
				}
			}
		})
	}
}

func TestEveryUnitArrivesOnRoughGround(t *testing.T) {
	for seed, tickRate := range []int{30, 30, 30, 1, 5, 10, 60, 240} {
		t.Run(fmt.Sprint(tickRate), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(uint64(seed), 1))
			g := newGame(t, 32, func(grid.Tile) bool { return rng.IntN(4) == 0 })
			g.rules.TickRate = tickRate
			var groups [][]rts.UnitID
			for i, kind := range []rts.KindID{truck, tank, scout, giant} {
				groups = append(groups, g.place(rts.Red, kind, at(2+7*i, 3), 4, 4))
			}
			g.start()
			mainland, _ := g.rules.Map.Mainland()
			goal := g.rules.Map.Nearest(mainland, at(16, 26))
			for _, ids := range groups {
				g.order(rts.Red, combat.Move, ids, goal, 0)
			}
			t.Log(g.settle(3 * time.Minute))
			for _, u := range g.all() {
				if g.rules.Map.Connected(u.Pos.Tile(), goal) && distance(u.Pos, rts.Centre(goal)) > 11*tile {
					t.Errorf("a unit stopped short: %+v", u)
				}
			}
		})
	}
}

func TestUnitsSentToOnePointSpreadOutAndRest(t *testing.T) {
	for _, room := range []int{30, 8} { // the smaller has too little space for them
		g := newGame(t, room, nil)
		ids := g.place(rts.Red, tank, at(0, 0), 8, 8)
		g.start()
		for i := range ids {
			g.order(rts.Red, combat.Move, ids[i:i+1], at(room/2, room/2), 0)
		}
		g.settle(time.Minute)
		units := g.all()
		for i, u := range units {
			for _, v := range units[:i] {
				if d := distance(u.Pos, v.Pos); d < 2*kinds[tank].Radius*3/4 {
					t.Fatalf("in a room of %d, two units rest %d apart", room, d)
				}
			}
		}
	}
}

func TestUnitsDriveRoundABuilding(t *testing.T) {
	g := newGame(t, 21, nil)
	ids := g.place(rts.Red, truck, at(2, 10), 1, 1)
	g.place(rts.Red, factory, at(10, 10), 1, 1)
	g.start()
	g.order(rts.Red, combat.Move, ids, at(18, 10), 0)
	for range 300 {
		if g.step(); distance(g.all()[0].Pos, rts.Centre(at(10, 10))) < tile {
			t.Fatalf("it drove into the building: %+v", g.all())
		}
	}
	if units := g.all(); units[0].Pos.Tile() != at(18, 10) || units[1].Pos != rts.Centre(at(10, 10)) {
		t.Errorf("they ended as %+v", units)
	}
}
