package learned

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/fixed"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/neural"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/spending"
)

// Contexts are told apart by these seeds.
const (
	wakeSeed uint32 = (iota + 1) << 24
	turnSeed
	eventSeed
	acrossSeed
	alongSeed
	courseSeed
	entrySeed
	settleSeed
)

// Nodes of the event network.
const (
	goneNode = iota
	identityNode
	changedNode
	// fieldNodes are those of a number for each type of field.
	fieldNodes
)

// dormantTicks is how long a unit may rest before less work is spent on when it will wake.
const dormantTicks = 600

// settleTime is how long a unit rests before it is worth placing more exactly.
const settleTime = 2 * time.Second

const eventFeatures = 14

// codeWake codes whether anything has happened to a unit at rest.
func (m *Model) codeWake(t *track, is *rts.Unit) bool {
	c, quiet := m.coder, int64(m.tick-t.changed)
	c.Begin(&m.nets.of[plainNet], true)
	class := int64(m.age(t.changed)>>1)<<2 | int64(flag(t.everChanged))<<1 | int64(t.side)
	c.Context(neural.Hash(wakeSeed, class, 0))
	c.Context(neural.Hash(wakeSeed+1, int64(t.Kind), int64(t.state)))
	if t.everChanged && quiet < dormantTicks {
		c.Context(neural.Hash(wakeSeed+2, int64(t.state), t.words.since(m.tick)))
		c.Context(neural.Hash(wakeSeed+3, int64(t.numbers.lateness(m, 0)), int64(t.numbers.lateness(m, 1))))
		c.Context(neural.Hash(wakeSeed+4, int64(t.words.lateness(m, 1)), int64(t.state)))
		c.Context(neural.Hash(wakeSeed+5, int64(neural.Level(quiet-int64(t.restLength))), 0))
		if other := t.neighbour; other != nil {
			c.Context(neural.Hash(wakeSeed+6, int64(other.history&0xff), int64(neural.Size(t.offset(m, other).Reach()>>5))))
		} else {
			c.Context(wakeSeed + 7)
		}
		c.Context(neural.Hash(wakeSeed+8, int64(t.state), quiet))
	}
	woke := c.Bit(0, is == nil || t.Unit != *is && !m.fidelity.Accepts(m.rules, &t.Unit, is))
	if !woke && t.rough && m.fidelity.Tolerance > 0 && quiet >= int64(m.rules.TickAt(settleTime)) {
		m.codeSettling(t, is)
	}
	m.ledger.Charge(spending.Positions)
	return woke
}

// codeSettling puts a unit that has come to rest nearer to its true place. Units rest for long,
// so these few bits do more for the picture than any others.
func (m *Model) codeSettling(t *track, is *rts.Unit) {
	c, spacing := m.coder, max(m.spacing/3, 1)
	var off fixed.Vec
	if is != nil {
		off = fine(is.Pos).Sub(fine(t.Pos)).Over(fixed.One)
	}
	c.Begin(&m.nets.of[plainNet], true)
	c.Context(settleSeed)
	x := c.Number(0, rts.DivideRounded(off.X, spacing))
	y := c.Number(0, rts.DivideRounded(off.Y, spacing))
	t.Pos, t.rough = rts.Vec{X: saturate(int64(t.Pos.X) + x*spacing), Y: saturate(int64(t.Pos.Y) + y*spacing)}, false
	t.stand(m.tick)
}

// hasEvent reports whether anything must be said of a unit beside its heading and position.
func (m *Model) hasEvent(t *track, is *rts.Unit) bool {
	if m.differsInIdentity(t, is) {
		return true
	}
	if t.Fields == is.Fields {
		return false
	}
	for i := range t.fields {
		if i != m.heading.field && m.isOff(t, is, i) {
			return true
		}
	}
	return false
}

func (m *Model) differsInIdentity(t *track, is *rts.Unit) bool {
	return t.Kind != is.Kind || t.Owner != is.Owner || t.Vel != is.Vel
}

// isOff reports whether a field is further from the truth than its tolerance.
func (m *Model) isOff(t *track, is *rts.Unit, i int) bool {
	held, truth := t.fields[i].value, is.Fields.Get(i)
	if held == truth {
		return false
	}
	f := &m.rules.Fields[i]
	return m.fidelity.Tolerance == 0 || fixed.Abs(f.Difference(truth, held)) > int64(f.Tolerance)
}

// codeEvents reports whether the unit is still there.
func (m *Model) codeEvents(t *track, is *rts.Unit) (present bool) {
	c, decoding := m.coder, m.stream.Decoding()
	m.describeField(t, -1, false)
	gone := c.Bit(goneNode, is == nil)
	if !gone && c.Bit(identityNode, !decoding && m.differsInIdentity(t, is)) {
		c.End()
		m.codeIdentity(t, is)
		m.ledger.Charge(spending.Sightings)
	}
	c.End()
	if gone {
		m.ledger.Charge(spending.Sightings)
		return false
	}
	for n, i := range m.fieldOrder {
		if i == m.heading.field {
			continue
		}
		m.describeField(t, i, n == len(m.fieldOrder)-1)
		if c.Bit(changedNode, !decoding && m.isOff(t, is, i)) {
			m.codeField(t, is, i)
			m.ledger.Charge(spending.Account(i))
		}
		c.End()
	}
	if t.news&newWord != 0 {
		t.words.mark(m.tick)
		t.stateBefore, t.state = t.state, m.stateOf(t)
	}
	if t.news&newNumber != 0 {
		t.numbers.mark(m.tick)
	}
	return true
}

func (m *Model) stateOf(t *track) (state uint32) {
	for i := range t.fields {
		if m.rules.Fields[i].Type == rts.Word {
			state = state*31 + uint32(t.fields[i].value)
		}
	}
	return state
}
