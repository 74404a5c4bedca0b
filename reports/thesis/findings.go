// Package thesis judges the findings of Patrik Johansson's thesis "Cheat preventing
// bandwidth optimization in real-time strategy games" (2016) by the study suite.
package thesis

import (
	"fmt"
	"math"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
)

// The thesis puts its findings in words. These are the numbers that the words
// are taken to mean.
const (
	// tie is how far apart two figures must be for one to be the larger.
	tie = 1.05
	// clearly is a clear lead, and a large change.
	clearly = 1.5
	// little is a small change.
	little = 1.25
	// near is how far from state's bytes commands may be, and be near them.
	near = 2.0
	// tenfold is ten times, less a tenth.
	tenfold = 9.0
)

// Thresholds says how the words of the findings are read.
func Thresholds() string {
	return fmt.Sprintf("One figure is larger than another if it is so by %.0f%%, and a method wins if its lead is also outside the paired 95%% interval. "+
		"“Clearly” and “a lot” are %g× or more, “little” is under %g×, “near” is within %g×, and “tenfold” is %g× or more.",
		100*(tie-1), clearly, little, near, tenfold)
}

// The verdicts on a finding.
const (
	holds       = "holds"
	doesNotHold = "does not hold"
	notMeasured = "not measured"
)

// A count is a way of counting what goes down.
type count struct {
	key, name string
	bytes     cells.Figure
	// parts are what the bytes are sent in, and all their bytes. The number of
	// messages includes the loops'.
	part             string
	parts, partBytes cells.Figure
}

func counts() [2]count {
	return [2]count{
		{"thesis", "by the thesis's count", cells.ThesisBytes, "message", cells.ThesisMessages, cells.ThesisBytesWithLoops},
		{"wire", "on the wire", cells.DownBytes, "packet", cells.DownPackets, cells.DownBytes},
	}
}

// Finding is one of the thesis's claims, with a verdict by each way of counting.
type Finding struct {
	Claim    string
	Verdicts [2]Verdict
}

// Verdict says whether a claim holds by one count, and gives the figures.
type Verdict struct{ Outcome, Count, Evidence string }

// Holds reports whether the runs bear the claim out.
func (v Verdict) Holds() bool { return v.Outcome == holds }

// A check judges one finding by one count.
type check struct {
	*cells.Set
	count
	// evidence is sentences with the figures, and why a claim failed.
	evidence        []string
	failed, lacking bool
}

func (t *check) verdict() Verdict {
	switch {
	case t.lacking:
		return Verdict{notMeasured, t.name, "The cells that it needs have no valid runs of both state and command on clean."}
	case t.failed:
		return Verdict{doesNotHold, t.name, strings.Join(t.evidence, " ")}
	}
	return Verdict{holds, t.name, strings.Join(t.evidence, " ")}
}

// Judge returns the findings if the results are the thesis's experiment: the study
// suite, or all its parts merged. Otherwise it returns nil.
func Judge(set *cells.Set) []Finding {
	if set.Suite != "study" && set.Suite != "" {
		return nil
	}
	var findings []Finding
	for _, f := range []struct {
		claim string
		judge func(*check)
	}{
		{"Commands are cheaper than state in most cases, and tenfold at best, in the straight pass", (*check).mostCases},
		{"Ten movers in place of one multiply commands' bytes by more than state's", (*check).moreMovers},
		{"Ten standing units in place of one change state little and commands a lot", (*check).moreGuards},
		{"At ten against ten commands still win the pass clearly, by less than at one against one", (*check).shrinkingLead},
		{"Narrow terrain makes commands dearer than open ground does, but they still win", (*check).narrowTerrain},
		{"Rapidly in and out of sight, commands come near state with one mover and lose with ten", (*check).rapidMovement},
		{"At 60 updates a second, commands win that case too", (*check).fasterUpdates},
		{"In random movement, state becomes the cheaper as units are added", (*check).randomMovement},
		{"Client and server can disagree about sight, and loop", (*check).loops},
	} {
		judged := Finding{Claim: fmt.Sprintf("F%d  %s", len(findings)+1, f.claim)}
		for i, c := range counts() {
			t := &check{Set: set, count: c}
			f.judge(t)
			if t.lacking && set.Suite == "" {
				return nil
			}
			judged.Verdicts[i] = t.verdict()
		}
		findings = append(findings, judged)
	}
	return findings
}

