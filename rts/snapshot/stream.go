package snapshot

import (
	"fmt"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// Stream makes the ends of a protocol that uses only TCP. Orders go up as a
// [wire.OrderStream]. On each tick that has news, the difference from the message before
// goes down, after its length as a varint.
type Stream struct {
	Options
	// NewCompressor is optional. It is called once for each end.
	NewCompressor func() Compressor
}

// Compressor shortens the messages of a [Stream]. Each plain message then has a 1 bit
// before its difference, so a compressed one can be marked by starting with a 0 bit.
// Results are valid until the next call.
type Compressor interface {
	// Compress returns what to send for a plain message, which may be that message.
	Compress(plain []byte) []byte
	// Restore undoes Compress.
	Restore(message []byte) ([]byte, error)
}

func (s Stream) compressor() Compressor {
	if s.NewCompressor == nil {
		return nil
	}
	return s.NewCompressor()
}

// NewServer is [rts.Protocol.NewServer].
func (s Stream) NewServer(cfg rts.Config, port rts.ServerPort) rts.Server {
	return &streamServer{port: port, orders: wire.NewOrderStream(cfg.Rules), encoder: NewEncoder(cfg, s.Options), compressor: s.compressor()}
}

// NewClient is [rts.Protocol.NewClient]. The client is [rts.Exact] and [rts.Dated].
func (s Stream) NewClient(cfg rts.Config, port rts.ClientPort) rts.Client {
	return &streamClient{wire.NewOrderSender(cfg.Rules, port), s.newReader(cfg), port, wire.NewClock(cfg)}
}

// NewDecoder is [rts.Protocol.NewDecoder].
func (s Stream) NewDecoder(cfg rts.Config) rts.Decoder {
	return &streamDecoder{wire.NewOrderStream(cfg.Rules), s.newReader(cfg)}
}

type streamServer struct {
	wire.Passive
	port       rts.ServerPort
	orders     *wire.OrderStream
	encoder    *Encoder
	compressor Compressor // or nil

	sent, spare Snapshot
	bits        wire.Bits
	frame       []byte
}

func (s *streamServer) Show(_ time.Duration, view *rts.View) {
	if s.encoder.Observe(view) {
		s.update()
	}
}

// Finish sends what the send rate has held back.
func (s *streamServer) Finish(time.Duration) { s.update() }

func (s *streamServer) update() {
	if !s.encoder.News(&s.sent) {
		return
	}
	s.bits.Reset()
	if s.compressor != nil {
		s.bits.Flag(true)
	}
	s.encoder.Encode(&s.bits, &s.sent, &s.spare)
	s.sent, s.spare = s.spare, s.sent
	s.encoder.Forget(&s.sent)

	message := s.bits.Bytes()
	if s.compressor != nil {
		message = s.compressor.Compress(message)
	}
	s.frame = wire.Varint.Append(s.frame[:0], message)
	s.port.Send(rts.Stream, s.frame)
}

func (s *streamServer) Receive(_ time.Duration, _ rts.Channel, data []byte) error {
	return s.orders.Feed(data, func(orders []rts.Order, _ int) {
		for _, order := range orders {
			s.encoder.Submitted(order)
			s.port.Submit(order)
		}
	})
}

// streamReader reads what goes down, for a client or a decoder.
type streamReader struct {
	decoder        *Decoder
	compressor     Compressor // or nil
	frames         wire.Frames
	newest, before Snapshot
}

func (s Stream) newReader(cfg rts.Config) *streamReader {
	return &streamReader{decoder: NewDecoder(cfg, s.Options), compressor: s.compressor()}
}

// feed calls each after every message, with its size and the bytes that compression saved.
func (r *streamReader) feed(data []byte, each func(size, saved int)) error {
	return r.frames.Feed(data, func(message []byte, size int) error {
		b, saved := wire.Read(message), 0
		if r.compressor != nil {
			plain, err := r.compressor.Restore(message)
			if err != nil {
				return err
			}
			b, saved = wire.Read(plain), len(plain)-len(message)
			b.Flag(true)
		}
		if err := r.decoder.Decode(&b, &r.newest, &r.before); err != nil {
			return err
		}
		r.newest, r.before = r.before, r.newest
		r.decoder.Forget(&r.newest)
		each(size, saved)
		return nil
	})
}

type streamClient struct {
	wire.OrderSender
	*streamReader
	port  rts.ClientPort
	clock *wire.Clock
}

func (c *streamClient) Order(now time.Duration, order rts.Order) {
	c.decoder.Given(order)
	c.OrderSender.Order(now, order)
}

func (c *streamClient) Receive(now time.Duration, _ rts.Channel, data []byte) error {
	return c.feed(data, func(int, int) {
		c.newest.ReportSightings(&c.before, c.port)
		c.clock.Observe(now, c.newest.Tick)
	})
}

func (c *streamClient) Newest() rts.Tick {
	if c.newest.serial == 0 {
		return -1
	}
	return c.newest.Tick
}

func (c *streamClient) ViewAt(tick rts.Tick, into *rts.View) { c.decoder.ViewAt(&c.newest, tick, into) }

func (c *streamClient) Draw(now time.Duration, into *rts.View) {
	tick, since := c.clock.Present(now)
	c.decoder.Draw(&c.newest, tick, since, into)
}

type streamDecoder struct {
	up   *wire.OrderStream
	down *streamReader
}

func (d *streamDecoder) Decode(dir rts.Direction, _ rts.Channel, data []byte, each func(rts.Message)) error {
	if dir == rts.Up {
		return d.up.Describe(data, func(m rts.Message) {
			d.down.decoder.Given(m.Orders...)
			each(m)
		})
	}
	return d.down.feed(data, func(size, saved int) {
		text := fmt.Sprintf("Tick %d", d.down.newest.Tick)
		if saved > 0 {
			text += fmt.Sprintf(" (compression saved %d B)", saved)
		}
		m := d.down.decoder.Describe()
		m.Size, m.Text = size, text+": "+m.Text
		each(m)
	})
}
