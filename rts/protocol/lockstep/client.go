package lockstep

import (
	"errors"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/sight"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

type client struct {
	wire.Passive
	cfg     rts.Config
	port    rts.ClientPort
	in, out *stream

	// The clock counts tick intervals, which go on through a stall.
	clock  *wire.Clock
	stalls rts.Tick
	pace   pace
	turn   int // the next to be opened

	orders []turnOrder // the player's, until they are scheduled
	sent   int         // of those
	armies [rts.Players]*wire.Follower
	sizes  [rts.Players]int
	field  sight.Watch
}

func newClient(cfg rts.Config, port rts.ClientPort) rts.Client {
	return &client{
		cfg: cfg, port: port, in: newStream(cfg.Rules, rts.Down), out: newStream(cfg.Rules, rts.Up), clock: wire.NewClock(cfg),
		armies: [rts.Players]*wire.Follower{wire.NewFollower(cfg, nil), wire.NewFollower(cfg, nil)},
	}
}

func (c *client) Order(_ time.Duration, order rts.Order) {
	c.orders = append(c.orders, turnOrder{c.turn, order})
}

func (c *client) Receive(now time.Duration, _ rts.Channel, data []byte) error {
	err := c.in.feed(data, func(m message, _ int) error {
		switch paced := c.pace.delay > 0; {
		case m.messageType == startMessage:
			c.start(&c.in.armies.Newest)
		case paced == (m.messageType == paceMessage):
			return errors.New("the pace must come before the first turn, and once")
		case m.messageType == paceMessage:
			c.pace = m.pace
		case m.messageType == orderMessage:
			c.schedule(c.cfg.Player.Opponent(), m.order)
		default:
			c.answer(now, m.stalls)
		}
		return nil
	})
	if len(c.out.waiting) > 0 {
		c.out.flush(c.port)
	}
	return err
}

func (c *client) start(armies *wire.Snapshot) {
	own, enemy := c.cfg.Player, c.cfg.Player.Opponent()
	c.armies[own], c.sizes[own] = wire.NewFollower(c.cfg, armies.Own), len(armies.Own)
	c.armies[enemy], c.sizes[enemy] = wire.NewFollower(c.cfg, armies.Enemies), len(armies.Enemies)
	// The client learns of every enemy now, and never lets go of one.
	armies.Sight(&wire.Snapshot{}, c.port)
	c.out.write(message{messageType: startMessage, roundTrip: min(c.cfg.RoundTrip, maxRoundTrip)})
}

// schedule takes an order of the turn being opened. The server relays orders
// unchecked, so each client must refuse those that the game refuses.
func (c *client) schedule(p rts.Player, order rts.Order) {
	ids := slices.Sorted(slices.Values(order.Units))
	if len(ids) > 0 && int64(ids[len(ids)-1]) < int64(c.sizes[p]) && len(slices.Compact(ids)) == len(order.Units) {
		c.armies[p].Schedule(turnTick(c.cfg.Rules, c.turn)+c.pace.lead, order)
	}
}

func (c *client) answer(now time.Duration, stalls int) {
	due := 0
	for ; due < c.sent && c.orders[due].turn+c.pace.delay <= c.turn; due++ {
		c.schedule(c.cfg.Player, c.orders[due].Order)
	}
	for _, o := range c.orders[c.sent:] {
		c.out.write(message{messageType: orderMessage, order: o.Order})
	}
	c.orders = slices.Delete(c.orders, 0, due)
	c.sent = len(c.orders)

	tick := turnTick(c.cfg.Rules, c.turn)
	sum := checksum([rts.Players][]rts.Unit{c.armies[rts.Red].Reach(tick), c.armies[rts.Blue].Reach(tick)})
	c.out.write(message{messageType: turnMessage, checksum: sum})
	c.turn, c.stalls = c.turn+1, c.stalls+rts.Tick(stalls)
	c.clock.Observe(now, tick+c.stalls)
}

func (c *client) ViewAt(tick rts.Tick, into *rts.View) {
	c.worldAt(tick, into)
	c.fog(into)
}

func (c *client) worldAt(tick rts.Tick, into *rts.View) {
	into.Tick = tick
	into.Own = append(into.Own[:0], c.armies[c.cfg.Player].Peek(tick)...)
	into.Enemies = append(into.Enemies[:0], c.armies[c.cfg.Player.Opponent()].Peek(tick)...)
}

func (c *client) fog(view *rts.View) {
	c.field.Reset(c.cfg.Rules, view.Own)
	view.Enemies = slices.DeleteFunc(view.Enemies, func(u rts.Unit) bool { return !c.field.Sees(u.Pos) })
}

func (c *client) Draw(now time.Duration, into *rts.View) { c.draw(now, c.ViewAt, into) }

func (c *client) Maphack(now time.Duration, into *rts.View) { c.draw(now, c.worldAt, into) }

// draw stops at the last tick whose orders are known, as a lockstep game freezes.
func (c *client) draw(now time.Duration, viewAt func(rts.Tick, *rts.View), into *rts.View) {
	tick, since := c.clock.Present(now)
	tick -= c.stalls
	if known := turnTick(c.cfg.Rules, c.turn) + c.pace.lead - 1; tick > known {
		tick, since = known, c.cfg.Rules.Time(1)
	}
	viewAt(tick, into)
	c.cfg.Rules.Extrapolate(into.Own, since)
	c.cfg.Rules.Extrapolate(into.Enemies, since)
}
