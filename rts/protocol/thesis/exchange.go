package thesis

import (
	"fmt"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/motion"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// Writer sends each message by itself: a game state as a datagram, and the
// others on the stream.
type Writer struct {
	To rts.Sender
	// Sent counts the messages so far.
	Sent int

	message, frame []byte
}

// Write sends a message.
func (w *Writer) Write(m Message) {
	w.Sent++
	w.message = m.Append(w.message[:0])
	if m.Type == GameState {
		w.To.Send(rts.Datagram, w.message)
		return
	}
	w.frame = wire.Uint32.Append(w.frame[:0], w.message)
	w.To.Send(rts.Stream, w.frame)
}

// Announce sends a unit's heading, or that it stands.
func (w *Writer) Announce(team rts.Player, u rts.Unit) {
	m := Message{Type: ServerMove, Entry: Entry{team, u}}
	if u.Vel.IsZero() {
		m.Type = ServerStop
	}
	w.Write(m)
}

// Order sends an order as the thesis does, unit by unit, and calls each with
// every unit's tile. The army is the client's picture of its own units.
func (w *Writer) Order(army *motion.Army, order rts.Order, each func(rts.UnitID, grid.Tile)) {
	army.Destinations(order, func(id rts.UnitID, to grid.Tile) {
		w.Write(Message{Type: ClientMove, Entry: Entry{Unit: rts.Unit{ID: id}}, To: to})
		each(id, to)
	})
}

// Order returns the order that a ClientMove gives.
func (m *Message) Order() rts.Order { return rts.Order{Units: []rts.UnitID{m.ID}, To: m.To} }

// Unexpected returns the error for a message that an end has no use for.
func (m *Message) Unexpected() error { return fmt.Errorf("unexpected message of type %d", m.Type) }

// Reader reads the messages of one direction.
type Reader struct {
	rules   *rts.Rules
	frames  wire.Frames
	message Message
}

// NewReader returns a reader at the start of a connection.
func NewReader(rules *rts.Rules) *Reader {
	return &Reader{rules: rules, frames: wire.Frames{Prefix: wire.Uint32}}
}

// Read calls each with every message that the data completes, valid during the
// call, and its size with any length before it.
func (r *Reader) Read(ch rts.Channel, data []byte, each func(m *Message, size int) error) error {
	return r.frames.Receive(ch, data, func(message []byte, size int) error {
		if err := r.message.parse(message, r.rules); err != nil {
			return err
		}
		if (r.message.Type == GameState) != (ch == rts.Datagram) {
			return r.message.Unexpected()
		}
		return each(&r.message, size)
	})
}
