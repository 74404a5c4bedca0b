// Package grid holds tile maps and finds shortest paths on them.
//
// A [Map] comes from [New] or [ParseMovingAI] and never changes, so goroutines
// may share it. A unit steps to any of a tile's eight neighbours, but never
// diagonally past a blocked tile. A [Finder] answers for one goroutine: where a
// group can stand ([Finder.Formation]) and how it gets there ([Finder.Paths]).
//
// All arithmetic is in integers and every tie has a rule, so the same question
// gets the same answer in every process, on every CPU.
//
// The search is A* with the pruning rule of jump-point search. The units of an
// order share one backward search, which sharpens each one's estimate and leaves
// the paths optimal. On a map of more than [ShortestUpTo] tiles, long journeys go by
// waypoints that are chosen on a coarse map of 64 × 64 sectors.
//
// Step costs are integers whose ratio is a convergent of √2, as fine as 32 bits
// allow. It is at least 5741:8119 up to 512 × 512 tiles, and 169:239 on the largest
// map, where a leg may exceed the shortest by at most one part in 100,000.
//
// scripts/check-paths.sh checks paths against the optimal lengths in Moving AI .scen
// files. Some published rows do not fit their map: an end is blocked, or the length
// is shorter than any legal path. The script counts those apart, and accepts the
// second kind only where an independent exhaustive search agrees with the Finder.
package grid

import (
	"encoding/binary"
	"fmt"
)

// MaxSide is the greatest width or height of a map, in tiles.
const MaxSide = 4096

// Tile is a square of a map. X grows to the right and Y downward, from zero.
type Tile struct{ X, Y int16 }

func sign(n int) int { return max(-1, min(n, 1)) }
func abs(n int) int  { return max(n, -n) }

// Map is an immutable rectangle of open and blocked tiles.
type Map struct {
	width, height int
	openTiles     int
	open          bitset
	moves         []uint8 // for each tile, a bit for each direction in which a unit may leave it
	offsets       [8]int  // what a step in each direction adds to a tile's index
	costs         costs
	regions       regions
	sectors       *sectors // nil up to ShortestUpTo tiles
}

// New makes a map, asking blocked once about each tile, row by row. A nil
// blocked leaves every tile open.
func New(width, height int, blocked func(Tile) bool) (*Map, error) {
	if err := checkSize(width, height); err != nil {
		return nil, err
	}
	m := &Map{width: width, height: height, open: newBitset(width * height), moves: make([]uint8, width*height)}
	for d := range NoDirection {
		m.offsets[d] = m.index(d.Offset())
	}
	m.regions.side = MaxSide
	if width*height > ShortestUpTo {
		m.sectors = &sectors{patches: regions{side: sectorSide}}
	}
	// Three rows at a time, 1 where open, with blocked tiles at each end.
	above, row, below := make([]uint8, width+rowPadding), make([]uint8, width+rowPadding), make([]uint8, width+rowPadding)
	for y := -1; y < height; y++ {
		above, row, below = row, below, above
		clear(below)
		for x := 0; x < width && y+1 < height; x++ {
			if t := (Tile{int16(x), int16(y + 1)}); blocked == nil || !blocked(t) {
				below[x+1] = 1
				m.open.set(m.index(t))
				m.openTiles++
			}
		}
		if y >= 0 {
			m.addRow(y, above, row, below)
		}
	}
	m.costs = costsFor(m.openTiles)
	m.regions.label()
	if m.sectors != nil {
		m.sectors.connect(m)
	}
	return m, nil
}

// rowPadding is a tile at each end of a row, and room to read a word past its last.
const rowPadding = 2 + 8

// addRow works on eight tiles at once, one in each byte of a word.
func (m *Map) addRow(y int, above, row, below []uint8) {
	word := func(tiles []uint8) uint64 { return binary.LittleEndian.Uint64(tiles) }
	moves := m.moves[y*m.width:][:m.width]
	for x := 0; x < m.width; x += 8 {
		east, south, west, north := word(row[x+2:]), word(below[x+1:]), word(row[x:]), word(above[x+1:])
		var eight [8]uint8
		binary.LittleEndian.PutUint64(eight[:], word(row[x+1:])*0xff&(east|(east&south&word(below[x+2:]))<<1|
			south<<2|(south&west&word(below[x:]))<<3|
			west<<4|(west&north&word(above[x:]))<<5|
			north<<6|(north&east&word(above[x+2:]))<<7))
		copy(moves[x:], eight[:])
	}
	m.regions.addRow(row[1:])
	if m.sectors != nil {
		m.sectors.patches.addRow(row[1:])
	}
}

func checkSize(width, height int) error {
	if width < 1 || height < 1 || width > MaxSide || height > MaxSide {
		return fmt.Errorf("a map of %d x %d tiles is outside the limit: each side must be from 1 to %d", width, height, MaxSide)
	}
	return nil
}

// Width returns the number of columns.
func (m *Map) Width() int { return m.width }

// Height returns the number of rows.
func (m *Map) Height() int { return m.height }

// OpenTiles returns the number of tiles that are not blocked.
func (m *Map) OpenTiles() int { return m.openTiles }

// Contains reports whether t is on the map.
func (m *Map) Contains(t Tile) bool {
	return t.X >= 0 && t.Y >= 0 && int(t.X) < m.width && int(t.Y) < m.height
}

// Open reports whether a unit can stand on t. No tile off the map is open.
func (m *Map) Open(t Tile) bool { return m.Contains(t) && m.open.has(m.index(t)) }

// Clear reports whether t and its eight neighbours are all open.
func (m *Map) Clear(t Tile) bool { return m.Contains(t) && m.moves[m.index(t)] == 0xff }

// CanStep reports whether a unit can go between two tiles in one step: they are
// open neighbours, and a diagonal step passes no blocked corner.
func (m *Map) CanStep(from, to Tile) bool {
	dx, dy := int(to.X)-int(from.X), int(to.Y)-int(from.Y)
	return max(abs(dx), abs(dy)) == 1 && m.Contains(from) && m.moves[m.index(from)]>>directionOf(dx, dy)&1 != 0
}

// Connected reports whether both tiles are open and a path joins them.
func (m *Map) Connected(a, b Tile) bool {
	return m.Open(a) && m.Open(b) && m.regions.of(a) == m.regions.of(b)
}

// Nearest returns the tile nearest to `to` in a straight line, of those that a
// unit on from can reach. Of several equally near it is the topmost, then the
// leftmost. If from is not open, it is from.
func (m *Map) Nearest(from, to Tile) Tile {
	switch {
	case !m.Open(from):
		return from
	case m.Connected(from, to):
		return to
	}
	return m.regions.nearest(m.regions.of(from), to)
}

// Mainland returns a tile of the largest connected region and the number of
// tiles in that region, which is zero if the whole map is blocked.
func (m *Map) Mainland() (tile Tile, size int) { return m.regions.largest() }

func (m *Map) index(t Tile) int { return int(t.Y)*m.width + int(t.X) }

type bitset []uint64

func newBitset(n int) bitset    { return make(bitset, (n+63)/64) }
func (b bitset) has(i int) bool { return b[i>>6]>>(i&63)&1 != 0 }
func (b bitset) set(i int)      { b[i>>6] |= 1 << (i & 63) }
func (b bitset) unset(i int)    { b[i>>6] &^= 1 << (i & 63) }