// Tables lays findings out for printing.
func Tables(findings []Finding) []sheet.Table {
	if findings == nil {
		return nil
	}
	tables := []sheet.Table{{Title: "The thesis's findings", Notes: []string{Thresholds()}}}
	for _, f := range findings {
		t := sheet.Table{Title: f.Claim}
		for _, v := range f.Verdicts {
			t.Notes = append(t.Notes, fmt.Sprintf("- %s %s. %s", strings.ToUpper(v.Outcome), v.Count, v.Evidence))
		}
		tables = append(tables, t)
	}
	return tables
}

// A pair is the thesis's two methods in one cell.
type pair struct{ state, command *cells.Row }

const studyProfile = "clean"

func pairIn(c *cells.Cell) pair { return pair{c.Row("state"), c.Row("command")} }

// studied lists the cells of a scenario, as the thesis had it, that both
// methods completed.
func (t *check) studied(scenario string, rate int) []*cells.Cell {
	return list.Filter(t.On(studyProfile), func(c *cells.Cell) bool {
		d := pairIn(c)
		return c.Scenario == scenario && c.TickRate == rate && c.Map == "" && c.Params["leg"] <= 1 &&
			d.state.KeptUp() && d.command.KeptUp() && !math.IsNaN(t.lead(d))
	})
}

func (t *check) encounterAt(scenario string, movers, guards, rate int) pair {
	for _, c := range t.studied(scenario, rate) {
		if c.Params["movers"] == movers && c.Params["guards"] == guards {
			return pairIn(c)
		}
	}
	t.lacking = true
	return pair{}
}

func (t *check) encounter(scenario string, movers, guards int) pair {
	return t.encounterAt(scenario, movers, guards, cells.UsualTickRate)
}

// corners are the sizes, in movers and guards, at which the thesis ran its
// first three scenarios.
var corners = [...][2]int{{1, 1}, {10, 1}, {1, 10}, {10, 10}}

// lead is how many times fewer bytes commands take than state.
func (t *check) lead(d pair) float64 { return d.state.Mean(t.bytes) / d.command.Mean(t.bytes) }

func (t *check) commandWins(d pair) bool {
	return t.lead(d) > tie && !cells.WithinNoise(d.state, d.command, t.bytes)
}

func (t *check) stateWins(d pair) bool {
	return t.lead(d) < 1/tie && !cells.WithinNoise(d.state, d.command, t.bytes)
}

func (t *check) outcome(d pair) string {
	figures := fmt.Sprintf("(command %s, state %s)", sheet.Bytes(d.command.Mean(t.bytes)), sheet.Bytes(d.state.Mean(t.bytes)))
	switch {
	case t.commandWins(d):
		return fmt.Sprintf("command is %s cheaper %s", sheet.Times(t.lead(d)), figures)
	case t.stateWins(d):
		return fmt.Sprintf("state is %s cheaper %s", sheet.Times(1/t.lead(d)), figures)
	}
	return "it is a tie " + figures
}

func (t *check) say(format string, args ...any) {
	t.evidence = append(t.evidence, fmt.Sprintf(format, args...))
}

// require records a part of the claim that is not so, with what the bytes went
// on in the pair that decides it.
func (t *check) require(so bool, otherwise string, d pair) {
	if so {
		return
	}
	t.failed = true
	spent := func(row *cells.Row) string {
		return fmt.Sprintf("%s %ss of %s", sheet.Fixed(row.Mean(t.parts), 0), t.part, sheet.Bytes(row.Mean(t.partBytes)/row.Mean(t.parts)))
	}
	t.say("Against the finding, %s: there command sends %s, and state %s.", otherwise, spent(d.command), spent(d.state))
}

// sayCrossover looks along a scenario's sweeps for the methods changing places.
func (t *check) sayCrossover(scenario string) {
	studied := t.studied(scenario, cells.UsualTickRate)
	for _, s := range cells.Sweeps(studied) {
		crossovers := s.Crossovers("state", "command", t.bytes)
		for _, x := range crossovers {
			t.say("Crossover: %s.", s.Describe(x))
		}
		if len(crossovers) == 0 && len(s.Cells) > 2 {
			t.say("No crossover from %s = %g to %g.", s.Quantity(), s.At(0), s.At(len(s.Cells)-1))
		}
	}
}
