package thesis

import (
	"fmt"
	"slices"
	"testing"

	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/fixture"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/scenarios"
)

// asTheThesisSays is bytes of state and command that bear out every finding.
func asTheThesisSays(c results.Case) (state, command float64) {
	movers, guards, units := float64(c.Params["movers"]), float64(c.Params["guards"]), float64(c.Params["units"])
	state = (8000 + 2000*movers + 50*guards) * float64(c.TickRate) / 30
	switch c.Scenario {
	case "pass-by":
		return state, 400*movers + 400*guards
	case "narrow-diagonal":
		return state, 800*movers + 800*guards
	case "rapid-in-out":
		return state, 4000 + 4000*movers
	}
	return 11000 + 2000*units, 4000 * units
}

func madeUpStudy(repeats int, bytes func(results.Case) (state, command float64)) *results.Results {
	r := fixture.Results()
	r.Suite = "study"
	for _, cell := range scenarios.Suites()[0].Cells {
		c := fixture.Case(cell.Scenario, cell.Settings.Params)
		c.TickRate = max(c.TickRate, cell.Settings.TickRate)
		state, command := bytes(c)
		r.Runs = append(r.Runs, fixture.Edited(fixture.Runs(c, "state", slices.Repeat([]uint64{uint64(state)}, repeats)...), fixture.Score)...)
		r.Runs = append(r.Runs, fixture.Edited(fixture.Runs(c, "command", slices.Repeat([]uint64{uint64(command)}, repeats)...), func(run *results.Run) {
			fixture.Score(run)
			run.Thesis.RemovalLoops = new(int(run.Seed) - 1)
		})...)
	}
	return r
}

// verdicts has a letter for each finding: y holds, n does not, ? not measured.
func verdicts(r *results.Results, count int) (letters string) {
	for _, f := range Judge(cells.Arrange(r)) {
		letters += map[string]string{holds: "y", doesNotHold: "n", notMeasured: "?"}[f.Verdicts[count].Outcome]
	}
	return letters
}

func TestEachFindingCanHoldAndFail(t *testing.T) {
	type size struct{ movers, guards int }
	// scaled multiplies command's bytes in a scenario, at one size or at all.
	scaled := func(scenario string, at size, rate int, factor float64) func(results.Case) (float64, float64) {
		return func(c results.Case) (float64, float64) {
			state, command := asTheThesisSays(c)
			if c.Scenario == scenario && c.TickRate == rate && (at == size{} || at == size{c.Params["movers"], c.Params["guards"]}) {
				command *= factor
			}
			return state, command
		}
	}
	for _, c := range []struct {
		bytes func(results.Case) (float64, float64)
		want  string
	}{
		{asTheThesisSays, "yyyyyyyyy"},
		{scaled("pass-by", size{}, 30, 1.6), "nyyyyyyyy"},
		{scaled("pass-by", size{10, 1}, 30, 0.5), "ynyyyyyyy"},
		{scaled("pass-by", size{1, 10}, 30, 0.25), "yynyyyyyy"},
		{scaled("pass-by", size{10, 10}, 30, 0.25), "yyynyyyyy"},
		{scaled("narrow-diagonal", size{10, 10}, 30, 0.5), "yyyynyyyy"},
		{scaled("narrow-diagonal", size{10, 10}, 30, 2), "yyyynyyyy"},
		{scaled("rapid-in-out", size{1, 1}, 30, 0.5), "yyyyynyyy"},
		{scaled("rapid-in-out", size{10, 1}, 30, 0.65), "yyyyynyyy"}, // a tie
		{scaled("rapid-in-out", size{}, 60, 2), "yyyyyynyy"},
		{scaled("random", size{}, 30, 0.4), "yyyyyyyny"},
	} {
		for count := range 2 {
			if got := verdicts(madeUpStudy(2, c.bytes), count); got != c.want {
				t.Errorf("by count %d: %s, want %s", count, got, c.want)
			}
		}
	}
	if got := verdicts(madeUpStudy(1, asTheThesisSays), 0); got != "yyyyyyyyn" {
		t.Errorf("without loops: %s", got)
	}
}

func TestTheTwoCountsAreJudgedApart(t *testing.T) {
	r := madeUpStudy(2, asTheThesisSays)
	fixture.Edited(r.Runs, func(run *results.Run) {
		if run.Scenario == "random" && run.Protocol == "state" {
			run.Down.Bytes *= 2
		}
	})
	if thesis, wire := verdicts(r, 0), verdicts(r, 1); thesis != "yyyyyyyyy" || wire != "yyyyyyyny" {
		t.Error(thesis, wire)
	}
	fixture.MustSay(t, fmt.Sprint(Judge(cells.Arrange(r))), "Crossover: state becomes cheaper than command between units = 5 and 6.", "No crossover from units = 1 to 50.")
}

func TestFindingsWithoutTheirCellsAreNotMeasured(t *testing.T) {
	r := madeUpStudy(2, asTheThesisSays)
	r.Runs = list.Filter(r.Runs, func(run results.Run) bool { return run.TickRate == 30 && run.Scenario != "random" })
	if got := verdicts(r, 1); got != "?yyyyy??y" {
		t.Error(got)
	}
	if r.Suite = ""; verdicts(r, 1) != "" {
		t.Error("judged the thesis by results that are not its experiment")
	}
}

func TestCurvesThatRunTogetherHaveNoCrossover(t *testing.T) {
	a := cells.Arrange(fixture.Results(
		fixture.Runs(fixture.Army(1), "a", 900, 1100), fixture.Runs(fixture.Army(1), "b", 1100, 950),
		fixture.Runs(fixture.Army(2), "a", 1900, 2200), fixture.Runs(fixture.Army(2), "b", 2100, 1900),
	))
	if found := cells.Sweeps(a.Cells)[0].Crossovers("a", "b", cells.DownBytes); found != nil {
		t.Error(found)
	}
}
