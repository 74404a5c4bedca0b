package wire

import (
	"errors"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

const (
	recentSelections = 64
	// longestSelection is enough for the game to refuse any that is longer.
	longestSelection = rts.MaxUnits + 1
)

// OrderCoder codes any order, even one that the game will refuse. It learns from
// each, so a writer and its reader must meet the same orders in turn. The zero
// value is ready, and assignment saves or restores all that it has learnt.
//
//	bit     the selection is one of the last 64, if there are any
//	  yes   Number: which, the latest first
//	  no    Number: how many units. The first ID is a Number, or once there has
//	        been a detailed order, Signed from the last order's first. Each other is
//	        Signed from one past the ID before
//	bit     the order is detailed: anything but type 0 to the centre of a tile on the map
//	  no    Uniform: x and y of the tile
//	  yes   its type, its aim, and its place or target. Each is a bit for the value
//	        expected, or else the value: a target as Signed from the one expected
type OrderCoder struct {
	selections [recentSelections][]rts.UnitID // the latest first
	known      int

	repeated, detailed                  Odds
	selection, count, first, step, next Magnitudes

	last        rts.Order
	anyDetailed bool
	// byType is what is expected of each type, from the last order that had it.
	byType [rts.MaxOrderTypes]struct {
		successor rts.OrderType
		aim       rts.Aim
		target    rts.UnitID
	}
	sameType, sameAim, sameTarget, samePlace, offMap, centred Odds
	orderType, aim, target                                    Magnitudes
}

// Code writes or reads an order. The coder keeps its Units, which must not change.
func (o *OrderCoder) Code(c *RangeCoder, rules *rts.Rules, order rts.Order) rts.Order {
	order.Units = o.codeSelection(c, order.Units[:min(len(order.Units), longestSelection)])
	plain := order.Type == 0 && order.Aim == rts.AtPlace && order.Offset == rts.Offset{} && rules.Map.Contains(order.To)
	if c.Bit(&o.detailed, !plain) {
		o.anyDetailed = true
		order = o.codeDetails(c, rules, order)
	} else {
		order = codeTile(c, rules, order)
	}
	o.last.Units, o.last.Type = order.Units, order.Type
	return order
}

func (o *OrderCoder) codeSelection(c *RangeCoder, units []rts.UnitID) []rts.UnitID {
	rank := -1
	if !c.Decoding() {
		rank = slices.IndexFunc(o.selections[:o.known], func(s []rts.UnitID) bool { return slices.Equal(s, units) })
	}
	if o.known > 0 && c.Bit(&o.repeated, rank >= 0) {
		rank = int(min(c.Number(&o.selection, uint32(rank)), uint32(o.known-1)))
		units = o.selections[rank]
	} else {
		units = o.codeUnits(c, units)
		o.known = min(o.known+1, recentSelections)
		rank = o.known - 1
	}
	copy(o.selections[1:], o.selections[:rank])
	o.selections[0] = units
	return units
}

func (o *OrderCoder) codeUnits(c *RangeCoder, units []rts.UnitID) []rts.UnitID {
	count := c.Number(&o.count, uint32(len(units)))
	if count > longestSelection {
		c.Fail(errors.New("an order names more units than there can be"))
		return nil
	}
	if c.Decoding() {
		units = make([]rts.UnitID, count)
	}
	var id rts.UnitID
	for i := 0; i < len(units) && c.Err() == nil; i++ {
		switch {
		case i > 0:
			id += 1 + rts.UnitID(c.Signed(&o.next, int32(units[i]-id-1)))
		case o.anyDetailed && len(o.last.Units) > 0:
			// Real games often work through a group, with an order for each unit.
			id = o.last.Units[0] + rts.UnitID(c.Signed(&o.step, int32(units[0]-o.last.Units[0])))
		default:
			id = rts.UnitID(c.Number(&o.first, uint32(units[0])))
		}
		if c.Decoding() {
			units[i] = id
		}
	}
	return units
}

func (o *OrderCoder) codeDetails(c *RangeCoder, rules *rts.Rules, order rts.Order) rts.Order {
	coded := rts.Order{Units: order.Units}
	coded.Type = codeExpected(c, &o.sameType, &o.orderType, &o.byType[o.last.Type].successor, order.Type)
	expected := &o.byType[coded.Type]
	coded.Aim = codeExpected(c, &o.sameAim, &o.aim, &expected.aim, order.Aim)
	switch coded.Aim {
	case rts.AtNothing:
	case rts.AtPlace:
		if !c.Bit(&o.samePlace, order.To == o.last.To && order.Offset == o.last.Offset) {
			o.last = o.codePlace(c, rules, order)
		}
		coded.To, coded.Offset = o.last.To, o.last.Offset
	default:
		if !c.Bit(&o.sameTarget, order.Target == expected.target) {
			expected.target += rts.UnitID(c.Signed(&o.target, int32(order.Target-expected.target)))
		}
		coded.Target = expected.target
	}
	return coded
}

func (o *OrderCoder) codePlace(c *RangeCoder, rules *rts.Rules, order rts.Order) rts.Order {
	if c.Bit(&o.offMap, !rules.Map.Contains(order.To)) {
		order.To.X = int16(c.Uniform(1<<16, int(uint16(order.To.X))))
		order.To.Y = int16(c.Uniform(1<<16, int(uint16(order.To.Y))))
	} else {
		order = codeTile(c, rules, order)
	}
	if !c.Bit(&o.centred, order.Offset == rts.Offset{}) {
		order.Offset.X = int8(c.Uniform(1<<8, int(uint8(order.Offset.X))))
		order.Offset.Y = int8(c.Uniform(1<<8, int(uint8(order.Offset.Y))))
	}
	return order
}

func codeTile(c *RangeCoder, rules *rts.Rules, order rts.Order) rts.Order {
	order.To.X = int16(c.Uniform(rules.Map.Width(), int(order.To.X)))
	order.To.Y = int16(c.Uniform(rules.Map.Height(), int(order.To.Y)))
	return order
}

// codeExpected codes a value, which is then the one expected next time.
func codeExpected[T ~uint8](c *RangeCoder, same *Odds, others *Magnitudes, expected *T, value T) T {
	if !c.Bit(same, value == *expected) {
		*expected = T(c.Number(others, uint32(value)))
	}
	return *expected
}
