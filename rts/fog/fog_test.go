package fog_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/fog"
)

// Players 1 and 2 are allied against 3. The second field is private.
var rules = &rts.Rules{
	Game: rts.ExternalGame, Teams: []rts.Team{0, 0, 1}, Kinds: []rts.Kind{{Sight: 10}},
	Fields: []rts.Field{{Name: "health"}, {Name: "ammo", Private: true}},
}

type seenUnit struct {
	rts.Unit
	seenBy rts.PlayerSet
}

func unit(id rts.UnitID, owner rts.Owner, x int32, seenBy rts.PlayerSet, fields ...int32) seenUnit {
	return seenUnit{rts.Unit{ID: id, Owner: owner, Pos: rts.Vec{X: x}, Fields: rts.NewValues(fields...)}, seenBy}
}

func frameOf(tick rts.Tick, units ...seenUnit) *fog.Frame {
	frame := &fog.Frame{Tick: tick}
	for _, u := range slices.SortedFunc(slices.Values(units), func(a, b seenUnit) int { return int(a.ID) - int(b.ID) }) {
		frame.Units, frame.SeenBy = append(frame.Units, u.Unit), append(frame.SeenBy, u.seenBy)
	}
	return frame
}

func ids(units []rts.Unit) (ids []rts.UnitID) {
	for _, u := range units {
		ids = append(ids, u.ID)
	}
	return ids
}

func TestAPlayerSeesWhatItsTeamSeesWithoutPrivateFields(t *testing.T) {
	view := fog.NewObserver(rules, rts.Red, rts.Privileges{}).Look(frameOf(0,
		unit(10, 3, 4, 0b010, 50, 7), unit(11, 1, 1, 0, 90, 7), unit(12, 2, 3, 0, 80, 7),
		unit(13, 3, 5, 0b100), unit(14, rts.Nobody, 2, 0b001), unit(15, rts.Nobody, 6, 0)))
	want := &rts.View{
		Own:     []rts.Unit{unit(0, 1, 1, 0, 90, 7).Unit},
		Enemies: []rts.Unit{unit(0, rts.Nobody, 2, 0).Unit, unit(1, 2, 3, 0, 80).Unit, unit(2, 3, 4, 0, 50).Unit},
	}
	if diff := cmp.Diff(want, view); diff != "" {
		t.Error(diff)
	}
}

func TestIDsThroughAUnitsLife(t *testing.T) {
	type lists struct{ Own, Enemies []rts.UnitID }
	own, enemy := func(id rts.UnitID) lists { return lists{Own: []rts.UnitID{id}} }, func(id rts.UnitID) lists { return lists{Enemies: []rts.UnitID{id}} }
	sightings, stable := fog.NewObserver(rules, rts.Red, rts.Privileges{}), fog.NewObserver(rules, rts.Red, rts.Privileges{StableIDs: true})
	for tick, step := range []struct {
		name         string
		units        []seenUnit
		want, stable lists
	}{
		{"sighted", []seenUnit{unit(7, 3, 0, 1)}, enemy(0), enemy(7)},
		{"hidden", []seenUnit{unit(7, 3, 0, 0)}, lists{}, lists{}},
		{"sighted again", []seenUnit{unit(7, 3, 0, 1)}, enemy(1), enemy(7)},
		{"captured by an ally", []seenUnit{unit(7, 2, 0, 0)}, enemy(1), enemy(7)},
		{"captured", []seenUnit{unit(7, 1, 0, 0)}, own(0), own(7)},
		{"gone", nil, lists{}, lists{}},
		{"back", []seenUnit{unit(3, 3, 0, 0), unit(7, 1, 0, 0)}, own(1), own(7)},
		{"lost", []seenUnit{unit(7, 3, 0, 1)}, enemy(2), enemy(7)},
	} {
		for observer, want := range map[*fog.Observer]lists{sightings: step.want, stable: step.stable} {
			view := observer.Look(frameOf(rts.Tick(tick), step.units...))
			if diff := cmp.Diff(want, lists{ids(view.Own), ids(view.Enemies)}); diff != "" {
				t.Errorf("%s: %s", step.name, diff)
			}
		}
	}
}

