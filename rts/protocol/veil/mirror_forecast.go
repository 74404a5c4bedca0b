package veil

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// waypointSpacing is more than a record takes to arrive, so that one of the last
// two waypoints is before its tick.
const waypointSpacing = 500 * time.Millisecond

// forecast is a client's mirror taken on past the last record, for drawing. It is
// only a cache.
type forecast[Plan any] struct {
	valid bool
	ahead waypoint[Plan]
	// passed are points on the way there, the latest first. The next record starts
	// from one, or it would replay a whole silence within one frame.
	passed [2]waypoint[Plan]
}

// waypoint is a scene, and how many of the waiting orders it has dealt with.
type waypoint[Plan any] struct {
	scene[Plan]
	orders int
}

// foresee returns the scene of a tick, if no record comes before then.
func (r *mirrorReader[Plan]) foresee(tick rts.Tick, waiting []promise) *scene[Plan] {
	f := &r.forecast
	if !f.valid || tick < f.ahead.tick {
		f.ahead.set(&r.scene)
		f.valid, f.ahead.orders, f.passed[0].tick, f.passed[1].tick = true, 0, r.tick, r.tick
	}
	f.ahead.orders = len(waiting) - len(r.coast(&f.ahead.scene, tick, waiting[f.ahead.orders:]))
	if r.rules.Time(f.ahead.tick-f.passed[0].tick) >= waypointSpacing {
		f.passed[0], f.passed[1] = f.passed[1], f.passed[0]
		f.passed[0].set(&f.ahead.scene)
		f.passed[0].orders = f.ahead.orders
	}
	return &f.ahead.scene
}

// catchUp takes the mirror through a silence in which some orders landed, and
// reports whether they were all promised for it.
func (r *mirrorReader[Plan]) catchUp(to rts.Tick, landed []promise) bool {
	for i := range r.forecast.passed {
		if w := &r.forecast.passed[i]; r.forecast.valid && r.tick < w.tick && w.tick <= to && w.orders <= len(landed) {
			r.set(&w.scene)
			landed = landed[w.orders:]
			break
		}
	}
	return len(r.coast(&r.scene, to, landed)) == 0
}
