package learned

import (
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/fixed"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/neural"
)

const (
	trailBits = 13
	// Places are near if they are in one square of half a tile, and very near within veryNear.
	nearShift, veryNear = rts.TileShift - 1, 24
	// trailRecords is how long a trail is kept from a unit that only passes straight on.
	trailRecords = 6
)

// trail is what a unit did next, the last time that one was near a place and facing
// one way. Workers repeat their round trips, and groups follow one another.
type trail struct {
	key      uint32
	from, to rts.Vec
	heading  int32
	tick     rts.Tick
	news     news
	// match says how like the present case it is, from 0 for no trail to 3 for the same place.
	match uint8
}

type trails struct {
	exact, near [1 << trailBits]trail
	// The keys are those of the unit being coded.
	exactKey, nearKey uint32
	unused            bool
	none              trail
}

// find returns the trail of a unit that is about to be coded. It is valid until leave.
func (s *trails) find(m *Model, t *track) *trail {
	// Where a step is short, a trail says little about the next one.
	s.unused = m.crowded && t.kind.speed*m.gap < veryNear*2*fixed.One
	if s.unused {
		return &s.none
	}
	s.exactKey = neural.Hash(uint32(t.way>>13), int64(t.Pos.X), int64(t.Pos.Y))
	s.nearKey = neural.Hash(uint32((t.way+1<<11)>>12), int64(t.Pos.X>>nearShift), int64(t.Pos.Y>>nearShift))
	found := &s.exact[s.exactKey>>(32-trailBits)]
	if found.key == s.exactKey {
		found.match = 3
		return found
	}
	found = &s.near[s.nearKey>>(32-trailBits)]
	found.match = 0
	if found.key == s.nearKey {
		found.match = 1 + uint8(flag(fixed.Vec{X: int64(found.from.X - t.Pos.X), Y: int64(found.from.Y - t.Pos.Y)}.Reach() <= veryNear))
	}
	return found
}

// leave records what the unit did.
func (s *trails) leave(m *Model, t *track, from rts.Vec) {
	if t.news&^newNumber == 0 || s.unused {
		return
	}
	left := trail{key: s.exactKey, from: from, to: t.Pos, tick: m.tick, news: t.news}
	if m.heading.field >= 0 {
		left.heading = t.fields[m.heading.field].value
	}
	if t.news&(turned|corrected|newWord) != 0 && m.fidelity.Tolerance == 0 {
		s.exact[s.exactKey>>(32-trailBits)] = left
	}
	left.key = s.nearKey
	if slot := &s.near[s.nearKey>>(32-trailBits)]; t.news&(turned|newWord) != 0 || slot.key == s.nearKey && int64(m.tick-slot.tick) > trailRecords*m.gap {
		*slot = left
	}
}

// summary is a feature: how like the present case the trail is, and what happened on it.
func (t *trail) summary() int { return int(t.match)<<4 | flag(t.match > 0)*int(t.news&15) }
