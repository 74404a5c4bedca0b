package snapshot

import (
	"errors"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// Decoder is the side of a client, or of an [rts.Decoder].
type Decoder struct {
	coder
	given int
	// Where orders are replayed, recent are the last of those given, and ahead moves
	// own units for drawing.
	recent []rts.Order
	ahead  *replay
}

// NewDecoder returns a decoder that has read nothing.
func NewDecoder(cfg rts.Config, options Options) *Decoder {
	d := &Decoder{coder: newCoder(cfg, options)}
	if d.replay != nil {
		d.ahead = newReplay(cfg)
	}
	return d
}

// Given takes orders that the client sends.
func (d *Decoder) Given(orders ...rts.Order) {
	d.given += len(orders)
	if d.replay != nil {
		d.recent = append(d.recent, orders...)
	}
}

// Forget says that no snapshot before this one will be a base again.
func (d *Decoder) Forget(oldest *Snapshot) {
	if known := oldest.Orders - (d.given - len(d.recent)); known > 0 && d.replay != nil {
		d.recent = slices.Delete(d.recent, 0, known)
	}
}

// Decode reads a difference that ends a message. It makes into, which must not be
// base, the snapshot that this leads to. After an error into means nothing.
func (d *Decoder) Decode(b *wire.Bits, base, into *Snapshot) error {
	d.outcome = outcome{applied: d.outcome.applied[:0]}
	withOwn := d.codeHead(b, base, d.given)
	if err := b.Err(); err != nil {
		return err
	}
	for i := range d.outcome.applied {
		applied := &d.outcome.applied[i]
		index := applied.number - (d.given - len(d.recent))
		if index < 0 {
			return errors.New("a snapshot tells again of an order that is settled")
		}
		applied.order = d.recent[index]
	}
	for n := range lists {
		d.predict(n, base)
	}
	b.Fail(d.codeLists(b, base, into, withOwn))
	return b.End()
}

// ViewAt is [rts.Exact.ViewAt] for a client that holds a snapshot.
func (d *Decoder) ViewAt(held *Snapshot, tick rts.Tick, into *rts.View) { d.Draw(held, tick, 0, into) }

// Draw is ViewAt for an instant some time after a tick.
func (d *Decoder) Draw(held *Snapshot, tick rts.Tick, since time.Duration, into *rts.View) {
	rules := d.cfg.Rules
	into.Tick = tick
	for n, list := range listsOf(into) {
		units := (*list)[:0]
		if n == ownList && d.ahead != nil {
			units = append(units, d.ahead.at(held, tick, nil)...)
		} else {
			for i := range held.units[n] {
				units = append(units, held.units[n][i].after(int32(tick-held.Tick)).Unit)
			}
		}
		rules.Extrapolate(units, since)
		*list = units
	}
}
