package state

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

type generalFormat struct {
	cfg     rts.Config
	port    rts.ServerPort
	in      *reader
	message []byte
}

func (f *generalFormat) suffices(sent, truth *rts.Unit) bool {
	return *sent == *truth || f.cfg.Accepts(f.cfg.Rules, sent, truth)
}

func (f *generalFormat) send(tick rts.Tick, changes []rts.Event) {
	if tick > 0 && len(changes) == 0 {
		return
	}
	f.message = appendNumbers(append(f.message[:0], stateType), int32(tick))
	for _, change := range changes {
		end := len(f.message)
		f.message = appendChange(f.message, f.cfg.Rules, change)
		if tick > 0 && len(f.message) > f.cfg.DatagramSize() {
			f.port.Send(rts.Datagram, f.message[:end])
			f.message = slices.Delete(f.message, stateStart, end)
		}
	}
	f.message[0] = lastStateType
	if tick == 0 {
		f.port.Send(rts.Stream, wire.Uint32.Append(nil, f.message))
		return
	}
	f.port.Send(rts.Datagram, f.message)
}

func (f *generalFormat) Receive(_ time.Duration, ch rts.Channel, data []byte) error {
	return f.in.readOrders(ch, data, func(order rts.Order, _ int) { f.port.Submit(order) })
}

// maxHeld is the most units in a list that a client holds. It leaves room for ghosts.
const maxHeld = 4 * rts.MaxUnits

// apply changes a view as a state says, and marks the changes that bring new units.
func (s *gameState) apply(view *rts.View) error {
	for n := range s.changes {
		change, units := &s.changes[n], &view.Enemies
		if change.Own {
			units = &view.Own
		}
		switch i, found := rts.Find(*units, change.Unit.ID); {
		case change.Type == rts.UnitGone:
			if found {
				*units = slices.Delete(*units, i, i+1)
			}
		case found:
			(*units)[i] = change.Unit
		case len(*units) == maxHeld:
			return errors.New("a view has more units than there can be")
		default:
			*units, change.Type = slices.Insert(*units, i, change.Unit), rts.UnitNew
		}
	}
	return nil
}

type generalClient struct {
	wire.Passive
	port   rts.ClientPort
	in     *reader
	held   rts.View
	newest rts.Tick
}

func (c *generalClient) Receive(_ time.Duration, ch rts.Channel, data []byte) error {
	return c.in.readStates(ch, data, func(s *gameState, _ int) error {
		err := s.apply(&c.held)
		for _, change := range s.changes {
			if change.Type == rts.UnitNew && !change.Own {
				c.port.Sighted(change.Unit.ID)
			}
		}
		if s.last {
			c.newest = max(c.newest, s.tick)
		}
		return err
	})
}

func (c *generalClient) Order(_ time.Duration, order rts.Order) {
	c.port.Send(rts.Stream, wire.Uint32.Append(nil, appendOrder(nil, order)))
}

func (c *generalClient) Newest() rts.Tick { return c.newest }

func (c *generalClient) ViewAt(tick rts.Tick, into *rts.View) {
	into.Tick, into.Own, into.Enemies = tick, append(into.Own[:0], c.held.Own...), append(into.Enemies[:0], c.held.Enemies...)
}

func (c *generalClient) Draw(_ time.Duration, into *rts.View) { c.ViewAt(max(c.newest, 0), into) }

type generalDecoder struct {
	readers [2]*reader // by direction
	held    rts.View
}

func (d *generalDecoder) Decode(dir rts.Direction, ch rts.Channel, data []byte, each func(rts.Message)) error {
	r := d.readers[dir]
	if dir == rts.Up {
		return r.readOrders(ch, data, func(order rts.Order, size int) {
			each(rts.Message{Size: size, Text: "Order: " + wire.DescribeOrders(r.rules, order), Orders: []rts.Order{order}})
		})
	}
	return r.readStates(ch, data, func(s *gameState, size int) error {
		if err := s.apply(&d.held); err != nil {
			return err
		}
		text := wire.DescribeList(s.changes, func(change rts.Event) string {
			if change.Type == rts.UnitGone {
				return fmt.Sprint("gone ", change.Unit.ID)
			}
			return change.Type.String() + " " + wire.DescribeWhole(r.rules, change.Unit)
		})
		each(rts.Message{Size: size, Text: fmt.Sprintf("State, tick %d: %s", s.tick, text), Ticks: []rts.Tick{s.tick}, Events: s.changes})
		return nil
	})
}
