package capture

import (
	"math/bits"
	"slices"
	"time"
)

// Intervals describes the times between successive frames, in milliseconds.
// P50 and P99 are nearest-rank percentiles rounded to two significant figures,
// which lets them be kept in bounded memory; the others are exact.
type Intervals struct {
	Min  float64 `json:"min"`
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P99  float64 `json:"p99"`
	Max  float64 `json:"max"`
}

const (
	binsPerDecade = 90 // one for each pair of leading digits, 10 to 99
	maxRecentGaps = 256
)

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// binOf numbers the values that have two significant figures, in rising order,
// and returns the number of the one nearest to gap.
func binOf(gap time.Duration) uint16 {
	ns := uint64(gap)
	if ns < 100 {
		return uint16(ns)
	}
	digits := bits.Len64(ns) * 1233 >> 12 // 1233/4096 is log10(2); it may be one short
	if ns >= powersOfTen[digits] {
		digits++
	}
	unit := powersOfTen[digits-2]
	return uint16(uint64(digits-2)*binsPerDecade + (ns+unit/2)/unit)
}

// binValue is the inverse of binOf, in nanoseconds.
func binValue(bin int) float64 {
	decade := max(bin-10, 0) / binsPerDecade
	return float64(bin-decade*binsPerDecade) * float64(powersOfTen[decade])
}

// gapHistogram counts durations by bin. Most flows are short, so it starts as a
// list, and makes a table of counts only when the list fills.
type gapHistogram struct {
	recent   []uint16 // bins not yet in counts
	count    uint64
	sum      float64 // nanoseconds
	min, max time.Duration
	counts   []uint64 // from bin lowest
	lowest   int
}

func (h *gapHistogram) add(gap time.Duration) {
	if h.count == 0 || gap < h.min {
		h.min = gap
	}
	h.max = max(h.max, gap)
	h.count++
	h.sum += float64(gap)
	if h.recent = append(h.recent, binOf(gap)); len(h.recent) == maxRecentGaps {
		h.tabulate()
	}
}

func (h *gapHistogram) tabulate() {
	low, high := int(binOf(h.min)), int(binOf(h.max))
	if high-low >= len(h.counts) {
		wider := make([]uint64, high-low+1)
		copy(wider[max(h.lowest-low, 0):], h.counts)
		h.counts, h.lowest = wider, low
	}
	for _, bin := range h.recent {
		h.counts[int(bin)-low]++
	}
	h.recent = h.recent[:0]
}

// percentile returns nanoseconds.
func (h *gapHistogram) percentile(percent uint64) float64 {
	rank := (h.count*percent + 99) / 100
	var bin int
	if h.counts == nil {
		slices.Sort(h.recent)
		bin = int(h.recent[rank-1])
	} else {
		h.tabulate()
		for bin = h.lowest; rank > h.counts[bin-h.lowest]; bin++ {
			rank -= h.counts[bin-h.lowest]
		}
	}
	return min(max(binValue(bin), float64(h.min)), float64(h.max))
}

func (h *gapHistogram) intervals() *Intervals {
	if h.count == 0 {
		return nil
	}
	const ms = float64(time.Millisecond)
	return &Intervals{
		Min: float64(h.min) / ms, Mean: h.sum / float64(h.count) / ms, Max: float64(h.max) / ms,
		P50: h.percentile(50) / ms, P99: h.percentile(99) / ms,
	}
}
