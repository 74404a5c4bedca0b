package wire

import (
	"errors"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// MaxBatch is the most orders in a message. It bounds the memory that a few bytes
// can claim.
const MaxBatch = 64

// OrderBatches writes or reads messages that each hold the orders given at one
// instant: an order ([OrderCoder]), a bit for another, and so on. They must be
// read in the sequence in which they were written.
type OrderBatches struct {
	rules  *rts.Rules
	coder  RangeCoder
	models batchModels
}

type batchModels struct {
	orders OrderCoder
	more   Odds
}

// NewOrderBatches returns one end of a connection, for writing or for reading.
func NewOrderBatches(rules *rts.Rules) *OrderBatches {
	return &OrderBatches{rules: rules, models: batchModels{more: OneIn(8, 2)}}
}

// Write returns the message for 1 to [MaxBatch] orders, valid until the next call.
func (b *OrderBatches) Write(orders []rts.Order) []byte {
	b.coder.Encode()
	for i, order := range orders {
		b.models.orders.Code(&b.coder, b.rules, order)
		b.coder.Bit(&b.models.more, i+1 < len(orders))
	}
	return b.coder.Message()
}

// Read returns the orders of a message. After an error nothing has changed.
func (b *OrderBatches) Read(message []byte) ([]rts.Order, error) {
	saved := b.models
	var orders []rts.Order
	b.coder.Decode(message)
	for more := true; more && b.coder.Err() == nil; {
		orders = append(orders, b.models.orders.Code(&b.coder, b.rules, rts.Order{}))
		more = b.coder.Bit(&b.models.more, false)
		if more && len(orders) == MaxBatch {
			b.coder.Fail(errors.New("a message holds too many orders"))
		}
	}
	if err := b.coder.End(); err != nil {
		b.models = saved
		return nil, err
	}
	return orders, nil
}

// OrderStream turns orders into a stream of bytes, or back: the messages of
// [OrderBatches], each after its [Varint] length.
type OrderStream struct {
	batches *OrderBatches
	frames  Frames
}

// NewOrderStream returns one end of a stream, for writing or for reading.
func NewOrderStream(rules *rts.Rules) *OrderStream {
	return &OrderStream{batches: NewOrderBatches(rules)}
}

// Append appends the bytes of some orders.
func (s *OrderStream) Append(dst []byte, orders ...rts.Order) []byte {
	for batch := range slices.Chunk(orders, MaxBatch) {
		dst = Varint.Append(dst, s.batches.Write(batch))
	}
	return dst
}

// Feed takes the next bytes, and calls each with the orders and the size of every
// message that they complete.
func (s *OrderStream) Feed(data []byte, each func(orders []rts.Order, size int)) error {
	return s.frames.Feed(data, func(message []byte, size int) error {
		orders, err := s.batches.Read(message)
		if err == nil {
			each(orders, size)
		}
		return err
	})
}

// Submit is Feed for a server, which hands every order to the game.
func (s *OrderStream) Submit(data []byte, port rts.ServerPort) error {
	return s.Feed(data, func(orders []rts.Order, _ int) {
		for _, order := range orders {
			port.Submit(order)
		}
	})
}

// Describe is Feed for an [rts.Decoder].
func (s *OrderStream) Describe(data []byte, each func(rts.Message)) error {
	return s.Feed(data, func(orders []rts.Order, size int) {
		each(rts.Message{Size: size, Text: "Order: " + DescribeOrders(s.batches.rules, orders...), Orders: orders})
	})
}

// OrderSender is embedded by a client that sends nothing but an [OrderStream]
// over TCP. It writes from Wake, which it asks for at once, so that orders given
// at the same instant share a segment.
type OrderSender struct {
	to      rts.Sender
	stream  *OrderStream
	waiting []rts.Order
	given   time.Duration
}

// NewOrderSender returns a sender at the start of a connection.
func NewOrderSender(rules *rts.Rules, to rts.Sender) OrderSender {
	return OrderSender{to: to, stream: NewOrderStream(rules)}
}

// Order queues an order for the next Wake.
func (s *OrderSender) Order(now time.Duration, order rts.Order) {
	s.waiting, s.given = append(s.waiting, order), now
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
		s.to.Send(rts.Stream, s.stream.Append(nil, s.waiting...))
		s.waiting = s.waiting[:0]
	}
}

// Settled reports that no order is waiting.
func (s *OrderSender) Settled() bool { return len(s.waiting) == 0 }

// Finish does nothing.
func (s *OrderSender) Finish(time.Duration) {}
