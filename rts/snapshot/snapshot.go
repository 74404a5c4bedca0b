package snapshot

import (
	"math"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/motion"
)

// lastTick leaves room to draw ahead of any tick that a message names.
const lastTick = math.MaxInt32 / 2

// The lists of a snapshot.
const (
	ownList = iota
	enemyList
	lists
)

func listsOf(view *rts.View) [lists]*[]rts.Unit { return [lists]*[]rts.Unit{&view.Own, &view.Enemies} }

// Snapshot is a view as both ends of a connection hold it. The zero Snapshot is
// what they hold before the first.
type Snapshot struct {
	Tick rts.Tick
	// Orders is how many of the client's orders the game had dealt with by then. It
	// needs [Options.Orders].
	Orders int

	units  [lists][]entry
	routes []motion.Route    // of own units, where orders are replayed
	next   [lists]rts.UnitID // the ID that a new unit most likely has
	codes  codes
	serial uint64 // tells it from what its memory held before
}

// Len returns the number of units.
func (s *Snapshot) Len() int { return len(s.units[ownList]) + len(s.units[enemyList]) }

// ReportSightings tells a port of each enemy in s that is not in the snapshot before.
func (s *Snapshot) ReportSightings(before *Snapshot, port rts.ClientPort) {
	known := before.units[enemyList]
	for i := range s.units[enemyList] {
		id := s.units[enemyList][i].ID
		for len(known) > 0 && known[0].ID < id {
			known = known[1:]
		}
		if len(known) == 0 || known[0].ID != id {
			port.Sighted(id)
		}
	}
}

func (s *Snapshot) moves() bool {
	return slices.ContainsFunc(s.units[ownList], entry.moves) || slices.ContainsFunc(s.units[enemyList], entry.moves)
}

// fineShift is the bits that an estimate keeps below those of a position.
const fineShift = 8

// entry is a unit as it is held. A game gives either Vel or the estimate, never both.
type entry struct {
	rts.Unit
	// drift is the estimated velocity, and fraction is what it has added to Pos beyond
	// whole numbers. Both are finer than a position by fineShift.
	drift    rts.Vec
	fraction [2]int8
	// corrected is the last tick on which the position was sent.
	corrected rts.Tick
}

func (e entry) moves() bool { return !e.Vel.IsZero() || !e.drift.IsZero() }

// advance moves the entry on by some ticks. Two short steps come to one long one.
func (e *entry) advance(ticks int32) {
	if e.drift.IsZero() {
		e.Pos = carry(e.Pos, e.Vel, ticks)
		return
	}
	e.Pos.X, e.fraction[0] = driftOn(e.Pos.X, e.fraction[0], e.drift.X, ticks)
	e.Pos.Y, e.fraction[1] = driftOn(e.Pos.Y, e.fraction[1], e.drift.Y, ticks)
}

// after returns a copy of the entry, advanced.
func (e entry) after(ticks int32) entry {
	e.advance(ticks)
	return e
}

// predicts reports whether the entry, some ticks later, is exactly a unit. It runs for
// every unit on every tick, so it copies nothing unless the entry drifts.
func (e *entry) predicts(u *rts.Unit, ticks int32) bool {
	if !e.drift.IsZero() {
		return e.after(ticks).Unit == *u
	}
	return carry(e.Pos, e.Vel, ticks) == u.Pos && e.Vel == u.Vel && e.ID == u.ID && e.Kind == u.Kind && e.Owner == u.Owner && e.Fields == u.Fields
}

func driftOn(whole int32, fraction int8, drift, ticks int32) (int32, int8) {
	fine := int64(fraction) + int64(drift)*int64(ticks)
	return whole + int32((fine+1<<(fineShift-1))>>fineShift), int8(fine)
}

func carry(pos, vel rts.Vec, ticks int32) rts.Vec {
	return rts.Vec{X: pos.X + vel.X*ticks, Y: pos.Y + vel.Y*ticks}
}
