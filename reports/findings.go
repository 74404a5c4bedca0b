package reports

import (
	"fmt"
	"math"
	"strings"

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

func tolerances() string {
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
	bytes     figure
	// parts are what the bytes are sent in, and all their bytes. The number of
	// messages includes the loops'.
	part             string
	parts, partBytes figure
}

func counts() [2]count {
	return [2]count{
		{"thesis", "by the thesis's count", thesisBytes, "message", thesisMessages, thesisBytesWithLoops},
		{"wire", "on the wire", downBytes, "packet", downPackets, downBytes},
	}
}

// A finding is one of the thesis's, judged by each count.
type finding struct {
	claim    string
	verdicts [2]*trial
}

// A trial judges one finding by one count.
type trial struct {
	*arrangement
	count
	// evidence is sentences with the figures, and why a claim failed.
	evidence        []string
	failed, lacking bool
}

func (t *trial) verdict() string {
	switch {
	case t.lacking:
		return notMeasured
	case t.failed:
		return doesNotHold
	}
	return holds
}

func (t *trial) figures() string {
	if t.lacking {
		return "The cells that it needs have no valid runs of both state and command on clean."
	}
	return strings.Join(t.evidence, " ")
}

// findings judges the thesis, if the results are its experiment: the study
// suite, or all its parts merged. Otherwise it is nil.
func (a *arrangement) findings() []finding {
	if a.Suite != "study" && a.Suite != "" {
		return nil
	}
	var findings []finding
	for _, f := range []struct {
		claim string
		judge func(*trial)
	}{
		{"Commands are cheaper than state in most cases, and tenfold at best, in the straight pass", (*trial).mostCases},
		{"Ten movers in place of one multiply commands' bytes by more than state's", (*trial).moreMovers},
		{"Ten standing units in place of one change state little and commands a lot", (*trial).moreGuards},
		{"At ten against ten commands still win the pass clearly, by less than at one against one", (*trial).shrinkingLead},
		{"Narrow terrain makes commands dearer than open ground does, but they still win", (*trial).narrowTerrain},
		{"Rapidly in and out of sight, commands come near state with one mover and lose with ten", (*trial).rapidMovement},
		{"At 60 updates a second, commands win that case too", (*trial).fasterUpdates},
		{"In random movement, state becomes the cheaper as units are added", (*trial).randomMovement},
		{"Client and server can disagree about sight, and loop", (*trial).loops},
	} {
		judged := finding{claim: fmt.Sprintf("F%d  %s", len(findings)+1, f.claim)}
		for i, c := range counts() {
			judged.verdicts[i] = &trial{arrangement: a, count: c}
			f.judge(judged.verdicts[i])
			if judged.verdicts[i].lacking && a.Suite == "" {
				return nil
			}
		}
		findings = append(findings, judged)
	}
	return findings
}

func findingTables(findings []finding) []sheet.Table {
	if findings == nil {
		return nil
	}
	tables := []sheet.Table{{Title: "The thesis's findings", Notes: []string{tolerances()}}}
	for _, f := range findings {
		t := sheet.Table{Title: f.claim}
		for _, v := range f.verdicts {
			t.Notes = append(t.Notes, fmt.Sprintf("- %s %s. %s", strings.ToUpper(v.verdict()), v.name, v.figures()))
		}
		tables = append(tables, t)
	}
	return tables
}

// A duel is the thesis's two methods in one cell.
type duel struct{ state, command *entry }

const studyProfile = "clean"

func duelIn(c *cell) duel { return duel{c.entry("state"), c.entry("command")} }

// studied lists the cells of a scenario, as the thesis had it, that both
// methods completed.
func (t *trial) studied(scenario string, rate int) []*cell {
	return filter(t.on(studyProfile), func(c *cell) bool {
		d := duelIn(c)
		return c.Scenario == scenario && c.TickRate == rate && c.Map == "" && c.Params["leg"] <= 1 &&
			d.state.complete() && d.command.complete() && !math.IsNaN(t.lead(d))
	})
}

func (t *trial) encounterAt(scenario string, movers, guards, rate int) duel {
	for _, c := range t.studied(scenario, rate) {
		if c.Params["movers"] == movers && c.Params["guards"] == guards {
			return duelIn(c)
		}
	}
	t.lacking = true
	return duel{}
}

func (t *trial) encounter(scenario string, movers, guards int) duel {
	return t.encounterAt(scenario, movers, guards, usualTickRate)
}

// corners are the sizes, in movers and guards, at which the thesis ran its
// first three scenarios.
var corners = [...][2]int{{1, 1}, {10, 1}, {1, 10}, {10, 10}}

// lead is how many times fewer bytes commands take than state.
func (t *trial) lead(d duel) float64 { return d.state.mean(t.bytes) / d.command.mean(t.bytes) }

func (t *trial) commandWins(d duel) bool {
	return t.lead(d) > tie && !withinNoise(d.state, d.command, t.bytes)
}

func (t *trial) stateWins(d duel) bool {
	return t.lead(d) < 1/tie && !withinNoise(d.state, d.command, t.bytes)
}

func (t *trial) outcome(d duel) string {
	figures := fmt.Sprintf("(command %s, state %s)", sheet.Bytes(d.command.mean(t.bytes)), sheet.Bytes(d.state.mean(t.bytes)))
	switch {
	case t.commandWins(d):
		return fmt.Sprintf("command is %s cheaper %s", sheet.Times(t.lead(d)), figures)
	case t.stateWins(d):
		return fmt.Sprintf("state is %s cheaper %s", sheet.Times(1/t.lead(d)), figures)
	}
	return "it is a tie " + figures
}

func (t *trial) say(format string, args ...any) {
	t.evidence = append(t.evidence, fmt.Sprintf(format, args...))
}

// require records a part of the claim that is not so, with what the bytes went
// on in the duel that decides it.
func (t *trial) require(so bool, otherwise string, d duel) {
	if so {
		return
	}
	t.failed = true
	spent := func(e *entry) string {
		return fmt.Sprintf("%s %ss of %s", sheet.Fixed(e.mean(t.parts), 0), t.part, sheet.Bytes(e.mean(t.partBytes)/e.mean(t.parts)))
	}
	t.say("Against the finding, %s: there command sends %s, and state %s.", otherwise, spent(d.command), spent(d.state))
}

// sayCrossover looks along a scenario's sweeps for the methods changing places.
func (t *trial) sayCrossover(scenario string) {
	studied := t.studied(scenario, usualTickRate)
	for _, s := range (&arrangement{cells: studied}).sweeps() {
		crossovers := s.crossovers("state", "command", t.bytes)
		for _, x := range crossovers {
			t.say("Crossover: %s.", s.describe(x))
		}
		if len(crossovers) == 0 && len(s.cells) > 2 {
			t.say("No crossover from %s = %g to %g.", s.quantity(), s.at(0), s.at(len(s.cells)-1))
		}
	}
}
