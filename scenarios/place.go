package scenarios

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/sight"
)

// A builder makes the match of one plan and seed.
type builder struct {
	*plan
	seed     uint64
	setup    *rts.Setup
	m        *grid.Map
	finder   *grid.Finder
	mainland grid.Tile
	taken    map[grid.Tile]bool
	across   map[grid.Tile]grid.Tile // from the start of a unit on an edge to the end of its leg
	listed   map[area][]grid.Tile    // what usableTiles has found
	legs     map[edge][]leg          // what crossings has found
}

func newBuilder(p *plan, m *grid.Map, seed uint64) *builder {
	b := &builder{
		plan: p, seed: seed, m: m, finder: grid.NewFinder(m),
		setup: &rts.Setup{Rules: p.rules(m), Duration: p.settings.Duration},
		taken: maps.Clone(p.listedTiles), across: map[grid.Tile]grid.Tile{}, listed: map[area][]grid.Tile{}, legs: map[edge][]leg{},
	}
	b.mainland, _ = m.Mainland()
	return b
}

func (b *builder) placeGroups() error {
	for i, g := range b.groups {
		if g.count == 0 {
			continue
		}
		rng, tiles := newRNG(b.seed, forPlacement, i), g.tiles
		if g.edge != nil {
			tiles = b.onEdge(g, rng)
		} else if tiles == nil {
			tiles = b.scatter(g, rng)
		}
		if len(tiles) < g.count {
			return errorAt(b.file, g.node.line(), "no room: with seed %d only %d of the group's %d units have a free tile", b.seed, len(tiles), g.count)
		}
		for _, tile := range tiles {
			b.setup.Units[g.player] = append(b.setup.Units[g.player], rts.Placement{Kind: g.kind, Tile: tile})
		}
	}
	return nil
}

// sampleTile tries a few tiles of an area for one that is on the mainland and not to
// be avoided. Mostly that spares a look at the whole area.
func (b *builder) sampleTile(a area, avoid map[grid.Tile]bool, rng random) (grid.Tile, bool) {
	const tries = 32
	for range tries {
		if tile := a.tile(rng.index(a.size())); !avoid[tile] && b.m.Connected(b.mainland, tile) {
			return tile, true
		}
	}
	return grid.Tile{}, false
}

// usableTiles lists an area's tiles on the mainland or, if there are none, its open tiles.
func (b *builder) usableTiles(a area) []grid.Tile {
	if tiles, known := b.listed[a]; known {
		return tiles
	}
	var mainland, islands []grid.Tile
	for i := range a.size() {
		switch tile := a.tile(i); {
		case !b.m.Open(tile):
		case b.m.Connected(b.mainland, tile):
			mainland = append(mainland, tile)
		case mainland == nil && !a.grows:
			islands = append(islands, tile)
		}
	}
	if mainland == nil {
		mainland = islands
	}
	b.listed[a] = mainland
	return mainland
}

// scatter gathers each squad round a random free tile of the group's area. It
// returns too few tiles if there is no room.
func (b *builder) scatter(g *group, rng random) []grid.Tile {
	var tiles []grid.Tile
	var candidates *shuffle[grid.Tile]
	for within := g.area; len(tiles) < g.count; {
		centre, found := b.sampleTile(within, b.taken, rng)
		if !found && candidates == nil {
			candidates = newShuffle(b.usableTiles(within))
		}
		for !found && !candidates.isEmpty() {
			centre = candidates.next(rng)
			found = !b.taken[centre]
		}
		if !found && within.grows {
			within, candidates = b.terrain.widen(within), nil
			continue
		}
		if !found {
			break
		}
		want := min(len(tiles)+g.squad, g.count)
		tiles = b.gather(tiles, centre, want)
		if len(tiles) < want {
			break
		}
	}
	return tiles
}