// The same events are played with the enemy's units numbered in other orders, and
// with other private fields. Positions are few, so units often look alike.
func TestViewsShowNothingOfTheGamesNumbering(t *testing.T) {
	const units = 12
	play := func(seed, numbering uint64) (views []rts.View) {
		events, secrets := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(numbering, 1))
		order := secrets.Perm(units)
		observer := fog.NewObserver(rules, rts.Red, rts.Privileges{})
		for tick := range rts.Tick(30) {
			var all []seenUnit
			for _, id := range order {
				if events.IntN(8) > 0 {
					seenBy := rts.PlayerSet(min(events.IntN(6), 1))
					all = append(all, unit(rts.UnitID(id), 3, events.Int32N(2), seenBy, events.Int32N(2), secrets.Int32N(9)))
				}
			}
			var view rts.View
			view.Set(observer.Look(frameOf(tick, all...)))
			views = append(views, view)
		}
		return views
	}
	for seed := range uint64(50) {
		if diff := cmp.Diff(play(seed, 1), play(seed, 2)); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

func TestOrdersAreTranslatedBothWays(t *testing.T) {
	observer := fog.NewObserver(rules, rts.Red, rts.Privileges{})
	observer.Look(frameOf(0, unit(20, 3, 0, 1), unit(21, 1, 0, 0), unit(22, 1, 0, 0), unit(23, 3, 1, 1)))
	inMatch := rts.Order{Units: []rts.UnitID{22, 21}, Aim: rts.AtEnemy, Target: 23}
	inView := rts.Order{Units: []rts.UnitID{1, 0}, Aim: rts.AtEnemy, Target: 1}
	if got, ok := observer.ToView(inMatch); !ok || !got.Equal(inView) {
		t.Errorf("ToView gave %+v, %v", got, ok)
	}
	if got, ok := observer.ToMatch(inView); !ok || !got.Equal(inMatch) {
		t.Errorf("ToMatch gave %+v, %v", got, ok)
	}

	observer.Look(frameOf(1, unit(22, 1, 0, 0), unit(23, 3, 1, 1)))
	if got, ok := observer.ToMatch(inView); !ok || !slices.Equal(got.Units, []rts.UnitID{22}) {
		t.Errorf("with one unit dead, ToMatch gave %+v, %v", got, ok)
	}
	observer.Look(frameOf(2, unit(22, 1, 0, 0), unit(23, 3, 1, 0)))
	if _, ok := observer.ToMatch(inView); ok {
		t.Error("an order follows its target into the fog")
	}
	if got, _ := observer.ToView(inMatch); got.Aim != rts.AtNothing || got.Target != 0 {
		t.Errorf("a hidden target is named: %+v", got)
	}
}

// Blue is in a team with red, which stands for both.
func TestSightReachesAsFarAsTheKindSays(t *testing.T) {
	frame := frameOf(0, unit(0, 1, 0, 0), unit(1, 3, 10, 0), unit(2, rts.Nobody, 11, 0), unit(3, 2, 40, 0b111))
	new(fog.Sight).Fill(rules, frame)
	if want := []rts.PlayerSet{0b101, 0b101, 0b100, 0b001}; !slices.Equal(frame.SeenBy, want) {
		t.Errorf("got %b, want %b", frame.SeenBy, want)
	}
}

func TestAWrongFrameIsNamed(t *testing.T) {
	for want, spoil := range map[string]func(*fog.Frame){
		"ascending order of ID": func(f *fog.Frame) { slices.Reverse(f.Units) },
		"each once":             func(f *fog.Frame) { f.Units[1].ID = f.Units[0].ID },
		"tick 0 twice":          func(f *fog.Frame) { f.Tick = 0 },
		"0 entries in SeenBy":   func(f *fog.Frame) { f.SeenBy = nil },
		"has kind 99":           func(f *fog.Frame) { f.Units[0].Kind = 99 },
		"has owner 15":          func(f *fog.Frame) { f.Units[0].Owner = 15 },
	} {
		t.Run(want, func(t *testing.T) {
			observer := fog.NewObserver(rules, rts.Red, rts.Privileges{})
			observer.Look(frameOf(0))
			frame := frameOf(1, unit(1, 1, 0, 0), unit(2, 1, 0, 0))
			spoil(frame)
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("the panic is %q", got)
				}
			}()
			observer.Look(frame)
		})
	}
}
