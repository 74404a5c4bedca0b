package learned

import (
	"math/bits"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/fixed"
)

// This file has the choices that a tolerance leaves to an encoder. They are no part of the
// format: a decoder follows whatever is chosen.

// observation is a unit's true position when an encoder last looked, and its velocity then.
type observation struct {
	pos      rts.Vec
	tick     rts.Tick
	velocity fixed.Vec
}

// see takes the truth of a later tick, and reports whether the unit has moved.
func (o *observation) see(pos rts.Vec, tick rts.Tick) (moved bool) {
	step := fine(pos).Sub(fine(o.pos)).Clamp(maxSpeed).Over(max(int64(tick-o.tick), 1))
	// A small change is mostly rounding and jostling, and is smoothed.
	if change := o.velocity.Sub(step); change.Reach() < 5*fixed.One {
		step = step.Add(change.Scale(3, 3))
	}
	moved = pos != o.pos
	*o = observation{pos, tick, step}
	return moved
}

// chooseMove decides whether to say that a unit stands still and, if not, how many spacings it
// is from the predicted position.
func (m *Model) chooseMove(t *track, is *rts.Unit, base rts.Vec) (still bool, residual fixed.Vec) {
	off := fixed.Vec{X: int64(is.Pos.X) - int64(base.X), Y: int64(is.Pos.Y) - int64(base.Y)}
	if m.fidelity.Tolerance == 0 {
		return t.Pos == is.Pos, off
	}
	moved, onCourse := t.truth.see(is.Pos, m.tick), m.fidelity.Near(base, is.Pos)
	slowed := !onCourse && t.truth.velocity.Reach()*5 < t.velocity.Reach()*2
	switch {
	case m.fidelity.Near(t.Pos, is.Pos) && (t.velocity == fixed.Vec{} || !moved || slowed):
		return true, fixed.Vec{}
	case onCourse:
		return false, fixed.Vec{}
	}
	return false, fixed.Vec{X: rts.DivideRounded(off.X, m.spacing), Y: rts.DivideRounded(off.Y, m.spacing)}
}

// chooseCourse weighs the bits that it takes to name each velocity against the bits that its
// error will cost later, which grow with the logarithm of the error.
func (m *Model) chooseCourse(t *track, is *rts.Unit, choices *courses, first int) (best int) {
	var costs [2 * len(choices)]int64
	for node := 1; node < len(choices); node++ {
		odds := m.coder.Odds(first + node)
		costs[2*node], costs[2*node+1] = costs[node]+softplus(odds), costs[node]+softplus(-odds)
	}
	// The best velocity also makes up, slowly, for where the unit is held. An error below
	// harmless is outlasted by the next turn.
	wanted := t.truth.velocity.Add(fine(is.Pos).Sub(t.estimate).Over(16 * m.gap))
	harmless := m.spacing*fixed.One/(14*m.gap) + 1
	least := int64(1) << 62
	for i, course := range choices {
		off := course.Sub(wanted).Clamp(1 << 30)
		if cost := costs[len(choices)+i] + log2(off.Dot(off)+harmless*harmless)*13/8; cost < least {
			best, least = i, cost
		}
	}
	return best
}

// log2 is in 1/256, and a little low between powers of two.
func log2(n int64) int64 {
	whole := bits.Len64(uint64(n)) - 1
	return int64(whole)<<8 + int64(uint64(n)<<(63-whole)>>55&255)
}

// softplus is near log₂(1 + eˣ). Both are in 1/256.
func softplus(x int64) int64 {
	x = x * 369 >> 8
	near := max(1024-fixed.Abs(x), 0)
	return max(x, 0) + near*near>>12
}
