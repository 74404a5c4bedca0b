package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/reports/estimate"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// Change is in wire bytes one way. Old and New are geometric means, and the shares
// are of Old. The interval is absent with one repeat.
type Change struct {
	Old float64 `json:"old"`
	New float64 `json:"new"`
	// Rate says that the runs differ in length, so that Old and New are bytes a second.
	Rate  bool     `json:"rate,omitempty"`
	Share *float64 `json:"change,omitempty"`
	Low   *float64 `json:"low,omitempty"`
	High  *float64 `json:"high,omitempty"`

	// before and after are the logarithms of each seed's bytes a second.
	before, after cells.Sample
	// seconds is the length of every run, or 1 if they differ.
	seconds float64
	// slack is the rise, as a share, that is put down to chance. It comes to packetSlack.
	slack float64

	rise   cells.Difference
	margin float64
}

// packetSlack is two small frames. In a match of a few packets, one more is a rise of
// many percent, and every repeat may have it by chance.
const packetSlack = 120

func hasUpSent(r *cells.Row) bool {
	return r.Count(func(run *results.Run) bool { return run.UpSent != nil }) == len(r.Valid)
}

func (r *Row) sample() {
	runs := slices.Concat(r.before.Valid, r.after.Valid)
	seconds := runs[0].PlayedSeconds()
	rate := slices.ContainsFunc(runs, func(run *results.Run) bool { return run.PlayedSeconds() != seconds })
	if rate || seconds <= 0 {
		seconds = 1
	}
	change := func(bytes, packets cells.Figure) *Change {
		// A run that sent nothing counts as one byte.
		logRate := func(run *results.Run) float64 {
			if rate && run.PlayedSeconds() > 0 && bytes(run) > 0 {
				return math.Log(bytes(run) / run.PlayedSeconds())
			}
			return math.Log(max(bytes(run), 1) / seconds)
		}
		c := &Change{Rate: rate, before: r.before.BySeed(logRate), after: r.after.BySeed(logRate), seconds: seconds}
		// The rate of a lone greeting depends only on how soon its client started.
		onlyTimeDiffers := rate && r.after.Mean(bytes) == r.before.Mean(bytes)
		if onlyTimeDiffers || r.before.Mean(packets) != r.after.Mean(packets) {
			c.slack = packetSlack / max(r.before.Mean(bytes), packetSlack)
		}
		return c
	}
	up := cells.UpBytes
	if hasUpSent(r.before) != hasUpSent(r.after) {
		up = cells.ReceivedBytes
	}
	r.Down, r.Up = change(cells.DownBytes, cells.DownPackets), change(up, cells.UpPackets)
}

// overallRows has, for each protocol and profile, each seed's geometric mean over the
// cells. Cells that share a seed need not then be independent.
func overallRows(rows []Row) (overall []Row) {
	var groups list.Set[[2]string]
	downs, ups := map[[2]string][]*Change{}, map[[2]string][]*Change{}
	for _, row := range rows {
		if group := [2]string{row.Profile, row.Protocol}; row.Down != nil {
			groups.Add(group)
			downs[group], ups[group] = append(downs[group], row.Down), append(ups[group], row.Up)
		}
	}
	for _, group := range groups.Items {
		row := Row{Case: fmt.Sprintf("all %d cells", len(downs[group])), Profile: group[0], Protocol: group[1], Down: averageChanges(downs[group]), Up: averageChanges(ups[group])}
		if len(downs[group]) > 1 && len(row.Down.before) > 1 && len(row.Down.after) > 1 {
			overall = append(overall, row)
		}
	}
	return overall
}

// averageChanges averages the samples of the seeds that all the changes have.
func averageChanges(changes []*Change) *Change {
	var slacks, lengths []float64
	before, after := map[uint64][]float64{}, map[uint64][]float64{}
	for _, c := range changes {
		slacks, lengths = append(slacks, c.slack), append(lengths, c.seconds)
		for seed, v := range c.before {
			before[seed] = append(before[seed], v)
		}
		for seed, v := range c.after {
			after[seed] = append(after[seed], v)
		}
	}
	average := func(bySeed map[uint64][]float64) cells.Sample {
		sample := cells.Sample{}
		for seed, values := range bySeed {
			if len(values) == len(changes) {
				sample[seed] = estimate.Average(values)
			}
		}
		return sample
	}
	overall := &Change{before: average(before), after: average(after), seconds: estimate.GeometricMean(lengths), slack: estimate.Average(slacks)}
	if slices.ContainsFunc(changes, func(c *Change) bool { return c.Rate }) {
		overall.Rate, overall.seconds = true, 1
	}
	return overall
}

func (c *Change) estimate(alpha float64) {
	c.rise = cells.Differ(c.before, c.after)
	c.margin = max(c.rise.Margin(alpha), math.Log1p(c.slack/2))
	c.Old, c.New = math.Exp(c.rise.Before)*c.seconds, math.Exp(c.rise.After)*c.seconds
	share := func(logRatio float64) *float64 {
		// An interval from two wild repeats can be too wide for a number.
		if v := math.Expm1(logRatio); !math.IsNaN(v) && !math.IsInf(v, 0) {
			return &v
		}
		return nil
	}
	c.Share, c.Low, c.High = share(c.rise.Mean), share(c.rise.Mean-c.margin), share(c.rise.Mean+c.margin)
}

// excess is how far the mean rise lies above a limit, on the log scale.
func (c *Change) excess(limit float64) float64 {
	const rounding = 1e-9 // keeps a rise of exactly the limit from being over it
	return c.rise.Mean - math.Log1p(max(limit, c.slack)) - rounding
}

func (r *Row) judgeBytes(limit *float64, alpha float64) {
	r.Down.estimate(alpha)
	r.Up.estimate(alpha)
	r.Repeats, r.Paired = r.Down.rise.N, r.Down.rise.Paired
	both := []*Change{r.Down, r.Up}
	over := list.Filter(both, func(c *Change) bool { return limit != nil && c.excess(*limit) > 0 })
	switch {
	case slices.ContainsFunc(over, func(c *Change) bool { return c.excess(*limit) > c.margin }):
		r.Verdict = Regressed
	case len(over) > 0 && r.Repeats == 1:
		r.Verdict = Unproven
	case len(over) > 0:
		needed := estimate.MostRepeats
		for _, c := range over {
			needed = min(needed, c.rise.RepeatsFor(alpha, c.excess(*limit)))
		}
		r.Verdict, r.Detail = Unsure, fmt.Sprintf("about %s would settle it", sheet.Count(needed, "repeat"))
		if needed == estimate.MostRepeats {
			r.Detail = fmt.Sprintf("so near the limit that even %s may not settle it", sheet.Count(needed, "repeat"))
		}
	case r.Repeats == 1:
		r.Verdict = NoInterval
	case slices.ContainsFunc(both, func(c *Change) bool { return c.excess(0) > c.margin }):
		r.Verdict = Higher
	case slices.ContainsFunc(both, func(c *Change) bool { return c.rise.Mean < -c.margin-1e-9 }):
		r.Verdict = Lower
	default:
		r.Verdict = NoChange
	}
}
