package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/reports"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// A remark is something that the columns cannot say of a row, or else is empty.
type remark func(*cells.Row) string

func inRuns(holds func(*results.Run) bool) remark {
	return func(r *cells.Row) string {
		if r.Count(holds) == 0 {
			return ""
		}
		return fmt.Sprintf("in %d of %s", r.Count(holds), sheet.Count(len(r.Valid), "run"))
	}
}

func meanAbove(least float64, f cells.Figure, format func(float64) string) remark {
	return func(r *cells.Row) string {
		if r.Mean(f) > least {
			return format(r.Mean(f))
		}
		return ""
	}
}

func viewIs(holds func(*results.View) bool) func(*results.Run) bool {
	return func(run *results.Run) bool { return run.View != nil && holds(run.View) }
}

func isFalse(b *bool) bool { return b != nil && !*b }

// cellNotes has the link's settings, and then one line for each kind of remark.
func (a *Report) cellNotes(c *cells.Cell) (notes []string) {
	notes = a.linkNote(c)
	note := func(heading string, about remark) {
		var parts []string
		for _, r := range c.Rows {
			if text := about(r); text != "" {
				parts = append(parts, r.Name+" "+text)
			}
		}
		if len(parts) > 0 {
			notes = append(notes, heading+": "+strings.Join(parts, ", ")+".")
		}
	}
	repeats := c.Seeds()
	note("Fewer valid runs, so not the same seeds", func(r *cells.Row) string {
		if len(r.Valid) >= repeats {
			return ""
		}
		return fmt.Sprintf("has %d of %d", len(r.Valid), repeats)
	})
	note("The clients ended it after", func(r *cells.Row) string {
		if seconds := r.Mean(func(run *results.Run) float64 { return run.Seconds }); seconds < c.Duration*0.99 {
			return sheet.Number(seconds) + " s on average"
		}
		return ""
	})
	note("Share of the run before a client joined or after it left, which the rates leave out",
		meanAbove(0.02, func(run *results.Run) float64 { return run.Absent / run.Seconds }, sheet.Percent))
	note("No packet crossed the link", inRuns(func(run *results.Run) bool { return run.Scenario == results.Exec && cells.BothBytes(run) == 0 }))
	note("Over the link's capacity", func(r *cells.Row) string {
		return inRuns(func(run *results.Run) bool { return run.Saturated })(r) + overload(r)
	})
	note("Stalled, with data undelivered although the link had room", inRuns(cells.Undelivered))
	note("Packets lost at a full queue, a run", meanAbove(0, cells.Overflowed, fixed(1)))
	note("Share of the match spent stalled", meanAbove(0, cells.StalledShare, sheet.Percent))
	note("Leak: hidden units that clients held", func(r *cells.Row) string {
		if r.Leak() != cells.HiddenUnits {
			return ""
		}
		return sheet.Percent(r.Mean(cells.Hidden)) + r.FirstLeak()
	})
	note("View outside the tolerance", inRuns(viewIs(func(v *results.View) bool { return isFalse(v.WithinTolerance) })))
	note("Share of the match spent outside the tolerance, to fit the link", meanAbove(0, cells.Degraded, sheet.Percent))
	if c.Tolerance == 0 {
		note("View not exact at the end", inRuns(viewIs(func(v *results.View) bool { return isFalse(v.ExactAtEnd) })))
	}
	note("Sightings that never arrived", meanAbove(0.005, cells.Unrevealed, sheet.Percent))
	note("Orders not applied by the end", meanAbove(0.1, cells.UnappliedShare, sheet.Percent))
	note("Recovery from the longest outage", meanAbove(-1, cells.Recovery, func(ms float64) string { return sheet.Fixed(ms, 0) + " ms" }))
	note("The view never recovered from the longest outage", inRuns(viewIs(func(v *results.View) bool { return v.Unrecovered })))
	note("No view figures", func(r *cells.Row) string {
		switch {
		case len(r.Valid) == 0 || r.HasView():
			return ""
		case r.Build:
			return "wrote nothing to RTSMEASURE_LOG that could be scored"
		case r.Leak() == cells.AllUnits:
			return "sends only orders, and this tool cannot simulate the game"
		}
		return "was not scored"
	})
	return append(notes, a.absences(c)...)
}

