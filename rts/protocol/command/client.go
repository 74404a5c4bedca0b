package command

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/motion"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/thesis"
	"github.com/rtsmeasure/rtsmeasure/rts/sight"
)

type client struct {
	rules  *rts.Rules
	player rts.Player
	port   rts.ClientPort
	in     *thesis.Reader
	out    thesis.Writer

	// The client's ticks count from its own clock's zero, so their phase has
	// nothing to do with the server's.
	tick     rts.Tick
	finished bool

	own     *motion.Army
	goals   thesis.Roster[goal]
	enemies thesis.Roster[reckoned]
	field   sight.Field
}

// goal is where an own unit was last sent.
type goal struct {
	tile grid.Tile
	set  bool
}

// reckoned is an enemy as it was when its last message arrived.
type reckoned struct {
	present bool
	unit    rts.Unit
	since   time.Duration
}

func newClient(cfg rts.Config, port rts.ClientPort) rts.Client {
	return &client{
		rules: cfg.Rules, player: cfg.Player, port: port,
		in: thesis.NewReader(cfg.Rules), out: thesis.Writer{To: port},
		own: motion.NewArmy(cfg.Rules, cfg.Finder),
	}
}

func (c *client) Receive(now time.Duration, ch rts.Channel, data []byte) error {
	return c.in.Read(ch, data, func(m *thesis.Message, _ int) error {
		switch {
		case m.Type == thesis.ServerStop && m.Team == c.player:
			c.stop(m.Unit)
		case (m.Type == thesis.ServerStop || m.Type == thesis.ServerMove) && m.Team != c.player:
			enemy := c.enemies.At(m.ID)
			if !enemy.present {
				c.port.Sighted(m.ID)
			}
			*enemy = reckoned{true, m.Unit, now}
		default:
			return m.Unexpected()
		}
		return nil
	})
}

// stop puts an own unit where the server's has stopped. If the player has sent
// it somewhere else meanwhile, it sets off again from there.
func (c *client) stop(u rts.Unit) {
	c.own.Put(u)
	goal := c.goals.At(u.ID)
	if goal.set && goal.tile != u.Pos.Tile() {
		c.own.Apply(rts.Order{Units: []rts.UnitID{u.ID}, To: goal.tile})
	}
}

func (c *client) Order(_ time.Duration, order rts.Order) {
	c.out.Order(c.own, order, func(id rts.UnitID, to grid.Tile) { *c.goals.At(id) = goal{to, true} })
	c.own.Apply(order)
}

func (c *client) Deadline() time.Duration {
	if c.finished {
		return rts.Never
	}
	return c.rules.Time(c.tick + 1)
}

func (c *client) Wake(now time.Duration) {
	for due := c.rules.TickAt(now); c.tick < due; c.tick++ {
		c.own.Step()
	}
	c.field.Reset(c.rules, c.own.Units)
	for id := range c.enemies {
		if enemy := &c.enemies[id]; enemy.present && !c.field.Sees(c.reckon(enemy, now).Pos) {
			enemy.present = false
			c.out.Write(thesis.Message{Type: thesis.ClientRemoved, Entry: thesis.Entry{Unit: enemy.unit}})
		}
	}
}

func (c *client) reckon(enemy *reckoned, now time.Duration) rts.Unit {
	u := enemy.unit
	u.Pos = u.Pos.Add(c.rules.Travel(u.Vel, now-enemy.since))
	return u
}

func (c *client) Draw(now time.Duration, into *rts.View) {
	into.Own = append(into.Own[:0], c.own.Units...)
	c.rules.Extrapolate(into.Own, now-c.rules.Time(c.tick))
	into.Enemies = into.Enemies[:0]
	for id := range c.enemies {
		if enemy := &c.enemies[id]; enemy.present {
			into.Enemies = append(into.Enemies, c.reckon(enemy, now))
		}
	}
}

func (c *client) Settled() bool { return true }

func (c *client) Finish(time.Duration) { c.finished = true }
