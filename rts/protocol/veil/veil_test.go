package veil

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/virtual"
)

func rulesFor(tb testing.TB, rows ...string) rts.Rules {
	tb.Helper()
	terrain, err := grid.FromRows(len(rows[0]), rows)
	if err != nil {
		tb.Fatal(err)
	}
	return rts.Rules{Map: terrain, TickRate: rts.DefaultTickRate, Kinds: []rts.Kind{{Speed: rts.DefaultSpeed, Sight: rts.DefaultSight}}}
}

func configFor(rules *rts.Rules) rts.Config {
	return rts.Config{Rules: rules, Finder: grid.NewFinder(rules.Map)}
}

func tile(x, y int16) grid.Tile { return grid.Tile{X: x, Y: y} }

// duel has one unit a side. Red's is sent to each tile in turn, a while apart.
func duel(rules rts.Rules, red, blue grid.Tile, apart time.Duration, goals ...grid.Tile) *rts.Setup {
	setup := &rts.Setup{Rules: rules, Units: [rts.MaxPlayers][]rts.Placement{{{Tile: red}}, {{Tile: blue}}}}
	for _, goal := range goals {
		setup.Scripts[rts.Red] = append(setup.Scripts[rts.Red], rts.Click{At: setup.Duration + 10*time.Millisecond, Order: rts.Order{Units: []rts.UnitID{0}, To: goal}})
		setup.Duration += apart
	}
	return setup
}

