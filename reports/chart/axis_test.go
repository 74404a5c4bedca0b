package chart

import (
	"math"
	"slices"
	"testing"
)

func TestScales(t *testing.T) {
	for _, c := range []struct {
		name   string
		axis   Axis
		values []float64
		log    bool
		ticks  []float64
	}{
		{"close values start at zero", Axis{}, []float64{90, 100}, false, []float64{0, 20, 40, 60, 80, 100}},
		{"distant values", Axis{}, []float64{2, math.NaN(), 90}, true, []float64{2, 5, 10, 20, 50, 100}},
		{"a zero rules out logarithms", Axis{}, []float64{0, 2, 90}, false, []float64{0, 20, 40, 60, 80}},
		{"unless it may lie on the floor", Axis{Floor: true}, []float64{0, 2, 90}, true, []float64{2, 5, 10, 20, 50, 100}},
		{"whole numbers", Axis{Whole: true}, []float64{1, 2}, false, []float64{0, 1, 2}},
		{"nothing", Axis{Whole: true}, nil, false, []float64{0, 1}},
	} {
		s := c.axis.fit(c.values, 100, 200)
		if s.log != c.log || !slices.Equal(s.ticks, c.ticks) {
			t.Errorf("%s: log %v, ticks %v", c.name, s.log, s.ticks)
		}
		if s.at(-1e9) != 100 || s.at(1e9) != 200 {
			t.Errorf("%s: an interval leaves the plot", c.name)
		}
	}
	if s := (Axis{}).fit([]float64{1, 100}, 0, 1); math.Abs(s.at(10)-0.5) > 1e-9 {
		t.Errorf("10 is at %v between 1 and 100", s.at(10))
	}
}