// overload gives the figures of a row's first run that was over capacity.
func overload(r *cells.Row) string {
	for _, run := range r.Valid {
		if o := run.Overload; o != nil && o.Capacity > 0 {
			kbits := func(bytes uint64) string { return sheet.Number(float64(bytes) * 8 / 1000 / run.Seconds) }
			return fmt.Sprintf(" (%s kbit/s %s on a link of %s)", kbits(o.Offered), o.Direction, kbits(o.Capacity))
		}
	}
	return ""
}

func (a *Report) linkNote(c *cells.Cell) []string {
	profile, ok := a.Profile(c.Profile)
	if !ok {
		return nil
	}
	return []string{fmt.Sprintf("Link %s: %s.", profile.Name, profile)}
}

// absences says why a cell lacks figures or protocols.
func (a *Report) absences(c *cells.Cell) (notes []string) {
	always := func(holds func(*results.View) bool) bool {
		fails := viewIs(func(v *results.View) bool { return !holds(v) })
		return slices.ContainsFunc(c.Rows, (*cells.Row).HasView) && !slices.ContainsFunc(c.Rows, func(r *cells.Row) bool { return r.Count(fails) > 0 })
	}
	switch {
	// Results that list no players do not say whether enemies were in sight from the start.
	case always(func(v *results.View) bool { return v.Sightings+v.EnemyTicks == 0 }) && cells.Measured([]*cells.Cell{c}, cells.PeakRate):
		notes = append(notes, "No enemy came into sight, so there was none to reveal or to miss.")
	case always(func(v *results.View) bool { return v.Sightings == 0 }):
		notes = append(notes, "No enemy came into sight after the first tick, so there is no time to reveal.")
	}
	switch builds := list.Count(c.Rows, func(r *cells.Row) bool { return r.Build }); {
	case builds == 0 && always(func(v *results.View) bool { return v.Orders+v.Unapplied == 0 }):
		notes = append(notes, "The players give no orders here, so up is only the protocol's own traffic.")
	case builds > 0 && builds < len(c.Rows):
		notes = append(notes, "Only the built-in protocols send the match's orders, so up and data are not like for like.")
	}
	var reasons list.Set[string]
	names := map[string][]string{}
	for _, l := range a.LeftOut {
		if l.Case == c.Name() && c.Row(l.Protocol) == nil && !slices.Contains(names[l.Reason], l.Protocol) {
			reasons.Add(l.Reason)
			names[l.Reason] = append(names[l.Reason], l.Protocol)
		}
	}
	for _, reason := range reasons.Items {
		subject := "it"
		if len(names[reason]) > 1 {
			subject = "each"
		}
		notes = append(notes, fmt.Sprintf("Left out: %s, because %s %s.", list.And(names[reason]), subject, reason))
	}
	return notes
}

// glossary says what each protocol is.
func (a *Report) glossary() (lines []string) {
	for _, name := range a.Names {
		if i := slices.IndexFunc(a.Protocols, func(p results.Protocol) bool { return p.Name == name }); i >= 0 {
			lines = append(lines, name+" – "+a.Protocols[i].Summary)
		}
	}
	return lines
}

