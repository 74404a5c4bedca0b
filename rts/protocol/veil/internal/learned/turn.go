package learned

import (
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/fixed"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/neural"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/spending"
)

// Nodes of the turn network.
const (
	eventNode = iota
	turnNodes
)

const turnFeatures = 20

// turning is how a unit's heading has changed. A turn is counted in the steps of a correction,
// and coded as positive if it is to the same side as the last.
type turning struct {
	turns    timing
	recent   [3]int16 // the turns of the last records, the latest first
	lastTurn int16    // the size of the last that was not zero
	alike    int32    // how many in a row have been to one side
	turnSide int64    // +1 or −1
	// earlierWay is the heading before the last turn.
	earlierWay fixed.Angle
}

// situation is what is known of a unit's surroundings in one record.
type situation struct {
	trail *trail
	woke  bool
	// near is where its neighbour is, relative to it, and distance how far that is.
	near      fixed.Vec
	distance  int64
	nearAngle fixed.Angle
	// turn is the angle through which it has turned in this record.
	turn fixed.Angle
}

func (m *Model) locateNeighbour(t *track, s *situation) {
	if t.neighbour != nil {
		s.near = t.offset(m, t.neighbour)
		s.distance, s.nearAngle = s.near.Length(), s.near.Angle()
	}
}

// toward returns the turn that would take a unit's heading to an angle, in quarters of a step.
func (m *Model) toward(t *track, a fixed.Angle) int64 {
	if m.heading.field < 0 {
		return 0
	}
	quarters := t.turnSide * m.heading.steps(m.heading.angle(t.fields[m.heading.field].value), a)
	if m.fidelity.Tolerance > 0 {
		quarters /= m.stepOf(&m.rules.Fields[m.heading.field])
	}
	return quarters
}

func (m *Model) trailTurn(t *track, s *situation) int64 {
	if s.trail.match == 0 || m.heading.field < 0 {
		return 0
	}
	return m.toward(t, m.heading.angle(s.trail.heading))
}

// describeTurn prepares the decisions whether a unit has an event, and how it turns. Angles
// are mirrored so that the last turn was to the left.
func (m *Model) describeTurn(t *track, s *situation) {
	c, side := m.coder, t.turnSide*m.heading.sense()
	var course int64
	if t.velocity != (fixed.Vec{}) {
		course = m.toward(t, t.velocity.Angle())
	}
	var distance, bearing, facing int
	if other := t.neighbour; other != nil {
		distance = 1 + neural.Size(s.distance>>4) + flag(other.velocity == fixed.Vec{})<<5
		bearing = 1 + int((s.nearAngle-t.way)*fixed.Angle(side)>>12) + int(other.history>>1&1)<<4 + flag(other.Owner == t.Owner)<<5
		facing = neural.Level(side * int64(int16(other.way-t.way)) >> 8)
	}
	direction := t.way.Direction()
	pace := min(t.velocity.Dot(direction)>>(fixed.UnitShift-3)/max(t.kind.speed, 1), 15)

	c.Begin(&m.nets.of[turnNet], m.learning)
	c.Features(
		int(t.news&3)|flag(s.woke)<<2|int(t.side)<<3|int(min(m.gap-1, 3))<<4,
		int(t.history&15)|int(t.history>>5&3)<<4,
		turnLevel(t.turnSide*int64(t.recent[0])), turnLevel(t.turnSide*int64(t.recent[1])), turnLevel(t.turnSide*int64(t.recent[2])),
		m.age(t.turns.last), t.turns.lateness(m, 0),
		neural.Size(int64(t.lastTurn))|int(min(t.alike, 1))<<5,
		neural.Level(course),
		int(max(pace, 0))|min(neural.Size(t.kind.speed*m.perSpacing>>(reciprocalShift+9))>>2, 3)<<4,
		neural.Size(t.run)|flag(m.tick-t.born < 3)<<5,
		neural.Level(side*m.quarters(t.miss).Relative(direction).Y),
		s.trail.summary(), neural.Level(m.trailTurn(t, s)>>2),
		m.age(t.words.last), m.age(t.numbers.last), t.numbers.lateness(m, 0),
		distance, bearing, facing,
	)
	c.Label(t.state)
	c.Label(uint32(t.Kind))
	c.Context(neural.Hash(turnSeed, int64(t.state), min(t.words.since(m.tick), 255)))
	c.Context(neural.Hash(turnSeed+1, int64(t.Kind), int64(t.recent[0])*t.turnSide))
	c.Context(neural.Hash(turnSeed+3, int64(t.state)<<8|int64(t.stateBefore), int64(t.news)<<1|int64(flag(s.woke))))
	if !m.crowded {
		c.Context(neural.Hash(turnSeed+2, int64(t.way), t.turnSide))
	}
	c.Evaluate()
}

// turnLevel is a feature that tells more small numbers apart than neural.Level does.
func turnLevel(n int64) int {
	if size := fixed.Abs(n); size > 16 {
		return neural.Levels/2 + int(n>>63|1)*min(neural.Size(size)+7, neural.Levels/2-1)
	}
	return neural.Levels/2 + int(n)
}

// codeTurn codes the heading, by what describeTurn prepared.
func (m *Model) codeTurn(t *track, is *rts.Unit, s *situation) {
	c, i := m.coder, m.heading.field
	if i < 0 {
		c.End()
		return
	}
	declared, f, steps := &m.rules.Fields[i], &t.fields[i], int64(0)
	if is != nil && m.isOff(t, is, i) {
		steps = t.turnSide * m.stepsTo(declared, f.value, is.Fields.Get(i))
	}
	if !c.Bit(turnNodes, steps == 0) {
		c.Hint(0, m.trailTurn(t, s), int(s.trail.match))
		if t.neighbour != nil {
			c.Hint(1, m.toward(t, t.neighbour.way), flag(t.neighbour.news&turned != 0))
		}
		if m.previous.news&turned != 0 {
			c.Hint(2, m.toward(t, m.previous.way), flag(m.previous.state == t.state))
		}
		c.Hint(3, m.toward(t, t.earlierWay), flag(t.news&newWord != 0)+2*flag(t.history&8 != 0))
		steps = t.turnSide * c.Nonzero(turnNodes, steps)
	}
	c.End()
	m.ledger.Charge(spending.Account(i))

	t.recent = [3]int16{int16(fixed.Clamp(steps, 1<<14)), t.recent[0], t.recent[1]}
	if steps == 0 {
		return
	}
	t.earlierWay = m.heading.angle(f.value)
	f.value = m.changed(declared, f.value, steps*m.stepOf(declared))
	t.alike++
	if steps*t.turnSide < 0 {
		t.alike, t.turnSide = 0, -t.turnSide
	}
	t.lastTurn, t.news = max(t.recent[0], -t.recent[0]), t.news|turned
	t.turns.mark(m.tick)
	if m.heading.trusted() {
		s.turn = m.heading.angle(f.value) - t.earlierWay
	}
}
