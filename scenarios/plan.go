package scenarios

import (
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

// A plan is a scenario with every formula worked out: all of a match that does
// not depend on the seed.
type plan struct {
	file      string
	settings  Settings
	terrain   terrain
	kinds     []rts.Kind
	kindNames []string
	kindNodes []node // nil for the default type
	groups    []*group
	named     map[string]*group
	units     [rts.Players]int
	pinned    map[grid.Tile]bool // the tiles that the file gives to units
	orders    []order
	// lastOrder has, for each unit ID, the number from 1 of the last order to list it.
	lastOrder []int
}

// readPlan reads all but the orders.
func (s *Scenario) readPlan(r *reader) *plan {
	p := &plan{file: s.file, terrain: s.readTerrain(r), pinned: map[grid.Tile]bool{}}
	p.readKinds(r, s.top.get("types"))
	groups := r.filledList(r.need(s.top, "groups"), "groups")
	p.groups, p.named = make([]*group, 0, groups.len()), make(map[string]*group, groups.len())
	for n := range groups.items() {
		p.readGroup(r, n)
	}
	return p
}

func (p *plan) readKinds(r *reader, n node) {
	standard := rts.Kind{Name: "unit", Speed: rts.DefaultSpeed, Sight: rts.DefaultSight}
	for _, entry := range r.pairs(n, "the types") {
		if len(p.kinds) == rts.MaxKinds {
			r.fail(entry.key, "more than the limit of %d unit types", rts.MaxKinds)
			return
		}
		s, kind := r.section(entry.value, "a unit type", "speed", "sight"), standard
		kind.Name = entry.key.text()
		if n := s.get("speed"); n.given() {
			kind.Speed = r.length(n, "the speed, in tiles a second,", rts.MaxSpeed)
		}
		if n := s.get("sight"); n.given() {
			kind.Sight = r.length(n, "the sight, in tiles,", rts.MaxSight)
		}
		p.kinds, p.kindNodes = append(p.kinds, kind), append(p.kindNodes, entry.key)
	}
	if len(p.kinds) == 0 {
		p.kinds = []rts.Kind{standard}
	}
	for _, kind := range p.kinds {
		p.kindNames = append(p.kindNames, kind.Name)
	}
}

// room is the most units that the map could take. Those that may start anywhere
// start on the mainland.
func (p *plan) room() int {
	t := &p.terrain
	if t.fixed == nil {
		return t.width*t.height - t.blocked
	}
	if slices.ContainsFunc(p.groups, func(g *group) bool { return g.tiles != nil || g.edge != nil || g.area != t.whole() }) {
		return t.fixed.OpenTiles()
	}
	return t.mainland
}

// checkLimits makes the checks that other settings might pass, which therefore
// must not fail a file for its defaults.
func (p *plan) checkLimits(r *reader) {
	for i, n := range p.kindNodes {
		if err := p.kinds[i].Validate(p.settings.TickRate); err != nil {
			r.fail(n, "%v", err)
		}
	}
	units, room := 0, p.room()
	for _, g := range p.groups {
		if units += g.count; units > room {
			r.fail(g.node, "no room: the scenario has %d units, and the map has tiles for %d", p.units[rts.Red]+p.units[rts.Blue], room)
		}
		if g.edge == nil && g.tiles == nil && g.squads() > g.area.size() {
			r.fail(g.node, "no room: the group needs %d tiles, and its area has %d", g.squads(), g.area.size())
		}
	}
	clicks := int64(0)
	for i := range p.orders {
		o := &p.orders[i]
		if clicks += o.expectedClicks(p.settings.Duration); clicks > MaxClicks {
			r.fail(o.node, "in %v the orders up to here come to %d clicks, more than the limit of %d", p.settings.Duration, clicks, MaxClicks)
			return
		}
	}
}
