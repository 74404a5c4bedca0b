package thesis

import (
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// Roster keeps something for each unit of one team, by its stable ID.
type Roster[T any] []T

// At returns the place for a unit, which holds the zero value at first. The ID
// comes from a View or from a parsed Entry, and so is below [rts.MaxUnits].
func (r *Roster[T]) At(id rts.UnitID) *T {
	if missing := int(id) + 1 - len(*r); missing > 0 {
		*r = slices.Grow(*r, missing)[:id+1]
	}
	return &(*r)[id]
}
