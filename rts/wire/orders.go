package wire

import (
	"errors"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

const (
	recentSelections = 64
	// longestRun bounds the memory that a few bits can claim.
	longestRun = 256
	// longestSelection is enough for the game to refuse any that is longer.
	longestSelection = rts.MaxUnits + 1
)

// OrderCoder codes any order, even one that the game will refuse. It remembers
// selections, so a writer and its reader must meet the same orders in turn.
//
//	flag    the tile is on the map: x and y are Below its size, or else 16 bits each
//	flag    the selection is one of the last 64 new ones of several units
//	  yes   Below: which, the oldest first
//	  no    for each run of consecutive IDs, a flag 1, Signed(2) its first ID less the
//	        end of the run before, and Golomb(0) its length less 1; then a flag 0
type OrderCoder struct {
	Map    *grid.Map
	recent [][]rts.UnitID
}

// Code writes or reads an order.
func (c *OrderCoder) Code(b *Bits, order rts.Order) rts.Order {
	to := &order.To
	if b.Flag(c.Map.Contains(*to)) {
		to.X, to.Y = int16(b.Below(int(to.X), c.Map.Width())), int16(b.Below(int(to.Y), c.Map.Height()))
	} else {
		to.X, to.Y = int16(b.Fixed(uint32(to.X), 16)), int16(b.Fixed(uint32(to.Y), 16))
	}
	units := order.Units[:min(len(order.Units), longestSelection)]
	known := slices.IndexFunc(c.recent, func(s []rts.UnitID) bool { return slices.Equal(s, units) })
	if len(c.recent) > 0 && b.Flag(known >= 0) {
		order.Units = c.recent[b.Below(known, len(c.recent))]
		return order
	}
	order.Units = codeRuns(b, units)
	if len(order.Units) > 1 {
		if len(c.recent) == recentSelections {
			c.recent = slices.Delete(c.recent, 0, 1)
		}
		c.recent = append(c.recent, order.Units)
	}
	return order
}

func codeRuns(b *Bits, units []rts.UnitID) []rts.UnitID {
	if b.reading {
		units = nil
	}
	var end rts.UnitID
	for done := 0; b.Flag(done < len(units)); {
		var first rts.UnitID
		length := 1
		if !b.reading {
			first = units[done]
			for length < min(longestRun, len(units)-done) && units[done+length] == first+rts.UnitID(length) {
				length++
			}
		}
		first = end + rts.UnitID(b.Signed(int32(first-end), 2))
		length = 1 + b.Count(length-1, 0, longestRun-1)
		if done, end = done+length, first+rts.UnitID(length); done > longestSelection {
			b.Fail(errors.New("an order names more units than there can be"))
			break
		}
		for id := first; b.reading && id != end; id++ {
			units = append(units, id)
		}
	}
	return units
}

// OrderStream turns orders into a reliable stream of bytes, or back: each is one
// message of an [OrderCoder], after its [Varint] length.
type OrderStream struct {
	coder  OrderCoder
	bits   Bits
	frames Frames
}

// NewOrderStream returns one end of a stream, for writing or for reading.
func NewOrderStream(rules *rts.Rules) *OrderStream {
	return &OrderStream{coder: OrderCoder{Map: rules.Map}}
}

// Append appends an order's bytes.
func (s *OrderStream) Append(dst []byte, order rts.Order) []byte {
	s.bits.Reset()
	s.coder.Code(&s.bits, order)
	return Varint.Append(dst, s.bits.Bytes())
}

// Feed takes the next bytes, and calls each with every order that they complete
// and its size.
func (s *OrderStream) Feed(data []byte, each func(order rts.Order, size int)) error {
	return s.frames.Feed(data, func(message []byte, size int) error {
		b := Read(message)
		order := s.coder.Code(&b, rts.Order{})
		if err := b.End(); err != nil {
			return err
		}
		each(order, size)
		return nil
	})
}

// Submit is Feed for a server, which hands every order to the game.
func (s *OrderStream) Submit(data []byte, port rts.ServerPort) error {
	return s.Feed(data, func(order rts.Order, _ int) { port.Submit(order) })
}

// Describe is Feed for an [rts.Decoder].
func (s *OrderStream) Describe(data []byte, each func(rts.Message)) error {
	return s.Feed(data, func(order rts.Order, size int) {
		each(rts.Message{Size: size, Text: "Order: " + DescribeOrder(order)})
	})
}

// OrderSender is embedded by a client that sends nothing but an [OrderStream]
// over TCP. It writes from Wake, which it asks for at once, so that orders given
// at the same instant share a segment.
type OrderSender struct {
	to      rts.Sender
	stream  *OrderStream
	waiting []byte
	given   time.Duration
}

// NewOrderSender returns a sender at the start of a connection.
func NewOrderSender(rules *rts.Rules, to rts.Sender) OrderSender {
	return OrderSender{to: to, stream: NewOrderStream(rules)}
}

// Order queues an order for the next Wake.
func (s *OrderSender) Order(now time.Duration, order rts.Order) {
	s.waiting, s.given = s.stream.Append(s.waiting, order), now
}

// Deadline is the time of the last order, if that has not been sent.
func (s *OrderSender) Deadline() time.Duration {
	if s.Settled() {
		return rts.Never
	}
	return s.given
}

// Wake sends the orders that are waiting.
func (s *OrderSender) Wake(time.Duration) {
	if !s.Settled() {
		s.to.Send(rts.Stream, s.waiting)
		s.waiting = s.waiting[:0]
	}
}

// Settled reports that no order is waiting.
func (s *OrderSender) Settled() bool { return len(s.waiting) == 0 }

// Finish does nothing.
func (s *OrderSender) Finish(time.Duration) {}
