package score_test

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/internal/score/scoretest"
	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
	"github.com/rtsmeasure/rtsmeasure/rts/virtual"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// plain sends each view and order whole, and draws the last view that it got,
// moved on by half a tick. Every figure for it can be worked out by hand.
type plain struct {
	wire.Passive
	rules  *rts.Rules
	silent bool
	server rts.ServerPort
	client rts.ClientPort
	view   rts.View
}

func plainProtocol(silent, stableIDs bool) rts.Protocol {
	return rts.Protocol{
		Channels: rts.Stream | rts.Datagram, Needs: rts.Privileges{StableIDs: stableIDs},
		NewServer: func(_ rts.Config, port rts.ServerPort) rts.Server { return &plain{silent: silent, server: port} },
		NewClient: func(cfg rts.Config, port rts.ClientPort) rts.Client { return &plain{rules: cfg.Rules, client: port} },
	}
}

func (p *plain) Show(_ time.Duration, view *rts.View) {
	if data, _ := json.Marshal(view); !p.silent {
		p.server.Send(rts.Datagram, data)
	}
}

func (p *plain) Order(_ time.Duration, order rts.Order) {
	data, _ := json.Marshal(order)
	p.client.Send(rts.Datagram, data)
}

func (p *plain) Receive(_ time.Duration, _ rts.Channel, data []byte) error {
	if p.server != nil {
		var order rts.Order
		err := json.Unmarshal(data, &order)
		p.server.Submit(order)
		return err
	}
	var view rts.View
	err := json.Unmarshal(data, &view)
	for was, is := range wire.Pairs(p.view.Enemies, view.Enemies) {
		if was == nil {
			p.client.Sighted(is.ID)
		}
	}
	p.view = view
	return err
}

func (p *plain) ViewAt(_ rts.Tick, into *rts.View) { into.Set(&p.view) }

func (p *plain) Draw(_ time.Duration, into *rts.View) {
	into.Set(&p.view)
	p.rules.Extrapolate(into.Own, p.rules.Time(1)/2)
	p.rules.Extrapolate(into.Enemies, p.rules.Time(1)/2)
}

// passBy is 200 ticks of 100 ms. Red's unit, which sees nothing, is ordered at
// 30 ms to go 30 tiles in a line at a quarter of a tile a tick. Blue's sees 2
// tiles to either side, so it has red's in sight for 17 ticks.
func passBy(t *testing.T) *rts.Setup {
	t.Helper()
	m, err := grid.New(32, 1, func(grid.Tile) bool { return false })
	if err != nil {
		t.Fatal(err)
	}
	return &rts.Setup{
		Rules:    rts.Rules{Map: m, TickRate: 10, Kinds: []rts.Kind{{Speed: 640}, {Sight: 2 * rts.TileSize}}},
		Duration: 20 * time.Second,
		Units:    [rts.MaxPlayers][]rts.Placement{{{}}, {{Kind: 1, Tile: grid.Tile{X: 10}}}},
		Scripts:  [rts.MaxPlayers][]rts.Click{{{At: 30 * time.Millisecond, Order: rts.Order{Units: []rts.UnitID{0}, To: grid.Tile{X: 30}}}}},
	}
}

func scoreMatch(t *testing.T, protocol rts.Protocol, delay time.Duration, recorder *score.ReplayRecorder) *results.View {
	t.Helper()
	return scoreOptions(t, virtual.Options{Protocol: protocol, Setup: passBy(t), Link: virtual.Link{Delay: delay}}, recorder)
}

func scoreOptions(t *testing.T, o virtual.Options, recorder *score.ReplayRecorder) *results.View {
	t.Helper()
	m, err := virtual.Play(o)
	if err != nil {
		t.Fatal(err)
	}
	played := scoretest.Played(o, m)
	played.End = played.Source.Duration
	views, err := score.CompareViews(played, recorder)
	if err != nil {
		t.Fatal(err)
	}
	return views.All
}

func expect(t *testing.T, name string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 1e-9 {
		t.Errorf("%s is %v, want %v", name, got, want)
	}
}

// Red's unit sees blue's on the one tick on which it stands on top of it.
const entitled = 2*200 + 17 + 1