// recordTexts returns what the decoder makes of the records of a match, after set-up.
func recordTexts(t *testing.T, setup *rts.Setup, link virtual.Link) (texts [rts.Players][]string) {
	t.Helper()
	protocol := Protocol()
	decoders := [...]rts.Decoder{protocol.NewDecoder(configFor(&setup.Rules)), protocol.NewDecoder(configFor(&setup.Rules))}
	_, err := virtual.Play(virtual.Options{Protocol: protocol, Setup: setup, Link: link, Tap: func(m *virtual.Match, p virtual.Packet) {
		if err := decoders[p.Player].Decode(p.Direction, p.Channel, p.Data, func(message rts.Message) {
			if m.Zero != rts.Never && strings.HasPrefix(message.Text, "tick") {
				texts[p.Player] = append(texts[p.Player], message.Text)
			}
		}); err != nil {
			t.Error(err)
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

func expectRecords(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("got records\n%s\nwant ones with %q", strings.Join(got, "\n"), want)
	}
}

func openGround(tb testing.TB) rts.Rules {
	return rulesFor(tb, slices.Repeat([]string{strings.Repeat(".", 32)}, 8)...)
}

func TestAPassCostsOneRecordForEachSighting(t *testing.T) {
	got := recordTexts(t, duel(openGround(t), tile(1, 2), tile(15, 5), 11*time.Second, tile(30, 2)), clean.Link)
	expectRecords(t, got[rts.Red], "orders accounted for: 1", "enemy new: 0 at (15.50, 5.50)")
	expectRecords(t, got[rts.Blue], "heading +26,+0")
}

func TestOnlyTheFirstOrderCostsARecord(t *testing.T) {
	setup := duel(openGround(t), tile(1, 2), tile(30, 5), 777*time.Millisecond, tile(9, 7), tile(0, 0), tile(5, 5), tile(8, 1), tile(2, 6))
	for _, speed := range []int32{rts.DefaultSpeed, rts.MaxSpeed} {
		setup.Rules.Kinds[0].Speed = speed
		for _, delay := range []time.Duration{0, 40 * time.Millisecond, 300 * time.Millisecond} {
			got := recordTexts(t, setup, virtual.Link{Delay: delay})
			expectRecords(t, got[rts.Red], "orders accounted for: 1")
			expectRecords(t, got[rts.Blue])
		}
	}
}

func TestAnIdleConnectionIsKeptAlive(t *testing.T) {
	setup := duel(openGround(t), tile(1, 2), tile(3, 5), 0)
	setup.Duration = 40 * time.Second
	expectRecords(t, recordTexts(t, setup, clean.Link)[rts.Red], "tick 450: as predicted", "tick 900: as predicted")
}

func TestTurnsThatTheTerrainForcesAreFree(t *testing.T) {
	rules := rulesFor(t,
		"......######",
		"#####.######",
		"#####.######",
		"#####.....##",
		"#########.##",
		"#########...",
	)
	rules.Kinds[0].Sight = rts.MaxSight
	got := recordTexts(t, duel(rules, tile(0, 0), tile(5, 2), 8*time.Second, tile(11, 5)), clean.Link)
	expectRecords(t, got[rts.Blue], "enemy corrected: 0 at (0.50, 0.50) heading +26,+0")
}

func TestTheSuiteEndsExact(t *testing.T) {
	t.Parallel()
	for n, cell := range bandwidthCells() {
		setup := build(t, cell, 1)
		setup.Duration = min(setup.Duration, 10*time.Second)
		if view := play(t, Protocol(), setup, clean.Link, 1).view; *view.ErrorMean > 1e-4 || view.Missing > 1e-4 || view.Ghost > 1e-4 {
			t.Errorf("%v on a clean link: error %g, missing %g, ghost %g", cell, *view.ErrorMean, view.Missing, view.Ghost)
		}
		play(t, Protocol(), setup, lossy.Link, uint64(n))
	}
}

// direct is a server and a client whose packets pass when exchange is called.
type direct struct {
	server   rts.Server
	client   rts.Client
	down, up mailbox
	// tap, if set, sees each packet before it is received.
	tap func(rts.Direction, []byte)
	// tolerated is an error that does not fail the test.
	tolerated error
}

type mailbox struct {
	packets   [][]byte
	submitted []rts.Order
}

func (m *mailbox) Send(_ rts.Channel, data []byte) { m.packets = append(m.packets, slices.Clone(data)) }
func (m *mailbox) Submit(order rts.Order)          { m.submitted = append(m.submitted, order) }
func (m *mailbox) Sighted(rts.UnitID)              {}

func newDirect(protocol rts.Protocol, rules *rts.Rules) *direct {
	return connectDirect(protocol, configFor(rules), configFor(rules))
}

func connectDirect(protocol rts.Protocol, server, client rts.Config) *direct {
	d := &direct{}
	d.server, d.client = protocol.NewServer(server, &d.down), protocol.NewClient(client, &d.up)
	return d
}

func (d *direct) exchange(t testing.TB, now time.Duration) {
	t.Helper()
	pass := func(from, to rts.End, box *mailbox, dir rts.Direction) {
		if from.Deadline() <= now {
			from.Wake(now)
		}
		for _, packet := range box.packets {
			if d.tap != nil {
				d.tap(dir, packet)
			}
			if err := to.Receive(now, rts.Datagram, packet); err != nil && !errors.Is(err, d.tolerated) {
				t.Fatal(err)
			}
		}
		box.packets = nil
	}
	for again := true; again; again = len(d.up.packets) > 0 || min(d.client.Deadline(), d.server.Deadline()) <= now {
		pass(d.client, d.server, &d.up, rts.Up)
		pass(d.server, d.client, &d.down, rts.Down)
	}
}

func (d *direct) expect(t *testing.T, view *rts.View) {
	t.Helper()
	var held rts.View
	d.client.(rts.Exact).ViewAt(view.Tick, &held)
	if !slices.Equal(held.Own, view.Own) || !slices.Equal(held.Enemies, view.Enemies) {
		t.Fatalf("the client holds\n%v, not\n%v", held, *view)
	}
}

func TestExtremeNumbersArriveExactly(t *testing.T) {
	rules, random := openGround(t), rand.New(rand.NewPCG(1, 1))
	number := func() int32 {
		return []int32{0, 1, -1, 26, math.MinInt32, math.MaxInt32, random.Int32N(4000), int32(random.Uint32())}[random.IntN(8)]
	}
	d, view := newDirect(Protocol(), &rules), &rts.View{}
	for ; view.Tick < 3000; view.Tick++ {
		for _, units := range []*[]rts.Unit{&view.Own, &view.Enemies} {
			*units = (*units)[:0]
			for _, id := range []rts.UnitID{0, 1, 2, 1 << 31, math.MaxUint32} {
				if random.IntN(3) > 0 {
					*units = append(*units, rts.Unit{ID: id, Pos: rts.Vec{X: number(), Y: number()}, Vel: rts.Vec{X: number(), Y: number()}})
				}
			}
		}
		view.Orders = slices.Repeat([]rts.Order{{Units: []rts.UnitID{1, 1, 9}, To: tile(int16(number()), 1)}}, random.IntN(2)*(maxForeignOrders+1))
		d.server.Show(rules.Time(view.Tick), view)
		d.exchange(t, rules.Time(view.Tick))
		d.expect(t, view)
	}
}

func TestAnOrderTooLateForTheLastTickIsDisowned(t *testing.T) {
	rules := openGround(t)
	d, view := newDirect(Protocol(), &rules), &rts.View{Own: []rts.Unit{{}}}
	for ; view.Tick < 2; view.Tick++ {
		view.Own[0].Pos = rts.Centre(tile(int16(view.Tick), 0))
		d.server.Show(rules.Time(view.Tick), view)
		d.exchange(t, rules.Time(view.Tick))
	}
	d.client.Order(rules.Time(1), rts.Order{Units: []rts.UnitID{0}, To: tile(9, 0)})
	d.server.Show(rules.Time(2), view)
	d.server.Finish(rules.Time(2))
	d.exchange(t, rules.Time(2))
	d.expect(t, view)
}

func TestUnitsThatMoveFromTheStartAreDrawnMoving(t *testing.T) {
	rules := openGround(t)
	d := newDirect(New(func(rts.Config) Predictor[struct{}] { return drifter{} }), &rules)
	view := &rts.View{Own: []rts.Unit{{Vel: rts.Vec{X: 26}}}}
	for ; view.Tick <= 10; view.Tick++ {
		view.Own[0].Pos.X = 26 * int32(view.Tick)
		d.server.Show(rules.Time(view.Tick), view)
		d.exchange(t, rules.Time(view.Tick))
	}
	var drawn rts.View
	if d.client.Draw(rules.Time(10), &drawn); !slices.Equal(drawn.Own, view.Own) {
		t.Errorf("drawn %v, not %v", drawn.Own, view.Own)
	}
}
