package learned

import (
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/fixed"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/neural"
)

const (
	courseBits     = 3
	courseFeatures = 14
	// straightSpacings is how far a unit must go uncorrected to show its speed.
	straightSpacings = 10
	// slightTurn is about two degrees.
	slightTurn = 400
)

// courses are the velocities that a record can give a unit.
type courses [1 << courseBits]fixed.Vec

func withSpeed(v fixed.Vec, speed int64) fixed.Vec {
	v = v.Clamp(maxSpeed)
	return v.Times(speed).Over(max(v.Length(), 1))
}

// afterCorrection has the velocities of a unit that was off by some amount, some ticks after its
// last correction: it may have drifted all that time, swerved lately, or been pushed.
func (m *Model) afterCorrection(t *track, direction, rotated, correction, step fixed.Vec, ticks int64) courses {
	cruise := t.cruiseSpeed()
	facing := direction.Scale(cruise, fixed.UnitShift)
	drifted := rotated.Add(correction.Times(5).Over(8 * ticks))
	swerved := rotated.Add(correction.Times(3).Over(ticks + m.gap))
	return courses{
		drifted, swerved, withSpeed(drifted, cruise), withSpeed(facing.Add(correction.Over(3*m.gap)), cruise),
		facing, direction.Scale(swerved.Dot(direction)>>fixed.UnitShift, fixed.UnitShift), step, rotated.Scale(3, 2),
	}
}

// afterTurn has the velocities of a unit that has turned or set off, and is where it was expected.
func (m *Model) afterTurn(t *track, direction, rotated fixed.Vec, turn fixed.Angle) courses {
	facing := direction.Scale(t.cruiseSpeed(), fixed.UnitShift)
	slight := fixed.Angle((int64(int16(turn))>>63 | 1) * slightTurn)
	return courses{
		rotated, t.velocity, direction.Scale(rotated.Length(), fixed.UnitShift), t.velocity.Rotate(fixed.Angle(int16(turn) / 2).Direction()),
		facing, facing.Rotate((-slight).Direction()), facing.Rotate(slight.Direction()), rotated.Scale(11, 4),
	}
}

// codeCourse gives a new velocity to a unit that has turned or been corrected. Positions
// within a tolerance are too coarse to show it, so the encoder names the best of a few.
func (m *Model) codeCourse(t *track, is *rts.Unit, s *situation, g *guesses, estimate, correction fixed.Vec) {
	was, wasStill := t.estimate, t.velocity == fixed.Vec{}
	t.estimate = estimate
	if whole(estimate) != t.Pos || estimate.Sub(fine(t.Pos)).Reach() > fixed.One {
		t.estimate = fine(t.Pos)
	}
	t.run++
	t.meanMiss += (correction.Reach() - t.meanMiss) >> 3
	chord := t.estimate.Sub(t.anchor).Clamp(1 << 30)
	wentFar := chord.Reach() > straightSpacings*m.spacing*fixed.One
	if t.news&(turned|corrected) == 0 && !wasStill {
		if wentFar {
			t.learnSpeed(t.velocity.Length())
		}
		return
	}

	ticks := min(max(int64(m.tick-t.anchored), m.gap), maxGap)
	step, rotated := t.estimate.Sub(was).Clamp(maxSpeed).Over(m.gap), t.velocity.Rotate(s.turn.Direction())
	var choices courses
	first := 0
	if t.news&corrected != 0 {
		choices, first = m.afterCorrection(t, g.direction, rotated, correction, step, ticks), len(choices)
	} else {
		choices = m.afterTurn(t, g.direction, rotated, s.turn)
	}
	m.describeCourse(t, g, rotated, correction, step, ticks)
	best := 0
	if is != nil {
		best = m.chooseCourse(t, is, &choices, first)
	}
	node := 1
	for place := courseBits - 1; place >= 0; place-- {
		node = 2*node + flag(m.coder.Bit(first+node, best>>place&1 == 1))
	}
	m.coder.End()

	t.course, t.velocity, t.run = first+node-len(choices), choices[node-len(choices)].Clamp(maxSpeed), 0
	if t.news&corrected == 0 {
		return
	}
	if wentFar && !wasStill && t.turns.last <= t.anchored {
		t.learnSpeed(min(chord.Length()/ticks, maxSpeed))
	}
	t.anchor, t.anchored, t.miss, t.earlierMiss = t.estimate, m.tick, correction, t.miss
}

func (m *Model) describeCourse(t *track, g *guesses, rotated, correction, step fixed.Vec, ticks int64) {
	c, level, cruise := m.coder, neural.Level, t.cruiseSpeed()
	side, unit := t.turnSide*m.heading.sense(), max(cruise, fixed.One)
	off, old := m.quarters(correction), rotated.Relative(g.direction)
	local := off.Relative(g.direction)
	c.Begin(&m.nets.of[courseNet], m.learning)
	c.Features(
		g.class|int(t.news>>2&3)<<4, neural.Size(m.updates(ticks)),
		level(local.X), level(side*local.Y), level((old.X-cruise)*32/unit), level(side*old.Y*32/unit),
		neural.Size(fixed.Abs(int64(t.recent[0])))|int(min(t.alike, 1))<<5, neural.Size(t.run), t.course|int(t.history>>1&3)<<4,
		neural.Size(cruise*m.gap/m.spacing>>6), neural.Size(t.meanMiss/m.spacing>>4), level(m.quarters(t.miss).Dot(off)>>2),
		level((step.Dot(g.direction)>>fixed.UnitShift-cruise)*16/unit), m.age(t.words.last),
	)
	c.Label(t.state)
	c.Context(neural.Hash(courseSeed, int64(t.state)<<8|int64(t.stateBefore), int64(t.news)))
	c.Evaluate()
}
