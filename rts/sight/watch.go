package sight

import "github.com/rtsmeasure/rtsmeasure/rts"

// patchShift makes a patch 2 × 2 tiles. Smaller ones only miss the cache more.
const patchShift = rts.TileShift + 1

// Watch is a [Field] that remembers which unit last saw each patch of ground, and
// asks that one first. Its Sees is therefore not safe for concurrent use. The zero
// Watch sees nothing.
type Watch struct {
	field Field
	seers []int32 // as Field.seer gave them, in a hash table by patch
}

// Reset makes the field that of the given units, reusing its memory.
func (w *Watch) Reset(rules *rts.Rules, units []rts.Unit) {
	if w.field.Reset(rules, units); len(w.seers) < len(w.field.buckets) {
		w.seers = make([]int32, len(w.field.buckets))
	}
}

// Sees reports whether any unit sees the position.
func (w *Watch) Sees(pos rts.Vec) bool {
	// Distances wrap near the ends of the numbers, so there a remembered unit could
	// see what a search would miss.
	if uint32(pos.X|pos.Y) >= 1<<30 || len(w.seers) == 0 {
		return w.field.Sees(pos)
	}
	row := uint32(pos.Y>>patchShift) * golden >> 12
	seer := &w.seers[(row+uint32(pos.X>>patchShift))&uint32(len(w.seers)-1)]
	if i := uint(*seer - 1); i < uint(len(w.field.eyes)) && w.field.eyes[i].sees(pos) {
		return true
	}
	found := w.field.seer(pos)
	if found != 0 {
		*seer = found
	}
	return found != 0
}
