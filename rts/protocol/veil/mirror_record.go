package veil

import (
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// maxForeignOrders bounds the orders in a record that the client did not send.
const maxForeignOrders = 64

// models are the odds by which a mirror's records are coded.
type models struct {
	landed                    wire.Magnitudes
	verdict, foreign, refused wire.Odds
	orders                    wire.OrderCoder
	sides                     [sides]sideModels
}

func (m *models) reset() {
	m.foreign, m.refused = wire.OneIn(16, 4), wire.OneIn(16, 4)
	for s := range m.sides {
		m.sides[s].reset()
	}
}

// codeLanded starts a body. It codes how many orders have landed as promised since the
// last record, other than those that this record has verdicts on.
func (m *mirror[Plan]) codeLanded(landed uint32) uint32 {
	m.cameTrue = m.cameTrue[:0]
	for s := range m.entered {
		m.entered[s] = m.entered[s][:0]
	}
	return m.stream.Number(&m.models.landed, landed)
}

// fate is what became of an order on a record's tick.
type fate uint8

const (
	// noVerdict ends the list.
	noVerdict fate = iota
	// applied and refused are of the oldest order that the client is waiting on.
	applied
	refused
	// foreign is an order that the game applied and the client did not send.
	foreign
)

type verdict struct {
	fate  fate
	order rts.Order
}

func (m *mirror[Plan]) codeVerdict(v verdict) verdict {
	switch c := &m.stream; {
	case !c.Bit(&m.models.verdict, v.fate != noVerdict):
		return verdict{}
	case c.Bit(&m.models.foreign, v.fate == foreign):
		return verdict{foreign, m.models.orders.Code(c, m.rules, v.order)}
	case c.Bit(&m.models.refused, v.fate == refused):
		return verdict{fate: refused}
	}
	return verdict{fate: applied}
}
