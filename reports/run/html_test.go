package run

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/rtsmeasure/rtsmeasure/internal/testenv/browser"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/fixture"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/results"
)

const hostileName = `</script><script>window.ran=1</script><img src=x onerror="window.ran=1">&]]>`

// savedSweep saves a report of two protocols that cross, of which one leaks.
func savedSweep(t *testing.T) *results.Dir {
	t.Helper()
	dir, r := newDir(t), fixture.Results()
	for _, units := range []int{1, 2, 4} {
		c := fixture.Case(hostileName, map[string]int{"units": units})
		r.Runs = slices.Concat(r.Runs, fixture.Runs(c, hostileName, uint64(1000*units), uint64(1010*units)), fixture.Edited(fixture.Runs(c, "lockstep", 3000, 3010), fixture.AllOrders))
	}
	fixture.Edited(r.Runs, func(run *results.Run) {
		fixture.Score(run)
		run.Pcap, run.Replay = "runs/a #1?.pcapng", fmt.Sprintf("%v.replay", run.Protocol == "lockstep")
	})
	r.Runs = append(r.Runs, fixture.Edited(fixture.Runs(r.Runs[0].Case, "lockstep", 1), func(run *results.Run) { run.Valid, run.Reason = false, hostileName })...)
	err := errors.Join(dir.SaveReplay("true.replay", wanderers(5, 600, true)), dir.SaveReplay("false.replay", wanderers(5, 600, false)),
		dir.WriteFile("runs/a #1?.pcapng", func(io.Writer) error { return nil }), dir.Save(r))
	if err := errors.Join(err, New(r).Save(dir)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestPageInChromium(t *testing.T) {
	dir := savedSweep(t)
	address := (&url.URL{Scheme: "file", Path: filepath.Join(dir.Path(), results.PageFile)}).String()
	tab := browser.Open(t, address, 1200, 800)
	text := func(id string) string {
		return browser.Eval[string](tab, `document.getElementById("replay-`+id+`").textContent`)
	}
	picture := func() string {
		return browser.Eval[string](tab, `[...document.querySelectorAll(".panes canvas")].map(c => c.toDataURL()).join()`)
	}
	set := func(id, value, event string) {
		browser.Eval[bool](tab, fmt.Sprintf(`{const e = document.getElementById("replay-%s"); e.value = %q; e.dispatchEvent(new Event(%q))}`, id, value, event))
	}
	click := func(id string) { tab.Do(chromedp.Click("#replay-" + id)) }
	tab.Until(`document.getElementById("replay-stage").dataset.protocol === "lockstep"`)

	fixture.MustSay(t, browser.Eval[string](tab, `document.querySelector("main").innerText`), hostileName, "lockstep becomes cheaper than", "between units = 2 and 4")
	if browser.Eval[bool](tab, `"ran" in window`) {
		t.Error("a name ran as a script")
	}

	// Scrubbing goes to the moment asked for, and the units are where the replay has them.
	browser.Eval[bool](tab, `{const draw = Panes.prototype.draw; Panes.prototype.draw = function (f, o) { window.drawn = f; draw.call(this, f, o) }; true}`)
	set("scrub", "1", "input")
	fixture.MustSay(t, text("counters"), "599,000 bytes down, 5,990 up")
	last := wanderers(5, 600, true).Frames[599]
	if got := browser.Eval[results.Frame](tab, `drawn`); !slices.Equal(got.World[1], last.World[1]) || !slices.Equal(got.Clients[1].Hidden, last.Clients[1].Hidden) {
		t.Errorf("drew %v, want %v", got, last)
	}

	fair := picture()
	click("maphack")
	if picture() == fair {
		t.Error("the maphack shows nothing more of a protocol that leaks")
	}
	set("protocol", hostileName, "change")
	tab.Until(`document.getElementById("replay-stage").dataset.protocol?.includes("script")`)
	if picture() != fair {
		t.Error("the maphack shows more of a protocol that does not leak")
	}

	set("scrub", "0", "input")
	first := picture()
	click("play")
	tab.Until(`document.getElementById("replay-scrub").value > 0.005`)
	click("play")
	if picture() == first || strings.HasPrefix(text("counters"), "0 ") || text("play") != "Play" {
		t.Errorf("the replay did not advance and pause: %s, %s", text("clock"), text("play"))
	}

	type place struct {
		Player *int
		Tile   struct{ X, Y int }
	}
	if got := browser.Eval[place](tab, `{
		const panes = new Panes(document.body.appendChild(document.createElement("div")), {width: 32, height: 24});
		const target = panes.canvases[2], box = target.getBoundingClientRect();
		panes.locate({target, clientX: box.left + box.width * 10.5 / 32, clientY: box.bottom + 99})
	}`); got.Player == nil || *got.Player != 1 || got.Tile.X != 10 || got.Tile.Y != 23 {
		t.Errorf("located %+v", got)
	}

	for _, link := range browser.Eval[[]string](tab, `[...document.querySelectorAll("a:not([href^='#'])")].map(a => a.href)`) {
		target, err := url.Parse(link)
		if err == nil {
			_, err = os.Stat(target.Path)
		}
		if err != nil {
			t.Errorf("a link is dead: %v", err)
		}
	}
	tab.Do(chromedp.EmulateViewport(360, 700))
	if browser.Eval[bool](tab, `document.querySelectorAll("details").forEach(d => d.open = true); document.documentElement.scrollWidth > innerWidth`) {
		t.Error("the page is wider than a phone")
	}
	if others := list.Filter(tab.Requests(), func(asked string) bool { return asked != address && !strings.HasPrefix(asked, "data:") }); len(others) > 0 {
		t.Errorf("the page asked for %v", others)
	}
}

// The choices of the replay always name what it shows.
func TestReplayOfEightPlayersInChromium(t *testing.T) {
	dir := newDir(t)
	r := fixture.Results(fixture.Runs(fixture.Army(1), "state", 900), fixture.Runs(fixture.Army(1), "veil", 100), fixture.Runs(fixture.Army(1), "veil", 100))
	r.Runs[2].Profile = "lossy"
	for i := range r.Runs {
		fixture.Score(&r.Runs[i])
		r.Runs[i].Replay, r.Runs[i].Pcap = fmt.Sprint(i), "runs/a.pcapng"
		replay := &results.Replay{Board: results.Board{Width: 40, Height: 40, Players: 8, Kinds: []string{"tank"},
			Fields: []results.Field{{Name: "health", Step: 0.5}, {Name: "action", Words: []string{"idle", "fire"}}}}}
		for n := range int32(20) {
			// Each frame, the oldest unit dies and another is born.
			frame := results.Frame{At: float64(n), Down: uint64(i), World: make([]results.Dots, 1), Clients: make([]results.ClientFrame, 8)}
			for id := n; id < n+8; id++ {
				dot := results.Dots{id, 0, (id + 1) * results.ReplayScale, 20 * results.ReplayScale, id%8 + 1, 100 - 10*(n+7-id), n % 2}
				frame.World[0], frame.Clients[id%8].Own = append(frame.World[0], dot...), dot
			}
			replay.Frames = append(replay.Frames, frame)
		}
		if err := dir.SaveReplay(r.Runs[i].Replay, replay); err != nil {
			t.Fatal(err)
		}
	}
	if err := New(r).Save(dir); err != nil {
		t.Fatal(err)
	}
	tab := browser.Open(t, (&url.URL{Scheme: "file", Path: filepath.Join(dir.Path(), results.PageFile)}).String(), 390, 800)
	const helpers = `window.$ = id => document.getElementById("replay-" + id);
		window.set = (id, value, event = "change") => { $(id).value = value; $(id).dispatchEvent(new Event(event)) }; true`
	browser.Eval[bool](tab, helpers)
	tab.Until(`$("stage").dataset.protocol === "state"`)
	browser.Eval[bool](tab, `set("scrub", 1, "input"); [1, 7].forEach(i => $("shown").querySelectorAll("input")[i].click()); true`)
	fixture.MustSay(t, browser.Eval[string](tab, `$("stage").innerText + " " + $("counters").innerText + " " + $("bar").value`),
		"Server 8 units Player 1’s client sees 0 Player 8’s client", "19 born (ringed), 19 died (crossed) health")
	fixture.MustSay(t, browser.Eval[string](tab, `{
		const canvas = $("stage").querySelector("canvas"), box = canvas.getBoundingClientRect();
		canvas.dispatchEvent(new PointerEvent("pointermove", {clientX: box.left + box.width * 20 / 40, clientY: box.top + box.height / 2}));
		canvas.title
	}`), "tank of Player 4 health: 15 action: fire")

	browser.Eval[bool](tab, `set("condition", "lossy"); true`)
	tab.Until(`$("counters").textContent.startsWith("2 bytes") && $("clock").textContent === "19.0 / 19.0 s"`)

	for what, holds := range map[string]string{
		"chart text is small": `[...document.querySelectorAll("#opening svg")].every(svg => svg.clientWidth / svg.viewBox.baseVal.width * 12 > 10.5)`,
		"a scrolled table loses its names": `{const scroll = document.querySelector(".scroll"); scroll.scrollLeft = 999;
			scroll.scrollLeft > 0 && scroll.querySelector("td").getBoundingClientRect().left >= 0}`,
		"a row has no link to its capture": `document.querySelector("tbody tr a").href.endsWith("runs/a.pcapng")`,
	} {
		if !browser.Eval[bool](tab, holds) {
			t.Error(what)
		}
	}

	browser.Eval[bool](tab, `set("condition", "clean"); set("protocol", "veil"); true`)
	tab.Until(`$("counters").textContent.startsWith("1 bytes")`)
	tab.Do(chromedp.Navigate(browser.Eval[string](tab, `document.querySelector("#opening a").href`)), chromedp.NavigateBack())
	browser.Eval[bool](tab, helpers)
	tab.Until(`$("stage").dataset.protocol === $("protocol").value && $("counters").textContent.startsWith($("protocol").selectedIndex + " bytes")`)
}

func TestChartFilesAreWellFormed(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(savedSweep(t).Path(), chartsFolder, "*.svg"))
	// Three of the opening, two of the overview, two of the sweep, and five of each case.
	if err != nil || len(files) != 3+2+2+3*5 {
		t.Fatal(len(files), err)
	}
	for _, name := range files {
		data, err := os.ReadFile(name)
		if err == nil {
			err = xml.Unmarshal(data, new(struct{}))
		}
		if text := string(data); err != nil || strings.Contains(text, "<script") || strings.Contains(text, "NaN") || strings.Contains(text, "Inf") {
			t.Errorf("%s: %v\n%s", name, err, data)
		}
	}
}

func TestReplaysAreSampledToFit(t *testing.T) {
	dir := newDir(t)
	if err := errors.Join(dir.SaveReplay("1", wanderers(2, 100, false)), dir.SaveReplay("300", wanderers(300, 100, false))); err != nil {
		t.Fatal(err)
	}
	a := New(fixture.Results(fixture.Edited(slices.Concat(fixture.Runs(fixture.Army(1), "veil", 10), fixture.Runs(fixture.Army(300), "veil", 999), fixture.Runs(fixture.Army(7), "veil", 50)),
		func(run *results.Run) { run.Replay = fmt.Sprint(run.Params["units"]) })))
	const room = 100_000
	packed, notes := a.packReplays(dir, room)
	embedded, err := json.Marshal(packed)
	if err != nil || len(embedded) > room || len(packed) != 2 {
		t.Fatalf("%d packed in %d bytes, %v", len(packed), len(embedded), err)
	}
	if small, large := packed[0].Replays[0].About, packed[1].Replays[0].About; !strings.Contains(small, "100 frames") || strings.Contains(large, "100 frames") {
		t.Errorf("%s\n%s", small, large)
	}
	fixture.MustSay(t, strings.Join(notes, " "), "1 replay could not be read", "is missing", "2 of the 3 cells")
}

func TestAHugePlanStaysUnderTenMegabytes(t *testing.T) {
	r := fixture.Results()
	for movers := range 25 {
		for guards := range 25 {
			for _, protocol := range fixture.Catalogue {
				r.Runs = append(r.Runs, fixture.Edited(fixture.Runs(fixture.Case("pass-by", map[string]int{"movers": movers, "guards": guards}), protocol, 900, 1000), fixture.Score)...)
			}
		}
	}
	var page strings.Builder
	if err := pageTemplate().Execute(&page, newDocument(New(r))); err != nil || page.Len() > pageRoom*2/3 {
		t.Fatalf("%d bytes leave too little for replays; %v", page.Len(), err)
	}
	if !strings.Contains(page.String(), "of the 625 cases") {
		t.Error("the page does not say what it leaves out")
	}
}

func TestRatesKeepTheBytesWhateverTheStep(t *testing.T) {
	e := New(fixture.Results(fixture.Runs(fixture.Army(1), "veil", 4000, 12000))).Cells[0].Rows[0]
	// A mean of 2,000 bytes in the first five seconds, and 6,000 in the second.
	want := []float64{3.2, (3.2 + 3*9.6) / 4, 9.6 / 2}
	if got := rates(e, 4, 3); !slices.EqualFunc(got, want, func(x, y float64) bool { return math.Abs(x-y) < 1e-9 }) {
		t.Errorf("%v, want %v", got, want)
	}
}

func TestEveryProtocolHasItsOwnLook(t *testing.T) {
	alone := New(fixture.Results(fixture.Runs(fixture.Army(1), "veil", 1)))
	crowd := New(fixture.Results(fixture.Runs(fixture.Army(1), "mine", 1), fixture.Runs(fixture.Army(1), "state", 1), fixture.Runs(fixture.Army(1), "yours", 1), fixture.Runs(fixture.Army(1), "veil", 1)))
	colors := map[string]bool{}
	for _, protocol := range crowd.Names {
		colors[crowd.style(protocol).Color] = true
	}
	if alone.style("veil") != crowd.style("veil") || len(colors) != 4 {
		t.Error(colors)
	}
}

func TestThePageIsBoundedWhicheverWayResultsGrow(t *testing.T) {
	const n = 6000
	for shape, c := range map[string]struct {
		vary func(run *results.Run, i int)
		says string
	}{
		"repeats":  {func(run *results.Run, i int) { run.Seed = uint64(i) }, "6,000 repeats"},
		"a sweep":  {func(run *results.Run, i int) { run.Case = fixture.Army(i + 1) }, "An even sample of the 6000 cells"},
		"profiles": {func(run *results.Run, i int) { run.Profile = fmt.Sprint("p", i) }, "the first 24 of the 6000 profiles"},
	} {
		r := fixture.Results()
		for i := range n {
			r.Runs = append(r.Runs, fixture.Edited(fixture.Runs(fixture.Army(1), "veil", uint64(1000+i)), func(run *results.Run) { c.vary(run, i) })...)
		}
		report := newDocument(New(r))
		for name, svg := range report.files {
			if len(svg) > 100_000 {
				t.Errorf("%s: %s has %d bytes", shape, name, len(svg))
			}
		}
		var page strings.Builder
		if err := pageTemplate().Execute(&page, report); err != nil || page.Len() > pageRoom*2/3 || !strings.Contains(page.String(), c.says) {
			t.Errorf("%s: a page of %d bytes should say %q; %v", shape, page.Len(), c.says, err)
		}
	}
}

func TestThePageLeavesOutAHugeTableOfLeads(t *testing.T) {
	r := fixture.Results()
	for build := range 120 {
		r.Runs = slices.Concat(r.Runs, fixture.Runs(fixture.Army(1), fmt.Sprint("build", build), 1000), fixture.Runs(fixture.Case("other", nil), fmt.Sprint("build", build), 1000))
	}
	report := newDocument(New(r))
	fixture.MustSay(t, strings.Join(report.Omissions, " "), "no room for the table “Lead over each other")
	if len(report.HeadToHead) > 0 || len(report.Tables) != 1 {
		t.Errorf("%d tables of leads, and %d summaries", len(report.HeadToHead), len(report.Tables))
	}
}

// wanderers is a replay of units that walk about, of which each client knows
// the first enemy, and the rest too if they leak.
func wanderers(units, frames int, leak bool) *results.Replay {
	random := rand.New(rand.NewPCG(1, 2))
	replay := &results.Replay{Board: results.Board{Width: 32, Height: 24, Blocked: make([]byte, 32*24/8), Sight: []float64{4}}, UnitStride: 1}
	replay.Blocked[40] = 0xff
	var world [2]results.Dots
	for p := range world {
		for id := range int32(units) {
			world[p] = append(world[p], 3*id, 0, random.Int32N(32*results.ReplayScale), random.Int32N(24*results.ReplayScale))
		}
	}
	for n := range frames {
		frame := results.Frame{At: float64(n) / 10, Down: uint64(1000 * n), Up: uint64(10 * n), World: make([]results.Dots, 2), Clients: make([]results.ClientFrame, 2)}
		for p := range world {
			for i := 0; i < len(world[p]); i += 4 {
				world[p][i+2] += random.Int32N(21) - 10
				world[p][i+3] += random.Int32N(21) - 10
			}
			frame.World[p] = append(results.Dots{}, world[p]...)
			frame.Clients[p].Own, frame.Clients[1-p].Enemies = frame.World[p], frame.World[p][:4]
			if leak {
				frame.Clients[1-p].Hidden = frame.World[p][4:]
			}
		}
		replay.Frames = append(replay.Frames, frame)
	}
	return replay
}

func newDir(tb testing.TB) *results.Dir {
	tb.Helper()
	dir, err := results.Create(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(dir.Close)
	return dir
}
