package score

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// sightings times each enemy from entering sight to the client learning of it.
type sightings struct {
	// waiting holds the starts of those not yet learnt of. Only a stable ID can
	// have several, and then news of the unit answers them all.
	waiting   map[rts.UnitID][]time.Duration
	latencies []time.Duration
}

func (s *sightings) begin(id rts.UnitID, at time.Duration) {
	s.waiting[id] = append(s.waiting[id], at)
}

func (s *sightings) learnt(id rts.UnitID, at time.Duration) {
	for _, began := range s.waiting[id] {
		s.latencies = append(s.latencies, max(at-began, 0))
	}
	delete(s.waiting, id)
}

// alreadyHeld answers a sighting of a unit that the client never let go of.
func (s *sightings) alreadyHeld(id rts.UnitID) { s.learnt(id, 0) }

// close counts those that never arrived as waiting until the end.
func (s *sightings) close(end time.Duration, t *tally) {
	for id, starts := range s.waiting {
		t.unrevealed += len(starts)
		s.learnt(id, end)
	}
	t.reveals = append(t.reveals, s.latencies...)
}

// orders times each order from the click to the server applying it.
type orders struct{ clicked, applied []rts.Click }

// close pairs them unit by unit, since a protocol may send an order in pieces,
// though never out of turn. An order counts as applied with its last piece.
func (o *orders) close(t *tally) {
	clicksOf := map[rts.UnitID][]int{}
	for i, click := range o.clicked {
		for _, id := range click.Order.Units {
			clicksOf[id] = append(clicksOf[id], i)
		}
	}
	appliedAt := map[int]time.Duration{}
	for _, applied := range o.applied {
		for _, id := range applied.Order.Units {
			if clicks := clicksOf[id]; len(clicks) > 0 {
				appliedAt[clicks[0]], clicksOf[id] = applied.At, clicks[1:]
			}
		}
	}
	for i, at := range appliedAt {
		t.orders = append(t.orders, max(at-o.clicked[i].At, 0))
	}
	t.unapplied += len(o.clicked) - len(appliedAt)
}