// legend explains the columns that are shown.
func (a *Report) legend(wide bool) []string {
	var cost, view, leaks string
	explain := func(text *string, shown bool, sentence string) {
		if shown {
			*text += " " + sentence
		}
	}
	has := func(f cells.Figure) bool { return cells.Measured(a.Cells, f) }
	leaking := func(l cells.Leak) bool { return cells.Any(a.Cells, func(r *cells.Row) bool { return r.Leak() == l }) }
	explain(&cost, true, "Rates are for one player, headers included: down is to the player, up is what it sends, and data is an hour of both.")
	explain(&cost, has(cells.PeakRate) && (wide || !a.combatLockstep), "Peak is the busiest second down.")
	explain(&cost, wide, "Bytes and packets are of all players, without set-up.")
	explain(&cost, wide && has(cells.ThesisBytes), "The thesis counts messages down plus 20 bytes for TCP or 8 for UDP, with the initial view and without removal loops.")
	explain(&view, has(cells.PositionError), "Error is how far units are drawn from their true place, checked in the middle of each tick.")
	explain(&view, has(cells.Wrong), "Wrong units are missing, or ghosts: drawn when they should not be.")
	explain(&view, wide && has(cells.StaleFields), "Stale is the share of field values that are wrong.")
	explain(&view, has(cells.RevealP99), "Reveal is how long an enemy in sight takes to appear.")
	explain(&view, has(cells.AgeP50), "Age is how old the newest update is; it grows while there is nothing to send.")
	explain(&view, (wide || a.combatLockstep) && has(cells.OrderP50), "Order is from the click to the server.")
	explain(&view, !wide && a.combatLockstep, "Stall is the share of the match for which the game stood still.")
	explain(&leaks, leaking(cells.Identity), "With identity, a cheater can recognise a unit that comes back into sight.")
	explain(&leaks, leaking(cells.AllUnits), "With all units, a maphack shows the whole map.")
	explain(&leaks, cells.Any(a.Cells, func(r *cells.Row) bool { return r.Build }), "For your own programs, only what the clients log can be checked.")
	var lines []string
	for _, part := range [][2]string{{"Cost.", cost}, {"View.", view}, {"Leaks.", leaks}} {
		if part[1] != "" {
			lines = append(lines, part[0]+part[1])
		}
	}
	if len(a.Names) > 1 {
		lines = append(lines, "Verdict. The best sends least down, of those that keep the fog of war, keep up, and have no clearly worse view. 2× sends twice as much.")
	}
	return lines
}

// caveats states the runs that the statistics lack.
func (a *Report) caveats() []string {
	const mostListed = 3
	var notes []string
	if tried := list.Count(a.Runs, func(r results.Run) bool { return r.Attempt <= 1 }); tried < a.Planned {
		notes = append(notes, fmt.Sprintf("Incomplete: only %d of %s took place.", tried, sheet.Count(a.Planned, "planned run")))
	}
	invalid := a.invalidRuns()
	if len(invalid.Rows) > 0 {
		note := fmt.Sprintf("Invalid and left out: %d of %s.", len(invalid.Rows), sheet.Count(len(a.Runs), "run"))
		if !cells.Any(a.Cells, (*cells.Row).LostSeed) {
			note += " A valid rerun has taken the place of each."
		}
		notes = append(notes, note)
	}
	var reasons reports.Reasons
	for _, row := range invalid.Rows[:min(len(invalid.Rows), mostListed)] {
		notes = append(notes, fmt.Sprintf("- %s, %s, seed %s, attempt %s: %s", row[0], row[1], row[2], row[3], reasons.Abridge(row[4])))
	}
	if more := len(invalid.Rows) - mostListed; more > 0 {
		notes = append(notes, fmt.Sprintf("- and %d more, which results.csv and report.html list", more))
	}
	return notes
}

func (a *Report) invalidRuns() sheet.Table {
	t := sheet.Table{Columns: []sheet.Column{
		{Name: "cell", Left: true}, {Name: a.subject(), Left: true}, {Name: "seed"}, {Name: "attempt"}, {Name: "reason", Left: true},
	}}
	for _, c := range a.Cells {
		for _, r := range c.Rows {
			for _, run := range r.Invalid {
				t.Rows = append(t.Rows, []string{c.String(), r.Name, fmt.Sprint(run.Seed), fmt.Sprint(run.Attempt), run.Reason})
			}
		}
	}
	return t
}
