package wire

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/motion"
)

func openRules() *rts.Rules {
	terrain, _ := grid.New(40, 30, nil)
	return &rts.Rules{Map: terrain, TickRate: rts.DefaultTickRate, Kinds: []rts.Kind{{Speed: rts.DefaultSpeed}, {}, {Speed: rts.MaxSpeed}}}
}

// convey sends a view against a base, and returns what arrives and its size in bits.
func convey(t rapid.TB, base *Snapshot, view *rts.View, window int) (*Snapshot, int) {
	sender, receiver := NewDifference(openRules()), NewDifference(openRules())
	if news := sender.Find(base, view, window); news == base.Predicts(view) {
		t.Fatalf("Find and Predicts disagree")
	}
	var w Bits
	sender.Code(&w, base, window)
	r := Read(w.Bytes())
	receiver.Code(&r, base, window)
	var got, followed Snapshot
	r.Fail(receiver.Apply(base, &got))
	if err := r.End(); err != nil {
		t.Fatal(err)
	}
	followed.Follow(base, view)
	if got.Tick != view.Tick || !slices.Equal(got.Own, view.Own) || !slices.Equal(got.Enemies, view.Enemies) || got.next != followed.next {
		t.Fatalf("sent %+v, got %+v", view, got)
	}
	return &got, w.at
}

func TestDifferenceCarriesAnyNumbers(t *testing.T) {
	vec := rapid.Custom(func(t *rapid.T) rts.Vec { return rts.Vec{X: rapid.Int32().Draw(t, "x"), Y: rapid.Int32().Draw(t, "y")} })
	list := rapid.Custom(func(t *rapid.T) (units []rts.Unit) {
		ids := rapid.SliceOfDistinct(rapid.OneOf(rapid.Uint32Max(6), rapid.Uint32()), rapid.ID).Draw(t, "ids")
		for _, id := range slices.Sorted(slices.Values(ids)) {
			kind := rts.KindID(rapid.IntRange(0, 2).Draw(t, "kind"))
			units = append(units, rts.Unit{ID: rts.UnitID(id), Kind: kind, Pos: vec.Draw(t, "pos"), Vel: vec.Draw(t, "vel")})
		}
		return units
	})
	rapid.Check(t, func(t *rapid.T) {
		base := &Snapshot{}
		for range 3 {
			tick := base.Tick + rts.Tick(rapid.IntRange(0, 1<<20).Draw(t, "age"))
			view := &rts.View{Tick: tick, Own: list.Draw(t, "own"), Enemies: list.Draw(t, "enemies")}
			base, _ = convey(t, base, view, rapid.IntRange(1, 8).Draw(t, "window"))
		}
	})
}

// The size of every baseline rests on this: what the game's units really do is
// never spelt out in full, even when it is told some ticks late.
func TestOrdinaryMovesTakeAShortStep(t *testing.T) {
	rules := openRules()
	army := motion.NewArmy(rules, grid.NewFinder(rules.Map))
	army.Put(rts.Unit{Pos: rts.Centre(grid.Tile{X: 3, Y: 3})})
	// The second order comes on the tick of a landing, and the third turns it about.
	orders := map[rts.Tick]grid.Tile{5: {X: 4, Y: 3}, 15: {X: 1, Y: 3}, 30: {X: 12, Y: 7}}
	const window = 4
	var past []Snapshot
	steps := map[step]bool{}
	d := NewDifference(rules)
	for tick := range rts.Tick(200) {
		army.Step()
		if to, ok := orders[tick]; ok {
			army.Apply(rts.Order{Units: []rts.UnitID{0}, To: to})
		}
		view := &rts.View{Tick: tick, Enemies: army.Units}
		for age := 1; age <= min(window, len(past)); age++ {
			base := &past[len(past)-age]
			convey(t, base, view, age)
			if d.Find(base, view, age) {
				steps[d.lists[enemyList].changes[0].step] = true
			}
		}
		past = append(past, Snapshot{Tick: tick, Enemies: slices.Clone(army.Units)})
	}
	if steps[jump] || steps[steer] || !steps[0] || !steps[land] || !steps[octants+4] {
		t.Errorf("the steps were %v", steps)
	}
}

func TestUnitsThatCarryOnCostNothing(t *testing.T) {
	base, view := &Snapshot{}, &rts.View{Tick: 1}
	for id := range rts.UnitID(5000) {
		base.Own = append(base.Own, rts.Unit{ID: id, Vel: rts.Vec{X: 3}})
		view.Own = append(view.Own, rts.Unit{ID: id, Pos: rts.Vec{X: 3}, Vel: rts.Vec{X: 3}})
	}
	if _, size := convey(t, base, view, 1); size > 16 {
		t.Errorf("took %d bits", size)
	}
}

func TestEveryTableHasEveryStep(t *testing.T) {
	for _, classes := range slices.Concat(movingSteps[:], standingSteps[:]) {
		steps := slices.Sorted(slices.Values(slices.Concat(classes...)))
		if len(steps) != int(leave)+1 || len(slices.Compact(steps)) != int(leave)+1 {
			t.Errorf("%v does not have each step once", classes)
		}
	}
}

func FuzzDifference(f *testing.F) {
	base := Snapshot{Own: []rts.Unit{{ID: 1}, {ID: 4, Vel: rts.Vec{X: 26}}}, Enemies: []rts.Unit{{ID: 7, Kind: 2, Vel: rts.Vec{Y: -500}}}}
	f.Add([]byte{0})
	f.Add([]byte{0x16, 0x35, 0x02})
	f.Fuzz(func(t *testing.T, data []byte) {
		d, b := NewDifference(openRules()), Read(data)
		d.Code(&b, &base, 3)
		var got Snapshot
		if b.Err() == nil && d.Apply(&base, &got) == nil {
			// Whatever a reader accepts is a view that a writer can send.
			d.Describe(&base)
			convey(t, &base, &rts.View{Tick: got.Tick, Own: got.Own, Enemies: got.Enemies}, 3)
		}
	})
}
