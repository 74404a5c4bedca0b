package veil

import (
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/delivery"
)

const (
	// roundTripStep is the least improvement in the round trip that a client is told.
	roundTripStep = 2 * time.Millisecond
	// clockRecords is how many of an epoch's first records may be all that the
	// client has to set its clock by.
	clockRecords = 2
	// steadyRecords is how many records in a row, one for each update, make a steady flow.
	steadyRecords = 8
)

// writer decides which ticks of an epoch get a record, and writes them.
type writer struct {
	records
	cfg      rts.Config
	own      ownPredictor
	link     *delivery.End
	body     bodyWriter
	throttle throttle

	// taken are the orders that no record has yet accounted for, and backlog their weight.
	taken   []promise
	backlog int
	// unshown is how many of them came after the last tick.
	unshown int

	// owed says that the client did not foresee the tick last shown, and was not told.
	owed bool
	// degraded says that the client is outside the fidelity that was asked for.
	degraded bool
	// streak counts the updates in a row that have had a record.
	streak   int
	toldTrip time.Duration
	// stampOwed says that the client's clock may have been set by a record that came late, so it
	// needs another.
	stampOwed bool
}

func newWriter(cfg rts.Config, own ownPredictor, b *bodyCoder, link *delivery.End) *writer {
	// A game's own predictor corrects a unit in full or not at all, so it gains only by waiting.
	return &writer{records: newRecords(cfg.Rules, b), cfg: cfg, own: own, link: link, throttle: newThrottle(cfg, own == nil)}
}

// open writes the first record.
func (w *writer) open(now time.Duration, view *rts.View, taken uint32) {
	if w.own == nil {
		w.body = newLearner(w.rules, w.bodyCoder, view.Tick)
	} else {
		w.body = w.own.newWriter(w.cfg, w.bodyCoder, view.Tick)
	}
	w.body.show(view, 0)
	w.stream.Encode()
	w.codeOpening(opening{tick: view.Tick, taken: taken, learned: w.own == nil})
	w.write(now, header{settings: settings{tolerance: w.cfg.Tolerance}}, view)
	w.stampOwed = view.Tick > 0
}

func (w *writer) take(p promise) {
	w.taken, w.backlog = append(w.taken, p), w.backlog+len(p.order.Units)+orderWeight
	w.unshown++
	w.body.take(p)
}

// updateDue reports whether a send rate allows an update on any of the ticks of a step.
func (w *writer) updateDue(f rts.Fidelity, tick, step rts.Tick) bool {
	for back := range step {
		if f.Updates(w.rules, tick-back) {
			return true
		}
	}
	return false
}

// show takes a view that is a step after the last. That is one tick, unless the game leaves some out.
func (w *writer) show(now time.Duration, view *rts.View, step rts.Tick) {
	if w.owed {
		w.body.skip()
	}
	w.unshown = 0
	f := w.throttle.fidelity(w.link.Rate())
	foreseen, moving := w.body.show(view, f.Tolerance)
	silent := view.Tick-w.tick+step > w.rules.TickAt(keepAlive)
	update := w.updateDue(f, view.Tick, step) && !w.link.Blocked(now) || silent
	w.owed = !foreseen && !update
	if w.updateDue(w.cfg.Fidelity, view.Tick, step) {
		w.degraded = w.owed || f.Tolerance > w.cfg.Tolerance
	}
	// Even a foreseen tick may need a record: the client's clock stands still until one of the
	// match starts it, and only a record makes room for more orders.
	stamp := silent || w.stampOwed || w.count == 1 && moving || w.backlog > maxBacklog/2
	if foreseen {
		w.body.skip()
	}
	if !update {
		return
	}
	w.streak = (w.streak + 1) * int(bit(!foreseen && w.link.Rate() == 0))
	bytes := 0
	if !foreseen || stamp {
		w.stream.Encode()
		steady := w.streak >= steadyRecords && !w.link.Trusted()
		bytes = delivery.PacketOverhead + w.write(now, header{quiet: foreseen, settings: settings{f.Tolerance, steady}}, view)
	}
	w.throttle.update(bytes)
}

// write codes a record of the tick last shown, queues it, and returns its size.
func (w *writer) write(now time.Duration, h header, view *rts.View) int {
	// The server measures far more round trips than its client does.
	if trip := w.link.MinRTT(); trip >= roundTripStep && !w.link.Trusted() && (w.toldTrip == 0 || trip <= w.toldTrip-roundTripStep) {
		h.roundTrip, w.toldTrip = trip, trip
	}
	h.gap = uint32(view.Tick - w.tick)
	h = w.codeHeader(h)
	w.ledger.Open()
	accounted := w.body.write(h, view)
	w.codeEnding(h, w.taken[:accounted], w.body.held)
	for _, p := range w.taken[:accounted] {
		w.backlog -= len(p.order.Units) + orderWeight
	}
	w.taken = append(w.taken[:0], w.taken[accounted:]...)

	record := w.stream.Message()
	w.remember(record)
	w.link.SetSteady(h.steady)
	w.link.Queue(now, record)
	if len(w.taken) == 0 {
		w.link.SuppressAck(now)
	}
	w.stampOwed = false
	return len(record)
}

// idle does the work that can wait until a tick's packets have left.
func (w *writer) idle() {
	if w.link.Overdue() && w.count > 1 && w.count <= 1+clockRecords {
		w.stampOwed = true
	}
	if !w.owed {
		w.body.prepare()
	}
}

// finish leaves the client with the last view, at the fidelity that was asked for.
func (w *writer) finish(now time.Duration, view *rts.View, check bool) {
	quiet := !w.owed
	if w.own == nil {
		quiet, _ = w.body.show(view, w.cfg.Tolerance)
	}
	if !quiet || check && w.checked < view.Tick {
		w.writeLast(now, view, quiet)
	}
	w.owed, w.degraded = false, false
	for _, p := range slices.Clone(w.taken[max(len(w.taken)-w.unshown, 0):]) {
		w.withdraw(now, p, view)
	}
}

// withdraw keeps the client from believing in an order that came too late for the last tick.
// A record of that tick does it, by not counting the order.
func (w *writer) withdraw(now time.Duration, p promise, view *rts.View) {
	if p.tick != unpromised && p.tick <= view.Tick && w.tick < view.Tick {
		w.writeLast(now, view, true)
	}
}

func (w *writer) writeLast(now time.Duration, view *rts.View, quiet bool) {
	w.stream.Encode()
	w.write(now, header{quiet: quiet, checked: true, settings: settings{tolerance: w.cfg.Tolerance}}, view)
}
