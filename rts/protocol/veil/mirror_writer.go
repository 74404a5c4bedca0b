package veil

import (
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/spending"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// maxObeyedEarly bounds the orders that are obeyed ahead of a tick, since sight is
// worked out again after each.
const maxObeyedEarly = 8

// mirrorWriter is the [bodyWriter] of a game's own predictor.
type mirrorWriter[Plan any] struct {
	*mirror[Plan]
	// shown is the tick of the last view. The mirror may be one ahead of it.
	shown rts.Tick

	// submitted are the orders that the game has been handed for the next tick.
	submitted []promise
	// obeyedEarly is how many of those the mirror has already obeyed, and
	// unitsObeyedEarly how many units they name.
	obeyedEarly, unitsObeyedEarly int
	// verdicts are those of the tick shown, after any that a skipped tick could not report.
	verdicts   []verdict
	asPromised bool
	landed     uint32 // as promised, since the last record

	near [sides][]rts.Unit
}

func (w *mirrorWriter[Plan]) take(p promise) { w.submitted = append(w.submitted, p) }

// prepare predicts the next tick as far as it can, expecting the game to apply the
// orders that have come.
func (w *mirrorWriter[Plan]) prepare() {
	changed := w.tick == w.shown
	if changed {
		w.begin()
	}
	for _, p := range w.submitted[w.obeyedEarly:] {
		// The game has not checked these, so a client can cause only so much work.
		units := w.unitsObeyedEarly + len(p.order.Units)
		if len(w.verdicts) > 0 || w.obeyedEarly == maxObeyedEarly || units > len(w.armies[own].Units) {
			break
		}
		w.predictor.Obey(w.armies[own], p.order)
		w.obeyedEarly, w.unitsObeyedEarly, changed = w.obeyedEarly+1, units, true
	}
	if changed {
		w.look(&w.scene)
	}
}

func (w *mirrorWriter[Plan]) show(view *rts.View, tolerance int32) (foreseen, moving bool) {
	w.prepare()
	if w.tick < view.Tick {
		// The game has left out some ticks.
		w.set(&w.before)
		w.coast(&w.scene, view.Tick-1, nil)
		w.shown, w.obeyedEarly, w.unitsObeyedEarly = w.tick, 0, 0
		w.prepare()
	}
	w.shown = w.tick
	w.judge(view.Orders)
	w.obey()
	for s := range sides {
		moving = moving || !slices.Equal(w.armies[s].Units, w.before.armies[s].Units)
	}
	return w.asPromised && w.foresaw(own, w.within(own, view.Own, tolerance)) &&
		w.foresaw(enemies, w.within(enemies, view.Enemies, tolerance)), moving
}

// within returns the truth, with the predicted units in place of those that they are near.
// One with the wrong velocity is not near for long, and is cheapest to correct at once.
func (w *mirrorWriter[Plan]) within(s side, truth []rts.Unit, tolerance int32) []rts.Unit {
	if tolerance == 0 {
		return truth
	}
	w.near[s] = append(w.near[s][:0], truth...)
	for predicted, is := range wire.Pairs(w.armies[s].Units, w.near[s]) {
		if predicted != nil && is != nil && predicted.Vel == is.Vel && (rts.Fidelity{Tolerance: tolerance}).Accepts(w.rules, predicted, is) {
			*is = *predicted
		}
	}
	return w.near[s]
}

// obey brings the mirror in line with the verdicts.
func (w *mirrorWriter[Plan]) obey() {
	done := w.obeyedEarly
	w.obeyedEarly, w.unitsObeyedEarly = 0, 0
	if slices.ContainsFunc(w.verdicts[:done], func(v verdict) bool { return v.fate != applied }) {
		w.set(&w.before)
		w.step(&w.scene)
		done = 0
	}
	if done == len(w.verdicts) {
		return
	}
	for _, v := range w.verdicts[done:] {
		if v.fate != refused {
			w.predictor.Obey(w.armies[own], v.order)
		}
	}
	w.look(&w.scene)
}

// judge matches the orders that the game applied with those that it was handed.
func (w *mirrorWriter[Plan]) judge(orders []rts.Order) {
	waiting, foreignOrders := w.submitted, len(w.verdicts)-w.judged()
	w.asPromised = len(w.verdicts) == 0
	refuse := func(n int) {
		for range n {
			w.verdicts, w.asPromised = append(w.verdicts, verdict{fate: refused}), false
		}
		waiting = waiting[n:]
	}
	for _, order := range orders {
		i := slices.IndexFunc(waiting, func(p promise) bool { return p.order.Equal(order) })
		switch {
		case i >= 0:
			refuse(i)
			w.asPromised = w.asPromised && waiting[0].tick == w.tick
			w.verdicts, waiting = append(w.verdicts, verdict{applied, order}), waiting[1:]
		case foreignOrders < maxForeignOrders && len(order.Units) <= rts.MaxUnits:
			w.verdicts, w.asPromised = append(w.verdicts, verdict{foreign, order}), false
			foreignOrders++
		default:
			// Its units will be corrected one by one.
		}
	}
	refuse(len(waiting))
	w.submitted = w.submitted[:0]
}

// judged counts the verdicts that are on the client's orders.
func (w *mirrorWriter[Plan]) judged() (count int) {
	for _, v := range w.verdicts {
		if v.fate != foreign {
			count++
		}
	}
	return count
}

func (w *mirrorWriter[Plan]) skip() {
	if w.asPromised {
		w.armies[enemies].drop(w.leaving[enemies])
		w.landed, w.verdicts = w.landed+uint32(len(w.verdicts)), w.verdicts[:0]
		return
	}
	// The client cannot know of these verdicts, so they wait for the next record.
	w.set(&w.before)
	w.coast(&w.scene, w.shown, nil)
}

func (w *mirrorWriter[Plan]) write(h header, view *rts.View) (orders int) {
	orders, w.landed = int(w.codeLanded(w.landed)), 0
	if h.quiet {
		return orders
	}
	for _, v := range w.verdicts {
		w.codeVerdict(v)
	}
	w.codeVerdict(verdict{})
	w.ledger.Charge(spending.Control)
	orders, w.verdicts = orders+w.judged(), w.verdicts[:0]
	if w.codeSide(own, w.within(own, view.Own, h.tolerance)) {
		w.look(&w.scene)
	}
	w.codeSide(enemies, w.within(enemies, view.Enemies, h.tolerance))
	w.learn()
	return orders
}

func (w *mirrorWriter[Plan]) held(tick rts.Tick, into *rts.View) {
	if w.tick > tick {
		w.before.view(into)
	} else {
		w.view(into)
	}
}
