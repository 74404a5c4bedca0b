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

	given []rts.Order   // since the last answer
	sent  [][]rts.Order // with each of the answers that are not yet due, the oldest first

	game *simulation // nil until the start, and for a recording
	// unsighted is, for each player, the lowest ID that the port has not been told of.
	unsighted [rts.MaxPlayers]rts.UnitID
	watch     sight.Watch
	viewers   []rts.Unit
}

func newClient(cfg rts.Config, port rts.ClientPort) rts.Client {
	return &client{cfg: cfg, port: port, in: newStream(cfg.Rules, rts.Down), out: newStream(cfg.Rules, rts.Up), clock: wire.NewClock(cfg)}
}

func (c *client) Order(_ time.Duration, order rts.Order) { c.given = append(c.given, order) }

func (c *client) Receive(now time.Duration, _ rts.Channel, data []byte) error {
	err := c.in.feed(data, func(m message, _ int) error {
		switch paced := c.pace.delay > 0; {
		case m.messageType == startMessage:
			c.start(m.units)
		case paced == (m.messageType == paceMessage):
			return errors.New("the pace must come before the first turn, and once")
		case m.messageType == paceMessage:
			c.pace = m.pace
		case m.messageType == ordersMessage:
			c.schedule(m.player, m.orders)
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

func (c *client) start(units placements) {
	if simulates(c.cfg.Rules) {
		c.game = newSimulation(c.cfg, units)
		c.reportSightings()
	}
	c.out.write(message{messageType: startMessage, roundTrip: min(c.cfg.RoundTrip, maxRoundTrip)})
}

// reportSightings tells the port of other players' new units. The client learns of each as soon
// as it can simulate its birth, and never lets go of it.
func (c *client) reportSightings() {
	for p := range c.cfg.Rules.Players() {
		if p == c.cfg.Player {
			continue
		}
		units := c.game.front.Units(p)
		first, _ := rts.Find(units, c.unsighted[p])
		for _, u := range units[first:] {
			c.port.Sighted(u.ID)
			c.unsighted[p] = u.ID + 1
		}
	}
}

// schedule takes orders of the turn being opened.
func (c *client) schedule(p rts.Player, orders []rts.Order) {
	if c.game != nil && len(orders) > 0 {
		c.game.schedule(c.known()+1, p, orders)
	}
}

// known returns the last tick whose orders are all known.
func (c *client) known() rts.Tick { return turnTick(c.cfg.Rules, c.turn) + c.pace.lead - 1 }

func (c *client) answer(now time.Duration, stalls int) {
	if len(c.sent) == c.pace.delay {
		c.schedule(c.cfg.Player, c.sent[0])
		c.sent = slices.Delete(c.sent, 0, 1)
	}
	c.out.writeOrders(c.cfg.Player, c.given)
	c.sent, c.given = append(c.sent, c.given), nil

	tick, answer := turnTick(c.cfg.Rules, c.turn), message{messageType: turnMessage}
	c.turn, c.stalls = c.turn+1, c.stalls+rts.Tick(stalls)
	if c.game != nil {
		answer.checksum = c.game.run(tick, c.known())
		c.reportSightings()
	}
	c.out.write(answer)
	c.clock.Observe(now, tick+c.stalls)
}

func (c *client) ViewAt(tick rts.Tick, into *rts.View) {
	c.worldAt(tick, into)
	c.applyFog(into)
}

func (c *client) worldAt(tick rts.Tick, into *rts.View) {
	into.Tick, into.Own, into.Enemies = tick, into.Own[:0], into.Enemies[:0]
	if c.game != nil {
		viewOf(c.cfg, c.game.at(tick), into)
	}
}

// applyFog leaves what an honest client shows its player.
func (c *client) applyFog(view *rts.View) {
	rules := c.cfg.Rules
	allied := func(u rts.Unit) bool {
		return u.Owner != rts.Nobody && rules.Allied(c.cfg.Player, u.Owner.Player())
	}
	c.viewers = append(c.viewers[:0], view.Own...)
	for _, u := range view.Enemies {
		if allied(u) {
			c.viewers = append(c.viewers, u)
		}
	}
	c.watch.Reset(rules, c.viewers)
	view.Enemies = slices.DeleteFunc(view.Enemies, func(u rts.Unit) bool { return !allied(u) && !c.watch.Sees(u.Pos) })
	for i := range view.Enemies {
		view.Enemies[i].Fields = rules.Public(view.Enemies[i].Fields)
	}
}

func (c *client) Draw(now time.Duration, into *rts.View) { c.draw(now, c.ViewAt, into) }

func (c *client) Maphack(now time.Duration, into *rts.View) { c.draw(now, c.worldAt, into) }

// draw stops at the last tick whose orders are known, as a lockstep game freezes.
func (c *client) draw(now time.Duration, viewAt func(rts.Tick, *rts.View), into *rts.View) {
	tick, since := c.clock.Present(now)
	tick -= c.stalls
	if tick > c.known() {
		tick, since = c.known(), c.cfg.Rules.Time(1)
	}
	viewAt(tick, into)
	c.cfg.Rules.Extrapolate(into.Own, since)
	c.cfg.Rules.Extrapolate(into.Enemies, since)
}
