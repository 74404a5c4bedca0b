// Package sight answers whether any of a player's units can see a position.
//
// A unit sees every position no further away than its kind's sight. Terrain
// hides nothing. On each tick, give a [Field] the player's units with
// [Field.Reset], and ask [Field.Sees] about each enemy. A [Watch] gives the same
// answers, and is quicker when it is kept for a whole match.
package sight

import (
	"math/bits"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// Field is what a set of units sees. The zero Field sees nothing.
//
// It is a spatial hash, so its cost follows the number of units and not the
// size of the map. Each unit is filed under a square cell at least as wide as
// its sight. Cells come in powers of two, so that one far-sighted unit does not
// make the cells of all the others large.
type Field struct {
	shifts  []uint8 // log₂ of each cell width in use
	buckets []int32 // the first viewer of each bucket, counted from 1
	viewers []viewer
}

// hashMultiplier scatters the numbers that it multiplies.
const hashMultiplier = 0x9E3779B1

type viewer struct {
	pos   rts.Vec
	reach int64 // sight squared
	next  int32
}

// Reset makes the field that of the given units, reusing its memory.
func (f *Field) Reset(rules *rts.Rules, units []rts.Unit) {
	size := 4 << bits.Len(uint(len(units)))
	f.buckets = slices.Grow(f.buckets[:0], size)[:size]
	clear(f.buckets)
	f.shifts, f.viewers = f.shifts[:0], f.viewers[:0]
	var used uint64
	for i := range units {
		radius := rules.Kinds[units[i].Kind].Sight
		shift := uint8(bits.Len32(uint32(radius)))
		if used&(1<<shift) == 0 {
			used |= 1 << shift
			f.shifts = append(f.shifts, shift)
		}
		pos := units[i].Pos
		first := f.bucket(pos.X>>shift, pos.Y>>shift, shift)
		f.viewers = append(f.viewers, viewer{pos, int64(radius) * int64(radius), *first})
		*first = int32(len(f.viewers))
	}
}

// nearby starts with a position's own cell, which most often decides.
var nearby = [...]rts.Vec{
	{}, {X: -1}, {X: 1}, {Y: -1}, {Y: 1},
	{X: -1, Y: -1}, {X: 1, Y: -1}, {X: -1, Y: 1}, {X: 1, Y: 1},
}

// Sees reports whether any unit sees the position.
func (f *Field) Sees(pos rts.Vec) bool {
	found, _ := f.findViewer(pos)
	return found != 0
}

// findViewer returns a viewer that sees a position, counted from 1, or else 0. It
// also returns how many it asked in vain.
func (f *Field) findViewer(pos rts.Vec) (found int32, asked int) {
	for _, shift := range f.shifts {
		x, y := pos.X>>shift, pos.Y>>shift
		for _, offset := range &nearby {
			for i := *f.bucket(x+offset.X, y+offset.Y, shift); i != 0; asked++ {
				e := &f.viewers[i-1]
				if e.sees(pos) {
					return i, asked
				}
				i = e.next
			}
		}
	}
	return 0, asked
}

func (e *viewer) sees(pos rts.Vec) bool {
	d := pos.Sub(e.pos)
	return uint64(d.Dot(d)) <= uint64(e.reach)
}

func (f *Field) bucket(x, y int32, shift uint8) *int32 {
	// Cells of a row stay neighbours in memory; rows are scattered.
	row := (uint32(y) + uint32(shift)<<24) * hashMultiplier >> 12
	return &f.buckets[(row+uint32(x))&uint32(len(f.buckets)-1)]
}