// gather takes the free tiles nearest to centre until tiles is want long, or the region is full.
func (b *builder) gather(tiles []grid.Tile, centre grid.Tile, want int) []grid.Tile {
	for reach := want - len(tiles); ; reach *= 2 {
		for i, tile := range b.finder.Formation(nil, centre, centre, reach) {
			if i > 0 && tile == centre {
				return tiles // the formation has begun to repeat
			}
			if !b.taken[tile] {
				b.taken[tile] = true
				tiles = append(tiles, tile)
				if len(tiles) == want {
					return tiles
				}
			}
		}
	}
}

// A leg is a straight walk along a row or a column.
type leg struct{ from, to grid.Tile }

// onEdge gives each unit a random leg across the edge, in either direction.
func (b *builder) onEdge(g *group, rng random) []grid.Tile {
	var tiles []grid.Tile
	if b.legs[*g.edge] == nil {
		b.legs[*g.edge] = b.crossings(g.edge)
	}
	for legs := newShuffle(b.legs[*g.edge]); len(tiles) < g.count && !legs.isEmpty(); {
		if l := legs.next(rng); !b.taken[l.from] {
			b.taken[l.from], b.across[l.from] = true, l.to
			tiles = append(tiles, l.from)
		}
	}
	return tiles
}

// crossings lists the open legs that cross the edge of a group's joint sight.
func (b *builder) crossings(e *edge) []leg {
	var watchers []rts.Unit
	var centres []grid.Tile
	for _, at := range b.setup.Units[e.of.player][e.of.first:][:e.of.count] {
		watchers = append(watchers, rts.Unit{Kind: at.Kind, Pos: rts.Centre(at.Tile)})
		centres = append(centres, at.Tile)
	}
	if watchers == nil {
		return nil
	}
	var field sight.Field
	field.Reset(&b.setup.Rules, watchers)

	var legs []leg
	for from := range b.near(centres, int(b.kinds[e.of.kind].Sight/rts.TileSize)+e.leg) {
		for _, to := range [...]grid.Tile{{X: from.X + int16(e.leg), Y: from.Y}, {X: from.X, Y: from.Y + int16(e.leg)}} {
			if l := (leg{from, to}); l.crosses(&field, e.leg) && l.open(b.m) {
				legs = append(legs, l, leg{to, from})
			}
		}
	}
	return legs
}

// near returns, in reading order, the tiles within so many rows and columns of any centre.
func (b *builder) near(centres []grid.Tile, reach int) iter.Seq[grid.Tile] {
	centres = slices.SortedFunc(slices.Values(centres), func(p, q grid.Tile) int { return cmp.Compare(p.X, q.X) })
	return func(yield func(grid.Tile) bool) {
		for y := range b.m.Height() {
			x := 0
			for _, centre := range centres {
				if down := y - int(centre.Y); down < -reach || down > reach {
					continue
				}
				for x = max(x, int(centre.X)-reach); x <= min(int(centre.X)+reach, b.m.Width()-1); x++ {
					if !yield(grid.Tile{X: int16(x), Y: int16(y)}) {
						return
					}
				}
			}
		}
	}
}

// crosses reports whether the leg's first quarter is all on one side of the edge
// and its last quarter all on the other. A unit then crosses even if a late or
// early order turns it round a little short of the end.
func (l leg) crosses(field *sight.Field, length int) bool {
	from, to := rts.Centre(l.from), rts.Centre(l.to)
	startsSeen := field.Sees(from)
	for quarterTiles := range length + 1 {
		inward := to.Sub(from).Scale(int64(quarterTiles), int64(4*length))
		if field.Sees(to.Sub(inward)) == startsSeen || field.Sees(from.Add(inward)) != startsSeen {
			return false
		}
	}
	return true
}

func (l leg) open(m *grid.Map) bool {
	line := area{min: l.from, max: l.to}
	for i := range line.size() {
		if !m.Open(line.tile(i)) {
			return false
		}
	}
	return true
}
