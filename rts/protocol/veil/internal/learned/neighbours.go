package learned

import (
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/fixed"
)

const (
	// Neighbours are looked for in the four cells round a unit, each 4 tiles wide.
	cellShift = rts.TileShift + 2
	cellBits  = 6 // of each axis: the grid wraps round
	// maxCandidates bounds the search where units are packed tight.
	maxCandidates = 24
	// searchEvery is how many records a unit keeps its neighbour for.
	searchEvery = 4
)

// neighbours finds each unit's nearest neighbour.
type neighbours struct {
	first   [1 << (2 * cellBits)]int32 // an index into members, from 1
	members []member
}

type member struct {
	pos   rts.Vec
	next  int32
	track *track
}

func cellOf(x, y int32) int32 { return y&(1<<cellBits-1)<<cellBits | x&(1<<cellBits-1) }

// index sorts the units into cells, in one record of every searchEvery.
func (c *neighbours) index(m *Model) {
	if m.records%searchEvery != 2 {
		return
	}
	clear(c.first[:])
	clear(c.members)
	c.members = c.members[:0]
	for _, tracks := range m.tracks {
		for _, t := range tracks {
			first := &c.first[cellOf(t.Pos.X>>cellShift, t.Pos.Y>>cellShift)]
			c.members = append(c.members, member{t.Pos, *first, t})
			*first = int32(len(c.members))
		}
	}
}

// refresh looks for a unit's neighbour again, if it has just woken or its turn has come.
func (c *neighbours) refresh(m *Model, t *track, woke bool) {
	if !woke && (m.records+uint32(t.ID))%searchEvery != 0 {
		return
	}
	const reach = 1 << cellShift / 2
	least := int64(2 * reach * reach)
	x, y := (t.Pos.X-reach)>>cellShift, (t.Pos.Y-reach)>>cellShift
	t.neighbour = nil
	for corner := range int32(4) {
		next := c.first[cellOf(x+corner&1, y+corner>>1)]
		for left := maxCandidates; next != 0 && left > 0; left-- {
			other := &c.members[next-1]
			next = other.next
			apart := fixed.Vec{X: int64(other.pos.X-t.Pos.X) >> 1, Y: int64(other.pos.Y-t.Pos.Y) >> 1}
			if distance := apart.Dot(apart); distance < least/4 && other.track != t && !other.track.gone {
				t.neighbour, least = other.track, 4*distance
			}
		}
	}
}

// offset returns where a neighbour was on the tick of the last record, relative to a unit
// that has not yet moved in this one.
func (t *track) offset(m *Model, other *track) fixed.Vec {
	pos := other.Pos
	if other.stepped == m.tick {
		pos = other.from
	}
	return fixed.Vec{X: int64(pos.X - t.Pos.X), Y: int64(pos.Y - t.Pos.Y)}.Clamp(1 << 14)
}
