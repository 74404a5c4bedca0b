package learned

import (
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/fixed"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/neural"
)

// describeField prepares the decisions about a field, or with −1 about the unit itself.
func (m *Model) describeField(t *track, i int, last bool) {
	c, f, sort, highest := m.coder, &field{timing: t.numbers}, 0, int64(0)
	if i >= 0 {
		f, sort, highest = &t.fields[i], 1+int(m.rules.Fields[i].Type), int64(t.kind.highest[i])
	} else {
		// A unit that is low in its first number may be about to die.
		for j := len(t.fields) - 1; j >= 0; j-- {
			if m.rules.Fields[j].Type == rts.Number {
				f, highest = &t.fields[j], int64(t.kind.highest[j])
			}
		}
	}
	c.Begin(&m.nets.of[eventNet], true)
	c.Features(
		sort<<4|int(t.news&3)<<2|flag(last)<<1|int(t.side),
		m.age(f.last),
		f.lateness(m, 0),
		f.lateness(m, 1),
		m.age(t.words.last),
		m.age(t.numbers.last),
		t.numbers.lateness(m, 0),
		int(t.history&15)|int(t.history>>4&3)<<4,
		m.age(t.born),
		int(min(max(int64(f.value)*16/max(highest, 1), 0), 17)),
		neural.Level(f.change),
		int(m.previous.news),
		int(min(t.velocity.Length()*8/max(t.kind.speed, 1), 12)),
	)
	near := noTrack
	if t.neighbour != nil {
		near = t.neighbour
	}
	c.Features(int(near.news&3) | flag(near.Owner == t.Owner)<<2 | int(min(near.numbers.since(m.tick), 7))<<3)
	c.Label(t.state + uint32(i)*17)
	c.Label(uint32(t.Kind))
	seed := eventSeed + uint32(i+1)<<8
	if i >= 0 && m.rules.Fields[i].Type == rts.Word {
		c.Context(neural.Hash(seed, int64(f.value), 0))
		c.Context(neural.Hash(seed+1, int64(f.value), int64(f.before)))
		c.Context(neural.Hash(seed+2, int64(f.value), int64(t.Kind)))
		c.Context(neural.Hash(seed+3, int64(f.value), m.lastChange[i]))
		c.Context(neural.Hash(seed+4, int64(f.value), int64(near.state)))
		c.Context(neural.Hash(seed+5, int64(f.value), int64(t.history&0x88)))
		c.Context(neural.Hash(seed+6, int64(f.value), int64(neural.Size(f.since(m.tick)))))
	} else {
		c.Context(neural.Hash(seed, 0, 0))
		c.Context(neural.Hash(seed+1, f.change, 0))
		c.Context(neural.Hash(seed+2, int64(t.Kind), int64(t.Owner)))
		c.Context(neural.Hash(seed+3, f.change, f.since(m.tick)))
		c.Context(neural.Hash(seed+4, int64(t.Pos.X>>11), int64(t.Pos.Y>>11)))
		c.Context(neural.Hash(seed+5, int64(t.ID), int64(t.side)))
		c.Context(neural.Hash(seed+6, int64(t.state), int64(t.Owner)))
		if i >= 0 {
			c.Context(neural.Hash(seed+7, m.lastChange[i], 0))
		}
	}
	c.Evaluate()
}

// codeField codes the new value of a field that is off.
func (m *Model) codeField(t *track, is *rts.Unit, i int) {
	c, f, declared := m.coder, &t.fields[i], &m.rules.Fields[i]
	nodes, truth := fieldNodes+int(declared.Type)*neural.NumberNodes, int32(0)
	if is != nil {
		truth = is.Fields.Get(i)
	}
	var value int32
	if declared.Type == rts.Word {
		c.Hint(0, 4*int64(f.before), 0)
		c.Hint(1, 4*int64(f.value), 0)
		value = int32(c.Number(nodes, int64(truth)))
		f.change, t.news = int64(value), t.news|newWord
	} else {
		step := m.stepOf(declared)
		c.Hint(0, 4*f.change/step, 1+flag(f.since(m.tick) < 8*m.gap))
		c.Hint(1, 4*m.lastChange[i]/step, 1+flag(m.previous.news&newNumber != 0))
		c.Hint(2, -4*int64(f.value)/step, 0)
		c.Hint(3, 4*(int64(t.kind.highest[i])-int64(f.value))/step, 0)
		f.change = step * c.Nonzero(nodes, m.stepsTo(declared, f.value, truth))
		value = m.changed(declared, f.value, f.change)
		t.news |= newNumber
	}
	f.before, f.value, m.lastChange[i] = f.value, value, f.change
	f.mark(m.tick)
	t.kind.highest[i] = max(t.kind.highest[i], value)
}

// stepOf returns the spacing of the values that a correction of a field can name. At twice the
// tolerance, a value that wavers at the edge would be corrected back and forth.
func (m *Model) stepOf(f *rts.Field) int64 { return int64(m.fidelity.FieldTolerance(f))*8/5 + 1 }

// stepsTo returns the correction, in steps, that takes a field nearest to the truth.
func (m *Model) stepsTo(f *rts.Field, held, truth int32) int64 {
	off := f.Difference(truth, held)
	if f.Type == rts.Angle && m.fidelity.Tolerance == 0 && (m.changed(f, held, off) != truth || off == 0 && held != truth) {
		// An angle outside its range is reached by a change of more than a turn.
		off = int64(truth) - int64(held)
		return off + (off>>63|1)*int64(f.Period())
	}
	return rts.DivideRounded(off, m.stepOf(f))
}

// changed returns a field's value after a correction.
func (m *Model) changed(f *rts.Field, held int32, by int64) int32 {
	if f.Type != rts.Angle {
		return saturate(int64(held) + by)
	}
	period := int64(f.Period())
	if m.fidelity.Tolerance == 0 && fixed.Abs(by) >= period {
		return saturate(int64(held) + by - (by>>63|1)*period)
	}
	return int32(((int64(held)+by)%period + period) % period)
}
