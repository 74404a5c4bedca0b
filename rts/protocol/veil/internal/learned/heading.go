package learned

import (
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/fixed"
)

// conventions is how many ways of measuring an angle are tried: from each of the
// four axes, in either sense.
const conventions = 8

// headingField finds out which angle field is the heading, and how the game measures it,
// by which agrees best with the ways that units move.
type headingField struct {
	candidates []candidate
	// field is the index of the heading, or −1 if no field is an angle.
	field  int
	period int64
	// stepAngle is one step of the heading, in 1/65,536 of a fixed.Angle.
	stepAngle  int64
	convention int
	// agreement is the mean cosine between heading and movement, in 1/fixed.Unit.
	agreement int64
	samples   int64
}

type candidate struct {
	field  int
	period int64
	// sums are of the direction of movement relative to the angle, in either sense.
	sums [2]fixed.Vec
}

func newHeadingField(rules *rts.Rules) headingField {
	c := headingField{field: -1}
	for i := range rules.Fields {
		if f := &rules.Fields[i]; f.Type == rts.Angle {
			c.candidates = append(c.candidates, candidate{field: i, period: int64(f.Period())})
		}
	}
	if len(c.candidates) > 0 {
		c.choose(c.candidates[0])
	}
	return c
}

func (c *headingField) choose(k candidate) {
	c.field, c.period, c.stepAngle = k.field, k.period, 1<<32/k.period
}

// sense is −1 if the heading grows from +y toward +x, and otherwise +1.
func (c *headingField) sense() int64 { return 1 - 2*int64(c.convention/4) }

// angle converts a value of the heading.
func (c *headingField) angle(value int32) fixed.Angle {
	return fixed.Angle(c.sense()*(int64(value)*c.stepAngle>>16)) + fixed.Angle(c.convention%4)*fixed.Quarter
}

// steps returns how far the heading must turn from one angle to another, in quarters of its step.
func (c *headingField) steps(from, to fixed.Angle) int64 {
	return c.sense() * int64(int16(to-from)) * c.period >> 14
}

// observe takes the step of a moving unit. After the first few hundred, a sample is enough.
func (c *headingField) observe(t *track, step fixed.Vec, record uint32) {
	if c.samples >= 256 && (record+uint32(t.ID))%16 != 0 || c.field < 0 || step == (fixed.Vec{}) {
		return
	}
	way := step.Angle()
	for i := range c.candidates {
		k := &c.candidates[i]
		angle := fixed.Angle(int64(t.fields[k.field].value) << 16 / k.period)
		k.sums[0], k.sums[1] = k.sums[0].Add((way - angle).Direction()), k.sums[1].Add((way + angle).Direction())
	}
	c.samples++
}

// settle chooses the heading for the next record.
func (c *headingField) settle() {
	best := int64(0)
	for _, k := range c.candidates {
		for convention := range conventions {
			sum := k.sums[convention/4]
			if score := [...]int64{sum.X, sum.Y, -sum.X, -sum.Y}[convention%4]; score > best {
				best, c.convention, c.agreement = score, convention, score/c.samples
				c.choose(k)
			}
		}
	}
}

// trusted reports that units mostly move the way that they face.
func (c *headingField) trusted() bool { return c.agreement > fixed.Unit/2 }
