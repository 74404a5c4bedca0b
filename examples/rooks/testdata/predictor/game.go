package main

import (
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/sight"
)

// advance is the movement rule: a rook slides along its row until it is level
// with its goal, and then along that column.
func advance(rules *rts.Rules, rook *rts.Unit, goal rts.Vec) {
	rook.Pos = rook.Pos.Add(rook.Vel)
	aim(rules, rook, goal)
}

func aim(rules *rts.Rules, rook *rts.Unit, goal rts.Vec) {
	step, left := rules.Kinds[rook.Kind].Speed/int32(rules.TickRate), goal.Sub(rook.Pos)
	if left.X != 0 {
		left.Y = 0
	}
	rook.Vel = rts.Vec{X: min(max(left.X, -step), step), Y: min(max(left.Y, -step), step)}
}

// game is the server's world: one player's rooks, and sentries that it may find.
type game struct {
	rules    *rts.Rules
	view     rts.View
	goals    []rts.Vec // by the ID of a rook
	waiting  []rts.Order
	sentries []sentry
	nextID   rts.UnitID
	field    sight.Field
}

type sentry struct {
	rts.Unit
	beat [2]rts.Vec // it walks to the first, and then they change places
	seen bool
}

// Submit is how the protocol hands over a client's order. The game must check it.
func (g *game) Submit(order rts.Order) {
	for _, id := range order.Units {
		if uint64(id) >= uint64(len(g.goals)) {
			return
		}
	}
	if g.rules.Map.Contains(order.To) {
		g.waiting = append(g.waiting, order)
	}
}

// step moves the units and then applies the orders, as a View promises.
func (g *game) step() {
	g.view.Tick++
	for id := range g.view.Own {
		advance(g.rules, &g.view.Own[id], g.goals[id])
	}
	for i := range g.sentries {
		s := &g.sentries[i]
		if s.Pos == s.beat[0] {
			s.beat[0], s.beat[1] = s.beat[1], s.beat[0]
		}
		advance(g.rules, &s.Unit, s.beat[0])
	}
	g.view.Orders, g.waiting = g.waiting, nil
	for _, order := range g.view.Orders {
		for _, id := range order.Units {
			g.goals[id] = rts.Centre(order.To)
			aim(g.rules, &g.view.Own[id], g.goals[id])
		}
	}
}

// look returns what the player is entitled to. Nothing else reaches the protocol.
func (g *game) look() *rts.View {
	g.field.Reset(g.rules, g.view.Own)
	g.view.Enemies = g.view.Enemies[:0]
	for i := range g.sentries {
		s := &g.sentries[i]
		wasSeen := s.seen
		s.seen = g.field.Sees(s.Pos)
		if s.seen && !wasSeen {
			// A new ID at each sighting hides whether this one was seen before.
			s.ID = g.nextID
			g.nextID++
		}
		if s.seen {
			place, _ := rts.Find(g.view.Enemies, s.ID)
			g.view.Enemies = slices.Insert(g.view.Enemies, place, s.Unit)
		}
	}
	return &g.view
}
