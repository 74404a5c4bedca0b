package snapshot

import (
	"fmt"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// stampInterval is the longest silence while anything moves. It is below [wire.MaxLead].
const stampInterval = 15 * time.Second

// Encoder is the server's side. It is shown every tick, and leads from any snapshot
// that it has made to the latest.
type Encoder struct {
	coder
	view, lastView rts.View
	orders         orderLog
	spent          [items]float64
}

// NewEncoder returns an encoder that keeps the client within the config's tolerance.
func NewEncoder(cfg rts.Config, options Options) *Encoder {
	return &Encoder{coder: newCoder(cfg, options)}
}

// Submitted takes an order that the client gave and the game has been handed.
func (e *Encoder) Submitted(order rts.Order) {
	e.orders.submitted++
	if e.replay != nil {
		e.orders.keep(order)
	}
}

// Pending reports that some order was submitted after the last tick, so that no
// snapshot can tell of it yet.
func (e *Encoder) Pending() bool { return e.orders.submitted > e.orders.dealtWith }

// Observe takes the view of each tick in turn, and reports whether the send rate
// allows an update on it.
func (e *Encoder) Observe(view *rts.View) bool {
	e.view, e.lastView = e.lastView, e.view
	e.view.Set(view)
	e.orders.observe(view)
	return e.cfg.Updates(e.cfg.Rules, view.Tick)
}

// News reports whether a client that holds a snapshot must be sent another: it has
// none yet, it would be outside the tolerance, or its clock needs the time.
func (e *Encoder) News(held *Snapshot) bool {
	if held.serial == 0 || len(e.orders.since(held).applied) > 0 || e.needsStamp(held) {
		return true
	}
	e.tick, e.outcome = e.view.Tick, outcome{}
	// Enemies come first: they have news more often, and need no replay.
	return !e.accepts(e.predict(enemyList, held), e.view.Enemies) || !e.accepts(e.predict(ownList, held), e.view.Own)
}

// accepts reports whether a predicted list is within the tolerance of the truth.
func (e *Encoder) accepts(l *listDifference, truth []rts.Unit) bool {
	if len(l.before) != len(truth) {
		return false
	}
	for i := range truth {
		if l.before[i].predicts(&truth[i], l.age) {
			continue
		}
		if predicted := l.before[i].after(l.age); !e.cfg.Accepts(e.cfg.Rules, &predicted.Unit, &truth[i]) {
			return false
		}
	}
	return true
}

// needsStamp reports that something moves, and the client's [wire.Clock] has not
// started or is about to stop.
func (e *Encoder) needsStamp(held *Snapshot) bool {
	if e.view.Tick == held.Tick || held.Tick > 0 && e.cfg.Rules.Time(e.view.Tick-held.Tick) < stampInterval {
		return false
	}
	moves := func(u rts.Unit) bool { return !u.Vel.IsZero() }
	if e.cfg.Rules.Game == rts.GridGame {
		return slices.ContainsFunc(e.view.Own, moves) || slices.ContainsFunc(e.view.Enemies, moves)
	}
	return held.moves()
}

// Encode writes the difference from base to the latest view. It makes into, which
// must not be base, what the client will then hold.
func (e *Encoder) Encode(b *wire.Bits, base, into *Snapshot) {
	e.tick, e.outcome = e.view.Tick, outcome{}
	if e.options.Orders {
		e.outcome = e.orders.since(base)
	}
	for n, truth := range listsOf(&e.view) {
		l := e.predict(n, base)
		l.tickBefore = *listsOf(&e.lastView)[n]
		l.find(e.model, *truth)
	}
	withOwn := e.codeHead(b, base, e.orders.dealtWith)
	if err := e.codeLists(b, base, into, withOwn); err != nil {
		panic(fmt.Sprintf("snapshot: the view of tick %d breaks the rules of rts.View: %v", e.tick, err))
	}
	if e.tick > 0 {
		e.costs.addTo(&e.spent)
	}
}

// Forget says that no snapshot before this one will be a base again.
func (e *Encoder) Forget(oldest *Snapshot) { e.orders.forget(oldest) }
