package learned

import (
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/fixed"
)

// guesses are where a unit may have got to, each as a step from its held position.
type guesses struct {
	// direction is the way that it faces.
	direction fixed.Vec
	// straight keeps its velocity. headed goes where it faces at its present speed, and
	// cruising at its usual one. earlier repeats its step before last, and trail a step that was
	// taken from this place. push is the rebound from a neighbour.
	straight, headed, cruising, earlier, trail, push fixed.Vec

	// blended is straight and the weighted terms. class chooses the weights.
	blended fixed.Vec
	terms   [blendTerms]fixed.Vec
	class   int
}

const (
	blendTerms   = 8
	blendClasses = 64
	blendShift   = 16

	// The sizes of turn that are told apart are about 5 and 27 degrees.
	wideTurn, sharpTurn = 900, 5000
)

// blend has the weights by which guesses are mixed, for each class of situation.
type blend [blendClasses][blendTerms]int32

func (m *Model) guess(t *track, s *situation, g *guesses) {
	if m.heading.trusted() {
		t.way = m.heading.angle(t.fields[m.heading.field].value)
	}
	offset := t.estimate.Sub(fine(t.Pos))
	g.direction = t.way.Direction()
	g.straight = offset.Add(t.velocity.Times(m.gap)).Clamp(maxSpeed)
	g.cruising = t.fraction.Add(g.direction.Scale(t.cruiseSpeed()*m.gap, fixed.UnitShift)).Clamp(maxSpeed)
	if s.trail.match > 0 {
		g.trail = fine(s.trail.to).Sub(fine(s.trail.from)).Clamp(maxSpeed)
	}
	rotated, size := g.straight, 0
	if s.turn != 0 {
		rotated = offset.Add(t.velocity.Rotate(s.turn.Direction()).Times(m.gap)).Clamp(maxSpeed)
		angle := fixed.Abs(int64(int16(s.turn)))
		size = 1 + flag(angle > wideTurn) + flag(angle > sharpTurn)
	}
	still, terms := t.velocity == fixed.Vec{}, blendTerms
	if m.fidelity.Tolerance > 0 {
		g.class, terms = size<<2|flag(still)<<1|flag(t.news&newWord != 0), 0
		if size > 0 || still {
			g.terms[0], g.terms[1], terms = rotated.Sub(g.straight), g.cruising.Sub(rotated), 2
		}
	} else {
		m.guessExactly(t, s, g, rotated)
		steady := flag(t.run > 1) + flag(t.run > 3)
		if still {
			steady = 3
		}
		g.class = size<<4 | steady<<2 | flag(t.meanSlip > half) + flag(t.meanSlip > 3*half) + flag(t.meanSlip > 6*half)
	}
	var sum fixed.Vec
	for i, weight := range m.nets.blend[g.class][:terms] {
		sum = sum.Add(g.terms[i].Times(int64(weight)))
	}
	g.blended = g.straight.Add(sum.Scale(1, blendShift))
}

// guessExactly adds the guesses that only exact positions are fine enough for.
func (m *Model) guessExactly(t *track, s *situation, g *guesses, rotated fixed.Vec) {
	g.headed = t.fraction.Add(g.direction.Scale(t.speed*m.gap, fixed.UnitShift)).Clamp(maxSpeed)
	g.earlier = t.steps[1].Times(m.gap).Clamp(maxSpeed)
	if s.distance > 0 {
		// A neighbour that has been pushed away shows that the two have collided.
		toward := s.nearAngle.Direction()
		g.push = toward.Scale(-max(t.neighbour.slip.Dot(toward)>>fixed.UnitShift, 0)*m.gap, fixed.UnitShift).Clamp(maxSpeed)
	}
	g.terms = [blendTerms]fixed.Vec{
		rotated.Sub(g.straight), g.cruising.Sub(g.headed), g.headed.Sub(rotated),
		t.steps[1].Sub(t.steps[0]).Times(m.gap), t.steps[2].Sub(t.steps[1]).Times(m.gap), g.push, t.miss, t.earlierMiss,
	}
}

// learnBlend moves the weights so as to make a miss smaller. Once the miss is large only its
// direction counts, since collisions and sudden turns cannot be foreseen.
func (m *Model) learnBlend(g *guesses, miss fixed.Vec) {
	if !m.learning {
		return
	}
	const rate = 300
	energy := int64(4 * fixed.One * fixed.One)
	for i := range g.terms {
		g.terms[i] = g.terms[i].Clamp(maxSpeed)
		energy += g.terms[i].Dot(g.terms[i])
	}
	gain := rate * int64(m.coder.Rate) << 16 / (fixed.Sqrt(energy) * (miss.Length() + fixed.One) >> 8)
	weights := &m.nets.blend[g.class]
	for i := range g.terms {
		weights[i] = int32(fixed.Clamp(int64(weights[i])+(g.terms[i].Dot(miss)>>8*gain+1<<23)>>24, 2<<blendShift))
	}
}
