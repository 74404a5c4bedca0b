package veil

import "github.com/rtsmeasure/rtsmeasure/rts"

// Predictor is a game's guess at what its units do next. A Plan is what it
// remembers of one unit, such as its route. Plans are copied by assignment, so
// whatever one points to must never change.
//
// The server and the client must guess alike. Each result may depend only on the
// arguments, the rules, and what [Adviser.Learn] has been told, and must be the
// same on every machine. Either end may make calls that the other does not: the
// client draws ahead of what it has heard, and the server obeys an order before
// the game has accepted it, and steps again if the game does not. A unit's kind is
// always in the rules, but its position and velocity may be anything, and so may
// an order.
type Predictor[Plan any] interface {
	// Step moves both armies on to a tick. It changes only positions, velocities
	// and plans.
	Step(tick rts.Tick, own, enemies Army[Plan])
	// Obey applies one of the player's orders, after the Step of its tick.
	Obey(own Army[Plan], order rts.Order)
	// Adopt returns a plan for a unit that is new, or is not as predicted. The
	// old plan of a new unit is the zero value.
	Adopt(u rts.Unit, old Plan) Plan
	// Look returns what the player's units see. It need only be valid until the
	// next call to Look.
	Look(own []rts.Unit) Sight
}

// Sight is what a player sees on one tick. A *sight.Watch or *sight.Field is one.
type Sight interface {
	Sees(pos rts.Vec) bool
}

// Adviser is a Predictor that also knows how it tends to be wrong. Without one,
// a correction spells out its position and velocity.
type Adviser[Plan any] interface {
	// Situation sorts a unit that has just been stepped by how likely it is to
	// need correcting. The odds of each situation are learnt during the match.
	Situation(u *rts.Unit, plan *Plan) uint8
	// Alternatives appends up to 256 other things that a unit might have done on
	// this tick, given what it was before the Step.
	Alternatives(dst []Guess[Plan], was rts.Unit, plan Plan) []Guess[Plan]
	// Learn is told of each alternative that came true, once its tick is complete.
	Learn(tick rts.Tick, came Guess[Plan])
}

// Guess is something that a unit might have done.
type Guess[Plan any] struct {
	Unit rts.Unit
	Plan Plan
	// Label names the sort of guess, whose odds are learnt during the match.
	// Consecutive guesses with one label are taken to be equally likely.
	Label uint8
}

// Army is units in ascending order of ID. Plans[i] belongs to Units[i].
type Army[Plan any] struct {
	Units []rts.Unit
	Plans []Plan
}

func (a *Army[Plan]) set(b *Army[Plan]) {
	a.Units, a.Plans = append(a.Units[:0], b.Units...), append(a.Plans[:0], b.Plans...)
}

// drop removes the units that are marked.
func (a *Army[Plan]) drop(marked []bool) {
	kept := 0
	for i, gone := range marked {
		if gone {
			continue
		}
		if kept < i {
			a.Units[kept], a.Plans[kept] = a.Units[i], a.Plans[i]
		}
		kept++
	}
	a.Units, a.Plans = a.Units[:kept], a.Plans[:kept]
}

// merge adds units in ascending order of ID, and reports whether all were new.
func (a *Army[Plan]) merge(units []rts.Unit, plan func(rts.Unit) Plan) bool {
	old := len(a.Units) - 1
	a.Units = append(a.Units, units...)
	for range units {
		a.Plans = append(a.Plans, *new(Plan))
	}
	for n := len(units) - 1; n >= 0; n-- {
		for ; old >= 0 && a.Units[old].ID >= units[n].ID; old-- {
			if a.Units[old].ID == units[n].ID {
				return false
			}
			a.Units[old+n+1], a.Plans[old+n+1] = a.Units[old], a.Plans[old]
		}
		a.Units[old+n+1], a.Plans[old+n+1] = units[n], plan(units[n])
	}
	return true
}

// unadvised is the Adviser of a Predictor that has none.
type unadvised[Plan any] struct{}

func (unadvised[Plan]) Situation(u *rts.Unit, _ *Plan) uint8 {
	if u.Vel.IsZero() {
		return 0
	}
	return 1
}

func (unadvised[Plan]) Alternatives(dst []Guess[Plan], _ rts.Unit, _ Plan) []Guess[Plan] { return dst }

func (unadvised[Plan]) Learn(rts.Tick, Guess[Plan]) {}
