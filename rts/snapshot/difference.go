package snapshot

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// A model is how the units of some game, and their changes, are coded.
type model interface {
	// explain is given a change whose `to` is the truth, and prepares it for coding.
	// It reports false if the unit needs none.
	explain(l *listDifference, c *change, was *entry) bool
	// codeChanges codes all that are in a list, and leaves each one's outcome in `to`.
	codeChanges(b *wire.Bits, l *listDifference)
	// codeUnit codes a new unit, other than its ID.
	codeUnit(b *wire.Bits, l *listDifference, u, neighbour *rts.Unit)
}

func modelFor(cfg rts.Config) model {
	if cfg.Rules.Game == rts.GridGame {
		return newGridModel(cfg.Rules)
	}
	return &reckoning{cfg.Rules, cfg.Fidelity}
}

// change is what happened to a unit of the base.
type change struct {
	gone bool
	to   entry
	// parts says what a reckoning corrects.
	parts parts
	// The grid model's unit took a step, some ticks ago.
	step step
	ago  int32
}

// listDifference leads from one list of a snapshot to the same list of a later one.
type listDifference struct {
	list   int
	before []entry
	tick   rts.Tick // of the later one
	age    int32    // of before
	// tickBefore is the true list on the tick before. Only an encoder has it.
	tickBefore []rts.Unit

	places  []int    // in before
	changes []change // one for each place
	added   []rts.Unit

	codes *codes
	costs *costs

	// Scratch: places among the moving units and among the standing, and the unit that
	// a new one is coded against.
	ranks     [groups][]int
	neighbour rts.Unit
}

func (l *listDifference) empty() bool { return len(l.places)+len(l.added) == 0 }

func (l *listDifference) clear() {
	l.places, l.changes, l.added = l.places[:0], l.changes[:0], l.added[:0]
}

// find fills a list that has been cleared with what leads to the truth.
func (l *listDifference) find(m model, truth []rts.Unit) {
	for i := range l.before {
		was := &l.before[i]
		for ; len(truth) > 0 && truth[0].ID < was.ID; truth = truth[1:] {
			l.added = append(l.added, truth[0])
		}
		if len(truth) == 0 || truth[0].ID != was.ID {
			l.places, l.changes = append(l.places, i), append(l.changes, change{gone: true})
			continue
		}
		if !was.predicts(&truth[0], l.age) {
			l.changes = append(l.changes, change{to: entry{Unit: truth[0]}})
			if last := len(l.changes) - 1; m.explain(l, &l.changes[last], was) {
				l.places = append(l.places, i)
			} else {
				l.changes = l.changes[:last]
			}
		}
		truth = truth[1:]
	}
	l.added = append(l.added, truth...)
}

// code writes what find found, or reads into a list that has been cleared.
func (l *listDifference) code(b *wire.Bits, m model, next rts.UnitID) {
	l.costs.charge(b, controlItem)
	l.codePlaces(b)
	l.costs.charge(b, sharedItem)
	if b.Reading() {
		l.changes = slices.Grow(l.changes, len(l.places))[:len(l.places)]
		clear(l.changes)
	}
	if len(l.places) > 0 {
		m.codeChanges(b, l)
	}
	l.codeAdded(b, m, next)
	l.costs.charge(b, sightingsItem)
}

// Moving and standing units are counted apart, since the first change far more often.
const (
	moving = iota
	standing
	groups
)

func groupOf(e *entry) int {
	if e.moves() {
		return moving
	}
	return standing
}

func (l *listDifference) codePlaces(b *wire.Bits) {
	var sizes [groups]int
	l.ranks = [groups][]int{l.ranks[moving][:0], l.ranks[standing][:0]}
	for i, rest := 0, l.places; i < len(l.before); i++ {
		g := groupOf(&l.before[i])
		if len(rest) > 0 && rest[0] == i {
			l.ranks[g], rest = append(l.ranks[g], sizes[g]), rest[1:]
		}
		sizes[g]++
	}
	for g := range groups {
		l.ranks[g] = l.codes.changed[l.list][g].subset(b, l.ranks[g], sizes[g])
	}
	if !b.Reading() {
		return
	}
	var passed [groups]int
	for i, rest := 0, l.ranks; i < len(l.before); i++ {
		g := groupOf(&l.before[i])
		if len(rest[g]) > 0 && rest[g][0] == passed[g] {
			l.places, rest[g] = append(l.places, i), rest[g][1:]
		}
		passed[g]++
	}
}

func (l *listDifference) codeAdded(b *wire.Bits, m model, next rts.UnitID) {
	l.neighbour = rts.Unit{}
	if len(l.before) > 0 {
		l.neighbour = l.before[len(l.before)-1].after(l.age).Unit
	}
	count := b.Count(len(l.added), 0, rts.MaxUnits)
	for i := 0; i < count && b.Err() == nil; i++ {
		if b.Reading() {
			l.added = append(l.added, rts.Unit{})
		}
		u := &l.added[i]
		u.ID = next + rts.UnitID(b.Signed(int32(u.ID-next), 0))
		m.codeUnit(b, l, u, &l.neighbour)
		next, l.neighbour = u.ID+1, *u
	}
}

// apply returns the later list, in the memory of another.
func (l *listDifference) apply(after []entry) ([]entry, error) {
	// Growing by doubling would waste memory in each of many snapshots.
	after = slices.Grow(after[:0], len(l.before)+len(l.added))
	kept := 0
	for i, place := range l.places {
		after = appendAdvanced(after, l.before[kept:place], l.age)
		if c := &l.changes[i]; !c.gone {
			after = append(after, c.to)
		}
		kept = place + 1
	}
	after = appendAdvanced(after, l.before[kept:], l.age)
	if len(l.added) == 0 {
		return after, nil
	}

	// New units mostly have the highest IDs, so they are merged in from the end.
	old := len(after)
	after = after[:old+len(l.added)]
	for n, u := range slices.Backward(l.added) {
		for ; old > 0 && after[old-1].ID > u.ID; old-- {
			after[old+n] = after[old-1]
		}
		after[old+n] = entry{Unit: u, corrected: l.tick}
	}
	if len(after) > rts.MaxUnits {
		return after, errors.New("a view has more units than there can be")
	}
	for i := 1; i < len(after); i++ {
		if after[i-1].ID >= after[i].ID {
			return after, fmt.Errorf("a view has unit %d twice or out of turn", after[i].ID)
		}
	}
	return after, nil
}

func appendAdvanced(dst, entries []entry, ticks int32) []entry {
	first := len(dst)
	dst = append(dst, entries...)
	for i := first; i < len(dst) && ticks != 0; i++ {
		dst[i].advance(ticks)
	}
	return dst
}
