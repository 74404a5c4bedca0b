package scenarios

import (
	"errors"
	"slices"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

// terrain is a map, or the recipe for one.
type terrain struct {
	width, height int
	fixed         *grid.Map
	replaced      bool // fixed is not the scenario's own, so its coordinates mean nothing
	mainland      int  // tiles in the largest region of fixed
	blocked       int  // how many tiles to block at random, without a fixed map
	clump         int  // the side of a square of tiles that are blocked together
}

func (r *reader) mapSection(top section) section {
	s := r.section(r.need(top, "map"), "the map", "size", "blocked", "clump", "rows", "file")
	r.needOne(s, "size", "rows", "file")
	r.onlyWith(s, "size", "blocked")
	r.onlyWith(s, "blocked", "clump")
	return s
}

// fixedMap returns the map if it is drawn or in a file, and otherwise nil.
func (r *reader) fixedMap(top section, source Source) (m *grid.Map) {
	switch s := r.mapSection(top); {
	case r.err != nil:
	case s.get("file").given() && source.MapName == "":
		r.fail(s.get("file"), "the map file was not loaded with the scenario")
	case s.get("file").given() || source.MapReplaced:
		m, r.err = grid.ParseMovingAI(source.MapName, []byte(source.MapText))
	case s.get("rows").given():
		m = r.drawnMap(s.get("rows"))
	}
	return m
}

func (r *reader) drawnMap(n node) *grid.Map {
	var rows []string
	var lines []int
	line := n.line()
	for row := range strings.Lines(n.text()) {
		line++
		row = strings.TrimSpace(row)
		if row != "" {
			rows, lines = append(rows, row), append(lines, line)
		}
	}
	if n.form() != literalScalar || len(rows) == 0 {
		r.fail(n, `draw the map under "rows: |", one indented line for each row`)
		return nil
	}
	m, err := grid.FromRows(len(rows[0]), rows)
	if fault, ok := errors.AsType[*grid.RowError](err); ok {
		r.err = errorAt(r.file, lines[fault.Row], "%s", fault.Cause)
	} else if err != nil {
		r.fail(n, "%v", err)
	}
	return m
}

func fixedTerrain(m *grid.Map, replaced bool) terrain {
	if m == nil {
		return terrain{}
	}
	_, mainland := m.Mainland()
	return terrain{width: m.Width(), height: m.Height(), fixed: m, replaced: replaced, mainland: mainland}
}

func (s *Scenario) readTerrain(r *reader) terrain {
	if s.ready.fixed != nil {
		return s.ready
	}
	section := r.mapSection(s.top)
	width, height := r.two(section.get("size"), "[width, height]")
	t := terrain{width: r.whole(width, "the map's width", 1, grid.MaxSide), height: r.whole(height, "the map's height", 1, grid.MaxSide)}
	t.clump = r.whole(section.get("clump"), "the side of a clump", 1, min(t.width, t.height))
	share := r.share(section.get("blocked"), "the blocked share", 0, wholeShare*9/10)
	t.blocked = int(share*int64(t.width/t.clump*(t.height/t.clump))/wholeShare) * t.clump * t.clump
	return t
}

// make blocks t.blocked tiles in square clumps. Any clump is as likely as another, but for
// those with a tile to keep open.
func (t *terrain) make(keepOpen map[grid.Tile]bool, rng random) (*grid.Map, error) {
	if t.fixed != nil {
		return t.fixed, nil
	}
	columns, rows := t.width/t.clump, t.height/t.clump
	var kept []int // clumps, in reading order, which spares a look-up for each of millions
	for tile := range keepOpen {
		if x, y := int(tile.X)/t.clump, int(tile.Y)/t.clump; x < columns && y < rows {
			kept = append(kept, y*columns+x)
		}
	}
	slices.Sort(kept)
	kept = slices.Compact(kept)
	blocked := make([]bool, columns*rows)
	toBlock, toVisit := t.blocked/(t.clump*t.clump), len(blocked)-len(kept)
	for i := 0; i < len(blocked) && toBlock > 0; i++ {
		if len(kept) > 0 && kept[0] == i {
			kept = kept[1:]
			continue
		}
		if rng.index(toVisit) < toBlock {
			blocked[i] = true
			toBlock--
		}
		toVisit--
	}
	return grid.New(t.width, t.height, func(tile grid.Tile) bool {
		x, y := int(uint32(tile.X)/uint32(t.clump)), int(uint32(tile.Y)/uint32(t.clump))
		return x < columns && y < rows && blocked[y*columns+x]
	})
}

// An area is a rectangle of tiles, its edges included.
type area struct {
	min, max grid.Tile
	// grows is set for an area on a player's side. Its author cannot know what tiles it has,
	// so it is widened until it has room on the mainland.
	grows bool
}

func (a area) width() int  { return int(a.max.X-a.min.X) + 1 }
func (a area) height() int { return int(a.max.Y-a.min.Y) + 1 }
func (a area) size() int   { return a.width() * a.height() }

// tile returns the area's ith tile in reading order.
func (a area) tile(i int) grid.Tile {
	return grid.Tile{X: a.min.X + int16(i%a.width()), Y: a.min.Y + int16(i/a.width())}
}

func (t *terrain) whole() area { return area{max: t.clamp(t.width, t.height)} }

// widen doubles an area that grows. At last it is the whole map.
func (t *terrain) widen(a area) area {
	x, y := a.width()/2+1, a.height()/2+1
	wider := area{min: t.clamp(int(a.min.X)-x, int(a.min.Y)-y), max: t.clamp(int(a.max.X)+x, int(a.max.Y)+y)}
	wider.grows = wider != t.whole()
	return wider
}

// clamp returns the tile of the map nearest to x, y.
func (t *terrain) clamp(x, y int) grid.Tile {
	return grid.Tile{X: int16(max(0, min(x, t.width-1))), Y: int16(max(0, min(y, t.height-1)))}
}

// coordinates reads an [x, y] that is tied to the scenario's own map.
func (t *terrain) coordinates(r *reader, n node, lowX, lowY int) grid.Tile {
	x, y := r.two(n, "[x, y]")
	if n.given() && t.replaced {
		r.fail(n, "the scenario names tiles of its own map, so it cannot move to another; battle, random and skirmish can")
	}
	return grid.Tile{X: int16(r.whole(x, "x", lowX, t.width-1)), Y: int16(r.whole(y, "y", lowY, t.height-1))}
}

func (t *terrain) readTile(r *reader, n node) grid.Tile { return t.coordinates(r, n, 0, 0) }

func (t *terrain) readOffset(r *reader, n node) grid.Tile {
	return t.coordinates(r, n, 1-t.width, 1-t.height)
}

// readCorners reads two opposite corners. Left out, it is the whole map.
func (t *terrain) readCorners(r *reader, n node) area {
	if !n.given() {
		return t.whole()
	}
	first, second := r.two(n, "two corners, [[x, y], [x, y]]")
	a, b := t.readTile(r, first), t.readTile(r, second)
	return area{min: grid.Tile{X: min(a.X, b.X), Y: min(a.Y, b.Y)}, max: grid.Tile{X: max(a.X, b.X), Y: max(a.Y, b.Y)}}
}
