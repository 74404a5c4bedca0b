package sim

import (
	"cmp"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/sight"
)

// Observer filters a world down to what one player is entitled to.
type Observer struct {
	world  *World
	player rts.Player
	needs  rts.Privileges

	view, opponent rts.View
	field          sight.Watch
	visible        []bool // by stable ID, on this tick
	sighted        []bool // by stable ID, on the tick before
	sightings      []sighting
	nextID         rts.UnitID
}

type sighting struct {
	id     rts.UnitID
	stable rts.UnitID
	// alike says that this unit and the one listed before it came into sight
	// together, and have looked the same ever since.
	alike bool
}

// Observer returns an observer for a player, for a protocol with some needs.
func (w *World) Observer(p rts.Player, needs rts.Privileges) *Observer {
	enemies := len(w.Units(p.Opponent()))
	// There is room for every enemy, so that Look never allocates.
	return &Observer{
		world: w, player: p, needs: needs, visible: make([]bool, enemies), sighted: make([]bool, enemies),
		view: rts.View{Enemies: make([]rts.Unit, 0, enemies)}, sightings: make([]sighting, 0, enemies),
	}
}

// Look returns the view of the present tick, valid until the next Step. It must
// be called once on every tick, because it numbers the sightings.
func (o *Observer) Look() *rts.View {
	w, enemy := o.world, o.player.Opponent()
	enemies := w.Units(enemy)
	o.view = rts.View{Tick: w.tick, Own: w.Units(o.player), Orders: w.applied[o.player], Enemies: o.view.Enemies[:0]}
	if o.needs.AllOrders {
		o.opponent = rts.View{Tick: w.tick, Own: enemies, Orders: w.applied[enemy]}
		o.view.Opponent = &o.opponent
	}

	o.field.Reset(w.rules, o.view.Own)
	o.sighted, o.visible = o.visible, o.sighted
	for i := range enemies {
		o.visible[i] = o.field.Sees(enemies[i].Pos)
	}

	if o.needs.StableIDs {
		for i, visible := range o.visible {
			if visible {
				o.view.Enemies = append(o.view.Enemies, enemies[i])
			}
		}
		return &o.view
	}
	o.updateSightings(enemies)
	for _, s := range o.sightings {
		u := enemies[s.stable]
		u.ID = s.id
		o.view.Enemies = append(o.view.Enemies, u)
	}
	return &o.view
}

// StableID returns the owner's ID for the unit at an index of the last view's
// Enemies. It is for scoring: no fog-safe protocol may be told.
func (o *Observer) StableID(index int) rts.UnitID {
	if o.needs.StableIDs {
		return o.view.Enemies[index].ID
	}
	return o.sightings[index].stable
}

// updateSightings gives IDs by appearance alone. Units that look the same hold
// their IDs in common until they part, and only then is it decided which gets
// which; otherwise the IDs would show which of them was created first.
func (o *Observer) updateSightings(enemies []rts.Unit) {
	known := len(o.sightings)
	for i, visible := range o.visible {
		if visible && !o.sighted[i] {
			o.sightings = append(o.sightings, sighting{id: o.nextID, stable: rts.UnitID(i), alike: len(o.sightings) > known})
			o.nextID++
		}
	}
	for start := 0; start < len(o.sightings); {
		end := start + 1
		for end < len(o.sightings) && o.sightings[end].alike {
			end++
		}
		if end-start > 1 {
			o.share(o.sightings[start:end], enemies)
		}
		start = end
	}
	o.sightings = slices.DeleteFunc(o.sightings, func(s sighting) bool { return !o.visible[s.stable] })
}

// share deals out the consecutive IDs of a run of sightings.
func (o *Observer) share(run []sighting, enemies []rts.Unit) {
	byAppearance := func(a, b sighting) int {
		// Those that have left sight come last, whatever they are doing.
		switch seesA, seesB := o.visible[a.stable], o.visible[b.stable]; {
		case seesA && !seesB:
			return -1
		case seesB && !seesA:
			return 1
		case !seesA:
			return 0
		}
		u, v := &enemies[a.stable], &enemies[b.stable]
		return cmp.Or(cmp.Compare(u.Pos.Y, v.Pos.Y), cmp.Compare(u.Pos.X, v.Pos.X),
			cmp.Compare(u.Vel.Y, v.Vel.Y), cmp.Compare(u.Vel.X, v.Vel.X), cmp.Compare(u.Kind, v.Kind))
	}
	first := run[0].id
	slices.SortFunc(run, byAppearance)
	for i := range run {
		run[i].id = first + rts.UnitID(i)
		run[i].alike = i > 0 && byAppearance(run[i-1], run[i]) == 0
	}
}
