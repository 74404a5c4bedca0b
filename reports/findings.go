package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/internal/results"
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

func (t *trial) mostCases() {
	var duels []duel
	for _, scenario := range []string{"pass-by", "narrow-diagonal", "rapid-in-out"} {
		for _, size := range corners {
			duels = append(duels, t.encounter(scenario, size[0], size[1]))
		}
	}
	bestOf := func(duels []duel) duel {
		return slices.MaxFunc(duels, func(x, y duel) int { return cmp.Compare(t.lead(x), t.lead(y)) })
	}
	pass := bestOf(duels[:len(corners)])
	// The thesis's random movement went up to ten units.
	random := filter(t.studied("random", usualTickRate), func(c *cell) bool { return c.Params["units"] == 1 || c.Params["units"] == 10 })
	t.lacking = t.lacking || len(random) < 2
	for _, c := range random {
		duels = append(duels, duelIn(c))
	}
	wins, elsewhere := len(filter(duels, t.commandWins)), bestOf(duels[len(corners):])
	t.say("Command wins %d of %d cases. Its best lead is %s in the straight pass, and %s elsewhere.",
		wins, len(duels), sheet.Times(t.lead(pass)), sheet.Times(t.lead(elsewhere)))
	if t.lead(pass) > near*10 {
		t.say("That is well beyond the thesis's tenfold.")
	}
	t.require(2*wins > len(duels), "commands do not win most cases, though they do best in the pass", pass)
	t.require(t.lead(pass) >= tenfold, "the lead is not tenfold", pass)
	t.require(t.lead(elsewhere) <= tie*t.lead(pass), "the best case is not the straight pass", elsewhere)
}

// growth is the factors by which the methods' bytes rise from one duel to another.
func (t *trial) growth(from, to duel) (state, command float64) {
	state, command = to.state.mean(t.bytes)/from.state.mean(t.bytes), to.command.mean(t.bytes)/from.command.mean(t.bytes)
	t.say("In the straight pass, command's bytes rise %s and state's %s.", sheet.Times(command), sheet.Times(state))
	return state, command
}

func (t *trial) moreMovers() {
	ten := t.encounter("pass-by", 10, 1)
	state, command := t.growth(t.encounter("pass-by", 1, 1), ten)
	t.require(command > tie*state, "commands do not rise by more", ten)
}

func (t *trial) moreGuards() {
	ten := t.encounter("pass-by", 1, 10)
	state, command := t.growth(t.encounter("pass-by", 1, 1), ten)
	t.require(state < little && state > 1/little, "state changes more than a little", ten)
	t.require(command >= clearly, "commands do not change a lot", ten)
}

func (t *trial) shrinkingLead() {
	one, ten := t.encounter("pass-by", 1, 1), t.encounter("pass-by", 10, 10)
	t.say("At 1 against 1, %s. At 10 against 10, %s.", t.outcome(one), t.outcome(ten))
	t.require(t.commandWins(ten) && t.lead(ten) >= clearly, "commands do not win clearly", ten)
	t.require(t.lead(one) > tie*t.lead(ten), "the lead does not shrink", ten)
	t.sayCrossover("pass-by")
}

func (t *trial) narrowTerrain() {
	var dearer, leads []float64
	var notDearer, notWon []duel
	for _, size := range corners {
		open, narrow := t.encounter("pass-by", size[0], size[1]), t.encounter("narrow-diagonal", size[0], size[1])
		factor := narrow.command.mean(t.bytes) / open.command.mean(t.bytes)
		dearer, leads = append(dearer, factor), append(leads, t.lead(narrow))
		if !(factor > tie) {
			notDearer = append(notDearer, narrow)
		}
		if !t.commandWins(narrow) {
			notWon = append(notWon, narrow)
		}
	}
	t.say("At the four sizes, command costs %s to %s what it does in the open, and state costs %s to %s what command does.",
		sheet.Times(slices.Min(dearer)), sheet.Times(slices.Max(dearer)), sheet.Times(slices.Min(leads)), sheet.Times(slices.Max(leads)))
	if len(notDearer) > 0 {
		t.require(false, "commands are not always dearer", notDearer[0])
	}
	if len(notWon) > 0 {
		t.require(false, "commands do not always win", notWon[0])
		t.sayCrossover("narrow-diagonal")
	}
}

func (t *trial) rapidMovement() {
	one, ten := t.encounter("rapid-in-out", 1, 1), t.encounter("rapid-in-out", 10, 1)
	t.say("With 1 mover, %s. With 10, %s.", t.outcome(one), t.outcome(ten))
	t.require(t.lead(one) <= near && t.lead(one) >= 1/near, "the two are not near with 1 mover", one)
	t.require(t.stateWins(ten), "commands do not lose with 10", ten)
	t.sayCrossover("rapid-in-out")
}

func (t *trial) fasterUpdates() {
	ten := t.encounterAt("rapid-in-out", 10, 1, 2*usualTickRate)
	t.say("With 10 movers at 60 ticks a second, %s.", t.outcome(ten))
	t.require(t.commandWins(ten), "commands do not win", ten)
	if t.commandWins(t.encounter("rapid-in-out", 10, 1)) {
		t.say("But command wins at 30 already, so the rate is not what decides it.")
	}
}

func (t *trial) randomMovement() {
	cells := t.studied("random", usualTickRate)
	if len(cells) < 2 || cells[len(cells)-1].Params["units"] < 10 {
		t.lacking = true
		return
	}
	few, many := cells[0], cells[len(cells)-1]
	t.say("At %d a side, %s. At %d, %s.", few.Params["units"], t.outcome(duelIn(few)), many.Params["units"], t.outcome(duelIn(many)))
	t.require(t.stateWins(duelIn(many)), "state does not become the cheaper", duelIn(many))
	t.require(!t.stateWins(duelIn(few)), "state was the cheaper all along", duelIn(few))
	t.sayCrossover("random")
}

func (t *trial) loops() {
	all := &entry{}
	for _, c := range t.on(studyProfile) {
		if e := c.entry("command"); e != nil {
			all.valid = append(all.valid, e.valid...)
		}
	}
	loops := all.values(removalLoops)
	if len(loops) == 0 {
		t.lacking = true
		return
	}
	looped := all.count(func(r *results.Run) bool { return removalLoops(r) > 0 })
	t.failed = looped == 0
	t.say("%d of command's %s had removal loops.", looped, sheet.Count(len(loops), "run"))
	if looped == 0 {
		return
	}
	if t.key == "thesis" {
		added := all.values(func(r *results.Run) float64 { return thesisBytesWithLoops(r)/thesisBytes(r) - 1 })
		t.say("They would add up to %s to a run's count.", sheet.Percent(slices.Max(added)))
	} else {
		t.say("The most in one run was %.0f. The wire figures include them.", slices.Max(loops))
	}
}
