// Package orts is the method of Buro's ORTS: each tick's view as a difference
// from the last, through one running deflate stream.
//
// Everything goes by TCP, each message after its length as a varint. The codes
// are those of [wire.Bits], so bit 0 is the lowest of the first byte.
//
//	up    an order ([wire.OrderCoder])
//	down  a tick on which there is news, in whichever form is shorter:
//	        bit 0 is 1  plain: after that bit, the difference from the message before
//	                    ([wire.Difference]), which starts with the ticks since then
//	        bit 0 is 0  the plain message deflated, up to a sync flush, less the
//	                    00 00 ff ff that always ends one
//
// Every plain message enters deflate's history, whichever form was sent. A flush
// costs about two bytes and the difference is already tight, so deflate wins only
// where the game repeats itself.
//
// The client simulates nothing: every unit, own or enemy, keeps its velocity until
// a message says otherwise. Any sequence of views is reproduced exactly.
package orts

import (
	"fmt"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// Protocol returns the protocol.
func Protocol() rts.Protocol {
	return rts.Protocol{
		Name:     "orts",
		Summary:  "ORTS: each tick's view as a difference from the last, deflated, over TCP",
		Channels: rts.Stream,
		NewServer: func(cfg rts.Config, port rts.ServerPort) rts.Server {
			return &server{rules: cfg.Rules, port: port, in: wire.NewOrderStream(cfg.Rules), difference: wire.NewDifference(cfg.Rules)}
		},
		NewClient: func(cfg rts.Config, port rts.ClientPort) rts.Client {
			return &client{wire.NewOrderSender(cfg.Rules, port), port, wire.NewClock(cfg), reader{chain: wire.NewChain(cfg.Rules)}}
		},
		NewDecoder: func(cfg rts.Config) rts.Decoder {
			return &decoder{wire.NewOrderStream(cfg.Rules), reader{chain: wire.NewChain(cfg.Rules)}}
		},
	}
}

type server struct {
	wire.Passive
	rules *rts.Rules
	port  rts.ServerPort
	in    *wire.OrderStream

	sent       wire.Snapshot
	difference *wire.Difference
	bits       wire.Bits
	deflater   deflater
	frame      []byte
}

func (s *server) Show(_ time.Duration, view *rts.View) {
	if !s.difference.Find(&s.sent, view, 1) && view.Tick > 0 && !wire.NeedsStamp(s.rules, s.sent.Tick, view) {
		return
	}
	s.bits.Reset()
	s.bits.Flag(true)
	s.difference.Code(&s.bits, &s.sent, 1)
	s.frame = wire.Varint.Append(s.frame[:0], s.deflater.shorten(s.bits.Bytes()))
	s.port.Send(rts.Stream, s.frame)
	s.sent.Follow(&s.sent, view)
}

func (s *server) Receive(_ time.Duration, _ rts.Channel, data []byte) error {
	return s.in.Submit(data, s.port)
}

// reader reads what goes down.
type reader struct {
	frames   wire.Frames
	inflater inflater
	chain    *wire.Chain
}

// feed calls each after every message, with its size and the bytes that deflate saved.
func (r *reader) feed(data []byte, each func(size, saved int)) error {
	return r.frames.Feed(data, func(message []byte, size int) error {
		plain, err := r.inflater.restore(message)
		if err != nil {
			return err
		}
		b := wire.Read(plain)
		b.Flag(true)
		if err := r.chain.Read(&b); err != nil {
			return err
		}
		each(size, len(plain)-len(message))
		return nil
	})
}

type client struct {
	wire.OrderSender
	port  rts.ClientPort
	clock *wire.Clock
	in    reader
}

func (c *client) Receive(now time.Duration, _ rts.Channel, data []byte) error {
	return c.in.feed(data, func(int, int) {
		c.in.chain.Newest.Sight(&c.in.chain.Before, c.port)
		c.clock.Observe(now, c.in.chain.Newest.Tick)
	})
}

func (c *client) ViewAt(tick rts.Tick, into *rts.View) { c.in.chain.Newest.ViewAt(tick, into) }

func (c *client) Draw(now time.Duration, into *rts.View) { c.clock.Draw(now, c, into) }

type decoder struct {
	up   *wire.OrderStream
	down reader
}

func (d *decoder) Decode(dir rts.Direction, _ rts.Channel, data []byte, each func(rts.Message)) error {
	if dir == rts.Up {
		return d.up.Describe(data, each)
	}
	return d.down.feed(data, func(size, saved int) {
		text := fmt.Sprintf("Tick %d", d.down.chain.Newest.Tick)
		if saved > 0 {
			text += fmt.Sprintf(" (deflate saved %d B)", saved)
		}
		each(rts.Message{Size: size, Text: text + ": " + d.down.chain.Describe()})
	})
}
