package grid

// A generation of the memo is full at either of these.
const (
	memoPaths = 4096
	memoTiles = 1 << 20
)

type ends struct{ start, goal Tile }

// A memo remembers recent paths, because a server and the predictors beside it
// ask for the same ones. It fills one generation while keeping the one before.
type memo struct{ young, old generation }

type generation struct {
	spans map[ends]span
	tiles []Tile
}

type span struct{ start, end int32 }

// find returns the path between two ends, or nil.
func (m *memo) find(e ends) []Tile {
	for _, g := range [...]*generation{&m.young, &m.old} {
		if s, found := g.spans[e]; found {
			return g.tiles[s.start:s.end]
		}
	}
	return nil
}

func (m *memo) add(e ends, path []Tile) {
	if len(path) > memoTiles {
		return
	}
	g := &m.young
	if len(g.spans) == memoPaths || len(g.tiles)+len(path) > memoTiles {
		m.young, m.old = m.old, m.young
		clear(g.spans)
		g.tiles = g.tiles[:0]
	}
	if g.spans == nil {
		g.spans = map[ends]span{}
	}
	g.spans[e] = span{int32(len(g.tiles)), int32(len(g.tiles) + len(path))}
	g.tiles = append(g.tiles, path...)
}
