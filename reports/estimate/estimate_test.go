package estimate

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestMeanUsesStudentsT(t *testing.T) {
	// The deviation is 3.02765, and t(0.975, 9) is 2.26216.
	if mean, margin := Mean([]float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}); mean != 5.5 || math.Abs(margin-2.16585) > 1e-5 {
		t.Error(mean, margin)
	}
	if mean, margin := Mean([]float64{7}); mean != 7 || !math.IsNaN(margin) {
		t.Error("one value:", mean, margin)
	}
	if mean, _ := Mean(nil); !math.IsNaN(mean) {
		t.Error("no value:", mean)
	}
}

func TestIntervalsHoldTheTrueRatio(t *testing.T) {
	const trials, repeats, ratio = 4000, 5, 1.5
	random := rand.New(rand.NewPCG(1, 1))
	var paired, unpaired int
	for range trials {
		var before, after, independent []float64
		for range repeats {
			match := 100 + 10*random.NormFloat64()
			before, after = append(before, match+random.NormFloat64()), append(after, ratio*match+random.NormFloat64())
			independent = append(independent, ratio*(100+10*random.NormFloat64()))
		}
		if d := Paired(before, after); math.Abs(d.After-ratio*d.Before) <= d.Margin(Alpha, 0) {
			paired++
		}
		if d := Unpaired(before, independent); math.Abs(d.After-ratio*d.Before) <= d.Margin(Alpha, 0) {
			unpaired++
		}
	}
	if share := float64(paired) / trials; share < 0.935 || share > 0.965 {
		t.Errorf("paired intervals held the truth in %.3f of trials", share)
	}
	if share := float64(unpaired) / trials; share < 0.95 || share > 0.99 {
		t.Errorf("unpaired intervals held the truth in %.3f of trials", share)
	}
}
