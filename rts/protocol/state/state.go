// Package state is the thesis's state method. Package thesis has the layouts.
//
//	set-up   down  TCP  a Server-SendStop for each visible unit
//	a tick   down  UDP  Server-SendGameState: the visible units whose position is
//	                    not the one last sent, and those that have left sight
//	a click  up    TCP  a Client-SendMove for each unit
//
// Nothing is sent when nothing has changed, and nothing is ever sent again, so
// a lost removal leaves a ghost. The messages hold no time and no velocity: the
// client draws each unit where it last heard of it.
package state

import (
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/motion"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/thesis"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// Protocol returns the protocol.
func Protocol() rts.Protocol {
	return rts.Protocol{
		Name:     "state",
		Summary:  "The thesis's state method: every changed position in sight, each tick, over UDP",
		Channels: rts.Stream | rts.Datagram,
		Needs:    rts.Privileges{StableIDs: true},
		NewServer: func(cfg rts.Config, port rts.ServerPort) rts.Server {
			return &server{player: cfg.Player, port: port, in: thesis.NewReader(cfg.Rules), out: thesis.Writer{To: port}}
		},
		NewClient: func(cfg rts.Config, port rts.ClientPort) rts.Client {
			return &client{
				player: cfg.Player, port: port, in: thesis.NewReader(cfg.Rules), out: thesis.Writer{To: port},
				own: motion.NewArmy(cfg.Rules, cfg.Finder),
			}
		},
		NewDecoder: thesis.NewDecoder,
	}
}

// held is a unit that the client has been told of, or is not there.
type held struct {
	rts.Unit
	present bool
}

type server struct {
	wire.Passive
	player rts.Player
	port   rts.ServerPort
	in     *thesis.Reader
	out    thesis.Writer

	sent    [rts.Players][]rts.Unit
	changes []thesis.Entry
}

func (s *server) Show(_ time.Duration, view *rts.View) {
	s.changes = s.changes[:0]
	s.compare(s.player, view.Own)
	s.compare(s.player.Opponent(), view.Enemies)
	if view.Tick == 0 {
		for _, e := range s.changes {
			s.out.Write(thesis.Message{Type: thesis.ServerStop, Entry: e})
		}
		return
	}
	for entries := range slices.Chunk(s.changes, thesis.MaxEntries) {
		s.out.Write(thesis.Message{Type: thesis.GameState, Entries: entries})
	}
}

func (s *server) compare(team rts.Player, units []rts.Unit) {
	for was, is := range wire.Pairs(s.sent[team], units) {
		switch {
		case is == nil:
			s.changes = append(s.changes, thesis.Entry{Team: team, Unit: rts.Unit{ID: was.ID, Pos: thesis.LeftSight}})
		case was == nil || was.Pos != is.Pos:
			s.changes = append(s.changes, thesis.Entry{Team: team, Unit: *is})
		}
	}
	s.sent[team] = append(s.sent[team][:0], units...)
}

func (s *server) Receive(_ time.Duration, ch rts.Channel, data []byte) error {
	return s.in.Read(ch, data, func(m *thesis.Message, _ int) error {
		if m.Type != thesis.ClientMove {
			return m.Unexpected()
		}
		s.port.Submit(m.Order())
		return nil
	})
}

type client struct {
	wire.Passive
	player rts.Player
	port   rts.ClientPort
	in     *thesis.Reader
	out    thesis.Writer

	own     *motion.Army // never stepped: it only shares out the tiles of an order
	enemies thesis.Roster[held]
}

func (c *client) Receive(_ time.Duration, ch rts.Channel, data []byte) error {
	return c.in.Read(ch, data, func(m *thesis.Message, _ int) error {
		switch m.Type {
		case thesis.ServerStop:
			c.place(m.Entry)
		case thesis.GameState:
			for _, e := range m.Entries {
				c.place(e)
			}
		default:
			return m.Unexpected()
		}
		return nil
	})
}

func (c *client) place(e thesis.Entry) {
	if e.Team == c.player {
		c.own.Put(e.Unit)
		return
	}
	enemy := c.enemies.At(e.ID)
	present := e.Pos != thesis.LeftSight
	if present && !enemy.present {
		c.port.Sighted(e.ID)
	}
	*enemy = held{e.Unit, present}
}

func (c *client) Order(_ time.Duration, order rts.Order) {
	c.out.Order(c.own, order, func(rts.UnitID, grid.Tile) {})
}

func (c *client) Draw(_ time.Duration, into *rts.View) {
	into.Own = append(into.Own[:0], c.own.Units...)
	into.Enemies = into.Enemies[:0]
	for _, enemy := range c.enemies {
		if enemy.present {
			into.Enemies = append(into.Enemies, enemy.Unit)
		}
	}
}
