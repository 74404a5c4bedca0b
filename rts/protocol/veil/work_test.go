package veil

import (
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
)

type calls struct{ steps, obeys, looks int }

// counted is the game's predictor, and counts its calls.
type counted struct {
	*walker
	*calls
}

func (c counted) Step(tick rts.Tick, own, enemies Army[walk]) {
	c.steps++
	c.walker.Step(tick, own, enemies)
}

func (c counted) Obey(own Army[walk], order rts.Order) {
	c.obeys++
	c.walker.Obey(own, order)
}

func (c counted) Look(own []rts.Unit) Sight {
	c.looks++
	return c.walker.Look(own)
}

// game is two red units in a real world, whose ends count their predictors' calls.
type game struct {
	*direct
	rules rts.Rules
	world *match.World
	calls calls // of both ends
}

func newGame(t *testing.T) *game {
	g := &game{rules: openGround(t)}
	g.direct = newDirect(New(func(cfg rts.Config) Predictor[walk] { return counted{newWalker(cfg).(*walker), &g.calls} }), &g.rules)
	setup := &rts.Setup{Rules: g.rules, Units: [rts.MaxPlayers][]rts.Placement{{{Tile: tile(0, 0)}, {Tile: tile(0, 7)}}}}
	g.world, _ = match.NewWorld(match.Simulate(setup), rts.Privileges{}) // a simulation always opens
	g.server.Show(0, g.world.View(rts.Red))
	g.exchange(t, 0)
	// The first order starts the client's clock.
	g.order(t, tile(3, 3), 0)
	g.tick(t)
	return g
}

func (g *game) now() time.Duration { return g.rules.Time(g.world.Tick()) }

func (g *game) order(t *testing.T, to grid.Tile, units ...rts.UnitID) {
	g.client.Order(g.now(), rts.Order{Units: units, To: to})
	g.exchange(t, g.now())
}

// tick returns the calls made within Show, and those made in delivering the tick.
func (g *game) tick(t *testing.T) (showing, after calls) {
	t.Helper()
	for _, order := range g.down.submitted {
		_ = g.world.Submit(rts.Red, order) // some tests mean it to refuse
	}
	if err := g.world.Step(); err != nil {
		t.Fatal(err)
	}
	view := g.world.View(rts.Red)
	g.down.submitted, g.calls = nil, calls{}
	g.server.Show(g.now(), view)
	showing, g.calls = g.calls, calls{}
	g.exchange(t, g.now())
	after = g.calls
	g.expect(t, view)
	return showing, after
}

func TestNoPredictionDelaysARecord(t *testing.T) {
	g := newGame(t)
	g.order(t, tile(20, 1), 0)
	g.order(t, tile(20, 6), 1)
	if showing, _ := g.tick(t); showing != (calls{}) {
		t.Errorf("Show called the predictor: %+v", showing)
	}
}

func TestARehearsedOrderThatIsRefusedIsUndone(t *testing.T) {
	g := newGame(t)
	g.order(t, tile(20, 1), 1, 1)
	g.order(t, tile(20, 6), 0)
	g.tick(t)
	g.tap = func(dir rts.Direction, packet []byte) {
		if dir == rts.Down {
			t.Errorf("tick %d needed a packet: %x", g.world.Tick(), packet)
		}
	}
	for range 20 {
		g.tick(t)
	}
}

func TestUncheckedOrdersCauseBoundedWork(t *testing.T) {
	for units, want := range map[int]int{0: maxObeyedEarly, 1: 2, 1000: 0} {
		g := newGame(t)
		g.calls = calls{}
		for range 50 {
			g.order(t, tile(20, 1), make([]rts.UnitID, units)...)
		}
		if g.calls.obeys != want || g.calls.looks != want {
			t.Errorf("orders of %d units to an army of 2 caused %+v, want %d of each", units, g.calls, want)
		}
		g.tick(t)
	}
}

func TestAClientThatDrawsDoesNotReplayASilence(t *testing.T) {
	g := newGame(t)
	for g.now() < 2*keepAlive+time.Second {
		if g.world.Tick()%70 == 0 {
			g.order(t, tile(int16(g.world.Tick()%32), 4), 0, 1)
		}
		if _, after := g.tick(t); after.steps > g.rules.TickRate {
			t.Fatalf("tick %d took %d steps", g.world.Tick(), after.steps)
		}
	}
}

func TestAClientForgetsWhatItDrewOfALateOrder(t *testing.T) {
	g := newGame(t)
	g.client.Order(g.now(), rts.Order{Units: []rts.UnitID{1}, To: tile(30, 1)})
	g.client.Wake(g.now())
	var drawn rts.View
	for g.now() < 2*time.Second {
		if err := g.world.Step(); err != nil {
			t.Fatal(err)
		}
		g.server.Show(g.now(), g.world.View(rts.Red))
		g.client.Draw(g.now(), &drawn)
	}
	if drawn.Own[1].Vel.IsZero() {
		t.Fatal("the order is not drawn")
	}
	g.exchange(t, g.now())
	g.tick(t)
}
