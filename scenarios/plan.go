package scenarios

import (
	"cmp"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/combat"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

// A plan is a scenario with every formula worked out: all of a match that does
// not depend on the seed.
type plan struct {
	file        string
	settings    Settings
	terrain     terrain
	kinds       []rts.Kind
	kindNames   []string
	kindNodes   []node // nil for the default type
	groups      []*group
	named       map[string][]*group // a group for "each" player is one for each
	combat      bool                // the file uses a key that only a combat game has
	teams       []rts.Team          // by player
	units       []int               // by player
	unitLimit   int
	producing   bool               // some group is of factories
	listedTiles map[grid.Tile]bool // the tiles that the file gives to units
	orders      []order
}

// readPlan reads all but the orders.
func (s *Scenario) readPlan(r *reader) *plan {
	p := &plan{file: s.file, terrain: s.readTerrain(r), listedTiles: map[grid.Tile]bool{}}
	p.readPlayers(r, s.top)
	p.readKinds(r, s.top.get("types"))
	groups := r.filledList(r.need(s.top, "groups"), "groups")
	p.groups, p.named = make([]*group, 0, groups.len()), make(map[string][]*group, groups.len())
	for n := range groups.items() {
		p.readGroup(r, n)
	}
	return p
}

// totalUnits counts the units that all players start with.
func (p *plan) totalUnits() (total int) {
	for _, units := range p.units {
		total += units
	}
	return total
}

// mostUnits returns how many units there can be at one time.
func (p *plan) mostUnits() (most int) {
	if !p.producing {
		return p.totalUnits()
	}
	for _, units := range p.units {
		most += max(units, cmp.Or(p.unitLimit, rts.MaxUnits/len(p.units)))
	}
	return most
}

// rules returns the match's rules, on the map that a seed has made.
func (p *plan) rules(m *grid.Map) rts.Rules {
	rules := rts.Rules{Map: m, TickRate: p.settings.TickRate, Kinds: p.kinds}
	if p.combat {
		rules.Teams, rules.UnitLimit = p.teams, p.unitLimit
		combat.Declare(&rules)
	}
	return rules
}

// room is the most units that the map could take. Those that may start anywhere
// start on the mainland.
func (p *plan) room() int {
	t := &p.terrain
	if t.fixed == nil {
		return t.width*t.height - t.blocked
	}
	if slices.ContainsFunc(p.groups, func(g *group) bool { return g.tiles != nil || g.edge != nil || g.area != t.whole() && !g.area.grows }) {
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
	if most := p.mostUnits(); most > rts.MaxUnits {
		r.fail(p.groups[0].node, `factories could bring the units to %d, more than the limit of %d; give a lower "unit_limit"`, most, rts.MaxUnits)
	}
	units, room := 0, p.room()
	for _, g := range p.groups {
		units += g.count
		if units > room {
			r.fail(g.node, "no room: the scenario has %d units, and the map has tiles for %d", p.totalUnits(), room)
		}
		if g.edge == nil && g.tiles == nil && !g.area.grows && g.squads() > g.area.size() {
			r.fail(g.node, "no room: the group needs %d tiles, and its area has %d", g.squads(), g.area.size())
		}
	}
	clicks := int64(0)
	for i := range p.orders {
		o := &p.orders[i]
		clicks += o.expectedClicks(p.settings.Duration)
		if clicks > MaxClicks {
			r.fail(o.node, "in %v the orders up to here come to %d clicks, more than the limit of %d", p.settings.Duration, clicks, MaxClicks)
			return
		}
	}
}
