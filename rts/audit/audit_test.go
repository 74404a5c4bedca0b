package audit_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/audit"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/catalogue"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/command"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/state"
)

var (
	allOrders = rts.Privileges{AllOrders: true}
	stableIDs = rts.Privileges{StableIDs: true}
	quick     = audit.Options{Seed: 1, Twins: audit.MinTwins}
)

func run(t *testing.T, protocol rts.Protocol, o audit.Options) audit.Report {
	t.Helper()
	report, err := audit.Run(t.Context(), protocol, o)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func inSight(view *rts.View, u rts.Unit) bool {
	return slices.ContainsFunc(view.Enemies, func(e rts.Unit) bool { return e.Pos == u.Pos })
}

// hiddenPlaces depends on which places are held, and not on by whom or how many.
func hiddenPlaces(view *rts.View) (sum int64) {
	held := map[rts.Vec]bool{}
	for _, u := range view.Opponent.Own {
		if !inSight(view, u) && !held[u.Pos] {
			held[u.Pos] = true
			sum += int64(u.Pos.X) + 31*int64(u.Pos.Y)
		}
	}
	return sum
}

func soldiers(view *rts.View) (n int) {
	for _, u := range view.Opponent.Own {
		if u.Kind == 0 {
			n++
		}
	}
	return n
}

func tellGoals() flaw {
	goals := map[rts.UnitID]grid.Tile{}
	return func(s *plainServer, view *rts.View) {
		for _, order := range view.Opponent.Orders {
			for _, id := range order.Units {
				goals[id] = order.To
			}
		}
		var sum int64
		for _, u := range view.Opponent.Own {
			if inSight(view, u) && !u.Vel.IsZero() {
				sum += int64(goals[u.ID].X) + 64*int64(goals[u.ID].Y)
			}
		}
		s.put(sum)
	}
}

func byLook(a, b rts.Unit) int {
	return cmp.Or(cmp.Compare(a.Pos.X, b.Pos.X), cmp.Compare(a.Pos.Y, b.Pos.Y), cmp.Compare(a.Vel.X, b.Vel.X),
		cmp.Compare(a.Vel.Y, b.Vel.Y), cmp.Compare(a.Kind, b.Kind))
}

// renumber hides stable IDs behind a new number at each sighting, as a
// simulation might. Units that appear together are numbered in the given order.
func renumber(order func(a, b rts.Unit) int, forget bool) func() flaw {
	return func() flaw {
		numbers, next := map[rts.UnitID]rts.UnitID{}, rts.UnitID(0)
		return func(s *plainServer, view *rts.View) {
			for id := range numbers {
				if _, found := rts.Find(view.Enemies, id); !found && forget {
					delete(numbers, id)
				}
			}
			enemies := slices.SortedStableFunc(slices.Values(view.Enemies), order)
			for i, u := range enemies {
				if _, known := numbers[u.ID]; !known {
					numbers[u.ID] = next
					next++
				}
				enemies[i].ID = numbers[u.ID]
			}
			slices.SortFunc(enemies, func(a, b rts.Unit) int { return cmp.Compare(a.ID, b.ID) })
			s.packet = s.packet[:0]
			s.put(int64(view.Tick))
			for _, u := range enemies {
				s.put(int64(u.ID), int64(u.Pos.X), int64(u.Pos.Y))
			}
		}
	}
}

func TestEachLeakIsCaughtAsItsOwnKind(t *testing.T) {
	for _, c := range []struct {
		name    string
		needs   rts.Privileges
		newFlaw func() flaw
		kind    audit.Kind
		how     audit.Difference
		// leaked is how many of the kind's four cases must show it; 0 is any.
		leaked int
	}{
		{"hidden places", allOrders, always(func(s *plainServer, v *rts.View) { s.put(hiddenPlaces(v)) }), audit.Position, audit.Bytes, 4},
		{"a tenth of a tile too much sight", allOrders, always(func(s *plainServer, v *rts.View) {
			const reach = rts.DefaultSight + rts.TileSize/10
			near := map[rts.Vec]bool{}
			for _, u := range v.Opponent.Own {
				if d := u.Pos.Sub(v.Own[0].Pos); d.Dot(d) <= reach*reach && !inSight(v, u) {
					near[u.Pos] = true
				}
			}
			var sum int64
			for pos := range near {
				sum += int64(pos.X) + 31*int64(pos.Y)
			}
			s.put(sum)
		}), audit.Position, audit.Bytes, 1},
		{"number of soldiers", allOrders, always(func(s *plainServer, v *rts.View) { s.put(int64(soldiers(v))) }), audit.Count, audit.Bytes, 4},
		{"goals of units in sight", allOrders, tellGoals, audit.Destination, audit.Bytes, 4},
		{"stable IDs", stableIDs, always(flawless), audit.Identity, audit.Bytes, 4},
		{"sightings numbered by looks, stacks by creation", stableIDs, renumber(byLook, true), audit.Identity, audit.Bytes, 2},
		{"sightings numbered by creation", stableIDs, renumber(func(_, _ rts.Unit) int { return 0 }, true), audit.Identity, audit.Bytes, 3},
		{"a number kept for a unit's return", stableIDs, renumber(byLook, false), audit.Identity, audit.Bytes, 3},
		{"only the size", allOrders, always(func(s *plainServer, v *rts.View) {
			s.packet = make([]byte, 1+soldiers(v))
		}), audit.Count, audit.Size, 4},
		{"only the timing, by microseconds", allOrders, always(func(s *plainServer, v *rts.View) {
			s.delay = time.Duration(hiddenPlaces(v)%97) * time.Microsecond
		}), audit.Position, audit.Timing, 4},
		{"only in the handshake", allOrders, always(func(s *plainServer, v *rts.View) {
			if v.Tick == 0 {
				s.put(int64(soldiers(v)))
			}
		}), audit.Count, audit.Bytes, 4},
		{"only by a last packet", allOrders, always(func(s *plainServer, v *rts.View) {
			if v.Tick > 0 && (v.Tick != 100 || soldiers(v)%2 == 0) {
				s.packet = nil
			}
		}), audit.Count, audit.Presence, 0},
		{"only by a stall", allOrders, always(func(s *plainServer, v *rts.View) {
			s.stalled = v.Tick == 50 && soldiers(v)%2 == 0
		}), audit.Count, audit.Timing, 0},
		{"only by when the player's orders are applied", allOrders, always(func(s *plainServer, v *rts.View) {
			s.holding = int(v.Tick)%2 == soldiers(v)%2
		}), audit.Count, audit.Bytes, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			report := run(t, plain(c.needs, c.newFlaw), quick)
			if !slices.Equal(report.Leaks, []audit.Kind{c.kind}) {
				t.Fatalf("leaks %v, want only %s: %v", report.Leaks, c.kind, report.Findings)
			}
			f := report.Findings[slices.Index(audit.Kinds(), c.kind)]
			if f.Evidence.Difference != c.how || c.leaked > 0 && f.Leaked != c.leaked {
				t.Errorf("got %v; want %d pairs and a difference in %s", f, c.leaked, c.how)
			}
			if unexplained := report.Unexplained(); unexplained != nil {
				t.Errorf("%v is not put down to the declared privileges", unexplained)
			}
		})
	}
}

