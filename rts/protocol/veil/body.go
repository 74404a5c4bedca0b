package veil

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/learned"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/spending"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// bodyWriter is the server's copy of a client's prediction. It writes the body of each
// record. After show, either skip or correct must be called before the next tick.
type bodyWriter interface {
	// take is given each order as it is handed to the game.
	take(promise)
	// prepare does what work it can for the next tick, where that delays no packet.
	prepare()
	// show reports whether the client foresees a view, and whether it expects movement.
	show(view *rts.View, tolerance int32) (foreseen, moving bool)
	// skip leaves the client to its prediction of the tick shown.
	skip()
	// write codes a body for the tick shown, and returns how many orders it accounts for.
	// Unless the record is quiet, it corrects the prediction.
	write(h header, view *rts.View) (orders int)
	// held gives what the client holds after the last record, which was of a tick.
	held(tick rts.Tick, into *rts.View)
}

// bodyReader is a client's prediction. It reads the body of each record.
type bodyReader interface {
	// read takes the orders that are waiting, and returns how many the body accounts for,
	// and how many of those landed on their promised ticks.
	read(h header, tick rts.Tick, waiting []promise) (orders, asPromised int)
	held(tick rts.Tick, into *rts.View)
	// sighted returns the enemies that the last record brought.
	sighted() []rts.Unit
	// ordered is told of a new order.
	ordered(promise)
	// predict gives the units at some time after a tick, if no record comes before then.
	predict(tick rts.Tick, since time.Duration, waiting []promise, into *rts.View)
}

// ownPredictor makes the two sides of a game's own predictor, whatever its type of plan.
type ownPredictor interface {
	// Both start from no units, on the tick before the first.
	newWriter(cfg rts.Config, b *bodyCoder, first rts.Tick) bodyWriter
	newReader(cfg rts.Config, b *bodyCoder, first rts.Tick) bodyReader
}

type predictorOf[Plan any] struct {
	make func(rts.Config) Predictor[Plan]
}

func (p predictorOf[Plan]) newWriter(cfg rts.Config, b *bodyCoder, first rts.Tick) bodyWriter {
	return &mirrorWriter[Plan]{mirror: newMirror(cfg.Rules, p.make(cfg), b, first), shown: first - 1}
}

func (p predictorOf[Plan]) newReader(cfg rts.Config, b *bodyCoder, first rts.Tick) bodyReader {
	return &mirrorReader[Plan]{mirror: newMirror(cfg.Rules, p.make(cfg), b, first)}
}

// bodyCoder is what the bodies of one end's records are coded with, in every epoch.
type bodyCoder struct {
	stream wire.RangeCoder
	ledger *spending.Ledger
	// model is kept from one epoch to the next only for its memory.
	model *learned.Model
}

func newBodyCoder() *bodyCoder {
	b := &bodyCoder{}
	b.ledger = spending.New(&b.stream)
	return b
}