func TestPerfectProtocol(t *testing.T) {
	for _, stableIDs := range []bool{false, true} {
		v := scoreMatch(t, plainProtocol(false, stableIDs), 0, nil)
		expect(t, "error", *v.ErrorMean, 0)
		expect(t, "missing", v.Missing, 0)
		expect(t, "ghost", v.Ghost, 0)
		expect(t, "sightings", float64(v.Sightings), 2)
		expect(t, "reveal", *v.RevealP99, 0)
		expect(t, "order", *v.OrderP50, 70)
		if !*v.ExactAtEnd {
			t.Error("not exact at the end")
		}
	}
}

func TestFixedDelay(t *testing.T) {
	for _, stableIDs := range []bool{false, true} {
		// In the middle of a tick the client has the view of three ticks before.
		v := scoreMatch(t, plainProtocol(false, stableIDs), 290*time.Millisecond, nil)
		expect(t, "missing", v.Missing, (3+1.0)/entitled)
		expect(t, "ghost", v.Ghost, (3+1.0)/entitled)
		expect(t, "reveal p50", *v.RevealP50, 290)
		expect(t, "reveal p99", *v.RevealP99, 290)
		expect(t, "unrevealed", *v.Unrevealed, 0)
		expect(t, "order", *v.OrderP50, 370)
		// Each of red's 120 steps is drawn 3 ticks late by red, and blue draws it
		// three steps behind for 14 ticks.
		expect(t, "error", *v.ErrorMean, (120*3+14*3)*0.25/(entitled-4))
	}
}

func TestOrdersThatAreNeverApplied(t *testing.T) {
	if v := scoreMatch(t, plainProtocol(false, false), 25*time.Second, nil); v.Unapplied != 1 || v.OrderP50 != nil {
		t.Errorf("with no order applied, got %+v", v)
	}

	// The link goes dead after the first order. The last has waited too little to count.
	setup := passBy(t)
	for _, at := range []time.Duration{5 * time.Second, 10 * time.Second, 19_990 * time.Millisecond} {
		setup.Scripts[rts.Red] = append(setup.Scripts[rts.Red], rts.Click{At: at, Order: rts.Order{Units: []rts.UnitID{0}}})
	}
	v := scoreOptions(t, virtual.Options{Protocol: plainProtocol(false, false), Setup: setup, AfterTick: func(m *virtual.Match) error {
		m.Conns[rts.Red].Link.Loss = 1
		return nil
	}}, nil)
	expect(t, "unapplied", float64(v.Unapplied), 3)
	expect(t, "order p50", *v.OrderP50, 10_000)
	expect(t, "order p99", *v.OrderP99, 15_000)
}

func TestSilentProtocol(t *testing.T) {
	v := scoreMatch(t, plainProtocol(true, false), 0, nil)
	expect(t, "missing", v.Missing, 1)
	expect(t, "ghost", v.Ghost, 0)
	expect(t, "unrevealed", *v.Unrevealed, 1)
	// Blue's sighting begins on tick 1 + 32, and waits until the end.
	expect(t, "reveal", *v.RevealP99, 20_000-3300)
	if v.ErrorMean != nil || *v.ExactAtEnd {
		t.Errorf("got %+v", v)
	}
}

func TestReplayShowsTheThreeViews(t *testing.T) {
	recorder := score.NewReplayRecorder(match.Simulate(passBy(t)))
	scoreMatch(t, plainProtocol(false, false), 290*time.Millisecond, recorder)
	recorder.Count(time.Second, rts.Down, 100)
	recorder.Count(time.Minute, rts.Down, 10)
	frames := recorder.Finish().Frames
	// Tick 45: red's unit has taken 41.5 steps, and blue draws it 3 behind.
	frame := frames[44]
	const step, centre = results.ReplayScale / 4, results.ReplayScale / 2
	if x, drawn := frame.World[rts.Red][2], frame.Clients[rts.Blue].Enemies[2]; x != centre+41*step+step/2 || drawn != x-3*step {
		t.Errorf("got %+v", frame)
	}
	if frames[0].Down != 0 || frame.Down != 100 || frames[len(frames)-1].Down != 110 {
		t.Errorf("the counters read %d, %d and %d", frames[0].Down, frame.Down, frames[len(frames)-1].Down)
	}
}

func TestASightingBetweenTwoUpdatesDoesNotCount(t *testing.T) {
	// Red sees blue only on tick 41, and blue sees red for 17 ticks.
	protocol := plainProtocol(true, false)
	protocol.Can.SendRate = true
	v := scoreOptions(t, virtual.Options{Protocol: protocol, Setup: passBy(t), Fidelity: rts.Fidelity{SendRate: 1}}, nil)
	expect(t, "sightings", float64(v.Sightings), 1)
}
