package run

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rtsmeasure/rtsmeasure/reports"
	"github.com/rtsmeasure/rtsmeasure/reports/compare"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/fixture"
	"github.com/rtsmeasure/rtsmeasure/results"
)

func printedAs(t *testing.T, r *results.Results, o Options) string {
	t.Helper()
	var out strings.Builder
	if err := New(r).Print(&out, o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func printed(t *testing.T, r *results.Results, f reports.Format) string {
	t.Helper()
	return printedAs(t, r, Options{Format: f})
}

func TestTableGivesMeansIntervalsAndRatios(t *testing.T) {
	r := fixture.Results(
		fixture.Edited(fixture.Runs(fixture.Army(5), "command", 9000, 10000, 11000), fixture.Score),
		fixture.Edited(fixture.Runs(fixture.Army(5), "state", 39000, 40000, 41000), fixture.Score),
	)
	r.Protocols = []results.Protocol{{Name: "state", Summary: "Every position"}}
	// The margin is t(0.975, 2) = 4.3027 times 1000/√3 bytes. Two players share ten seconds.
	fixture.MustSay(t, printed(t, r, reports.Table), "random units=5 on clean, 3 repeats of 10 s", "Link clean: unimpaired.", "state – Every position",
		"state 16.0 0.99 0.40 7.38 0.125 3.0 250 no 4.00× command 4.00 0.99 0.40 1.98 0.125 3.0 250 no best",
		"On clean, command is best: it sends each player 4.00 kbit/s (1.98 MB an hour, both ways), and state sends 4.00× as much.")
	fixture.MustSay(t, printedAs(t, r, Options{Wide: true}), "with the initial view",
		"state 40,000 2,484 1,000 0 400 10 16.0 0.40 7.38 0.125 2.0 1.0 50 250 67 20.0 kB 0.0 no 4.00×")
}

func TestABattleWithLockstepShowsOrderLatencyAndStalls(t *testing.T) {
	battle := func(r *results.Run) {
		fixture.Score(r)
		r.View.StaleFields, r.Timing = new(0.0), &results.Timing{}
		if r.Protocol == "lockstep" {
			r.Privileges, r.Timing.Stalls = []string{results.AllOrders}, 6
		}
	}
	r := fixture.Results(
		fixture.Edited(fixture.Runs(fixture.Army(5), "lockstep", 1000), battle), fixture.Edited(fixture.Runs(fixture.Army(5), "delta", 9000), battle),
	)
	fixture.MustSay(t, printed(t, r, reports.Table), "order stall leaks", "67 2.0 all units", "67 0.0 no", "Stall is the share")
}

func TestTheShortTableFitsAHundredColumns(t *testing.T) {
	full := func(r *results.Run) {
		fixture.Score(r)
		r.View.AgeP50, r.Privileges, r.Players = new(1234.0), []string{results.StableIDs}, []results.Player{{Player: 1, PeakDown: 900_000}}
	}
	for name, folds := range map[string]int{"lockstep": 1, strings.Repeat("long", 10): 2} {
		text := printed(t, fixture.Results(
			fixture.Edited(fixture.Runs(fixture.Army(5), name, 3_000_000, 3_100_000), full), fixture.Edited(fixture.Runs(fixture.Army(5), "veil", 1000, 1100), full),
		), reports.Table)
		for line := range strings.Lines(text) {
			if utf8.RuneCountInString(strings.TrimSpace(line)) > 100 {
				t.Errorf("too wide: %s", line)
			}
		}
		if got := strings.Count(text, "\nprotocol "); got != folds {
			t.Errorf("%d grids, want %d:\n%s", got, folds, text)
		}
	}
}

func TestOneRepeatHasNoInterval(t *testing.T) {
	if text := printed(t, fixture.Results(fixture.Runs(fixture.Army(5), "state", 4000)), reports.Table); strings.Contains(text, "±") || strings.Contains(text, "NaN") {
		t.Error(text)
	}
}

func TestAMatchWithoutOrdersIsPointedOut(t *testing.T) {
	table := func(edit func(*results.Run)) string {
		return printed(t, fixture.Results(fixture.Edited(fixture.Runs(fixture.Army(5), "state", 4000), edit)), reports.Table)
	}
	fixture.MustSay(t, table(func(r *results.Run) { r.View = &results.View{} }), "give no orders")
	for name, edit := range map[string]func(*results.Run){
		"orders applied":   fixture.Score,
		"orders unapplied": func(r *results.Run) { r.View = &results.View{Unapplied: 1} },
		"no view":          func(*results.Run) {},
		"no valid run":     fixture.Spoil,
	} {
		if text := table(edit); strings.Contains(text, "give no orders") {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestACloseResultIsCalledNoise(t *testing.T) {
	fixture.MustSay(t, printed(t, fixture.Results(fixture.Runs(fixture.Army(5), "a", 900, 1000, 1100), fixture.Runs(fixture.Army(5), "b", 1100, 900, 1030)), reports.Table), "within the noise")
}

func TestInvalidRunsAreLeftOutAndStated(t *testing.T) {
	runs := fixture.Runs(fixture.Army(5), "state", 1000, 1000, 900000)
	fixture.Spoil(&runs[2])
	crashed := fixture.Edited(fixture.Runs(fixture.Army(5), "delta", 1), func(r *results.Run) { fixture.Spoil(r); r.Traffic = nil })
	text := printed(t, fixture.Results(runs, crashed), reports.Table)
	fixture.MustSay(t, text, "state 0.40 0.00 0.40 0.36 no best", "delta – – – – – no valid run", "state has 2 of 3", "2 of 4 runs", "seed 3, attempt 1: the capture dropped 3 packets")
	if strings.Contains(text, "valid rerun") {
		t.Error("claims reruns that were not made")
	}
	fixture.MustSay(t, printed(t, fixture.Results(crashed), reports.Table), "No run was valid")
}

func TestAbsentIsNotZero(t *testing.T) {
	r := fixture.Results(fixture.Edited(fixture.Runs(fixture.Army(5), "state", 1000), fixture.Score), fixture.Runs(fixture.Army(5), "veil", 500))
	fixture.MustSay(t, printed(t, r, reports.Table), "veil 0.20 0.40 0.27 – – – no no view")
	records, err := csv.NewReader(strings.NewReader(printed(t, r, reports.CSV))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	want := map[string][2]string{"missing": {"0.02", ""}, "removal_loops": {"0", ""}, "down_bytes": {"1000", "500"}, "up_headers": {"600", "600"}, "param_units": {"5", "5"}}
	for i, name := range records[0] {
		if fields, ok := want[name]; ok && fields == [2]string{records[1][i], records[2][i]} {
			delete(want, name)
		}
	}
	if len(want) > 0 {
		t.Errorf("wrong or lacking: %v in %v", want, records)
	}
}

func TestSummaryLeadsOverTheBestOtherThatKeepsTheFog(t *testing.T) {
	// Veil's best rival is delta at 2× in the first cell, and batched at 8× in the
	// second, where delta is saturated. Lockstep is never a rival.
	text := printedAs(t, fixture.Results(
		fixture.Runs(fixture.Army(1), "veil", 1000), fixture.Runs(fixture.Army(1), "delta", 2000), fixture.Runs(fixture.Army(1), "batched", 4500), fixture.Edited(fixture.Runs(fixture.Army(1), "lockstep", 500), fixture.AllOrders),
		fixture.Runs(fixture.Army(2), "veil", 1000), fixture.Edited(fixture.Runs(fixture.Army(2), "delta", 1500), fixture.Saturate), fixture.Runs(fixture.Army(2), "batched", 8000), fixture.Edited(fixture.Runs(fixture.Army(2), "lockstep", 500), fixture.AllOrders),
	), Options{Wide: true})
	fixture.MustSay(t, text, "veil 2 4.00× 2.60× 500", "lockstep 0 2.00×", "delta 0 0.50× (1)", "veil 6.00/3.52× 2.00/1.50× (1) 0.50/0.75×",
		"veil is best in 2 of 2 cases: the cheapest other that keeps the fog of war typically sends 4.00× as much")
}

func TestACellWithNoBytesIsLeftOutOfTheGeometricMean(t *testing.T) {
	fixture.MustSay(t, printed(t, fixture.Results(
		fixture.Runs(fixture.Army(1), "veil", 0), fixture.Runs(fixture.Army(1), "delta", 2000), fixture.Runs(fixture.Army(2), "veil", 1000), fixture.Runs(fixture.Army(2), "delta", 3000),
	), reports.Table), "veil 2 3.00× (1)")
}

func TestCasesWithOtherSettingsAreNotPooled(t *testing.T) {
	fast, long := fixture.Army(1), fixture.Army(1)
	fast.TickRate, long.Duration = 60, 20
	fixture.MustSay(t, printed(t, fixture.Results(fixture.Runs(fixture.Army(1), "state", 100), fixture.Runs(fast, "state", 200), fixture.Runs(long, "state", 300)), reports.Table),
		"units=1 tick-rate=30 duration=10s on", "units=1 tick-rate=60 duration=10s on", "units=1 tick-rate=30 duration=20s on")
}

func TestNamesStayText(t *testing.T) {
	r := fixture.Results(fixture.Runs(fixture.Case("=cmd()", nil), "<script>|\x1b[2J", 100))
	fixture.MustSay(t, printed(t, r, reports.CSV), "'=cmd(),")
	fixture.MustSay(t, printed(t, r, reports.Markdown), `| &lt;script&gt;\|`)
	for _, f := range []reports.Format{reports.Table, reports.CSV, reports.Markdown, reports.JSON} {
		if strings.Contains(printed(t, r, f), "\x1b") {
			t.Errorf("%s passes an escape sequence on", f)
		}
	}
}

// FuzzResults gives the reports whatever a results file could hold.
func FuzzResults(f *testing.F) {
	seed, err := json.Marshal(results.Results{Runs: fixture.Results(
		fixture.Edited(fixture.Runs(fixture.Army(1), "state", 100, 200), fixture.Score), fixture.Runs(fixture.Army(1), "command", 300), fixture.Runs(fixture.Army(2), "state", 0),
	).Runs})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Add([]byte(`{"suite":"study","runs":[]}`))
	f.Add([]byte(`{"runs":[{"valid":true,"seconds":1e308,"rate":{"step_seconds":1e308,"down":[1,2,3]},"view":{"error_mean":1.79e308}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var r results.Results
		if json.Unmarshal(data, &r) != nil {
			return
		}
		for _, format := range []reports.Format{reports.Table, reports.CSV, reports.Markdown} {
			printed(t, &r, format)
		}
		printedAs(t, &r, Options{Wide: true})
		if c, err := compare.New(&r, &r, compare.Options{MaxIncrease: new(0.05)}); err == nil {
			if err := c.Print(io.Discard, reports.JSON); err != nil {
				t.Fatal(err)
			}
		}
		if err := pageTemplate().Execute(io.Discard, newDocument(New(&r))); err != nil {
			t.Fatal(err)
		}
	})
}
