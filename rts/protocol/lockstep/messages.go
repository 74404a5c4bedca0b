package lockstep

import (
	"errors"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

type messageType uint32

const (
	startMessage messageType = iota
	ordersMessage
	turnMessage
	paceMessage
)

const (
	typeBits     = 2
	playerBits   = 4
	checksumBits = 30
	turnTime     = 200 * time.Millisecond
	// maxRoundTrip is the longest that the pace allows for. A longer one stalls.
	maxRoundTrip = 10 * time.Second
	maxStall     = int(rts.MaxDuration/time.Second) * rts.MaxTickRate
)

// placements are where each player's units start.
type placements = [rts.MaxPlayers][]rts.Placement

type message struct {
	messageType
	units     placements
	player    rts.Player
	orders    []rts.Order
	pace      pace
	stalls    int
	roundTrip time.Duration
	checksum  uint32
}

// stream writes or reads the messages of one direction.
type stream struct {
	rules   *rts.Rules
	dir     rts.Direction
	batches [rts.MaxPlayers]*wire.OrderBatches
	started bool

	bits    wire.Bits
	waiting []byte
	frames  wire.Frames
}

func newStream(rules *rts.Rules, dir rts.Direction) *stream { return &stream{rules: rules, dir: dir} }

func (s *stream) code(b *wire.Bits, m message) message {
	m.messageType = messageType(b.Fixed(uint32(m.messageType), typeBits))
	switch up := s.dir == rts.Up; {
	case m.messageType == ordersMessage:
		m.player = rts.Player(b.Fixed(uint32(m.player), playerBits))
		m.orders = s.codeOrders(b, m.player, m.orders)
	case m.messageType == startMessage && up:
		m.roundTrip = time.Millisecond * time.Duration(b.Count(int(m.roundTrip.Milliseconds()), 6, int(maxRoundTrip.Milliseconds())))
	case m.messageType == startMessage:
		s.codeUnits(b, &m.units)
	case m.messageType == turnMessage && up:
		m.checksum = b.Fixed(m.checksum, checksumBits)
	case m.messageType == turnMessage:
		m.stalls = b.Count(m.stalls, 0, maxStall)
	case m.messageType == paceMessage && up:
		b.Fail(errors.New("a client cannot set the pace"))
	case m.messageType == paceMessage:
		slowest := paceFor(s.rules, maxRoundTrip)
		m.pace = pace{b.Count(m.pace.delay, 0, slowest.delay), rts.Tick(b.Count(int(m.pace.lead), 0, int(slowest.lead)))}
	}
	return m
}

func (s *stream) codeOrders(b *wire.Bits, p rts.Player, orders []rts.Order) []rts.Order {
	if p >= s.rules.Players() {
		b.Fail(errors.New("orders come from a player who is not in the match"))
		return nil
	}
	if s.batches[p] == nil {
		s.batches[p] = wire.NewOrderBatches(s.rules)
	}
	if !b.Reading() {
		b.Rest(s.batches[p].Write(orders))
		return orders
	}
	orders, err := s.batches[p].Read(b.Rest(nil))
	b.Fail(err)
	return orders
}

func (s *stream) codeUnits(b *wire.Bits, units *placements) {
	var last rts.Placement
	room := rts.MaxUnits
	for p := range s.rules.Players() {
		count := b.Count(len(units[p]), 0, room)
		room -= count
		for i := 0; i < count && b.Err() == nil; i++ {
			if b.Reading() {
				units[p] = append(units[p], rts.Placement{})
			}
			at := &units[p][i]
			if !b.Flag(at.Kind == last.Kind) {
				last.Kind = rts.KindID(b.Below(int(at.Kind), len(s.rules.Kinds)))
			}
			last.Tile.X += int16(b.Signed(int32(at.Tile.X-last.Tile.X), 1))
			last.Tile.Y += int16(b.Signed(int32(at.Tile.Y-last.Tile.Y), 1))
			*at = last
			if !s.rules.Map.Open(at.Tile) {
				b.Fail(errors.New("a unit starts in a wall or off the map"))
			}
		}
	}
}

// write queues a message for flush.
func (s *stream) write(m message) {
	s.bits.Reset()
	if s.dir == rts.Up || m.messageType != turnMessage || m.stalls > 0 {
		s.code(&s.bits, m)
	}
	s.waiting = wire.Varint.Append(s.waiting, s.bits.Bytes())
}

func (s *stream) writeOrders(p rts.Player, orders []rts.Order) {
	for batch := range slices.Chunk(orders, wire.MaxBatch) {
		s.write(message{messageType: ordersMessage, player: p, orders: batch})
	}
}

func (s *stream) flush(to rts.Sender) {
	to.Send(rts.Stream, s.waiting)
	s.waiting = s.waiting[:0]
}

// feed calls each with every message that the data completes, and its size.
func (s *stream) feed(data []byte, each func(m message, size int) error) error {
	return s.frames.Feed(data, func(data []byte, size int) error {
		b, m := wire.Read(data), message{messageType: turnMessage}
		if len(data) > 0 || s.dir == rts.Up {
			m = s.code(&b, m)
		}
		if s.started == (m.messageType == startMessage) {
			b.Fail(errors.New("a start must come first, and once"))
		}
		if err := b.End(); err != nil {
			return err
		}
		s.started = true
		return each(m, size)
	})
}
