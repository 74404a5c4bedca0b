package chart

import (
	"math"
	"slices"
	"strconv"

	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
)

// Axis describes a quantity. It starts at zero, or is logarithmic where its
// values are all positive and far enough apart to need that.
type Axis struct {
	// Label names the quantity and its unit.
	Label string
	// Linear rules out the logarithmic scale.
	Linear bool
	// Whole keeps the ticks on whole numbers.
	Whole bool
	// Floor allows a logarithmic scale in spite of zeros, which then lie on the
	// axis's low end.
	Floor bool
	// Include is values to hold beside the figure's own, so that figures that
	// stand side by side can have one scale.
	Include []float64
}

// logSpread is the ratio of most to least beyond which a linear axis would
// crush the small values together.
const logSpread = 15

// A scale maps values to pixels.
type scale struct {
	label     string
	log       bool
	low, high float64
	from, to  float64
	ticks     []float64
}

// finite also rules out what is so large that arithmetic on it could overflow.
func finite(v float64) bool { return math.Abs(v) < 1e30 }

// fit makes a scale that holds the values.
func (a Axis) fit(values []float64, from, to float64) scale {
	values = slices.DeleteFunc(slices.Concat(values, a.Include), func(v float64) bool { return !finite(v) || a.Floor && v == 0 })
	if len(values) == 0 {
		values = []float64{0}
	}
	least, most := slices.Min(values), slices.Max(values)
	s := scale{label: a.Label, from: from, to: to}
	if !a.Linear && least > 1e-30 && most > logSpread*least {
		s.fitLog(least, most)
		if a.Floor {
			s.label = a.Label + " (log, 0 at the axis)"
		}
		return s
	}
	s.low, s.high = min(least, 0), max(most, 0)
	if s.high-s.low < 1e-9 {
		s.high = s.low + 1
	}
	step := roundStep((s.high - s.low) / 6)
	if a.Whole {
		step = max(step, 1)
	}
	s.high += (s.high - s.low) * 0.04
	for i := math.Ceil(s.low / step); i*step <= s.high; i++ {
		s.ticks = append(s.ticks, i*step)
	}
	return s
}

func (s *scale) fitLog(least, most float64) {
	s.log, s.label = true, s.label+" (log scale)"
	s.low, s.high = least/1.3, most*1.3
	multiples := []float64{1, 2, 5}
	if most > 3000*least {
		multiples = []float64{1}
	} else if most > 200*least {
		multiples = []float64{1, 3}
	}
	for power := math.Floor(math.Log10(s.low)); power <= math.Log10(s.high); power++ {
		for _, m := range multiples {
			if tick := m * math.Pow(10, power); tick >= s.low && tick <= s.high {
				s.ticks = append(s.ticks, tick)
			}
		}
	}
}

// roundStep is the first of 1, 2, 5, 10 and so on that is at least step.
func roundStep(step float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(step)))
	for _, m := range []float64{1, 2, 5} {
		if m*power >= step {
			return m * power
		}
	}
	return 10 * power
}

// at stops at the axis's ends, which only an interval can pass.
func (s scale) at(v float64) float64 {
	v = min(max(v, s.low), s.high)
	share := (v - s.low) / (s.high - s.low)
	if s.log {
		share = math.Log(v/s.low) / math.Log(s.high/s.low)
	}
	return s.from + share*(s.to-s.from)
}

func tickText(v float64) string {
	if math.Abs(v) >= 1000 {
		return sheet.Fixed(v, 0)
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}

// axisHeight is the room that a horizontal axis takes under the plot.
const axisHeight = 42

func (c *canvas) horizontalAxis(s scale, top, bottom float64) {
	free := math.Inf(-1)
	for _, tick := range s.ticks {
		c.line(s.at(tick), top, s.at(tick), bottom, gridInk, 1)
		if half := textWidth(tickText(tick)) / 2; s.at(tick)-half > free && s.at(tick)+half < width {
			c.faint(s.at(tick), bottom+15, middle, tickText(tick))
			free = s.at(tick) + half + 4
		}
	}
	c.line(s.from, bottom, s.to, bottom, faintInk, 1)
	c.text((s.from+s.to)/2, bottom+33, middle, "", shorten(s.label, width*0.8))
}

func (c *canvas) verticalAxis(s scale, left, right float64) {
	for _, tick := range s.ticks {
		c.line(left, s.at(tick), right, s.at(tick), gridInk, 1)
		c.faint(left-7, s.at(tick)+4, end, tickText(tick))
	}
	c.line(left, s.from, left, s.to, faintInk, 1)
	c.text(-(s.from+s.to)/2, edge+10, middle, `transform="rotate(-90)"`, s.label)
}
