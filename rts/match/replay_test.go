package match_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/catalogue"
	"github.com/rtsmeasure/rtsmeasure/rts/virtual"
)

// skirmish is two units a side, which come into each other's sight.
func skirmish(tb testing.TB) *rts.Setup {
	m, err := grid.New(16, 4, nil)
	if err != nil {
		tb.Fatal(err)
	}
	click := func(x int16, units ...rts.UnitID) []rts.Click {
		return []rts.Click{{At: 50 * time.Millisecond, Order: rts.Order{Units: units, To: grid.Tile{X: x, Y: 2}}}}
	}
	return &rts.Setup{
		Rules:    rts.Rules{Map: m, TickRate: 10, Kinds: []rts.Kind{{Name: "unit", Speed: rts.DefaultSpeed, Sight: rts.DefaultSight}}},
		Duration: 800 * time.Millisecond,
		Units:    [rts.MaxPlayers][]rts.Placement{{{Tile: grid.Tile{X: 2}}, {Tile: grid.Tile{X: 3}}}, {{Tile: grid.Tile{X: 11}}, {Tile: grid.Tile{X: 12}}}},
		Scripts:  [rts.MaxPlayers][]rts.Click{click(9, 0, 1), click(5, 1)},
	}
}

// witness holds a replay to what it promises its listener.
type witness struct {
	testing.TB
	m      *grid.Map
	last   time.Duration
	clicks int
}

func (w *witness) Sighted(at time.Duration, _ rts.UnitID) {
	if at < w.last {
		w.Errorf("%v comes after %v", at, w.last)
	}
	w.last = at
}

func (w *witness) Clicked(at time.Duration, order rts.Order) {
	w.Sighted(at, 0)
	w.clicks++
	if !w.m.Contains(order.To) || len(order.Units) == 0 {
		w.Errorf("nobody could give the order %v", order)
	}
}

// replay plays red's log as the scorer does, and counts its clicks.
func replay(tb testing.TB, protocol rts.Protocol, setup *rts.Setup, log []byte) (clicks int, err error) {
	rules, w := &setup.Rules, &witness{TB: tb, m: setup.Rules.Map}
	r, err := match.NewReplay(protocol, rts.Config{Rules: rules, Finder: grid.NewFinder(rules.Map)}, bytes.NewReader(log), w)
	for at := time.Duration(0); at < setup.Duration && err == nil; at += rules.Time(1) {
		if err = r.Until(at); err == nil {
			r.Client.Draw(r.Clock(at), new(rts.View))
		}
	}
	if err == nil {
		err = r.Until(rts.Never)
	}
	return w.clicks, err
}

func logOf(tb testing.TB, protocol rts.Protocol, setup *rts.Setup) []byte {
	m, err := virtual.Play(virtual.Options{Protocol: protocol, Setup: setup, Link: virtual.Link{Delay: 20 * time.Millisecond}})
	if err != nil {
		tb.Fatal(err)
	}
	return m.Logs[rts.Red].Bytes()
}

func TestADamagedLogIsRefused(t *testing.T) {
	const stream, datagram, roundTrip, start, order, wake = 1, 2, 3, 4, 5, 6
	event := func(kind byte, at time.Duration, body ...byte) []byte {
		return append(append(binary.AppendUvarint([]byte{kind}, uint64(at)), byte(len(body))), body...)
	}
	entry, err := catalogue.Find("command")
	if err != nil {
		t.Fatal(err)
	}
	begun := slices.Concat(event(roundTrip, 0), event(start, time.Second))
	for want, events := range map[string][][]byte{
		"not a client's log":      {event(wake, 0)},
		"round trip is -1ns":      {event(roundTrip, -1)},
		"ends before the match":   {event(roundTrip, 0), event(wake, 0)},
		"cut off":                 {begun, event(stream, time.Second, 1, 2)[:7]},
		"begins twice":            {begun, begun},
		"unknown kind 9":          {begun, event(9, time.Second)},
		"1s comes after 2s":       {begun, event(wake, 2*time.Second), event(wake, time.Second)},
		"25h0m0s is not within":   {begun, event(wake, 25*time.Hour)},
		"is not within":           {event(roundTrip, 0), event(start, rts.Never)},
		"does not use":            {begun, event(datagram, time.Second, 0)},
		"off the map":             {begun, event(order, time.Second, 16, 0, 0)},
		"unit 0 twice":            {begun, event(order, time.Second, 1, 1, 0, 0)},
		"an order cannot be read": {begun, event(order, time.Second, 1)},
		"cannot be read":          {begun, event(order, time.Second, 0x81, 0x80, 4, 1, 0)},
	} {
		if _, err := replay(t, entry.Protocol, skirmish(t), slices.Concat(events...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzReplay(f *testing.F) {
	setup, protocols := skirmish(f), catalogue.All()
	for i, entry := range protocols {
		log := logOf(f, entry.Protocol, setup)
		if clicks, err := replay(f, entry.Protocol, setup, log); clicks != 1 || err != nil {
			f.Fatalf("%s: %d clicks, %v", entry.Name, clicks, err)
		}
		f.Add(uint8(i), log)
	}
	f.Fuzz(func(t *testing.T, protocol uint8, log []byte) {
		_, _ = replay(t, protocols[int(protocol)%len(protocols)].Protocol, setup, log)
	})
}
