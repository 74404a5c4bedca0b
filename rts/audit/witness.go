package audit

import (
	"hash/maphash"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/combat"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// digest stands for a collection. It is the sum of its members' hashes, so it
// says nothing of their order.
type digest uint64

var digestSeed = maphash.MakeSeed()

func digestOf[T comparable](member T) digest { return digest(maphash.Comparable(digestSeed, member)) }

// moment is one tick of a world, divided into what the viewer is entitled to
// and each kind of thing that is hidden.
type moment struct {
	at time.Duration

	own  digest // the viewer's units, and its orders of this tick
	seen digest // how the others' units in sight look

	places  digest // the distinct positions and velocities of hidden units
	types   digest // the type of every unit that the others began with
	goals   digest // where each moving unit in sight was sent
	numbers digest // the match-wide ID of each unit in sight
	births  digest // the type of every unit made so far
	deaths  digest // the type of every unit that has died
	damage  digest // the health that hidden units have lost
	private digest // the private fields of units in sight
}

func (m *moment) hidden(kind Kind) digest {
	switch kind {
	case Position:
		return m.places
	case Count:
		return m.types
	case Destination:
		return m.goals
	case Identity:
		return m.numbers
	case Births:
		return m.births
	case Deaths:
		return m.deaths
	case Damage:
		return m.damage
	}
	return m.private
}

// witness works out moments from the whole world. It uses neither the views nor
// package sight, so those are audited along with the protocol.
type witness struct {
	rules  *rts.Rules
	viewer rts.Player
	goals  map[rts.UnitID]grid.Tile
	last   moment
	before []rts.Unit // on the last tick

	eyes   []rts.Unit
	places []digest
}

func newWitness(rules *rts.Rules, viewer rts.Player) *witness {
	return &witness{rules: rules, viewer: viewer, goals: map[rts.UnitID]grid.Tile{}}
}

// observe must be given every tick in turn.
func (w *witness) observe(at time.Duration, world *match.World) moment {
	m := moment{at: at, types: w.last.types, births: w.last.births, deaths: w.last.deaths}
	w.noteOrders(&m, world)
	frame := world.Frame()
	w.eyes, w.places = w.eyes[:0], w.places[:0]
	for _, u := range frame.Units {
		if w.rules.Allied(w.viewer, u.Owner.Player()) {
			w.eyes = append(w.eyes, u)
		}
	}
	for _, u := range frame.Units {
		switch {
		case u.Owner == w.viewer.Owner():
			u.ID = 0
			m.own += digestOf(u)
		case w.sees(u.Pos):
			w.noteVisible(&m, u)
		default:
			w.noteHidden(&m, u)
		}
	}
	slices.Sort(w.places)
	for _, place := range slices.Compact(w.places) {
		m.places += place
	}
	w.noteLives(&m, frame.Tick, frame.Units)
	w.last = m
	return m
}

func (w *witness) noteOrders(m *moment, world *match.World) {
	for i, order := range world.Applied(w.viewer) {
		for j, id := range order.Units {
			m.own += digestOf([...]int{i, j, int(id), int(order.Type), int(order.To.X), int(order.To.Y)})
		}
	}
	enemy := w.viewer.Opponent()
	for _, given := range world.Applied(enemy) {
		order, _ := world.Observer(enemy).ToMatch(given)
		for _, id := range order.Units {
			w.goals[id] = order.To
		}
	}
}

func (w *witness) noteVisible(m *moment, u rts.Unit) {
	look := digestOf(rts.Unit{Kind: u.Kind, Owner: u.Owner, Pos: u.Pos, Vel: u.Vel, Fields: u.Fields.With(combat.ProducingField, 0)})
	m.seen += look
	m.numbers += digestOf([...]digest{look, digest(u.ID)})
	m.private += digestOf([...]digest{look, digest(u.Fields.Get(combat.ProducingField))})
	if !u.Vel.IsZero() || u.Fields.Get(combat.ActionField) != 0 {
		m.goals += digestOf([...]digest{look, digestOf(w.goals[u.ID])})
	}
}

func (w *witness) noteHidden(m *moment, u rts.Unit) {
	w.places = append(w.places, digestOf([...]rts.Vec{u.Pos, u.Vel}))
	if lost := w.rules.Kinds[u.Kind].Health - u.Fields.Get(combat.HealthField); lost > 0 {
		m.damage += digestOf(lost)
	}
}

func (w *witness) noteLives(m *moment, tick rts.Tick, units []rts.Unit) {
	for was, is := range wire.Pairs(w.before, units) {
		switch {
		case tick == 0:
			m.types += digestOf(is.Kind)
		case was == nil:
			m.births += digestOf(is.Kind)
		case is == nil:
			m.deaths += digestOf(was.Kind)
		}
	}
	w.before = append(w.before[:0], units...)
}

func (w *witness) sees(pos rts.Vec) bool {
	for i := range w.eyes {
		d, sight := pos.Sub(w.eyes[i].Pos), int64(w.rules.Kinds[w.eyes[i].Kind].Sight)
		if d.Dot(d) <= sight*sight {
			return true
		}
	}
	return false
}
