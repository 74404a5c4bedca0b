package wire

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// Difference is what it takes to get from a [Snapshot] to a later view, whatever
// happened in between. A unit that kept its velocity costs nothing.
//
// A server calls Find and then Code. A client calls Code and then Apply.
//
//	Golomb(1)  the age: ticks since the snapshot
//	then for own units, and again for enemies:
//	  Subset     which of the snapshot's n moving units changed or left, the order
//	             being the number of bits in n/20
//	  Subset(0)  and which of its standing ones
//	             what each of those did, by ID: a step, as change.go lays out
//	  Golomb(0)  how many are new
//	             each of them: Signed(0) its ID less the one expected, and the unit,
//	             as unit.go lays out
//
// The first ID expected is one past the highest that the list has held, and each
// after that is one past the one before.
type Difference struct {
	unitCoder
	tick   rts.Tick
	age    int32
	window int
	lists  [lists]listDifference
	ranks  [2][]int // scratch: places among the moving units, and among the standing
}

type listDifference struct {
	places  []int
	changes []change // one for each place
	added   []rts.Unit
}

// NewDifference returns an empty difference, whose memory is reused.
func NewDifference(rules *rts.Rules) *Difference {
	return &Difference{unitCoder: newUnitCoder(rules)}
}

// Find makes d the difference from base to a view, and reports whether it holds
// any news. The window is the number of ticks, ending with the view's, on which
// units may have changed course: 1 if the tick before was as base predicts. Too
// short a window only costs bits.
func (d *Difference) Find(base *Snapshot, view *rts.View, window int) bool {
	d.tick, d.age, d.window = view.Tick, int32(view.Tick-base.Tick), window
	own := d.findList(&d.lists[ownList], base.Own, view.Own)
	return d.findList(&d.lists[enemyList], base.Enemies, view.Enemies) || own
}

func (d *Difference) findList(l *listDifference, before, after []rts.Unit) bool {
	l.places, l.changes, l.added = l.places[:0], l.changes[:0], l.added[:0]
	j := 0
	for i := range before {
		was := &before[i]
		for ; j < len(after) && after[j].ID < was.ID; j++ {
			l.added = append(l.added, after[j])
		}
		if j == len(after) || after[j].ID != was.ID {
			l.places, l.changes = append(l.places, i), append(l.changes, change{step: leave})
			continue
		}
		if !carriesOn(was, &after[j], d.age) {
			l.places, l.changes = append(l.places, i), append(l.changes, d.explain(was, &after[j]))
		}
		j++
	}
	l.added = append(l.added, after[j:]...)
	return len(l.places)+len(l.added) > 0
}

// Code writes or reads the difference. Both ends give the same base and window.
func (d *Difference) Code(b *Bits, base *Snapshot, window int) {
	d.age = int32(b.Count(int(d.age), 1, lastTick-int(base.Tick)))
	d.tick, d.window = base.Tick+rts.Tick(d.age), window
	for n := range lists {
		l, before := &d.lists[n], *base.list(n)
		l.places = d.codePlaces(b, l.places, before)
		if b.reading {
			l.changes = slices.Grow(l.changes[:0], len(l.places))[:len(l.places)]
		}
		for i, place := range l.places {
			d.codeChange(b, &l.changes[i], &before[place], n)
		}
		var neighbour rts.Unit
		if len(before) > 0 {
			neighbour = before[len(before)-1]
			neighbour.Pos = carry(neighbour.Pos, neighbour.Vel, d.age)
		}
		d.codeAdded(b, l, base.next[n], neighbour)
	}
}

// codePlaces keeps moving and standing units apart, since the first change far more often.
func (d *Difference) codePlaces(b *Bits, places []int, before []rts.Unit) []int {
	const moving, standing = 0, 1
	group := func(u *rts.Unit) int {
		if u.Vel.IsZero() {
			return standing
		}
		return moving
	}
	if b.reading {
		places = places[:0]
	}
	var sizes [2]int
	d.ranks = [2][]int{d.ranks[moving][:0], d.ranks[standing][:0]}
	for i, rest := 0, places; i < len(before); i++ {
		g := group(&before[i])
		if len(rest) > 0 && rest[0] == i {
			d.ranks[g], rest = append(d.ranks[g], sizes[g]), rest[1:]
		}
		sizes[g]++
	}
	d.ranks[moving] = b.Subset(d.ranks[moving], bits.Len(uint(sizes[moving]/20)), sizes[moving])
	d.ranks[standing] = b.Subset(d.ranks[standing], 0, sizes[standing])
	if !b.reading {
		return places
	}
	var passed [2]int
	for i, rest := 0, d.ranks; i < len(before); i++ {
		g := group(&before[i])
		if len(rest[g]) > 0 && rest[g][0] == passed[g] {
			places, rest[g] = append(places, i), rest[g][1:]
		}
		passed[g]++
	}
	return places
}

