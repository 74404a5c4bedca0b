package wire

import (
	"iter"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// Pairs walks two lists of ascending IDs together. For each ID it yields the
// unit from either list, or nil from the one that lacks it.
func Pairs(before, after []rts.Unit) iter.Seq2[*rts.Unit, *rts.Unit] {
	return func(yield func(was, is *rts.Unit) bool) {
		for i, j := 0, 0; i < len(before) || j < len(after); {
			var was, is *rts.Unit
			if j == len(after) || i < len(before) && before[i].ID <= after[j].ID {
				was = &before[i]
				i++
			}
			if j < len(after) && (was == nil || was.ID == after[j].ID) {
				is = &after[j]
				j++
			}
			if !yield(was, is) {
				return
			}
		}
	}
}
