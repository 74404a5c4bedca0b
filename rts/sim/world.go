// Package sim is the server's world, and the only maker of Views.
//
// A [World] takes orders and steps, and an [Observer] gives a player's view of it
// on every tick:
//
//	world := sim.New(rules, grid.NewFinder(rules.Map), placements)
//	red := world.Observer(rts.Red, protocol.Needs)
//	view := red.Look() // tick 0
//	err := world.Submit(rts.Red, order)
//	world.Step()
//	view = red.Look() // tick 1, on which the order is applied
//
// The same rules, placements and orders on the same ticks give the same world
// on every machine.
package sim

import (
	"errors"
	"fmt"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/motion"
)

// World is both players' units.
type World struct {
	rules            *rts.Rules
	tick             rts.Tick
	armies           [rts.Players]*motion.Army
	waiting, applied [rts.Players][]rts.Order
	named            []bool // scratch: the units that one order has named
}

// New returns the world at tick 0.
func New(rules *rts.Rules, finder *grid.Finder, units [rts.Players][]rts.Placement) *World {
	w := &World{rules: rules, named: make([]bool, max(len(units[rts.Red]), len(units[rts.Blue])))}
	for p := range rts.Players {
		w.armies[p] = motion.NewArmy(rules, finder)
		for id, at := range units[p] {
			w.armies[p].Put(rts.Unit{ID: rts.UnitID(id), Kind: at.Kind, Pos: rts.Centre(at.Tile)})
		}
	}
	return w
}

// Tick returns the number of steps taken.
func (w *World) Tick() rts.Tick { return w.tick }

// Units returns a player's units, indexed by ID. They change with each Step.
func (w *World) Units(p rts.Player) []rts.Unit { return w.armies[p].Units }

// Applied returns the orders of a player that the last Step applied.
func (w *World) Applied(p rts.Player) []rts.Order { return w.applied[p] }

// Submit keeps a player's order for the next Step, or says why it is refused.
func (w *World) Submit(p rts.Player, order rts.Order) error {
	if !w.rules.Map.Contains(order.To) {
		return fmt.Errorf("tile %d,%d is off the map", order.To.X, order.To.Y)
	}
	if len(order.Units) == 0 {
		return errors.New("the order names no unit")
	}
	defer clear(w.named)
	for _, id := range order.Units {
		if uint64(id) >= uint64(len(w.armies[p].Units)) {
			return fmt.Errorf("%s has no unit %d", p, id)
		}
		if w.named[id] {
			return fmt.Errorf("the order names unit %d twice", id)
		}
		w.named[id] = true
	}
	w.waiting[p] = append(w.waiting[p], order)
	return nil
}

// Step moves every unit, and then applies the orders that were waiting. An
// order therefore changes velocities on its tick and positions on the next.
func (w *World) Step() {
	w.tick++
	for p, army := range w.armies {
		army.Step()
		w.applied[p], w.waiting[p] = w.waiting[p], w.applied[p][:0]
		for _, order := range w.applied[p] {
			army.Apply(order)
		}
	}
}
