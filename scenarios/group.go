package scenarios

import (
	"maps"
	"slices"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

// A group is some of one player's units, of one type, with consecutive IDs.
type group struct {
	node         node
	player       rts.Player
	kind         rts.KindID
	first, count int
	squad        int // units in each squad but the last

	// The units stand on tiles, or else on edge, or else anywhere in area.
	tiles []grid.Tile
	edge  *edge
	area  area
}

// An edge puts units where a straight leg crosses the rim of another group's sight.
type edge struct {
	of  *group
	leg int // tiles
}

const longestLeg = 64

func (g *group) squads() int { return (g.count + g.squad - 1) / g.squad }

func (r *reader) player(n node) rts.Player {
	return rts.Player(r.choice(n, "player", rts.Red.String(), rts.Blue.String()))
}

func (p *plan) readGroup(r *reader, n node) {
	s := r.section(n, "a group", "name", "player", "type", "count", "squad", "tiles", "area", "edge")
	if r.err != nil {
		return
	}
	r.needOne(s, "count", "tiles")
	r.atMostOne(s, "tiles", "area", "edge")
	g := &group{
		node:   n,
		player: r.player(r.need(s, "player")),
		kind:   rts.KindID(r.choice(s.get("type"), "unit type", p.kindNames...)),
		count:  r.whole(s.get("count"), "the count of units", 0, rts.MaxUnits),
		squad:  r.whole(s.get("squad"), "the size of a squad", 1, rts.MaxUnits),
		area:   p.terrain.readArea(r, s.get("area")),
	}
	if tiles := r.filledList(s.get("tiles"), "tiles"); tiles.given() {
		g.count = tiles.len()
	}
	g.first = p.units[g.player]
	p.units[g.player] += g.count
	if total := p.units[rts.Red] + p.units[rts.Blue]; total > rts.MaxUnits {
		r.fail(n, "this group brings the units to %d, more than the limit of %d", total, rts.MaxUnits)
	}
	for n := range r.list(s.get("tiles"), "tiles").items() {
		g.tiles = append(g.tiles, p.pin(r, n))
	}
	if n := s.get("edge"); n.given() {
		e := r.section(n, "an edge", "of", "leg")
		g.edge = &edge{p.findGroup(r, r.need(e, "of")), r.whole(e.get("leg"), "the leg", 1, longestLeg)}
	}
	if n := s.get("name"); n.given() {
		name := strings.ToLower(r.name(n))
		if p.named[name] != nil {
			r.fail(n, "there is already a group named %q", n.text())
		}
		p.named[name] = g
	}
	p.groups = append(p.groups, g)
}

// pin reads the tile that a unit starts on.
func (p *plan) pin(r *reader, n node) grid.Tile {
	tile := p.terrain.readTile(r, n)
	if m := p.terrain.fixed; m != nil && !m.Open(tile) {
		r.fail(n, "a unit is in a wall: tile [%d, %d] is blocked", tile.X, tile.Y)
	}
	if p.pinned[tile] {
		r.fail(n, "two units start on tile [%d, %d]", tile.X, tile.Y)
	}
	p.pinned[tile] = true
	return tile
}

// findGroup looks among the groups read so far.
func (p *plan) findGroup(r *reader, n node) *group {
	if g := p.named[strings.ToLower(r.name(n))]; g != nil {
		return g
	}
	if r.err == nil && len(p.named) == 0 {
		r.fail(n, "unknown group %q; no group before this has a name", n.text())
	} else if r.err == nil {
		r.fail(n, "unknown group %q; the groups before this are %.500s", n.text(), strings.Join(slices.Sorted(maps.Keys(p.named)), ", "))
	}
	return &group{squad: 1}
}
