package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/reports/estimate"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// A view figure is worse if it rises by this share of itself, and by this share of
// a difference that a player could notice.
const viewRise, viewFloor = 0.25, 0.2

// judgeView overrules the verdict on bytes, unless that is Regressed: then it adds
// to the detail.
func (r *Row) judgeView() {
	r.ViewCompared = r.before.HasView()
	verdict, detail := Leaks, r.newLeak()
	if detail == "" && r.ViewCompared {
		verdict, detail = r.worseView()
	}
	switch {
	case detail == "":
	case r.Verdict == Regressed:
		r.Detail = detail
	default:
		r.Verdict, r.Detail = verdict, detail
	}
}

func (r *Row) newLeak() string {
	old, fresh := r.before.Mean(cells.Hidden), r.after.Mean(cells.Hidden)
	switch leak := r.after.Leak(); {
	case leak == cells.HiddenUnits && (r.before.Leak() < leak || fresh > 2*old+0.01):
		return fmt.Sprintf("it leaks: clients hold %s of the hidden units", sheet.Percent(fresh)) + r.after.FirstLeak()
	case leak > max(r.before.Leak(), cells.NoLeak):
		return "it leaks " + leak.String()
	}
	return ""
}

func loggedFields(r *cells.Row) []string {
	var names list.Set[string]
	for _, run := range r.Valid {
		if run.View != nil {
			names.Add(run.View.LoggedFields...)
		}
	}
	return names.Items
}

// worseView lists the ways in which the view is worse. Its verdict counts only if there is one.
func (r *Row) worseView() (verdict Verdict, detail string) {
	if !r.after.HasView() {
		return WorseView, "OLD has view figures, and NEW has none"
	}
	var faults []string
	unproven := 0
	for _, m := range append(r.cell.ViewMeasures(), cells.Age) {
		before, after := r.before.BySeed(m.Figure), r.after.BySeed(m.Figure)
		if len(before) == len(r.before.Valid) && len(after) == 0 {
			faults = append(faults, m.Name+" is no longer measured")
		}
		d := cells.Differ(before, after)
		rose := d.Mean > viewRise*d.Before && d.Mean > viewFloor*m.Noticeable
		if rose && (d.N == 1 || d.Mean > d.Margin(2*estimate.Alpha) || m.ClearlyWorse(d.After, d.Before)) {
			faults = append(faults, fmt.Sprintf("%s rose from %s to %s", m.Name, m.Format(d.Before), m.Format(d.After)))
			if d.N == 1 {
				unproven++
			}
		}
	}
	fresh := loggedFields(r.after)
	if lost := list.Filter(loggedFields(r.before), func(name string) bool { return !slices.Contains(fresh, name) }); len(lost) > 0 {
		faults = append(faults, "the clients no longer log "+list.And(lost))
	}
	within := func(want bool) func(*results.Run) bool {
		return func(run *results.Run) bool {
			return run.View != nil && run.View.WithinTolerance != nil && *run.View.WithinTolerance == want
		}
	}
	if r.before.Count(within(true)) == len(r.before.Valid) && r.after.Count(within(false)) > 0 {
		faults = append(faults, "no longer within the tolerance")
	}
	if unproven == len(faults) && r.Repeats == 1 {
		return UnprovenView, strings.Join(faults, "; ")
	}
	return WorseView, strings.Join(faults, "; ")
}
