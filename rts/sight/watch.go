package sight

import "github.com/rtsmeasure/rtsmeasure/rts"

const (
	// patchShift makes a patch 2 × 2 tiles. Smaller ones only miss the cache more.
	patchShift = rts.TileShift + 1
	// plainLimit is far beyond any map. Between 0 and it, no distance wraps into sight.
	plainLimit = 1 << 30
	// A watch turns to its tree once its field has asked more viewers than the tree
	// would have cost: so many for each viewer, and for each search.
	creditPerViewer, creditPerSearch = 8, 32
)

// Watch is a [Field] that remembers which unit last saw each patch of ground, and
// asks that one first. It also stays quick when thousands of units pack into one
// crowd. Its Sees is not safe for concurrent use. The zero Watch sees nothing.
type Watch struct {
	field       Field
	lastViewers []int32 // as Field.findViewer gave them, in a hash table by patch
	// credit is how many more viewers the field may ask. Below zero, the tree is in use.
	credit int
	tree   tree
}

// Reset makes the field that of the given units, reusing its memory.
func (w *Watch) Reset(rules *rts.Rules, units []rts.Unit) {
	w.field.Reset(rules, units)
	w.credit = creditPerViewer * len(units)
	if len(w.lastViewers) < len(w.field.buckets) {
		w.lastViewers = make([]int32, len(w.field.buckets))
	}
}

// Sees reports whether any unit sees the position.
func (w *Watch) Sees(pos rts.Vec) bool {
	// Distances wrap near the ends of the numbers, so there a remembered unit could
	// see what a search would miss.
	if uint32(pos.X|pos.Y) >= plainLimit || len(w.lastViewers) == 0 {
		return w.field.Sees(pos)
	}
	row := uint32(pos.Y>>patchShift) * hashMultiplier >> 12
	last := &w.lastViewers[(row+uint32(pos.X>>patchShift))&uint32(len(w.lastViewers)-1)]
	if i := uint(*last - 1); i < uint(len(w.field.viewers)) && w.field.viewers[i].sees(pos) {
		return true
	}
	found := w.findViewer(pos)
	if found != 0 {
		*last = found
	}
	return found != 0
}

func (w *Watch) findViewer(pos rts.Vec) int32 {
	if w.credit < 0 {
		return w.tree.findViewer(0, pos)
	}
	found, asked := w.field.findViewer(pos)
	w.credit += creditPerSearch - asked
	if w.credit < 0 {
		w.tree.reset(w.field.viewers)
	}
	return found
}
