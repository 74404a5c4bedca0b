package learned

import (
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/fixed"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/neural"
)

// Nodes of the network that codes a position across the way.
const (
	stillNode = iota
	onCourseNode
	acrossNodes
)

const sharedFeatures, acrossFeatures, alongFeatures = 9, sharedFeatures + 9, sharedFeatures + 12

// frame mirrors the plane so that a way lies in the first octant. The networks then need to
// learn each thing once, not eight times. X is then along the way, and Y across it.
type frame struct {
	signX, signY int64
	swap         bool
}

func frameOf(way fixed.Vec) frame {
	return frame{way.X>>63 | 1, way.Y>>63 | 1, fixed.Abs(way.Y) > fixed.Abs(way.X)}
}

func (f frame) in(v fixed.Vec) fixed.Vec {
	x, y := v.X*f.signX, v.Y*f.signY
	if f.swap {
		x, y = y, x
	}
	return fixed.Vec{X: x, Y: y}
}

func (f frame) out(v fixed.Vec) fixed.Vec {
	if f.swap {
		v.X, v.Y = v.Y, v.X
	}
	return fixed.Vec{X: v.X * f.signX, Y: v.Y * f.signY}
}

// sense is −1 if the frame turns left into right.
func (f frame) sense() int64 { return f.signX * f.signY * int64(1-2*flag(f.swap)) }

// evidence is the guesses in a frame, measured from the predicted position in quarters of the
// spacing; blended is in sixteenths. stop is the unit's held position, and near its neighbour.
type evidence struct {
	blended, straight, headed, cruising, earlier, trail, stop, miss, push, near fixed.Vec

	shared [sharedFeatures]int
	// turnGrade says how far the unit turned, and newsGrade whether it turned or has a new word.
	turnGrade, newsGrade int
}

func (m *Model) gather(t *track, s *situation, g *guesses, f frame, centre fixed.Vec, e *evidence) {
	relative := func(guess fixed.Vec) fixed.Vec { return m.quarters(f.in(guess.Sub(centre))) }
	e.blended = m.quarters(f.in(g.blended.Sub(centre)).Times(4))
	e.straight, e.cruising, e.trail, e.stop = relative(g.straight), relative(g.cruising), relative(g.trail), relative(fixed.Vec{})
	e.miss, e.near = m.quarters(f.in(t.miss)), f.in(s.near)
	e.turnGrade, e.newsGrade = g.class>>4, int(t.news&newWord)+2*flag(s.turn != 0)
	steadiness := neural.Size(t.meanSlip >> 4)
	if m.fidelity.Tolerance > 0 {
		e.turnGrade, steadiness = g.class>>2, m.age(t.anchored)
		e.headed, e.earlier = m.quarters(f.in(t.earlierMiss)), fixed.Vec{X: int64(t.course), Y: int64(t.course)}
		e.push.Y = int64(m.age(t.turns.last))
	} else {
		e.headed, e.earlier, e.push = relative(g.headed), relative(g.earlier), m.quarters(f.in(g.push))
	}
	var distance, bearing int
	if t.neighbour != nil {
		distance = 1 + neural.Size(s.distance>>4) + flag(t.neighbour.stepped == m.tick)<<5
		bearing = 1 + flag(e.near.X < 0) + 2*flag(e.near.Y < 0) + 4*flag(fixed.Abs(e.near.X) < 2*fixed.Abs(e.near.Y)) + 8*flag(2*fixed.Abs(e.near.X) < fixed.Abs(e.near.Y))
	}
	slope := int(min(fixed.Abs(e.stop.Y)*8/max(fixed.Abs(e.stop.X), 1), 7))
	e.shared = [sharedFeatures]int{
		g.class,
		neural.Size(t.run) | int(t.news&newWord)<<5,
		int(t.history&15) | int(t.history>>6&3)<<4,
		slope | min(neural.Size(-e.stop.X>>2)>>1, 7)<<3,
		neural.Level(f.sense() * int64(int16(s.turn)) >> 7),
		distance, bearing, steadiness, s.trail.summary(),
	}
}

