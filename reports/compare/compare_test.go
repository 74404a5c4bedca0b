package compare

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rtsmeasure/rtsmeasure/reports"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/fixture"
	"github.com/rtsmeasure/rtsmeasure/results"
)

func compared(t *testing.T, old, fresh *results.Results, limit float64) *Comparison {
	t.Helper()
	c, err := New(old, fresh, Options{MaxIncrease: &limit})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func reseeded(r *results.Run) { r.Seed += 100 }

func TestVerdicts(t *testing.T) {
	runs := func(down ...uint64) []results.Run { return fixture.Runs(fixture.Army(1), "veil", down...) }
	usual := func() []results.Run { return runs(100_000, 200_000, 400_000) }
	other := func() []results.Run { return fixture.Runs(fixture.Army(2), "delta", 5000, 5000) }
	for _, c := range []struct {
		name       string
		old, fresh []results.Run
		want       Verdict
		fails      bool
	}{
		{"same", usual(), usual(), NoChange, false},
		{"paired rise that is small beside the seeds' spread", usual(), runs(110_100, 220_000, 439_900), Regressed, true},
		{"the same rise unpaired", usual(), fixture.Edited(runs(110_100, 220_000, 439_900), reseeded), Unsure, true},
		{"a rise that is wild from seed to seed", usual(), runs(130_000, 500_000, 840_000), Unsure, true},
		{"one packet more of a few", runs(400, 400, 400), runs(500, 500, 500), NoChange, false},
		{"rise under the limit", usual(), runs(103_000, 206_000, 412_000), Higher, false},
		{"rise of exactly the limit", runs(100_000, 100_000), runs(105_000, 105_000), Higher, false},
		{"fall", usual(), runs(50_000, 100_000, 200_000), Lower, false},
		{"rise up only", usual(), fixture.Edited(usual(), func(r *results.Run) { r.Up.Bytes *= 2 }), Regressed, true},
		{"rise from nothing", runs(0, 0, 0), runs(5000, 5000, 5000), Regressed, true},
		{"one repeat over", runs(1000), runs(2000), Unproven, true},
		{"one repeat under", runs(1000), runs(1010), NoInterval, false},
		{"missing", usual(), nil, Missing, true},
		{"invalid", usual(), fixture.Edited(usual(), fixture.Spoil), Invalid, true},
		{"saturated, with fewer bytes", usual(), fixture.Edited(runs(10, 10, 10), fixture.Saturate), Saturated, true},
		{"other scenario", usual(), fixture.Edited(usual(), func(r *results.Run) { r.Digest = "d2" }), OtherSettings, true},
		{"shorter", usual(), fixture.Edited(usual(), func(r *results.Run) { r.Duration = 1 }), OtherSettings, true},
		{"no longer saturated", fixture.Edited(runs(10, 10, 10), fixture.Saturate), usual(), NoBaseline, false},
		{"saturated as before", fixture.Edited(usual(), fixture.Saturate), fixture.Edited(usual(), fixture.Saturate), BothSaturated, false},
		{"saturated as before, and offering more", fixture.Edited(usual(), fixture.Saturate), fixture.Edited(runs(300_000, 600_000, 1_200_000), fixture.Saturate), Regressed, true},
		{"stalled as before, but dearer", fixture.Edited(runs(1000, 1000, 1000), fixture.Stall(12)), fixture.Edited(runs(900_000, 900_000, 900_000), fixture.Stall(24)), Regressed, true},
		{"stalled as before, no dearer", fixture.Edited(runs(1000), fixture.Stall(12)), fixture.Edited(runs(1000), fixture.Stall(24)), NoInterval, false},
		{"stalled far more", fixture.Edited(usual(), fixture.Stall(12)), fixture.Edited(runs(10, 10, 10), fixture.Stall(200)), Stalled, true},
		{"undelivered in every run", usual(), fixture.Edited(runs(10, 10, 10), func(r *results.Run) { r.Stalled = true }), Stalled, true},
		{"added", nil, usual(), Added, false},
	} {
		got := compared(t, fixture.Results(c.old, other()), fixture.Results(c.fresh, other()), 0.05)
		row := got.Cells[slices.IndexFunc(got.Cells, func(r Row) bool { return r.Protocol == "veil" })]
		if row.Verdict != c.want || (got.Gate() != nil) != c.fails {
			t.Errorf("%s: %s, gate %v; want %s", c.name, row.Verdict, got.Gate(), c.want)
		}
		for _, f := range []reports.Format{reports.Table, reports.Markdown, reports.CSV, reports.JSON} {
			var out strings.Builder
			if err := got.Print(&out, f); err != nil {
				t.Errorf("%s as %s: %v", c.name, f, err)
			}
			fixture.MustSay(t, out.String(), string(c.want))
		}
	}
}

func TestAPassSaysWhatItCouldNotRuleOut(t *testing.T) {
	noisy := compared(t, fixture.Results(fixture.Runs(fixture.Army(1), "a", 9000, 10000, 11000)), fixture.Results(fixture.Runs(fixture.Army(1), "a", 11000, 10000, 9000)), 0.05)
	fixture.MustSay(t, noisy.outcome(), "passed", "In 1 row, the mean is within the limit, but it would take more repeats")
}

func TestOneRepeatLeavesARiseUndecided(t *testing.T) {
	side := func(bytes uint64, edit func(*results.View)) *results.Results {
		return fixture.Results(fixture.Edited(fixture.Runs(fixture.Army(1), "a", bytes), func(r *results.Run) {
			r.View = &results.View{ErrorMean: new(0.1), Hidden: new(0.0)}
			edit(r.View)
		}))
	}
	same := func(*results.View) {}
	for _, c := range []struct {
		fresh     *results.Results
		undecided bool
		says      []string
	}{
		{side(10_000, same), false, []string{"passed", "more repeats to rule out a rise"}},
		{side(11_000, same), true, []string{"is UNDECIDED", "UNDECIDED: " + string(Unproven)}},
		{side(10_000, func(v *results.View) { v.ErrorMean = new(0.3) }), true, []string{"UNDECIDED: " + string(UnprovenView)}},
		{side(11_000, func(v *results.View) { v.ErrorMean = nil }), false, []string{"FAILED", "FAIL: " + string(WorseView)}},
		{side(11_000, func(v *results.View) { v.Hidden = new(0.5) }), false, []string{"FAILED", "FAIL: " + string(Leaks)}},
	} {
		got := compared(t, side(10_000, same), c.fresh, 0.05)
		var out strings.Builder
		if err := got.Print(&out, reports.Markdown); err != nil {
			t.Fatal(err)
		}
		fixture.MustSay(t, out.String(), c.says...)
		if errors.Is(got.Gate(), ErrUndecided) != c.undecided {
			t.Errorf("%q: the gate says %v", c.says, got.Gate())
		}
	}
}

func TestAGateWithNothingToJudgeFails(t *testing.T) {
	if compared(t, fixture.Results(fixture.Edited(fixture.Runs(fixture.Army(1), "a", 1), fixture.Spoil)), fixture.Results(fixture.Runs(fixture.Army(1), "a", 1)), 0.05).Gate() == nil {
		t.Error("passed without a baseline")
	}
	if _, err := New(fixture.Results(fixture.Runs(fixture.Army(1), "a", 1)), fixture.Results(fixture.Runs(fixture.Army(1), "b", 1)), Options{}); err == nil {
		t.Error("compared two protocols as one")
	}
}

func TestTwoBuildsArePairedWhateverTheirNames(t *testing.T) {
	exec := results.Case{Scenario: results.Exec}
	c := compared(t, fixture.Results(fixture.Runs(exec, "v1", 100_000, 100_000)), fixture.Results(fixture.Runs(exec, "v2", 150_000, 150_000)), 0.05)
	if row := c.Cells[0]; len(c.Cells) != 1 || row.Protocol != "v1 → v2" || row.Verdict != Regressed || math.Abs(*row.Down.Share-0.5) > 1e-9 {
		t.Errorf("%+v", c.Cells)
	}
}

// oneRow compares three repeats of a build with the same, after an edit of each side.
func oneRow(t *testing.T, o Options, editOld, editNew func(*results.Run)) (*Comparison, Row) {
	t.Helper()
	side := func(edit func(*results.Run)) *results.Results {
		return fixture.Results(fixture.Edited(fixture.Runs(fixture.Case(results.Exec, nil), "game", 100_000, 200_000, 400_000), edit))
	}
	o.MaxIncrease = new(0.05)
	c, err := New(side(editOld), side(editNew), o)
	if err != nil {
		t.Fatal(err)
	}
	return c, c.Cells[0]
}

func unchanged(*results.Run) {}

func TestARiseThatCannotBeClearedSaysWhatWouldSettleIt(t *testing.T) {
	c, _ := oneRow(t, Options{}, unchanged, func(r *results.Run) { r.Down.Bytes = r.Down.Bytes * []uint64{13, 25, 21}[r.Seed-1] / 10 })
	// The logarithms have a mean 0.593 above the limit's, and a deviation of 0.339.
	fixture.MustSay(t, fmt.Sprint(c.Gate()), "over the limit, not cleared (about 5 repeats would settle it)")
}

func TestRunsOfDifferentLengthsAreComparedAsRates(t *testing.T) {
	_, row := oneRow(t, Options{}, unchanged, func(r *results.Run) { r.Seconds, r.Down.Bytes, r.Up.Bytes = 4, r.Down.Bytes*8/10, 400 })
	if row.Verdict != Regressed || !row.Down.Rate || math.Abs(*row.Down.Share-1) > 1e-9 || math.Abs(row.Down.Old-20_000) > 1e-6 {
		t.Errorf("%s: %+v", row.Verdict, row.Down)
	}
}

func TestJoiningLaterHidesNoRise(t *testing.T) {
	_, row := oneRow(t, Options{}, unchanged, func(r *results.Run) {
		r.Absent, r.Down.Bytes, r.Up.Bytes = r.Seconds/2, r.Down.Bytes*6/10, r.Up.Bytes/2
	})
	if row.Verdict != Regressed || math.Abs(*row.Down.Share-0.2) > 1e-9 {
		t.Errorf("%s: %+v", row.Verdict, row.Down)
	}
}

func TestTheSameGreetingFromASlowerClientIsNoRise(t *testing.T) {
	greet := func(r *results.Run) { r.Up.Bytes = 100 }
	c, _ := oneRow(t, Options{}, greet, func(r *results.Run) { r.Absent, r.Down.Bytes, r.Up.Bytes = r.Seconds/4, r.Down.Bytes*3/4, 100 })
	if err := c.Gate(); err != nil {
		t.Error(err)
	}
}

func TestUpIsWhatTheClientsSent(t *testing.T) {
	sending := func(bytes uint64) func(*results.Run) {
		return func(r *results.Run) { r.UpSent = &results.Sent{Packets: bytes / 100, Bytes: bytes} }
	}
	if _, row := oneRow(t, Options{}, sending(2000), sending(6000)); row.Verdict != Regressed {
		t.Errorf("the link hid a rise: %s", row.Verdict)
	}
	c, row := oneRow(t, Options{}, unchanged, sending(6000))
	if row.Verdict != NoChange {
		t.Errorf("compared what was sent with what arrived: %s", row.Verdict)
	}
	fixture.MustSay(t, strings.Join(c.Notes, " "), "what reached the server on both", "Only bytes were gated in 1 of 1 row")
}

func TestAScenarioIsKnownByItsMeaning(t *testing.T) {
	side := func(digest, meaning string) *results.Results {
		c := fixture.Army(1)
		c.Digest, c.Meaning = digest, meaning
		return fixture.Results(fixture.Runs(c, "veil", 1000))
	}
	for _, c := range []struct {
		old, fresh *results.Results
		passes     bool
	}{{side("a", "m"), side("b", "m"), true}, {side("a", ""), side("a", "m"), true}, {side("a", "m"), side("b", "n"), false}} {
		if err := compared(t, c.old, c.fresh, 0.05).Gate(); (err == nil) != c.passes {
			t.Errorf("%+v against %+v: %v", c.old.Runs[0].Case, c.fresh.Runs[0].Case, err)
		}
	}
}

func TestSavingBytesAtTheViewsExpenseFails(t *testing.T) {
	logged := func(r *results.Run) {
		fixture.Score(r)
		r.View.AgeP50, r.View.Hidden, r.View.WithinTolerance = new(75.0), new(0.0), new(true)
		r.View.LoggedFields = []string{"health"}
	}
	for want, worsen := range map[string]func(*results.Run){
		"worse view (age rose from 75 ms to 125 ms)": func(r *results.Run) { r.View.AgeP50 = new(125.0) },
		"wrong units rose from 3.0% to 31.0%":        func(r *results.Run) { r.View.Missing = 0.3 },
		"position error rose":                        func(r *results.Run) { r.View.ErrorMean = new([]float64{0.1, 0.2, 3}[r.Seed-1]) },
		"no longer within the tolerance":             func(r *results.Run) { r.View.WithinTolerance = new(false) },
		"age is no longer measured":                  func(r *results.Run) { r.View.AgeP50 = nil },
		"no longer log health":                       func(r *results.Run) { r.View.LoggedFields = nil },
		"NEW has none":                               func(r *results.Run) { r.View = nil },
		"leaks in NEW (it leaks identity)":           func(r *results.Run) { r.Privileges = []string{results.StableIDs} },
		"it leaks: clients hold 40.0% of the hidden units, first unit tank7 by player 2 at 1.5 s of seed 1": func(r *results.Run) {
			r.View.Hidden, r.View.FirstLeak = new(0.4), &results.Leak{Player: 2, Unit: "tank7", At: 1.5}
		},
	} {
		cheaper := func(r *results.Run) {
			logged(r)
			worsen(r)
			r.Down.Bytes /= 3
		}
		c, _ := oneRow(t, Options{}, logged, cheaper)
		fixture.MustSay(t, fmt.Sprint(c.Gate()), want)
		if c, _ := oneRow(t, Options{BytesOnly: true}, logged, cheaper); c.Gate() != nil {
			t.Errorf("%s fails with only bytes gated", want)
		}
	}
	c, row := oneRow(t, Options{}, logged, func(r *results.Run) {
		logged(r)
		r.View.AgeP50 = new([]float64{60, 70, 170}[r.Seed-1])
	})
	if c.Gate() != nil || !row.ViewCompared || len(c.Notes) > 0 {
		t.Errorf("one seed's bad luck: %v, %v", c.Gate(), c.Notes)
	}
}

// noisy is 17 cells in which a seed fixes most of a run's bytes, and chance the rest.
func noisy(random *rand.Rand, repeats int, factor float64) *results.Results {
	r := fixture.Results()
	for cell := range 17 {
		r.Runs = append(r.Runs, fixture.Edited(fixture.Runs(fixture.Army(cell), "veil", make([]uint64, repeats)...), func(run *results.Run) {
			match := rand.New(rand.NewPCG(run.Seed, uint64(cell)))
			run.Down.Bytes = uint64(factor * 10_000 * math.Exp(0.3*match.NormFloat64()+0.015*random.NormFloat64()))
		})...)
	}
	return r
}

func TestBothErrorRatesAreLow(t *testing.T) {
	const trials = 50
	random := rand.New(rand.NewPCG(3, 4))
	for factor, want := range map[float64]bool{1: false, 1.07: true} {
		wrong := 0
		for range trials {
			if failed := compared(t, noisy(random, 3, 1), noisy(random, 3, factor), 0.05).Gate() != nil; failed != want {
				wrong++
			}
		}
		if wrong > trials/50 {
			t.Errorf("at %g times the bytes, %d of %d verdicts are wrong", factor, wrong, trials)
		}
	}
}

func TestARiseLostInEachCellsNoiseIsFoundOverall(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	c := compared(t, noisy(random, 5, 1), noisy(random, 5, 1.025), 0.05)
	if len(c.Overall) != 1 || c.Overall[0].Verdict != Higher || math.Abs(*c.Overall[0].Down.Share-0.025) > 0.01 {
		t.Errorf("%+v", c.Overall)
	}
}
