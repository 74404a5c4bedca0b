package calibrate

import (
	"math"

	"github.com/rtsmeasure/rtsmeasure/netns/link"
)

// logFalseAlarm is ln(2/α) for a two-sided chance of a false alarm α of 10⁻⁷.
var logFalseAlarm = math.Log(2 / 1e-7)

type interval struct{ low, high float64 }

func (i interval) holds(x float64) bool { return i.low <= x && x <= i.high }

// shareBounds is where the share of successes in n trials of chance p lies, by
// Chernoff's bound: it passes q with a chance of at most exp(-n·KL(q‖p)).
func shareBounds(n int, p float64) interval {
	if p == 0 || p == 1 {
		return interval{p, p}
	}
	term := func(q, p float64) float64 {
		if q == 0 {
			return 0
		}
		return q * math.Log(q/p)
	}
	edge := func(far float64) float64 {
		for near, step := p, 0; step < 50; step++ {
			if q := (near + far) / 2; float64(n)*(term(q, p)+term(1-q, 1-p)) < logFalseAlarm {
				near = q
			} else {
				far = q
			}
		}
		return far
	}
	return interval{edge(0), edge(1)}
}

// burstShareBounds is where the share of n packets lost lies, by Hoeffding's
// bound widened for a Markov chain (León and Perron, 2004).
func burstShareBounds(n int, m link.Impairment) interval {
	memory := max(1-m.Burst.P-m.Burst.R, 0)
	margin := math.Sqrt(logFalseAlarm / (2 * float64(n)) * (1 + memory) / (1 - memory))
	return interval{max(m.MeanLoss()-margin, 0), min(m.MeanLoss()+margin, 1)}
}

// simulatedBounds is where a statistic lies, given its values in simulations:
// within eight standard deviations. It is for statistics with no closed form.
// Six would do for a normal one, but a quartile's tail is longer.
func simulatedBounds(values []float64) (mean float64, bounds interval) {
	var squares float64
	for _, v := range values {
		mean += v / float64(len(values))
	}
	for _, v := range values {
		squares += (v - mean) * (v - mean)
	}
	margin := 8 * math.Sqrt(squares/float64(len(values)-1))
	return mean, interval{mean - margin, mean + margin}
}
