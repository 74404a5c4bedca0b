package cells

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// Flaw is why a row cannot be the best, as the table words it.
type Flaw string

// The flaws. A row has the first that applies.
const (
	NoValidRun   Flaw = "no valid run"
	OverCapacity Flaw = "over capacity"
	Stalled      Flaw = "stalled"
	Leaks        Flaw = "leaks"
	// NoView is for a row without view figures, beside one that has them.
	NoView    Flaw = "no view"
	WorseView Flaw = "worse view"
)

// mostStalled is the largest share of ticks for which the game may stand still. Beyond
// it, so much less was played that the bytes cannot be compared.
const mostStalled = 0.05

// Saturated reports whether any run was over the link's capacity.
func (r *Row) Saturated() bool {
	return r.Count(func(run *results.Run) bool { return run.Saturated }) > 0
}

// Undelivered reports whether a run ended with data that never arrived.
func Undelivered(run *results.Run) bool { return run.Stalled }

// KeptUp reports whether the row's bytes are those of the whole match.
func (r *Row) KeptUp() bool {
	return r != nil && len(r.Valid) > 0 && !r.Saturated() && r.Count(Undelivered) == 0 && !(r.Mean(StalledShare) > mostStalled)
}

// Leak is what a cheater could learn from a client, from least to most.
type Leak int

// The leaks. The fog is kept up to Identity.
const (
	// Unknown is for a user's programs that logged nothing.
	Unknown Leak = iota
	NoLeak
	// Identity tells whether a unit in sight is one that was seen before.
	Identity
	HiddenUnits
	AllUnits
)

func (l Leak) String() string {
	return [...]string{sheet.Absent, "no", "identity", "hidden units", "all units"}[l]
}

// Leak is the worst of the row's runs.
func (r *Row) Leak() Leak {
	worst := Unknown
	for _, run := range r.Valid {
		switch {
		case slices.Contains(run.Privileges, results.AllOrders):
			return AllUnits
		case Hidden(run) > 0:
			worst = HiddenUnits
		case slices.Contains(run.Privileges, results.StableIDs):
			worst = max(worst, Identity)
		case Hidden(run) == 0, !run.Build && run.Scenario != results.Exec:
			worst = max(worst, NoLeak)
		}
	}
	return worst
}

// FirstLeak is the evidence for [HiddenUnits], to end a sentence with.
func (r *Row) FirstLeak() string {
	for _, run := range r.Valid {
		if run.View != nil && run.View.FirstLeak != nil {
			leak := run.View.FirstLeak
			return fmt.Sprintf(", first unit %s by player %d at %.1f s of seed %d", leak.Unit, leak.Player, leak.At, run.Seed)
		}
	}
	return ""
}

// HasView reports whether any valid run was scored.
func (r *Row) HasView() bool {
	return r.Count(func(run *results.Run) bool { return run.View != nil }) > 0
}

// ViewMeasure is a figure by which one view can be worse than another.
type ViewMeasure struct {
	Name   string
	Figure Figure
	// Noticeable is a difference that a player could notice.
	Noticeable float64
	Format     func(float64) string
}

// ClearlyWorse reports whether a value is over twice another, and noticeably so.
func (m ViewMeasure) ClearlyWorse(value, than float64) bool {
	return value > 2*than && value > than+m.Noticeable
}

func milliseconds(v float64) string { return sheet.Fixed(v, 0) + " ms" }

// Age is a measure for two builds of one netcode. Between protocols it would count
// against one that is silent while nothing changes.
var Age = ViewMeasure{"age", AgeP50, 50, milliseconds}

// ViewMeasures lists them for a cell. The 99th percentiles are not among them: a
// short match has too few sightings for those to be steady.
func (c *Cell) ViewMeasures() []ViewMeasure {
	tiles := func(v float64) string { return sheet.Fixed(v, 3) + " tiles" }
	return []ViewMeasure{
		{"position error", PositionError, 0.05 + c.Tolerance, tiles},
		{"share of wrong units", wrongShare, 0.01, sheet.Percent},
		{"share of stale fields", StaleFields, 0.01, sheet.Percent},
		{"time to reveal", RevealP50, 50, milliseconds},
		{"share of orders never applied", lostOrders, 0.05, sheet.Percent},
	}
}

// lostOrders forgives each player one order, which may just have been on its way.
func lostOrders(r *results.Run) float64 {
	if r.View == nil || r.View.Unapplied == 0 {
		return UnappliedShare(r)
	}
	return UnappliedShare(r) * max(0, 1-float64(players(r))/float64(r.View.Unapplied))
}

// ViewGap is a measure by which a view is worse than another. It is empty if there
// is none.
type ViewGap struct {
	ViewMeasure
	Worse, Better float64
}

func (g ViewGap) String() string {
	return fmt.Sprintf("its %s is %s, against %s", g.Name, g.Format(g.Worse), g.Format(g.Better))
}

// clearGap finds the first measure by which a row is clearly worse than another.
func (c *Cell) clearGap(r, other *Row) (ViewGap, bool) {
	for _, m := range c.ViewMeasures() {
		worse, better := r.Mean(m.Figure), other.Mean(m.Figure)
		if m.ClearlyWorse(worse, better) {
			return ViewGap{m, worse, better}, true
		}
	}
	return ViewGap{}, false
}

// judge finds the best row: the one that sends the fewest bytes a second down, of
// those that keep the fog, keep up, and whose view is not clearly worse than that
// of another such row.
func (c *Cell) judge() {
	for _, r := range c.Rows {
		switch {
		case len(r.Valid) == 0:
			r.Flaw = NoValidRun
		case r.Saturated():
			r.Flaw = OverCapacity
		case !r.KeptUp():
			r.Flaw = Stalled
		case r.Leak() > Identity:
			r.Flaw = Leaks
		}
	}
	flawless := func(r *Row) bool { return r.Flaw == "" }
	sound := list.Filter(c.Rows, flawless)
	scored := list.Filter(sound, (*Row).HasView)
	for _, r := range sound {
		if len(scored) > 0 && !r.HasView() {
			r.Flaw = NoView
		}
		for _, other := range scored {
			// Two views that are each clearly worse in some way are a matter of taste.
			if gap, worse := c.clearGap(r, other); worse && r.Flaw == "" {
				if _, mutual := c.clearGap(other, r); !mutual {
					r.Flaw, r.Gap = WorseView, gap
				}
			}
		}
	}
	c.Best = Cheapest(list.Filter(sound, flawless), DownRate)
	for _, r := range sound {
		if gap, worse := c.clearGap(r, c.Best); worse {
			r.Gap = gap // the one that a reader can check against the answer
		}
	}
}

// Cheapest is the row with the least of a figure, or nil.
func Cheapest(rows []*Row, f Figure) *Row {
	rows = list.Filter(rows, func(r *Row) bool { return !math.IsNaN(r.Mean(f)) })
	if len(rows) == 0 {
		return nil
	}
	return slices.MinFunc(rows, func(x, y *Row) int { return cmp.Compare(x.Mean(f), y.Mean(f)) })
}

// Rivals are the other rows of a cell that keep the fog and keep up, however good
// their view is.
func (c *Cell) Rivals(name string) []*Row {
	return list.Filter(c.Rows, func(r *Row) bool { return r.Name != name && (r.Flaw == "" || r.Flaw == WorseView || r.Flaw == NoView) })
}
