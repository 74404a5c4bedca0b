package wire

import (
	"math"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// stampInterval is the longest silence while anything moves. It is below MaxLead.
const stampInterval = 15 * time.Second

// Snapshot is the units of a view, as both ends of a connection hold them. Until
// the next one, every unit is taken to keep its velocity. The zero Snapshot is
// what both hold before the first.
type Snapshot struct {
	Tick         rts.Tick
	Own, Enemies []rts.Unit
	// next is, for each list, the ID that a new unit most likely has.
	next [lists]rts.UnitID
}

// The lists of a snapshot.
const (
	ownList = iota
	enemyList
	lists
)

func (s *Snapshot) list(n int) *[]rts.Unit {
	if n == ownList {
		return &s.Own
	}
	return &s.Enemies
}

// Follow makes s what a client holds once it has been sent a view as a
// [Difference] from base, which may be s itself.
func (s *Snapshot) Follow(base *Snapshot, view *rts.View) {
	s.Tick = view.Tick
	s.Own = append(s.Own[:0], view.Own...)
	s.Enemies = append(s.Enemies[:0], view.Enemies...)
	s.countOn(base)
}

func (s *Snapshot) countOn(base *Snapshot) {
	s.next = base.next
	for n := range lists {
		if units := *s.list(n); len(units) > 0 {
			s.next[n] = max(s.next[n], units[len(units)-1].ID+1)
		}
	}
}

// ViewAt is [rts.Exact.ViewAt] for a client that holds s.
func (s *Snapshot) ViewAt(tick rts.Tick, into *rts.View) {
	into.Tick = tick
	into.Own = appendCarried(into.Own[:0], s.Own, int32(tick-s.Tick))
	into.Enemies = appendCarried(into.Enemies[:0], s.Enemies, int32(tick-s.Tick))
}

func appendCarried(dst, units []rts.Unit, ticks int32) []rts.Unit {
	for _, u := range units {
		u.Pos = carry(u.Pos, u.Vel, ticks)
		dst = append(dst, u)
	}
	return dst
}

func carry(pos, vel rts.Vec, ticks int32) rts.Vec {
	return rts.Vec{X: pos.X + vel.X*ticks, Y: pos.Y + vel.Y*ticks}
}

// Predicts reports whether a view holds no news for a client that holds s.
func (s *Snapshot) Predicts(view *rts.View) bool {
	age := int32(view.Tick - s.Tick)
	same := func(was, is rts.Unit) bool { return was.ID == is.ID && carriesOn(&was, &is, age) }
	return slices.EqualFunc(s.Enemies, view.Enemies, same) && slices.EqualFunc(s.Own, view.Own, same)
}

func carriesOn(was, is *rts.Unit, age int32) bool {
	return was.Vel == is.Vel && carry(was.Pos, was.Vel, age) == is.Pos && was.Kind == is.Kind
}

// NeedsStamp reports whether a client that last heard of one tick must hear of
// this view even if it holds no news: something moves, and the client's [Clock]
// has not started or is about to stop.
func NeedsStamp(rules *rts.Rules, heard rts.Tick, view *rts.View) bool {
	if heard > 0 && rules.Time(view.Tick-heard) < stampInterval {
		return false
	}
	return slices.ContainsFunc(view.Own, moves) || slices.ContainsFunc(view.Enemies, moves)
}

func moves(u rts.Unit) bool { return !u.Vel.IsZero() }

// Sight tells a port of each enemy in s that is not in the snapshot before.
func (s *Snapshot) Sight(before *Snapshot, port rts.ClientPort) {
	for was, is := range Pairs(before.Enemies, s.Enemies) {
		if was == nil {
			port.Sighted(is.ID)
		}
	}
}

// lastTick leaves room to draw ahead of any tick that a message names.
const lastTick = math.MaxInt32 / 2