// codeMove codes a unit's position.
func (m *Model) codeMove(t *track, is *rts.Unit, s *situation) {
	var g guesses
	m.guess(t, s, &g)
	held := fine(t.Pos)
	base := whole(held.Add(g.blended))
	f := frameOf(g.direction)
	if g.blended.Reach() > fixed.One {
		f = frameOf(g.blended)
	}
	var e evidence
	m.gather(t, s, &g, f, fine(base).Sub(held), &e)

	var still bool
	var residual fixed.Vec
	if is != nil {
		still, residual = m.chooseMove(t, is, base)
	}
	still, residual = m.codeResidual(t, s, &e, still, f.in(residual))
	if still {
		t.stand(m.tick)
		return
	}
	correction := f.out(residual).Times(m.spacing * fixed.One)
	t.from, t.stepped, t.Pos, t.news = t.Pos, m.tick, whole(fine(base).Add(correction)), t.news|moved
	if residual != (fixed.Vec{}) {
		t.news |= corrected
	}
	step := fine(t.Pos).Sub(held).Clamp(maxSpeed)
	m.heading.observe(t, step, m.records)
	t.rough = m.fidelity.Tolerance > 0
	if t.rough {
		m.learnBlend(&g, correction.Clamp(maxSpeed))
		m.codeCourse(t, is, s, &g, held.Add(g.blended).Add(correction), correction.Clamp(maxSpeed))
	} else {
		m.learnBlend(&g, step.Sub(g.blended).Clamp(maxSpeed))
		m.follow(t, &g, step)
	}
	if !m.heading.trusted() && t.velocity != (fixed.Vec{}) {
		t.way = t.velocity.Angle()
	}
}

// codeResidual codes whether a unit stands still, and if not, how many spacings it is from the
// predicted position: first across its way, and then along it.
func (m *Model) codeResidual(t *track, s *situation, e *evidence, still bool, residual fixed.Vec) (bool, fixed.Vec) {
	c, level := m.coder, neural.Level
	c.Begin(&m.nets.of[acrossNet], m.learning)
	c.Features(e.shared[:]...)
	c.Features(
		level(e.blended.Y), level(e.straight.Y), level(e.headed.Y), level(e.cruising.Y), level(e.earlier.Y),
		level(e.miss.Y), level(e.push.Y), level(e.cruising.X), flag(s.trail.match > 0)*level(e.trail.Y),
	)
	c.Label(t.state)
	c.Context(neural.Hash(acrossSeed, int64(t.state)<<8|int64(t.stateBefore), min(t.words.since(m.tick), 7)<<8|int64(t.news)<<1|int64(t.history>>3&1)))
	c.Evaluate()
	still = c.Bit(stillNode, still)
	if still || m.fidelity.Tolerance > 0 && c.Bit(onCourseNode, residual == fixed.Vec{}) {
		c.End()
		return still, fixed.Vec{}
	}
	if !c.Bit(acrossNodes, residual.Y == 0) {
		if s.trail.match > 0 {
			c.Hint(0, e.trail.Y, int(s.trail.match))
		}
		c.Hint(1, e.cruising.Y, e.turnGrade)
		c.Hint(2, e.stop.Y, e.newsGrade)
		c.Hint(3, e.straight.Y, e.turnGrade)
		residual.Y = c.Nonzero(acrossNodes, residual.Y)
	}
	c.End()
	residual.X = m.codeAlong(t, s, e, residual)
	return false, residual
}

// codeAlong codes the second part of a residual. It follows from the first if the unit keeps
// its speed, or its way, or is pushed straight away from its neighbour.
func (m *Model) codeAlong(t *track, s *situation, e *evidence, residual fixed.Vec) int64 {
	c, level, across := m.coder, neural.Level, 4*fixed.Clamp(residual.Y, 1<<22)
	onCircle := func(guess fixed.Vec) int64 {
		radius, side := guess.Sub(e.stop), across-e.stop.Y
		return e.stop.X + fixed.Sqrt(radius.Dot(radius)-side*side)
	}
	onLine := func(from, way fixed.Vec) int64 {
		if way.Y == 0 {
			return from.X
		}
		return from.X + way.X*(across-from.Y)/way.Y
	}
	circle := onCircle(e.cruising)
	trailFits := flag(s.trail.match > 0) * (1 + flag(fixed.Abs(e.trail.Y-across) <= 6) + flag(e.trail.Y == across && s.trail.match == 3))

	c.Begin(&m.nets.of[alongNet], m.learning)
	c.Features(e.shared[:]...)
	c.Features(
		level(e.blended.X), level(e.straight.X), level(e.headed.X), level(e.cruising.X), level(e.earlier.X), level(e.miss.X),
		level(residual.Y), level(e.headed.Y-across), level(circle), level(onCircle(e.straight)), level(onLine(e.headed, e.near)),
		flag(trailFits > 1)*level(e.trail.X),
	)
	c.Label(t.state)
	if !m.crowded {
		c.Context(neural.Hash(alongSeed, int64(t.Kind), e.stop.X>>2<<12+e.stop.Y>>2-residual.Y))
	}
	c.Evaluate()
	if !c.Bit(0, residual.X == 0) {
		if trailFits > 0 {
			c.Hint(0, e.trail.X, trailFits)
		}
		c.Hint(1, circle, e.turnGrade)
		c.Hint(2, onLine(e.stop, e.cruising.Sub(e.stop)), e.newsGrade)
		// A unit that turns within a tick ends up between its old course and its new one.
		c.Hint(3, onLine(e.cruising, e.straight.Sub(e.cruising)), e.turnGrade)
		residual.X = c.Nonzero(0, residual.X)
	}
	c.End()
	return residual.X
}