func (d *Difference) codeAdded(b *Bits, l *listDifference, next rts.UnitID, neighbour rts.Unit) {
	count := b.Count(len(l.added), 0, rts.MaxUnits)
	if b.reading {
		l.added = l.added[:0]
	}
	for i := 0; i < count && b.err == nil; i++ {
		if b.reading {
			l.added = append(l.added, rts.Unit{})
		}
		u := &l.added[i]
		u.ID = next + rts.UnitID(b.Signed(int32(u.ID-next), 0))
		d.codeUnit(b, u, &neighbour)
		next, neighbour = u.ID+1, *u
	}
}

// Apply makes into the snapshot that d leads to from base, which it must not be.
func (d *Difference) Apply(base, into *Snapshot) error {
	into.Tick = d.tick
	for n := range lists {
		units := d.applyList(&d.lists[n], *base.list(n), (*into.list(n))[:0])
		*into.list(n) = units
		if len(units) > rts.MaxUnits {
			return errors.New("a view has more units than there can be")
		}
		for i := 1; i < len(units); i++ {
			if units[i-1].ID >= units[i].ID {
				return fmt.Errorf("a view has unit %d twice or out of turn", units[i].ID)
			}
		}
	}
	into.countOn(base)
	return nil
}

func (d *Difference) applyList(l *listDifference, before, after []rts.Unit) []rts.Unit {
	added, changed := l.added, 0
	for i, u := range before {
		for ; len(added) > 0 && added[0].ID < u.ID; added = added[1:] {
			after = append(after, added[0])
		}
		if changed == len(l.places) || l.places[changed] != i {
			u.Pos = carry(u.Pos, u.Vel, d.age)
			after = append(after, u)
			continue
		}
		if c := &l.changes[changed]; c.step != leave {
			after = append(after, d.outcome(c, u))
		}
		changed++
	}
	return append(after, added...)
}

// NoNews describes a difference in which every unit carries on.
const NoNews = "no news"

// Describe puts the difference from base into words, for an [rts.Message].
func (d *Difference) Describe(base *Snapshot) string {
	var parts []string
	part := func(whose, what string, units []rts.Unit, describe func(rts.Unit) string) {
		if len(units) > 0 {
			parts = append(parts, whose+" "+what+" "+DescribeList(units, describe))
		}
	}
	for n, whose := range [lists]string{"own", "enemy"} {
		l, before := &d.lists[n], *base.list(n)
		var gone, changed []rts.Unit
		for i, place := range l.places {
			if c := &l.changes[i]; c.step == leave {
				gone = append(gone, before[place])
			} else {
				changed = append(changed, d.outcome(c, before[place]))
			}
		}
		part(whose, "new", l.added, DescribeUnit)
		part(whose, "changed", changed, DescribeUnit)
		part(whose, "gone", gone, func(u rts.Unit) string { return fmt.Sprint(u.ID) })
	}
	if len(parts) == 0 {
		return NoNews
	}
	return strings.Join(parts, "; ")
}

// Chain is the receiving end of differences that each follow the one before,
// with a window of 1.
type Chain struct {
	// Newest is the snapshot that the last difference led to from Before.
	Newest, Before Snapshot
	difference     *Difference
}

// NewChain returns a chain that has received nothing.
func NewChain(rules *rts.Rules) *Chain { return &Chain{difference: NewDifference(rules)} }

// Read reads a difference that ends a message, and applies it.
func (c *Chain) Read(b *Bits) error {
	c.difference.Code(b, &c.Newest, 1)
	if err := b.End(); err != nil {
		return err
	}
	if err := c.difference.Apply(&c.Newest, &c.Before); err != nil {
		return err
	}
	c.Newest, c.Before = c.Before, c.Newest
	return nil
}

// Describe puts the difference last read into words.
func (c *Chain) Describe() string { return c.difference.Describe(&c.Before) }
