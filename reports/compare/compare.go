// Package compare sets new results against old ones, and gates the change: a rise
// in bytes, a worse view or a new leak fails.
package compare

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/reports/estimate"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// Options set the gate.
type Options struct {
	// MaxIncrease is the limit on a rise in bytes, as a share. Nil is no gate.
	MaxIncrease *float64 `json:"max_increase,omitempty"`
	// BytesOnly lets a worse view or a new leak pass.
	BytesOnly bool `json:"bytes_only,omitempty"`
}

// Comparison is how new results differ from old ones. Its intervals hold all
// together with 95% confidence.
type Comparison struct {
	Options
	// Overall has a row for each protocol and profile that has several cells.
	// It finds a general change that is lost in the noise of any one cell.
	Overall []Row `json:"overall,omitempty"`
	Cells   []Row `json:"cells"`
	// Notes name what differs but does not stop a comparison, and what was not gated.
	Notes []string `json:"notes,omitempty"`
}

// Row is one protocol in one cell, or in all the cells of a profile.
type Row struct {
	Case string `json:"case"`
	// Profile is followed by any settings that are not the default.
	Profile  string `json:"profile"`
	Protocol string `json:"protocol"`
	// Repeats is the number of runs compared, on the side that has fewer.
	Repeats int  `json:"repeats,omitempty"`
	Paired  bool `json:"paired,omitempty"`
	// Down and Up are nil where the verdict says why there is no comparison.
	Down    *Change `json:"down,omitempty"`
	Up      *Change `json:"up,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Detail gives the figures behind a verdict on the view, or what would settle
	// another verdict.
	Detail string `json:"detail,omitempty"`
	// ViewCompared says that both sides have view figures, and that they were judged.
	ViewCompared bool `json:"view_compared"`
	// Fails says that the row keeps the gate from passing.
	Fails bool `json:"fails"`

	cell          *cells.Cell
	before, after *cells.Row
}

// Verdict is what a row comes to.
type Verdict string

// The verdicts on rows that were compared. Without a gate, a significant rise is Higher.
const (
	Regressed Verdict = "regressed"
	// Unproven is over the limit, with one repeat and so no interval.
	Unproven Verdict = "over the limit in its one repeat"
	// UnprovenView is a figure of the view that rose, with one repeat and so no interval.
	UnprovenView Verdict = "worse view in its one repeat"
	// Unsure is over the limit, with an interval that reaches below it.
	Unsure     Verdict = "over the limit, not cleared"
	WorseView  Verdict = "worse view"
	Leaks      Verdict = "leaks in NEW"
	Higher     Verdict = "higher"
	Lower      Verdict = "lower"
	NoChange   Verdict = "no clear change"
	NoInterval Verdict = "one repeat"
	// BothSaturated shows no rise, but a full link holds a sender back and may hide one.
	BothSaturated Verdict = "over capacity in both"
)

// The verdicts on rows that could not be compared.
const (
	Missing       Verdict = "missing from NEW"
	Invalid       Verdict = "no valid run in NEW"
	Saturated     Verdict = "over capacity in NEW"
	Stalled       Verdict = "stalled in NEW"
	OtherSettings Verdict = "scenario, duration or profile differs"
	Added         Verdict = "only in NEW"
	NoBaseline    Verdict = "invalid or over capacity in OLD"
)

func (v Verdict) fails() bool {
	return slices.Contains([]Verdict{Regressed, Unsure, WorseView, Leaks, Missing, Invalid, Saturated, Stalled, OtherSettings}, v) || v.undecided()
}

// undecided reports whether the verdict rests on one repeat, and so may be chance.
func (v Verdict) undecided() bool { return v == Unproven || v == UnprovenView }

// New sets new results against old ones. Two results that each hold one build of a
// user's programs are compared whatever the builds are called.
func New(old, fresh *results.Results, o Options) (*Comparison, error) {
	before, after := cells.Arrange(old), cells.Arrange(fresh)
	c := &Comparison{Options: o, Notes: differences(before, after), Cells: matchRows(before, after)}
	if !slices.ContainsFunc(c.Cells, func(r Row) bool { return r.before != nil && r.after != nil }) {
		return nil, errors.New("the two results have no scenario, profile and protocol in common, so there is nothing to compare")
	}
	for i := range c.Cells {
		if row := &c.Cells[i]; row.Verdict == "" {
			row.sample()
		}
	}
	c.Overall = overallRows(c.Cells)
	alpha := estimate.Alpha
	if len(c.Overall) > 0 {
		alpha /= 2
	}
	c.judge(c.Overall, alpha)
	c.judge(c.Cells, alpha)
	c.noteWhatWasGated()
	return c, nil
}

func builds(s *cells.Set) []string {
	return list.Filter(s.Names, func(name string) bool {
		return cells.Any(s.Cells, func(r *cells.Row) bool { return r.Build && r.Name == name })
	})
}

// matchRows gives a verdict only to the rows that cannot be compared.
func matchRows(before, after *cells.Set) []Row {
	renamed := map[string]string{}
	oldBuilds, freshBuilds := builds(before), builds(after)
	if len(oldBuilds) == 1 && len(freshBuilds) == 1 && oldBuilds[0] != freshBuilds[0] {
		renamed[oldBuilds[0]] = freshBuilds[0]
	}
	freshCells := map[[2]string]*cells.Cell{}
	for _, c := range after.Cells {
		freshCells[[2]string{c.ID(), c.Profile}] = c
	}
	sameProfile := map[string]bool{} // asked once each, as one may hold a long trace
	for _, condition := range before.Conditions {
		name := before.On(condition)[0].Profile
		old, _ := before.Profile(name)
		fresh, _ := after.Profile(name)
		sameProfile[name] = old.Equal(fresh)
	}
	var rows []Row
	matched := map[*cells.Row]bool{}
	for _, old := range before.Cells {
		fresh := freshCells[[2]string{old.ID(), old.Profile}]
		for _, r := range old.Rows {
			row, name := Row{Case: old.Label, Profile: old.Condition, Protocol: r.Name, cell: old, before: r}, r.Name
			if renamed[name] != "" {
				name = renamed[name]
				row.Protocol += " → " + name
			}
			if fresh != nil {
				row.after = fresh.Row(name)
			}
			matched[row.after] = true
			row.Verdict = incomparable(r, row.after, sameProfile[old.Profile] && fresh != nil && sameMatch(old, fresh))
			if row.Verdict == Missing && !r.Build && len(oldBuilds) > 0 {
				row.Detail = "OLD was measured with --against; give NEW the same"
			}
			rows = append(rows, row)
		}
	}
	for _, c := range after.Cells {
		for _, r := range c.Rows {
			if !matched[r] {
				rows = append(rows, Row{Case: c.Label, Profile: c.Condition, Protocol: r.Name, Verdict: incomparable(nil, r, true)})
			}
		}
	}
	return rows
}

// stallNoise is how far the share of stalled ticks may move with a link's random losses.
const stallNoise = 0.2

// incomparable says why two rows cannot be compared, if they cannot. A fault that both
// have is not a regression, or a build would fail against itself.
func incomparable(old, fresh *cells.Row, sameSettings bool) Verdict {
	switch {
	case fresh == nil:
		return Missing
	case len(fresh.Valid) == 0:
		return Invalid
	case fresh.Saturated() && !old.Saturated():
		return Saturated
	case fresh.Mean(cells.StalledShare) > old.Mean(cells.StalledShare)+stallNoise,
		// TCP stalls in some runs by chance, so it takes all of them against none.
		fresh.Count(cells.Undelivered) == len(fresh.Valid) && old.Count(cells.Undelivered) == 0:
		return Stalled
	case old == nil:
		return Added
	case !sameSettings:
		return OtherSettings
	case len(old.Valid) == 0 || old.Saturated() && !fresh.Saturated():
		return NoBaseline
	}
	return ""
}

// sameMatch accepts any two runs of a user's own match, whose commands differ on
// purpose and whose lengths are allowed for.
func sameMatch(old, fresh *cells.Cell) bool {
	return old.Scenario == results.Exec || old.SameContent(fresh.Case) && old.Duration == fresh.Duration
}

func differences(before, after *cells.Set) []string {
	var notes []string
	note := func(setting, old, fresh string) {
		if old != fresh {
			notes = append(notes, fmt.Sprintf("%s differs: %s in OLD, %s in NEW.", setting, old, fresh))
		}
	}
	note("TCP", before.TCP.String(), after.TCP.String())
	note("The link", cells.Backends(before.Cells), cells.Backends(after.Cells))
	note("The kernel", before.Host.Kernel, after.Host.Kernel)
	invalid := func(s *cells.Set) int { return list.Count(s.Runs, func(r results.Run) bool { return !r.Valid }) }
	if old, fresh := invalid(before), invalid(after); old+fresh > 0 {
		notes = append(notes, fmt.Sprintf("Invalid runs, which are left out: %d in OLD, %d in NEW.", old, fresh))
	}
	return notes
}

// judge shares the chance alpha of any wrong interval equally among the rows'
// intervals, as Bonferroni does.
func (c *Comparison) judge(rows []Row, alpha float64) {
	alpha /= 2 * float64(list.Count(rows, func(r Row) bool { return r.Verdict == "" }))
	for i := range rows {
		row := &rows[i]
		if row.Verdict == "" {
			row.judgeBytes(c.MaxIncrease, alpha)
		}
		if row.Down != nil && row.cell != nil {
			if row.before.Saturated() && !row.Verdict.fails() {
				row.Verdict = BothSaturated
			}
			if !c.BytesOnly {
				row.judgeView()
			}
		}
		row.Fails = c.MaxIncrease != nil && row.Verdict.fails()
	}
}

func (c *Comparison) noteWhatWasGated() {
	compared := list.Filter(c.Cells, func(r Row) bool { return r.Down != nil })
	if slices.ContainsFunc(compared, func(r Row) bool { return hasUpSent(r.before) != hasUpSent(r.after) }) {
		c.Notes = append(c.Notes, "One side does not record what the clients sent, so up is what reached the server on both.")
	}
	unseen := list.Count(compared, func(r Row) bool { return !r.ViewCompared })
	switch {
	case c.MaxIncrease == nil || unseen == 0:
	case c.BytesOnly:
		c.Notes = append(c.Notes, "Only bytes were gated, as --bytes-only asks.")
	default:
		c.Notes = append(c.Notes, fmt.Sprintf("Only bytes were gated in %d of %s, where OLD has no view figures. Programs get those by writing to RTSMEASURE_LOG.",
			unseen, sheet.Count(len(compared), "row")))
	}
}

func (c *Comparison) rows() []Row { return slices.Concat(c.Cells, c.Overall) }

// ErrUndecided is wrapped by the error of a gate that neither passed nor found a
// regression: each rise was seen in one repeat only.
var ErrUndecided = errors.New("the gate could not decide")

// Gate says why the comparison does not pass its gate, or is nil.
func (c *Comparison) Gate() error {
	where := func(rows []Row) string {
		return sheet.Printable(fmt.Sprintf("in %d of %s; the first is %s", len(rows), sheet.Count(len(c.rows()), "row"), rows[0].describe()))
	}
	stopped := list.Filter(c.rows(), func(r Row) bool { return r.Fails })
	if failed := list.Filter(stopped, func(r Row) bool { return !r.Verdict.undecided() }); len(failed) > 0 {
		return errors.New("the gate failed " + where(failed))
	}
	if len(stopped) > 0 {
		return fmt.Errorf("%w %s. One repeat cannot tell a rise from chance: measure OLD and NEW with --repeat 3 or more", ErrUndecided, where(stopped))
	}
	if c.MaxIncrease != nil && !slices.ContainsFunc(c.Cells, func(r Row) bool { return r.Down != nil && r.Verdict != BothSaturated }) {
		return errors.New("the gate failed: OLD has no valid run within the link's capacity to compare with")
	}
	return nil
}

func (r Row) describe() string {
	text := fmt.Sprintf("%s in %s on %s: %s", r.Protocol, r.Case, r.Profile, r.Verdict)
	if r.Detail != "" {
		text += " (" + r.Detail + ")"
	}
	return text
}
