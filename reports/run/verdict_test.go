package run

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/netns/link"
	"github.com/rtsmeasure/rtsmeasure/reports"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/fixture"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// row is one scored run of a protocol, after some edits.
func row(protocol string, down uint64, edits ...func(*results.Run)) []results.Run {
	runs := fixture.Edited(fixture.Runs(fixture.Army(5), protocol, down), fixture.Score)
	for _, edit := range edits {
		fixture.Edited(runs, edit)
	}
	return runs
}

func TestTheTableTheSentenceAndThePageAgreeOnTheBest(t *testing.T) {
	for _, c := range []struct {
		edit          func(*results.Run)
		verdict, says string
	}{
		{fixture.Saturate, "no over capacity", "is over the link's capacity"},
		{fixture.Stall(270), "no stalled", "stalls the game"},
		{func(r *results.Run) { r.Stalled = true }, "no stalled", "stalls the game"},
		{fixture.AllOrders, "all units leaks", "lets a cheater see hidden units"},
		{func(r *results.Run) { r.View.Hidden = new(0.001) }, "hidden units leaks", "lets a cheater see hidden units"},
		{func(r *results.Run) { r.View = nil }, "no no view", "has no view to judge"},
		{func(r *results.Run) { r.View.ErrorMean = new(0.5) }, "no worse view", "has a clearly worse view: its position error is 0.500 tiles, against 0.125 tiles"},
		{func(r *results.Run) { r.View.Missing = 0.3 }, "no worse view", "has a clearly worse view: its share of wrong units is 31.0%, against 3.0%"},
		{func(r *results.Run) { r.View.Unapplied = 5 }, "no worse view", "has a clearly worse view: its share of orders never applied is 37.5%, against 0.0%"},
	} {
		r := fixture.Results(row("delta", 8000), row("cheap", 2000, c.edit))
		sentence := "On clean, delta is best: it sends each player 3.20 kbit/s (1.62 MB an hour, both ways). cheap sends 75% less, but " + c.says + "."
		fixture.MustSay(t, printed(t, r, reports.Table), "no best cheap", c.verdict+" Link", sentence)
		fixture.MustSay(t, newDocument(New(r)).Answer[0], sentence)
	}
}

func TestWhatDoesNotStopAProtocolBeingBest(t *testing.T) {
	for want, edit := range map[string]func(*results.Run){
		"identity best":       func(r *results.Run) { r.Privileges = []string{results.StableIDs} },
		"0.240":               func(r *results.Run) { r.View.ErrorMean = new(0.24) },
		"stalled: cheap 2.0%": fixture.Stall(6),
		"3,000":               func(r *results.Run) { r.View.AgeP50 = new(3000.0) },
		// Each view is clearly worse than the other in one way.
		"0.900":                                func(r *results.Run) { r.View.ErrorMean, r.View.Missing, r.View.Ghost = new(0.9), 0, 0 },
		"Counting both ways, delta needs less": func(r *results.Run) { r.UpSent = &results.Sent{Bytes: 50_000} },
	} {
		fixture.MustSay(t, printed(t, fixture.Results(row("delta", 8000, func(r *results.Run) { r.View.AgeP50 = new(20.0) }), row("cheap", 2000, edit)), reports.Table), want, "On clean, cheap is best")
	}
}

func TestWithoutABestEachCauseIsNamedAsItself(t *testing.T) {
	for want, r := range map[string]*results.Results{
		"none is best: state is over the link's capacity, delta has no valid run and lockstep stalls the game.": fixture.Results(
			row("state", 100, fixture.Saturate), row("delta", 100, fixture.Spoil), row("lockstep", 100, fixture.Stall(100))),
		"(0.20 MB an hour, both ways), but stalls the game.": fixture.Results(row("lockstep", 100, fixture.Stall(100))),
	} {
		fixture.MustSay(t, printed(t, r, reports.Table), want)
	}
}

func TestAFigureWithNothingBehindItIsAbsent(t *testing.T) {
	table := func(enemyTicks int) string {
		return printed(t, fixture.Results(row("veil", 100, func(r *results.Run) {
			r.View, r.Players = &results.View{Orders: 1, EnemyTicks: enemyTicks}, []results.Player{{Player: 1, PeakDown: 100}}
		})), reports.Table)
	}
	if text := table(0); strings.Contains(text, "wrong") || !strings.Contains(text, "No enemy came into sight, so") {
		t.Error(text)
	}
	fixture.MustSay(t, table(300), "wrong", "No enemy came into sight after the first tick")
}

