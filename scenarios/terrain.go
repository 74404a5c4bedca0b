package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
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
}

func (r *reader) mapSection(top section) section {
	s := r.section(r.need(top, "map"), "the map", "size", "blocked", "rows", "file")
	r.needOne(s, "size", "rows", "file")
	r.onlyWith(s, "size", "blocked")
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
		if row = strings.TrimSpace(row); row != "" {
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
	const million = 1_000_000
	section := r.mapSection(s.top)
	width, height := r.two(section.get("size"), "[width, height]")
	t := terrain{width: r.whole(width, "the map's width", 1, grid.MaxSide), height: r.whole(height, "the map's height", 1, grid.MaxSide)}
	n, what := section.get("blocked"), "the blocked share"
	percent := func(v int64) string { return fmt.Sprintf("%g%%", float64(v)*100/million) }
	share := r.within(n, what, r.evaluate(n, what, 0), million, 0, million*9/10, percent)
	t.blocked = int(share * int64(t.width*t.height) / million)
	return t
}

// make blocks exactly t.blocked tiles, any as likely as another but those to keep open.
func (t *terrain) make(keepOpen map[grid.Tile]bool, dice dice) (*grid.Map, error) {
	if t.fixed != nil {
		return t.fixed, nil
	}
	toBlock, toVisit := t.blocked, t.width*t.height-len(keepOpen)
	// Tiles come in reading order, which spares a look-up for each of millions.
	ahead := slices.SortedFunc(maps.Keys(keepOpen), func(a, b grid.Tile) int { return cmp.Or(cmp.Compare(a.Y, b.Y), cmp.Compare(a.X, b.X)) })
	return grid.New(t.width, t.height, func(tile grid.Tile) bool {
		if len(ahead) > 0 && ahead[0] == tile {
			ahead = ahead[1:]
			return false
		}
		if toBlock == 0 {
			return false
		}
		blocked := dice.index(toVisit) < toBlock
		toVisit--
		if blocked {
			toBlock--
		}
		return blocked
	})
}

// An area is a rectangle of tiles, its edges included.
type area struct{ min, max grid.Tile }

func (a area) width() int  { return int(a.max.X-a.min.X) + 1 }
func (a area) height() int { return int(a.max.Y-a.min.Y) + 1 }
func (a area) size() int   { return a.width() * a.height() }

// tile returns the area's ith tile in reading order.
func (a area) tile(i int) grid.Tile {
	return grid.Tile{X: a.min.X + int16(i%a.width()), Y: a.min.Y + int16(i/a.width())}
}

func (t *terrain) whole() area { return area{max: t.clamp(t.width, t.height)} }

// clamp returns the tile of the map nearest to x, y.
func (t *terrain) clamp(x, y int) grid.Tile {
	return grid.Tile{X: int16(max(0, min(x, t.width-1))), Y: int16(max(0, min(y, t.height-1)))}
}

// coordinates reads an [x, y] that is tied to the scenario's own map.
func (t *terrain) coordinates(r *reader, n node, lowX, lowY int) grid.Tile {
	x, y := r.two(n, "[x, y]")
	if n.given() && t.replaced {
		r.fail(n, "the scenario names tiles of its own map, so it cannot move to another; battle and random can")
	}
	return grid.Tile{X: int16(r.whole(x, "x", lowX, t.width-1)), Y: int16(r.whole(y, "y", lowY, t.height-1))}
}

func (t *terrain) readTile(r *reader, n node) grid.Tile { return t.coordinates(r, n, 0, 0) }

func (t *terrain) readOffset(r *reader, n node) grid.Tile {
	return t.coordinates(r, n, 1-t.width, 1-t.height)
}

// readArea reads two opposite corners. Left out, it is the whole map.
func (t *terrain) readArea(r *reader, n node) area {
	if !n.given() {
		return t.whole()
	}
	first, second := r.two(n, "two corners, [[x, y], [x, y]]")
	a, b := t.readTile(r, first), t.readTile(r, second)
	return area{grid.Tile{X: min(a.X, b.X), Y: min(a.Y, b.Y)}, grid.Tile{X: max(a.X, b.X), Y: max(a.Y, b.Y)}}
}
