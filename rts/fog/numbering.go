package fog

import (
	"cmp"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// list is the bookkeeping behind one list of a view.
type list struct {
	side     side
	entries  []entry // in ascending order of id
	matchIDs []rts.UnitID
	nextID   rts.UnitID
}

// gone is the index of an entry whose unit has left its list.
const gone = -1

type entry struct {
	id, matchID rts.UnitID
	index       int // in the frame
	// shown is what the player sees of values. Masking allocates, so it is kept.
	values, shown rts.Values
	// alike says that this unit and the one listed before it came into sight
	// together, and have looked the same ever since.
	alike bool
}

// refresh brings an entry's fields up to date.
func (o *Observer) refresh(e *entry) {
	if o.frame.Units[e.index].Fields != e.values {
		o.mask(e)
	}
}

func (o *Observer) mask(e *entry) {
	u := &o.frame.Units[e.index]
	e.values, e.shown = u.Fields, u.Fields
	if u.Owner != o.owner {
		e.shown = o.rules.Public(u.Fields)
	}
}

// follow finds a list's units in the new frame, and appends those that have joined
// it. It returns the newcomers, which have consecutive IDs.
func (o *Observer) follow(l *list) []entry {
	units := o.frame.Units
	for i := range l.entries {
		e := &l.entries[i]
		found := e.index < len(units) && units[e.index].ID == e.matchID
		if !found {
			e.index, found = rts.Find(units, e.matchID)
		}
		if !found || o.places[e.index].side != l.side {
			e.index = gone
			continue
		}
		o.places[e.index].listed = true
		o.refresh(e)
	}
	known := len(l.entries)
	for i, at := range o.places {
		if at.side == l.side && !at.listed {
			e := entry{id: l.nextID, matchID: units[i].ID, index: i}
			o.refresh(&e)
			l.entries = append(l.entries, e)
			l.nextID++
		}
	}
	return l.entries[known:]
}

func (l *list) dropGone() {
	l.entries = slices.DeleteFunc(l.entries, func(e entry) bool { return e.index == gone })
}

// numberOwn counts a player's units from 0. Those it starts with keep the game's
// order. Later ones go by appearance, or the order of two captured units would show
// which of them the enemy made first.
func (o *Observer) numberOwn() {
	newcomers := o.follow(&o.own)
	if o.frame.Tick > 0 && len(newcomers) > 1 {
		o.sortByAppearance(newcomers)
	}
	o.own.dropGone()
}

// numberSightings gives IDs by appearance alone. Units that look the same hold
// their IDs in common until they part, and only then is it decided which gets
// which; otherwise the IDs would show which of them was made first.
func (o *Observer) numberSightings() {
	newcomers := o.follow(&o.enemies)
	for i := range newcomers {
		newcomers[i].alike = i > 0
	}
	entries := o.enemies.entries
	for start := 0; start < len(entries); {
		end := start + 1
		for end < len(entries) && entries[end].alike {
			end++
		}
		if run := entries[start:end]; len(run) > 1 {
			o.sortByAppearance(run)
			for i := range run {
				run[i].alike = i > 0 && o.compareAppearance(run[i-1], run[i]) == 0
			}
		}
		start = end
	}
	o.enemies.dropGone()
}

// sortByAppearance deals out the consecutive IDs of a run of entries again.
func (o *Observer) sortByAppearance(run []entry) {
	first := run[0].id
	slices.SortStableFunc(run, o.compareAppearance)
	for i := range run {
		run[i].id = first + rts.UnitID(i)
	}
}

func (o *Observer) compareAppearance(a, b entry) int {
	if a.index == gone || b.index == gone {
		// Those that have left come last, whatever became of them.
		return cmp.Compare(min(b.index, 0), min(a.index, 0))
	}
	u, v := &o.frame.Units[a.index], &o.frame.Units[b.index]
	order := cmp.Or(cmp.Compare(u.Pos.Y, v.Pos.Y), cmp.Compare(u.Pos.X, v.Pos.X),
		cmp.Compare(u.Vel.Y, v.Vel.Y), cmp.Compare(u.Vel.X, v.Vel.X),
		cmp.Compare(u.Kind, v.Kind), cmp.Compare(u.Owner, v.Owner))
	for field := 0; order == 0 && field < len(o.rules.Fields); field++ {
		order = cmp.Compare(a.shown.Get(field), b.shown.Get(field))
	}
	return order
}

// numberStably gives a unit the same ID in every view: its match-wide one, or in a
// GridGame its place among its owner's units, as the thesis does.
func (o *Observer) numberStably() {
	o.own.entries, o.enemies.entries = o.own.entries[:0], o.enemies.entries[:0]
	var counts [rts.MaxPlayers + 1]rts.UnitID
	for i, at := range o.places {
		u := &o.frame.Units[i]
		id := u.ID
		if o.rules.Game == rts.GridGame {
			id = counts[u.Owner]
			counts[u.Owner]++
		}
		if at.side == hidden {
			continue
		}
		l := &o.enemies
		if at.side == ownSide {
			l = &o.own
		}
		// The entry that was here on the last tick most often has the same fields,
		// already masked.
		n := len(l.entries)
		l.entries = slices.Grow(l.entries, 1)[:n+1]
		e := &l.entries[n]
		e.id, e.matchID, e.index = id, u.ID, i
		o.refresh(e)
	}
}
