package veil

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/learned"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// learner is both sides of the general predictor, which replays no orders.
type learner struct {
	*bodyCoder
	taken  int
	orders wire.Magnitudes
}

func newLearner(rules *rts.Rules, b *bodyCoder, first rts.Tick) *learner {
	if b.model == nil {
		b.model = learned.New(rules, &b.stream, b.ledger, learned.BuiltIn())
	}
	b.model.Reset(first)
	return &learner{bodyCoder: b}
}

func (l *learner) take(promise) { l.taken++ }

func (*learner) prepare() {}

func (l *learner) show(view *rts.View, tolerance int32) (foreseen, moving bool) {
	return l.model.Foresaw(view, tolerance), false
}

func (*learner) skip() {}

func (l *learner) write(h header, view *rts.View) (orders int) {
	orders, l.taken = int(l.stream.Number(&l.orders, uint32(l.taken))), 0
	if !h.quiet {
		l.model.Code(view.Tick, h.tolerance, view)
	}
	return orders
}

func (l *learner) read(h header, tick rts.Tick, waiting []promise) (orders, asPromised int) {
	count := l.stream.Number(&l.orders, 0)
	if uint64(count) > uint64(len(waiting)) {
		l.stream.Fail(errOrders)
		return 0, 0
	}
	l.model.ClearEntered()
	if !h.quiet {
		l.model.Code(tick, h.tolerance, nil)
	}
	return int(count), int(count)
}

func (l *learner) held(tick rts.Tick, into *rts.View) { l.model.ViewAt(tick, into) }

func (l *learner) sighted() []rts.Unit { return l.model.Entered() }

func (*learner) ordered(promise) {}

// predict gives whole ticks, since a world without velocities has no state between them.
func (l *learner) predict(tick rts.Tick, _ time.Duration, _ []promise, into *rts.View) {
	l.model.ViewAt(tick, into)
}
