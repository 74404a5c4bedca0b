package state

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// The messages for any game but the thesis's. Like those, they have fixed widths and
// big-endian numbers, and a 4-byte length before each on TCP.
//
//	state  6, or 7 for the last of its tick; tick:4; and then to the end, units:
//	       id:4, flags:1 and, unless it is gone, kind:2, x:4, y:4, and 4 for each field
//	order  8, type:1, aim:1, x:4, y:4, target:4, and then to the end, id:4 of each unit
//
// The flags are 128 for an own unit, 64 for one that is gone, and the owner.
const (
	stateType     = 6
	lastStateType = 7
	orderType     = 8

	ownFlag, goneFlag = 128, 64

	stateStart, orderStart = 5, 15
	goneSize, unitSize     = 5, 15
)

var errMessage = errors.New("a message has the wrong type or length")

func appendChange(b []byte, rules *rts.Rules, change rts.Event) []byte {
	u := &change.Unit
	flags := byte(u.Owner)
	if change.Own {
		flags |= ownFlag
	}
	b = binary.BigEndian.AppendUint32(b, uint32(u.ID))
	if change.Type == rts.UnitGone {
		return append(b, flags|goneFlag)
	}
	b = appendNumbers(binary.BigEndian.AppendUint16(append(b, flags), uint16(u.Kind)), u.Pos.X, u.Pos.Y)
	for i := range rules.Fields {
		b = appendNumbers(b, u.Fields.Get(i))
	}
	return b
}

func appendOrder(b []byte, order rts.Order) []byte {
	place := order.Place()
	b = appendNumbers(append(b, orderType, byte(order.Type), byte(order.Aim)), place.X, place.Y, int32(order.Target))
	// A selection that is too long for any game stays so.
	for _, id := range order.Units[:min(len(order.Units), rts.MaxUnits+1)] {
		b = appendNumbers(b, int32(id))
	}
	return b
}

func appendNumbers(b []byte, numbers ...int32) []byte {
	for _, n := range numbers {
		b = binary.BigEndian.AppendUint32(b, uint32(n))
	}
	return b
}

func number(b []byte) int32 { return int32(binary.BigEndian.Uint32(b)) }

// gameState is a state message.
type gameState struct {
	tick    rts.Tick
	last    bool
	changes []rts.Event
}

// reader reads the messages of one direction.
type reader struct {
	rules  *rts.Rules
	frames wire.Frames
	state  gameState
}

func newReader(rules *rts.Rules) *reader {
	return &reader{rules: rules, frames: wire.Frames{Prefix: wire.Uint32}}
}

// readStates calls each with every state that the data completes, and its size.
func (r *reader) readStates(ch rts.Channel, data []byte, each func(s *gameState, size int) error) error {
	return r.frames.Receive(ch, data, func(message []byte, size int) error {
		if err := r.parseState(message); err != nil {
			return err
		}
		return each(&r.state, size)
	})
}

func (r *reader) parseState(b []byte) error {
	if len(b) < stateStart || b[0] != stateType && b[0] != lastStateType {
		return errMessage
	}
	r.state = gameState{rts.Tick(number(b[1:])), b[0] == lastStateType, r.state.changes[:0]}
	values := make([]int32, len(r.rules.Fields))
	for b = b[stateStart:]; len(b) > 0; {
		if len(b) < goneSize {
			return errMessage
		}
		change, size := rts.Event{Type: rts.UnitGone, Own: b[4]&ownFlag != 0, Unit: rts.Unit{ID: rts.UnitID(number(b))}}, goneSize
		if b[4]&goneFlag == 0 {
			change.Type, size = rts.UnitChanged, unitSize+4*len(values)
			if len(b) < size {
				return errMessage
			}
			for i := range values {
				values[i] = number(b[unitSize+4*i:])
			}
			u := &change.Unit
			u.Owner, u.Kind = rts.Owner(b[4]&^ownFlag), rts.KindID(binary.BigEndian.Uint16(b[5:]))
			u.Pos, u.Fields = rts.Vec{X: number(b[7:]), Y: number(b[11:])}, rts.NewValues(values...)
			if int(u.Kind) >= len(r.rules.Kinds) || int(u.Owner) > int(r.rules.Players()) {
				return fmt.Errorf("there can be no unit of kind %d and owner %d", u.Kind, u.Owner)
			}
		}
		r.state.changes, b = append(r.state.changes, change), b[size:]
	}
	return nil
}

// readOrders calls each with every order that the data completes, and its size.
func (r *reader) readOrders(ch rts.Channel, data []byte, each func(order rts.Order, size int)) error {
	if ch != rts.Stream {
		return errMessage
	}
	return r.frames.Feed(data, func(b []byte, size int) error {
		if len(b) < orderStart || b[0] != orderType || (len(b)-orderStart)%4 != 0 {
			return errMessage
		}
		order := rts.Order{Type: rts.OrderType(b[1]), Aim: rts.Aim(b[2]), Target: rts.UnitID(number(b[11:]))}
		if order.Aim == rts.AtPlace {
			order = order.At(rts.Vec{X: number(b[3:]), Y: number(b[7:])})
		}
		for id := range slices.Chunk(b[orderStart:], 4) {
			order.Units = append(order.Units, rts.UnitID(number(id)))
		}
		each(order, size)
		return nil
	})
}
