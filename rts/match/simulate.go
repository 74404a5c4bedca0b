package match

import (
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/combat"
	"github.com/rtsmeasure/rtsmeasure/rts/fog"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/sim"
)

// Simulate returns the source that plays a setup in the built-in game.
func Simulate(setup *rts.Setup) Source { return simulation{setup} }

type simulation struct{ setup *rts.Setup }

func (s simulation) Rules() *rts.Rules       { return &s.setup.Rules }
func (s simulation) Duration() time.Duration { return s.setup.Duration }

func (s simulation) Script(p rts.Player, needs rts.Privileges) ([]rts.Click, error) {
	script := slices.Clone(s.setup.Scripts[p])
	for i := range script {
		script[i] = ClickFor(s.Rules(), p, needs, script[i])
	}
	return script, nil
}

// ClickFor returns a click of the built-in game, which numbers its player's units from 0,
// with the IDs that a protocol with some needs knows them by.
func ClickFor(rules *rts.Rules, p rts.Player, needs rts.Privileges, click rts.Click) rts.Click {
	if rules.Game == rts.CombatGame && needs.StableIDs {
		click.Order.Units = shifted(click.Order.Units, combat.FirstID(p))
	}
	return click
}

func shifted(ids []rts.UnitID, by rts.UnitID) []rts.UnitID {
	ids = slices.Clone(ids)
	for i := range ids {
		ids[i] += by
	}
	return ids
}

func (s simulation) Open() (Game, error) {
	rules := s.Rules()
	g := &simulatedGame{rules: rules, world: sim.New(rules, grid.NewFinder(rules.Map), s.setup.Units)}
	if rules.Game == rts.GridGame {
		g.offsets[rts.Blue] = rts.UnitID(len(s.setup.Units[rts.Red]))
	}
	return g, nil
}

type simulatedGame struct {
	rules *rts.Rules
	world *sim.World
	// offsets turn each player's IDs in the world into match-wide ones.
	offsets [rts.MaxPlayers]rts.UnitID
	sight   fog.Sight
	frame   fog.Frame
}

func (g *simulatedGame) Frame() *fog.Frame {
	frame := &g.frame
	if frame.Units != nil && frame.Tick == g.world.Tick() {
		return frame
	}
	frame.Tick, frame.Units = g.world.Tick(), frame.Units[:0]
	for p := range g.rules.Players() {
		first := len(frame.Units)
		frame.Units = append(frame.Units, g.world.Units(p)...)
		for i := first; i < len(frame.Units); i++ {
			u := &frame.Units[i]
			u.ID, u.Owner = u.ID+g.offsets[p], p.Owner()
		}
	}
	g.sight.Fill(g.rules, frame)
	return frame
}

func (g *simulatedGame) Step(orders [][]rts.Order) error {
	for p := range rts.Player(len(orders)) {
		for _, order := range orders[p] {
			order.Units = shifted(order.Units, -g.offsets[p])
			// An order that the game refuses, such as an attack on an ally, does nothing.
			_ = g.world.Submit(p, order)
		}
	}
	g.world.Step()
	return nil
}

func (g *simulatedGame) Close() error { return nil }
