package cells

import (
	"maps"
	"math"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/reports/estimate"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// Row is one protocol's runs in a cell. Its methods for figures accept nil, which
// has no runs.
type Row struct {
	Name string
	// Build marks a user's own programs.
	Build          bool
	Valid, Invalid []*results.Run
	// Flaw is why the row cannot be the best of its cell, if there is a reason.
	Flaw Flaw
	// Gap is what makes its view clearly worse, where that is the flaw.
	Gap ViewGap
}

// Runs lists the valid runs, and then the others.
func (r *Row) Runs() []*results.Run { return slices.Concat(r.Valid, r.Invalid) }

// Values lists a figure of the valid runs that have it.
func (r *Row) Values(f Figure) []float64 {
	if r == nil {
		return nil
	}
	values := make([]float64, 0, len(r.Valid))
	for _, run := range r.Valid {
		if v := f(run); !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	return values
}

// Mean is the mean of [Row.Values]. It makes no list of them, because a large report
// asks for millions of means.
func (r *Row) Mean(f Figure) float64 {
	if r == nil {
		return math.NaN()
	}
	var sum, count float64
	for _, run := range r.Valid {
		if v := f(run); !math.IsNaN(v) {
			sum += v
			count++
		}
	}
	return sum / count
}

// Margin is half the width of the mean's 95% interval.
func (r *Row) Margin(f Figure) float64 { return estimate.Of(r.Values(f)).Margin(estimate.Alpha) }

// Count is the number of valid runs of which something is true.
func (r *Row) Count(holds func(*results.Run) bool) int {
	if r == nil {
		return 0
	}
	return list.Count(r.Valid, holds)
}

// LostSeed reports whether some seed was tried but has no valid run.
func (r *Row) LostSeed() bool {
	made := r.BySeed(DownBytes)
	return slices.ContainsFunc(r.Invalid, func(run *results.Run) bool {
		_, ok := made[run.Seed]
		return !ok
	})
}

// Sample is a figure by seed.
type Sample map[uint64]float64

// BySeed gives a figure of the valid runs that have it.
func (r *Row) BySeed(f Figure) Sample {
	sample := Sample{}
	for _, run := range r.Valid {
		if v := f(run); !math.IsNaN(v) {
			sample[run.Seed] = v
		}
	}
	return sample
}

// Difference is how far one sample lies above another.
type Difference struct {
	estimate.Estimate
	// Before and After are the means of the values that were compared.
	Before, After float64
	Paired        bool
}

// Differ compares two samples seed by seed, which takes the spread between matches
// out of the interval. Where they share too few seeds, it takes them as independent.
func Differ(before, after Sample) Difference {
	seeds := func(s Sample) []uint64 { return slices.Sorted(maps.Keys(s)) }
	of := func(s Sample, seeds []uint64) (values []float64) {
		for _, seed := range seeds {
			values = append(values, s[seed])
		}
		return values
	}
	shared := list.Filter(seeds(before), func(seed uint64) bool {
		_, ok := after[seed]
		return ok
	})
	if len(shared) < min(2, len(before), len(after)) {
		x, y := estimate.Of(of(before, seeds(before))), estimate.Of(of(after, seeds(after)))
		return Difference{y.Minus(x), x.Mean, y.Mean, false}
	}
	x, y := of(before, shared), of(after, shared)
	differences := make([]float64, len(shared))
	for i := range shared {
		differences[i] = y[i] - x[i]
	}
	return Difference{estimate.Of(differences), estimate.Average(x), estimate.Average(y), true}
}

// WithinNoise reports whether the 95% interval of two rows' ratio holds 1. With one
// repeat there is no telling, and the answer is no.
func WithinNoise(x, y *Row, f Figure) bool {
	logarithm := func(run *results.Run) float64 { return math.Log(max(f(run), math.SmallestNonzeroFloat32)) }
	d := Differ(x.BySeed(logarithm), y.BySeed(logarithm))
	return math.Abs(d.Mean) <= d.Margin(estimate.Alpha)
}
