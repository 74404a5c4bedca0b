package analyze

import (
	"math"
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

const binsPerDecade = 90 // one for each pair of leading digits, 10 to 99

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

// gapHistogram counts durations by bin. There is one for each direction of each
// flow, so it keeps small counters, and only for the stretches of bins in use.
type gapHistogram struct {
	// first lists the bins of the first gaps, which are not counted in stretches
	// unless more follow. Most flows of a busy link end before that.
	first     [16]uint16
	stretches []*[stretchBins]uint16
	carried   map[uint16]uint64 // by bin, what has overflowed its counter
	count     uint64
	sum       float64 // nanoseconds
	min, max  time.Duration
}

const stretchBins = 64

func (h *gapHistogram) add(gap time.Duration) {
	if h.count == 0 || gap < h.min {
		h.min = gap
	}
	h.max = max(h.max, gap)
	h.count++
	h.sum += float64(gap)

	const listed = uint64(len(h.first))
	if h.count <= listed {
		h.first[h.count-1] = binOf(gap)
		return
	}
	if h.count == listed+1 {
		for _, bin := range h.first {
			h.tally(bin)
		}
	}
	h.tally(binOf(gap))
}

func (h *gapHistogram) tally(bin uint16) {
	at := int(bin / stretchBins)
	if at >= len(h.stretches) {
		h.stretches = slices.Grow(h.stretches, at+1-len(h.stretches))[:at+1]
	}
	if h.stretches[at] == nil {
		h.stretches[at] = new([stretchBins]uint16)
	}
	counter := &h.stretches[at][bin%stretchBins]
	*counter++
	if *counter == 0 {
		if h.carried == nil {
			h.carried = map[uint16]uint64{}
		}
		h.carried[bin] += math.MaxUint16 + 1
	}
}

// percentile returns nanoseconds.
func (h *gapHistogram) percentile(percent uint64) float64 {
	return min(max(binValue(h.binAt((h.count*percent+99)/100)), float64(h.min)), float64(h.max))
}

// binAt returns the bin of the gap with a rank, from 1 to h.count.
func (h *gapHistogram) binAt(rank uint64) (bin int) {
	if h.stretches == nil {
		slices.Sort(h.first[:h.count])
		return int(h.first[rank-1])
	}
	seen := uint64(0)
	for at, stretch := range h.stretches {
		for i := 0; stretch != nil && i < stretchBins; i++ {
			bin = at*stretchBins + i
			seen += uint64(stretch[i]) + h.carried[uint16(bin)]
			if seen >= rank {
				return bin
			}
		}
	}
	return bin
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
