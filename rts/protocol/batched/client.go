package batched

import (
	"errors"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

type client struct {
	wire.OrderSender
	cfg   rts.Config
	port  rts.ClientPort
	clock *wire.Clock
	in    reader

	given []rts.Order // that the server has not yet told of
	own   *wire.Follower
}

func newClient(cfg rts.Config, port rts.ClientPort) rts.Client {
	return &client{
		OrderSender: wire.NewOrderSender(cfg.Rules, port), cfg: cfg, port: port,
		clock: wire.NewClock(cfg), in: newReader(cfg.Rules), own: wire.NewFollower(cfg, nil),
	}
}

func (c *client) Order(now time.Duration, order rts.Order) {
	c.given = append(c.given, order)
	c.OrderSender.Order(now, order)
}

func (c *client) Receive(now time.Duration, _ rts.Channel, data []byte) error {
	return c.in.feed(data, func(int) error {
		newest, echo := &c.in.chain.Newest, &c.in.echo
		newest.Sight(&c.in.chain.Before, c.port)
		c.clock.Observe(now, newest.Tick)
		if newest.Tick == 0 {
			c.own = wire.NewFollower(c.cfg, newest.Own)
		}
		if echo.dealtWith > len(c.given) {
			return errors.New("the server tells of an order that was never given")
		}
		applied := echo.applied
		if echo.verbatim {
			applied = c.given[:echo.dealtWith]
		}
		for _, order := range applied {
			c.own.Schedule(newest.Tick, order)
		}
		c.given = slices.Delete(c.given, 0, echo.dealtWith)
		c.own.Reach(newest.Tick)
		return nil
	})
}

func (c *client) ViewAt(tick rts.Tick, into *rts.View) {
	c.in.chain.Newest.ViewAt(tick, into)
	into.Own = append(into.Own[:0], c.own.Peek(tick)...)
}

func (c *client) Draw(now time.Duration, into *rts.View) { c.clock.Draw(now, c, into) }