func TestPrivilegesThatAreNotUsedLeakNothing(t *testing.T) {
	report := run(t, general(allOrders, always(flawless)), audit.Options{Seed: 2, Twins: 16})
	for _, f := range report.Findings {
		if f.Leaked > 0 || f.Pairs != 16 || f.Packets < 20*f.Pairs || f.Discarded > f.Pairs/4 {
			t.Errorf("%v, with %d packets and %d pairs discarded", f, f.Packets, f.Discarded)
		}
	}
}

// A protocol with no privileges can still leak, through what its two server ends
// share. This one sends each player the size of the other's last packet.
func TestSharedStateIsAnUnexplainedLeak(t *testing.T) {
	var sizes [rts.Players]int
	report := run(t, plain(rts.Privileges{}, func() flaw {
		sizes = [rts.Players]int{}
		return func(s *plainServer, _ *rts.View) {
			sizes[s.cfg.Player] = len(s.packet)
			s.packet = s.packet[:2]
			s.put(int64(sizes[s.cfg.Player.Opponent()]))
		}
	}), quick)
	if !slices.Contains(report.Unexplained(), audit.Count) {
		t.Errorf("unexplained leaks are %v, without count", report.Unexplained())
	}
}

func TestRareCircumstancesAreCovered(t *testing.T) {
	for name, when := range map[string]func(*plainServer, *rts.View) bool{
		"red's view":          func(s *plainServer, _ *rts.View) bool { return s.cfg.Player == rts.Red },
		"blue's view":         func(s *plainServer, _ *rts.View) bool { return s.cfg.Player == rts.Blue },
		"a long silence":      func(s *plainServer, v *rts.View) bool { return s.cfg.Rules.Time(v.Tick) > 22*time.Second },
		"a crowd":             func(_ *plainServer, v *rts.View) bool { return len(v.Own) > 32 },
		"an order to a group": func(_ *plainServer, v *rts.View) bool { return len(v.Orders) > 0 && len(v.Orders[0].Units) > 2 },
	} {
		t.Run(name, func(t *testing.T) {
			report := run(t, plain(allOrders, always(func(s *plainServer, v *rts.View) {
				if when(s, v) {
					s.put(int64(soldiers(v)))
				}
			})), audit.Options{Twins: 11})
			if !slices.Equal(report.Leaks, []audit.Kind{audit.Count}) {
				t.Errorf("leaks %v, want count", report.Leaks)
			}
		})
	}
}