func TestBytesAreComparedOnlyAtEqualSettings(t *testing.T) {
	with := func(s results.Settings) func(*results.Run) { return func(r *results.Run) { r.Settings = s } }
	loose, secure := with(results.Settings{Tolerance: 0.0625, SendRate: 10}), with(results.Settings{Transport: "tls"})
	r := fixture.Results(
		row("veil", 2000, with(results.Settings{SendRate: 30, Transport: "plain"})), row("delta", 4000), row("orts", 9000),
		row("veil", 1500, loose), row("delta", 500, loose), row("veil", 3000, secure),
	)
	r.LeftOut = []results.LeftOut{{Case: "random units=5", Protocol: "orts", Reason: "has no tolerance"}}
	text := printed(t, r, reports.Table)
	fixture.MustSay(t, text, "On clean, veil is best", "On clean with tolerance=0.0625 send-rate=10, delta is best", "What tls adds to plain", "veil +50.0% 0.0% 0.18")
	if exact, _, _ := strings.Cut(text, "tolerance="); strings.Contains(exact, "Left out") || !strings.Contains(text, "Left out: orts, because it has no tolerance.") {
		t.Error(text)
	}
	a := New(r)
	if curve := a.tradeChart(a.Cells[:2]).Series[1]; curve.Name != "delta" || len(curve.Points) != 2 || curve.Points[1].Y.Mean != 0.2 {
		t.Errorf("%+v", curve)
	}
}

func TestEachPlayersFiguresAndWhatThePayloadIsSpentOn(t *testing.T) {
	r := fixture.Results(row("veil", 40_000, func(r *results.Run) {
		r.UpSent, r.Spent = &results.Sent{Bytes: 20_000}, map[string]float64{"health": 250, "positions": 750}
		for n := range uint64(4) {
			r.Players = append(r.Players, results.Player{
				Player: int(n + 1), Down: capture.Split{Bytes: 4000 * (n + 1)}, UpSent: &results.Sent{Bytes: 5000}, PeakDown: 1000 * (n + 1), View: &results.View{ErrorMean: new(0.5)},
			})
		}
	}))
	fixture.MustSay(t, printed(t, r, reports.Table), "veil 8.00 32.0 4.00 5.40")
	fixture.MustSay(t, printedAs(t, r, Options{Wide: true}), "veil 3 9.60 24.0 4.00 6.12 0.500", "positions 750 75.0 health 250 25.0")
}

func TestAUsersBuildBesideTheProtocols(t *testing.T) {
	build := func(r *results.Run) { r.Build = true }
	r := fixture.Results(row("veil", 2000), row("silent", 1000, build, func(r *results.Run) { r.View = nil }), row("leaky", 500, build, func(r *results.Run) {
		r.View.Hidden, r.View.FirstLeak = new(0.25), &results.Leak{Player: 2, Unit: "151", At: 1.5}
	}))
	fixture.MustSay(t, printed(t, r, reports.Table), "On clean, veil is best", "– no view", "silent wrote nothing to RTSMEASURE_LOG",
		"leaky 25.0%, first unit 151 by player 2 at 1.5 s of seed 1", "only what the clients log can be checked", "not like for like")
}

func TestLinkEventsAreShadedAndRecoveryIsGiven(t *testing.T) {
	name := filepath.Join(t.TempDir(), "links.yaml")
	if err := os.WriteFile(name, []byte("name: dropouts\nevents: [{at: 3s, for: 2s, loss: 100%}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	profiles, err := link.Resolve(name)
	if err != nil {
		t.Fatal(err)
	}
	r := fixture.Results(row("veil", 2000, func(r *results.Run) { r.View.Recovery = new(120.0) }), row("orts", 2000, func(r *results.Run) { r.View.Unrecovered = true }))
	r.Profiles, profiles[0].Name = profiles, "clean"
	fixture.MustSay(t, printed(t, r, reports.Table), "outage: veil 120 ms", "never recovered from the longest outage: orts in 1 of 1 run")
	a := New(r)
	if figure := a.rateChart(a.Cells[0]); len(figure.Bands) != 1 || figure.Bands[0].From != 3 || figure.Bands[0].To != 5 || !strings.Contains(string(figure.SVG()), "fill-opacity") {
		t.Errorf("%+v", figure.Bands)
	}
}
