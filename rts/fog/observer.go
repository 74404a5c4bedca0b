package fog

import (
	"fmt"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// Observer filters a match down to what one player is entitled to: its own units,
// and those that it or an ally sees, without their private fields.
type Observer struct {
	rules     *rts.Rules
	owner     rts.Owner
	allies    rts.PlayerSet
	stableIDs bool

	looked       bool
	frame        *Frame
	view         rts.View
	own, enemies list
	// places has an entry for each unit of the frame.
	places []place
}

// side is the list of a view that a unit belongs in.
type side uint8

const (
	hidden side = iota
	ownSide
	enemySide
)

// place says where a unit of the frame is in the view.
type place struct {
	side   side
	listed bool
	id     rts.UnitID
}

// NewObserver returns an observer for a player, for a protocol with some needs.
func NewObserver(rules *rts.Rules, p rts.Player, needs rts.Privileges) *Observer {
	o := &Observer{rules: rules, owner: p.Owner(), allies: Team(rules, p), stableIDs: needs.StableIDs, frame: &Frame{}}
	o.own.side, o.enemies.side = ownSide, enemySide
	return o
}

// Team returns a player and its allies, who share all that they see.
func Team(rules *rts.Rules, p rts.Player) (team rts.PlayerSet) {
	for q := range rules.Players() {
		if rules.Allied(p, q) {
			team = team.With(q)
		}
	}
	return team
}

// Look returns the view of a frame, with no orders. It must be given every tick in
// turn, because it numbers the sightings. The view and the Observer's other methods
// are valid until the frame changes.
//
// Look panics on a frame that breaks the rules of [Frame], since the view would be
// wrong without a sign.
func (o *Observer) Look(frame *Frame) *rts.View {
	if o.looked && frame.Tick == o.view.Tick {
		panic(fmt.Sprintf("fog: Look was given tick %d twice; add 1 to Frame.Tick on every tick", frame.Tick))
	}
	if len(frame.SeenBy) < len(frame.Units) {
		panic(fmt.Sprintf("fog: the frame has %d units but %d entries in SeenBy; give each unit one, or call Sight.Fill", len(frame.Units), len(frame.SeenBy)))
	}
	frame.checkOrder()
	frame.checkRanges(o.rules)
	o.frame, o.looked = frame, true
	o.places = resized(o.places, len(frame.Units))
	for i := range frame.Units {
		o.places[i] = place{side: o.sideOf(i)}
	}
	if o.stableIDs {
		o.numberStably()
	} else {
		o.numberOwn()
		o.numberSightings()
	}
	o.view = rts.View{Tick: frame.Tick, Own: o.fill(&o.own, o.view.Own), Enemies: o.fill(&o.enemies, o.view.Enemies)}
	return &o.view
}

func (o *Observer) sideOf(i int) side {
	owner := o.frame.Units[i].Owner
	switch {
	case owner == o.owner:
		return ownSide
	case o.frame.SeenBy[i]&o.allies != 0, owner != rts.Nobody && o.allies.Has(owner.Player()):
		return enemySide
	}
	return hidden
}

func (o *Observer) fill(l *list, units []rts.Unit) []rts.Unit {
	units, l.matchIDs = resized(units, len(l.entries)), resized(l.matchIDs, len(l.entries))
	showOwners := o.rules.Game != rts.GridGame
	for i := range l.entries {
		e, u := &l.entries[i], &units[i]
		from := &o.frame.Units[e.index]
		u.ID, u.Kind, u.Owner, u.Pos, u.Vel, u.Fields = e.id, from.Kind, rts.Nobody, from.Pos, from.Vel, e.shown
		if showOwners {
			u.Owner = from.Owner
		}
		o.places[e.index].id, l.matchIDs[i] = e.id, e.matchID
	}
	return units
}

// MatchIDs returns the match-wide IDs of the last view's Own and Enemies, index for
// index. They are for the game and for scoring: no fog-safe protocol may be told.
func (o *Observer) MatchIDs() (own, enemies []rts.UnitID) {
	return o.own.matchIDs, o.enemies.matchIDs
}

// ViewID returns the ID under which the last view has a unit, and whether that is
// in Own. It is not found if the player may not see the unit.
func (o *Observer) ViewID(matchID rts.UnitID) (id rts.UnitID, own, found bool) {
	i, exists := rts.Find(o.frame.Units, matchID)
	if !exists {
		return 0, false, false
	}
	at := o.places[i]
	return at.id, at.side == ownSide, at.side != hidden
}