func TestInconclusiveIsNotAPass(t *testing.T) {
	var nonce int64
	for name, c := range map[string]struct {
		flaw flaw
		want string
	}{
		"no order is ever applied": {func(s *plainServer, _ *rts.View) { s.holding = true }, "did not differ in position"},
		"nothing is sent":          {func(s *plainServer, _ *rts.View) { s.packet = nil }, "sent the player nothing"},
		"never the same twice":     {func(s *plainServer, _ *rts.View) { nonce++; s.put(nonce) }, "played twice"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := audit.Run(t.Context(), plain(rts.Privileges{}, always(c.flaw)), quick)
			if !errors.Is(err, audit.ErrInconclusive) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want it inconclusive with %q", err, c.want)
			}
		})
	}
}

func TestErrors(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	good := plain(rts.Privileges{}, always(flawless))
	oversized := plain(rts.Privileges{}, always(func(s *plainServer, _ *rts.View) {
		s.port.Send(rts.Datagram, make([]byte, rts.MaxDatagram+1))
	}))
	for _, c := range []struct {
		ctx      context.Context
		protocol rts.Protocol
		twins    int
		want     string
	}{
		{t.Context(), good, audit.MinTwins - 1, "outside 4 to"},
		{t.Context(), good, audit.MaxTwins + 1, "outside 4 to"},
		{t.Context(), rts.Protocol{Name: "empty"}, 0, "needs NewClient"},
		{t.Context(), oversized, 0, "over the limit"},
		{cancelled, good, 0, context.Canceled.Error()},
	} {
		if _, err := audit.Run(c.ctx, c.protocol, audit.Options{Twins: c.twins}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestTheSeedDecidesTheReport(t *testing.T) {
	first := run(t, state.Protocol(), quick)
	if again := run(t, state.Protocol(), quick); !reflect.DeepEqual(first, again) {
		t.Errorf("one seed gave\n%v\nand\n%v", first, again)
	}
	if other := run(t, state.Protocol(), audit.Options{Seed: 2, Twins: quick.Twins}); reflect.DeepEqual(first, other) {
		t.Error("another seed gave the same report")
	}
	for _, packet := range first.Findings[3].Evidence.Twins {
		if !strings.HasPrefix(packet.Text, "Server-Send") || len(packet.Hex) != 2*packet.Size {
			t.Errorf("the evidence is %+v", packet)
		}
	}
}

// Each protocol leaks all that it asks to know, and nothing else.
func TestCatalogue(t *testing.T) {
	for _, entry := range catalogue.All() {
		t.Run(entry.Name, func(t *testing.T) {
			t.Parallel()
			for _, f := range run(t, entry.Protocol, audit.Options{Seed: 3, Twins: 8}).Findings {
				if f.Pairs > 0 && (f.Leaked > 0) != f.Declared {
					t.Errorf("%v, though declared is %t", f, f.Declared)
				}
			}
		})
	}
}

func ExampleRun() {
	report, err := audit.Run(context.Background(), command.Protocol(), audit.Options{Twins: 8})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("leaks:", report.Leaks, "unexplained:", report.Unexplained())
	// Output: leaks: [identity] unexplained: []
}

func TestParallelGivesTheSameReportOrError(t *testing.T) {
	parallel := quick
	parallel.Parallel = 3
	if got, want := run(t, state.Protocol(), parallel), run(t, state.Protocol(), quick); !reflect.DeepEqual(got, want) {
		t.Errorf("in parallel the report is %v, and not %v", got, want)
	}
	mute := state.Protocol()
	newServer := mute.NewServer
	mute.NewServer = func(config rts.Config, port rts.ServerPort) rts.Server { return newServer(config, mutePort{port}) }
	_, want := audit.Run(t.Context(), mute, quick)
	_, got := audit.Run(t.Context(), mute, parallel)
	if got == nil || want == nil || got.Error() != want.Error() {
		t.Errorf("in parallel the error is %v, and not %v", got, want)
	}
}

type mutePort struct{ rts.ServerPort }

func (mutePort) Send(rts.Channel, []byte) {}
