package thesis

import (
	"cmp"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/results"
)

func (t *check) mostCases() {
	var pairs []pair
	for _, scenario := range []string{"pass-by", "narrow-diagonal", "rapid-in-out"} {
		for _, size := range corners {
			pairs = append(pairs, t.encounter(scenario, size[0], size[1]))
		}
	}
	bestOf := func(pairs []pair) pair {
		return slices.MaxFunc(pairs, func(x, y pair) int { return cmp.Compare(t.lead(x), t.lead(y)) })
	}
	pass := bestOf(pairs[:len(corners)])
	// The thesis's random movement went up to ten units.
	random := list.Filter(t.studied("random", cells.UsualTickRate), func(c *cells.Cell) bool { return c.Params["units"] == 1 || c.Params["units"] == 10 })
	t.lacking = t.lacking || len(random) < 2
	for _, c := range random {
		pairs = append(pairs, pairIn(c))
	}
	wins, elsewhere := list.Count(pairs, t.commandWins), bestOf(pairs[len(corners):])
	t.say("Command wins %d of %d cases. Its best lead is %s in the straight pass, and %s elsewhere.",
		wins, len(pairs), sheet.Times(t.lead(pass)), sheet.Times(t.lead(elsewhere)))
	if t.lead(pass) > near*10 {
		t.say("That is well beyond the thesis's tenfold.")
	}
	t.require(2*wins > len(pairs), "commands do not win most cases, though they do best in the pass", pass)
	t.require(t.lead(pass) >= tenfold, "the lead is not tenfold", pass)
	t.require(t.lead(elsewhere) <= tie*t.lead(pass), "the best case is not the straight pass", elsewhere)
}

// growth is the factors by which the methods' bytes rise from one pair to another.
func (t *check) growth(from, to pair) (state, command float64) {
	state, command = to.state.Mean(t.bytes)/from.state.Mean(t.bytes), to.command.Mean(t.bytes)/from.command.Mean(t.bytes)
	t.say("In the straight pass, command's bytes rise %s and state's %s.", sheet.Times(command), sheet.Times(state))
	return state, command
}

func (t *check) moreMovers() {
	ten := t.encounter("pass-by", 10, 1)
	state, command := t.growth(t.encounter("pass-by", 1, 1), ten)
	t.require(command > tie*state, "commands do not rise by more", ten)
}

func (t *check) moreGuards() {
	ten := t.encounter("pass-by", 1, 10)
	state, command := t.growth(t.encounter("pass-by", 1, 1), ten)
	t.require(state < little && state > 1/little, "state changes more than a little", ten)
	t.require(command >= clearly, "commands do not change a lot", ten)
}

func (t *check) shrinkingLead() {
	one, ten := t.encounter("pass-by", 1, 1), t.encounter("pass-by", 10, 10)
	t.say("At 1 against 1, %s. At 10 against 10, %s.", t.outcome(one), t.outcome(ten))
	t.require(t.commandWins(ten) && t.lead(ten) >= clearly, "commands do not win clearly", ten)
	t.require(t.lead(one) > tie*t.lead(ten), "the lead does not shrink", ten)
	t.sayCrossover("pass-by")
}

func (t *check) narrowTerrain() {
	var dearer, leads []float64
	var notDearer, notWon []pair
	for _, size := range corners {
		open, narrow := t.encounter("pass-by", size[0], size[1]), t.encounter("narrow-diagonal", size[0], size[1])
		factor := narrow.command.Mean(t.bytes) / open.command.Mean(t.bytes)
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

func (t *check) rapidMovement() {
	one, ten := t.encounter("rapid-in-out", 1, 1), t.encounter("rapid-in-out", 10, 1)
	t.say("With 1 mover, %s. With 10, %s.", t.outcome(one), t.outcome(ten))
	t.require(t.lead(one) <= near && t.lead(one) >= 1/near, "the two are not near with 1 mover", one)
	t.require(t.stateWins(ten), "commands do not lose with 10", ten)
	t.sayCrossover("rapid-in-out")
}

func (t *check) fasterUpdates() {
	ten := t.encounterAt("rapid-in-out", 10, 1, 2*cells.UsualTickRate)
	t.say("With 10 movers at 60 ticks a second, %s.", t.outcome(ten))
	t.require(t.commandWins(ten), "commands do not win", ten)
	if t.commandWins(t.encounter("rapid-in-out", 10, 1)) {
		t.say("But command wins at 30 already, so the rate is not what decides it.")
	}
}

func (t *check) randomMovement() {
	group := t.studied("random", cells.UsualTickRate)
	if len(group) < 2 || group[len(group)-1].Params["units"] < 10 {
		t.lacking = true
		return
	}
	few, many := group[0], group[len(group)-1]
	t.say("At %d a side, %s. At %d, %s.", few.Params["units"], t.outcome(pairIn(few)), many.Params["units"], t.outcome(pairIn(many)))
	t.require(t.stateWins(pairIn(many)), "state does not become the cheaper", pairIn(many))
	t.require(!t.stateWins(pairIn(few)), "state was the cheaper all along", pairIn(few))
	t.sayCrossover("random")
}

func (t *check) loops() {
	all := &cells.Row{}
	for _, c := range t.On(studyProfile) {
		if row := c.Row("command"); row != nil {
			all.Valid = append(all.Valid, row.Valid...)
		}
	}
	loops := all.Values(cells.RemovalLoops)
	if len(loops) == 0 {
		t.lacking = true
		return
	}
	looped := all.Count(func(r *results.Run) bool { return cells.RemovalLoops(r) > 0 })
	t.failed = looped == 0
	t.say("%d of command's %s had removal loops.", looped, sheet.Count(len(loops), "run"))
	if looped == 0 {
		return
	}
	if t.key == "thesis" {
		added := all.Values(func(r *results.Run) float64 { return cells.ThesisBytesWithLoops(r)/cells.ThesisBytes(r) - 1 })
		t.say("They would add up to %s to a run's count.", sheet.Percent(slices.Max(added)))
	} else {
		t.say("The most in one run was %.0f. The wire figures include them.", slices.Max(loops))
	}
}
