// Package estimate turns repeated measurements into means and ratios with
// confidence intervals. NaN stands for a figure that the data cannot give.
//
// [Mean] is for one sample. For two, [Paired] or [Unpaired] gives a [Difference],
// which is significant if its means are further apart than [Difference.Margin].
package estimate

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Alpha is the chance that an interval misses the truth.
const Alpha = 0.05

// Mean is the mean of some values and the half-width of its 95% Student's t
// interval. One value has no margin, and none has no mean.
func Mean(values []float64) (mean, margin float64) {
	if len(values) == 0 {
		return math.NaN(), math.NaN()
	}
	n := float64(len(values))
	mean, variance := stat.MeanVariance(values, nil)
	return mean, critical(Alpha, n-1) * math.Sqrt(variance/n)
}

// Average is the mean alone.
func Average(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return stat.Mean(values, nil)
}

// GeometricMean is for ratios, which must be above zero.
func GeometricMean(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return stat.GeometricMean(values, nil)
}

// critical is the two-sided critical value of Student's t.
func critical(alpha, freedom float64) float64 {
	if !(freedom > 0) {
		return math.NaN()
	}
	return distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(1 - alpha/2)
}

// Difference is how far the mean of one sample lies above another's.
type Difference struct {
	Before, After float64 // the means
	// stdErr is that of After − Ratio·Before with the ratio held fixed, which by
	// the delta method is Before times that of the ratio.
	stdErr, freedom float64
}

// Paired compares samples whose values belong together, index by index. What
// the two of a pair share, even in proportion, does not widen the interval.
func Paired(before, after []float64) Difference {
	d := Difference{Before: Average(before), After: Average(after), freedom: float64(len(before) - 1)}
	residuals := make([]float64, len(before))
	for i := range before {
		residuals[i] = after[i] - d.slope()*before[i]
	}
	d.stdErr = math.Sqrt(stat.Variance(residuals, nil) / float64(len(residuals)))
	return d
}

// Unpaired compares independent samples. It takes its degrees of freedom from
// the smaller one (Hsu's rule): Welch's estimate of them is too bold in the far
// tails of the tiny samples that are usual here.
func Unpaired(before, after []float64) Difference {
	d := Difference{Before: Average(before), After: Average(after), freedom: float64(min(len(before), len(after)) - 1)}
	d.stdErr = math.Sqrt(stat.Variance(after, nil)/float64(len(after)) +
		d.slope()*d.slope()*stat.Variance(before, nil)/float64(len(before)))
	return d
}

func (d Difference) slope() float64 {
	if d.Before == 0 {
		return 1
	}
	return d.After / d.Before
}

// Margin is the half-width, in the samples' own unit, of an interval round
// After − Before that misses the truth with chance alpha. Few values can agree
// by luck where they come in steps, so the noise of one value is taken to be at
// least leastNoise.
func (d Difference) Margin(alpha, leastNoise float64) float64 {
	floor := distuv.UnitNormal.Quantile(1-alpha/2) * leastNoise / math.Sqrt(d.freedom+1)
	return max(critical(alpha, d.freedom)*d.stdErr, floor)
}
