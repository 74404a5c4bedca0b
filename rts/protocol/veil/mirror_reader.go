package veil

import (
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// mirrorReader is the [bodyReader] of a game's own predictor.
type mirrorReader[Plan any] struct {
	*mirror[Plan]
	forecast forecast[Plan]
	// known are the enemies of the record before the last.
	known []rts.Unit
}

func (r *mirrorReader[Plan]) read(h header, tick rts.Tick, waiting []promise) (orders, asPromised int) {
	c, landed, lastSilent := &r.stream, r.codeLanded(0), tick
	if !h.quiet {
		lastSilent--
	}
	r.known = append(r.known[:0], r.armies[enemies].Units...)
	if uint64(landed) > uint64(len(waiting)) || lastSilent < r.tick || !r.catchUp(lastSilent, waiting[:landed]) {
		c.Fail(errOrders)
		return 0, 0
	}
	r.forecast.valid, orders = false, int(landed)
	if h.quiet {
		return orders, orders
	}
	r.begin()
	for foreignOrders := 0; c.Err() == nil; {
		v := r.codeVerdict(verdict{})
		switch {
		case v.fate == noVerdict:
			r.codeSide(own, nil)
			r.look(&r.scene)
			r.codeSide(enemies, nil)
			r.learn()
			return orders, int(landed)
		case v.fate == foreign && foreignOrders < maxForeignOrders:
			foreignOrders++
		case v.fate != foreign && orders < len(waiting):
			v.order, orders = waiting[orders].order, orders+1
		default:
			c.Fail(errOrders)
		}
		if v.fate != refused && c.Err() == nil {
			r.predictor.Obey(r.armies[own], v.order)
		}
	}
	return 0, 0
}

func (r *mirrorReader[Plan]) held(_ rts.Tick, into *rts.View) { r.view(into) }

// sighted leaves out an enemy that was wrongly dropped on a tick that had no record.
func (r *mirrorReader[Plan]) sighted() []rts.Unit {
	return slices.DeleteFunc(r.entered[enemies], func(u rts.Unit) bool {
		_, known := rts.Find(r.known, u.ID)
		return known
	})
}

func (r *mirrorReader[Plan]) ordered(p promise) {
	if p.tick <= r.forecast.ahead.tick {
		r.forecast.valid = false
	}
}

func (r *mirrorReader[Plan]) predict(tick rts.Tick, since time.Duration, waiting []promise, into *rts.View) {
	r.foresee(tick, waiting).view(into)
	into.Tick = tick
	if since > 0 {
		r.rules.Extrapolate(into.Own, since)
		r.rules.Extrapolate(into.Enemies, since)
	}
}
