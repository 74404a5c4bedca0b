package veil

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

const (
	// unpromised is the tick of an order from a client that has no clock yet.
	unpromised rts.Tick = 0
	// maxSelections is how many recent selections are remembered.
	maxSelections = 64
)

var errSelection = fmt.Errorf("an order names more than %d units", rts.MaxUnits)

// promise is an order and the tick on which its client expects it to land.
type promise struct {
	order rts.Order
	tick  rts.Tick
	// A client also keeps when it sent the order, and its receipt.
	sent    time.Duration
	receipt int
}

type orderModels struct {
	selections [maxSelections][]rts.UnitID // the latest first
	known      int

	repeated, outside                  wire.Odds
	selection, count, first, next, far wire.Magnitudes
}

func (m *orderModels) code(c *wire.RangeCoder, terrain *grid.Map, order rts.Order) rts.Order {
	rank := -1
	if !c.Decoding() {
		rank = slices.IndexFunc(m.selections[:m.known], func(s []rts.UnitID) bool { return slices.Equal(s, order.Units) })
	}
	if m.known > 0 && c.Bit(&m.repeated, rank >= 0) {
		rank = int(min(c.Number(&m.selection, uint32(rank)), uint32(m.known-1)))
		order.Units = m.selections[rank]
	} else {
		order.Units = m.codeUnits(c, order.Units)
		m.known = min(m.known+1, maxSelections)
		rank = m.known - 1
	}
	copy(m.selections[1:], m.selections[:rank])
	m.selections[0] = order.Units

	to := codeAnyTile(c, terrain, &m.outside, &m.far, rts.Vec{X: int32(order.To.X), Y: int32(order.To.Y)})
	order.To = grid.Tile{X: int16(to.X), Y: int16(to.Y)}
	return order
}

func (m *orderModels) codeUnits(c *wire.RangeCoder, units []rts.UnitID) []rts.UnitID {
	count := c.Number(&m.count, uint32(len(units)))
	if count > rts.MaxUnits {
		c.Fail(errSelection)
		return nil
	}
	if c.Decoding() {
		units = make([]rts.UnitID, count)
	}
	var id rts.UnitID
	for i := 0; i < len(units) && c.Err() == nil; i++ {
		if i == 0 {
			id = rts.UnitID(c.Number(&m.first, uint32(units[i])))
		} else {
			id += 1 + rts.UnitID(c.Signed(&m.next, int32(units[i]-id-1)))
		}
		if c.Decoding() {
			units[i] = id
		}
	}
	return units
}

// upstream codes what a client sends.
type upstream struct {
	terrain *grid.Map
	coder   wire.RangeCoder
	greeted bool
	upModels
}

type upModels struct {
	orders     orderModels
	lastTick   rts.Tick
	promiseGap wire.Magnitudes
}

func (u *upstream) code(p promise) promise {
	u.lastTick += rts.Tick(u.coder.Number(&u.promiseGap, uint32(p.tick-u.lastTick)))
	p.tick, p.order = u.lastTick, u.orders.code(&u.coder, u.terrain, p.order)
	return p
}

func (u *upstream) write(p promise) []byte {
	u.coder.Encode()
	u.code(p)
	return u.coder.Message()
}

// read returns an order, or false for the hello. After an error nothing has changed.
func (u *upstream) read(message []byte) (p promise, isOrder bool, err error) {
	if !u.greeted {
		if u.greeted = len(message) == 1 && message[0] == version; !u.greeted {
			return p, false, errors.New("the client does not speak this version of veil")
		}
		return p, false, nil
	}
	saved := u.upModels
	u.coder.Decode(message)
	p = u.code(p)
	if err := u.coder.End(); err != nil {
		u.upModels = saved
		return p, false, err
	}
	return p, true, nil
}
