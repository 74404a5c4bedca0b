package scenarios

import (
	"strings"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

// An order is one entry under "orders", which may stand for many clicks.
//
// Its units are cut into parties, and a click sends one party. Either each party
// has a series of clicks of its own, or a single series picks one at each click.
type order struct {
	node   node
	player rts.Player
	group  *group       // nil if the order lists IDs
	ids    []rts.UnitID // nil if it names a group
	party  int          // units in each party but the last
	picks  bool

	at, spread, until time.Duration
	every             time.Duration // zero for a single click
	poisson           bool
	destinations      []destination // taken in turn
}

type destinationKind int

const (
	toAnywhere destinationKind = iota // in area
	toHome                            // the start of the party's first unit, plus the offset in tile
	toAcross
	toTile
)

type destination struct {
	kind destinationKind
	tile grid.Tile
	area area
}

// The choices for "send".
const (
	sendAll = iota
	sendEachUnit
	sendEachSquad
	sendAnyUnit
	sendAnySquad
)

func (p *plan) readOrders(r *reader, n node) {
	n = r.list(n, "orders")
	p.orders = make([]order, 0, n.len())
	for n := range n.items() {
		p.readOrder(r, n)
	}
}

func (p *plan) readOrder(r *reader, n node) {
	s := r.section(n, "an order", "group", "player", "units", "send", "to", "loop", "at", "spread", "every", "timing", "until")
	if r.err != nil {
		return
	}
	r.needOne(s, "group", "player")
	r.needOne(s, "to", "loop")
	r.onlyWith(s, "player", "units")
	r.onlyWith(s, "every", "loop", "timing", "until")
	o := order{
		node:    n,
		at:      r.duration(s.get("at"), `"at"`, 0),
		spread:  r.duration(s.get("spread"), `"spread"`, 0),
		until:   rts.MaxDuration,
		poisson: r.choice(s.get("timing"), "timing", "regular", "random") == 1,
	}
	if n := s.get("every"); n.given() {
		o.every = r.duration(n, `"every"`, time.Millisecond)
	}
	if n := s.get("until"); n.given() {
		o.until = r.duration(n, `"until"`, o.at)
	}
	p.readParties(r, s, &o)
	if n := s.get("to"); n.given() {
		o.destinations = append(o.destinations, p.readDestination(r, n, &o))
	}
	for n := range r.filledList(s.get("loop"), "destinations").items() {
		o.destinations = append(o.destinations, p.readDestination(r, n, &o))
	}
	p.orders = append(p.orders, o)
}

func (p *plan) readParties(r *reader, s section, o *order) {
	if n := s.get("group"); n.given() {
		o.group = p.findGroup(r, n)
		o.player = o.group.player
	} else {
		o.player = r.player(s.get("player"))
		o.ids = p.readIDs(r, r.need(s, "units"), o.player)
	}
	send := r.choice(s.get("send"), `value of "send"`, "all", "each unit", "each squad", "any unit", "any squad")
	o.picks = send == sendAnyUnit || send == sendAnySquad
	switch {
	case send == sendAll:
		o.party = max(o.units(), 1)
	case send == sendEachUnit || send == sendAnyUnit:
		o.party = 1
	case o.group == nil:
		r.fail(s.get("send"), "only a group has squads")
	default:
		o.party = o.group.squad
	}
}

var idOfUnit = [rts.Players]string{rts.Red: "the ID of a red unit", rts.Blue: "the ID of a blue unit"}

func (p *plan) readIDs(r *reader, n node, player rts.Player) []rts.UnitID {
	if n.given() && p.units[player] == 0 {
		r.fail(n, "%s has no units", player)
	}
	if r.err != nil {
		return nil
	}
	if p.lastOrder == nil {
		p.lastOrder = make([]int, max(p.units[rts.Red], p.units[rts.Blue]))
	}
	n = r.filledList(n, "unit IDs")
	ids, this, what := make([]rts.UnitID, 0, n.len()), len(p.orders)+1, idOfUnit[player]
	for n := range n.items() {
		id := r.whole(n, what, 0, p.units[player]-1)
		if p.lastOrder[id] == this {
			r.fail(n, "the order names unit %d twice", id)
		}
		p.lastOrder[id] = this
		ids = append(ids, rts.UnitID(id))
	}
	return ids
}

func (p *plan) readDestination(r *reader, n node, o *order) destination {
	switch n.form() {
	case list:
		return destination{kind: toTile, tile: p.terrain.readTile(r, n)}
	case mapping:
		s := r.section(n, "a destination", "area", "by")
		if r.needOne(s, "area", "by") == "by" {
			return destination{kind: toHome, tile: p.terrain.readOffset(r, s.get("by"))}
		}
		return destination{kind: toAnywhere, area: p.terrain.readArea(r, s.get("area"))}
	}
	if r.err == nil && strings.ContainsAny(n.text(), "0123456789") {
		r.fail(n, "write a tile in brackets, as [x, y]; found %s", describe(n))
	}
	kind := destinationKind(r.choice(n, "destination", "anywhere", "home", "across"))
	if kind == toAcross && (o.group == nil || o.group.edge == nil) {
		r.fail(n, `only a group placed on an "edge" can go across`)
	}
	return destination{kind: kind, area: p.terrain.whole()}
}

func (o *order) units() int {
	if o.group != nil {
		return o.group.count
	}
	return len(o.ids)
}

func (o *order) parties() int { return (o.units() + o.party - 1) / o.party }

func (o *order) series() int {
	if o.picks {
		return min(o.parties(), 1)
	}
	return o.parties()
}

// expectedClicks counts at least one for each series, since even an empty one takes work.
func (o *order) expectedClicks(duration time.Duration) int64 {
	each := int64(1)
	if o.every > 0 {
		each = max(each, int64((min(duration, o.until)-o.at+o.every-1)/o.every))
	}
	return each * int64(o.series())
}
