// Package command is the thesis's method of split commands. Package thesis has
// the layouts. Everything goes by TCP, each message by itself.
//
//	down  Server-SendMove         a moving enemy comes into sight, or one in sight turns
//	      Server-SendStop         an own unit or an enemy in sight stops, a standing
//	                              enemy comes into sight, or the match is being set up
//	up    Client-SendMove         the player orders a unit
//	      Client-SendRemovedUnit  the client no longer sees an enemy, and has deleted it
//
// The client simulates its own orders from the click, reckons each enemy on
// from the arrival of its last message, and checks sight on its own ticks. The
// server takes an enemy as known until the client reports it removed. When the
// two disagree about sight, the server announces the unit again and the client
// removes it again: a removal loop.
package command

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/thesis"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// Protocol returns the protocol.
func Protocol() rts.Protocol {
	return rts.Protocol{
		Name:     "command",
		Summary:  "The thesis's split commands: a TCP message when a unit in sight turns or stops",
		Channels: rts.Stream,
		Needs:    rts.Privileges{StableIDs: true},
		NewServer: func(cfg rts.Config, port rts.ServerPort) rts.Server {
			return &server{player: cfg.Player, port: port, in: thesis.NewReader(cfg.Rules), out: thesis.Writer{To: port}}
		},
		NewClient:  newClient,
		NewDecoder: thesis.NewDecoder,
	}
}

type server struct {
	wire.Passive
	player rts.Player
	port   rts.ServerPort
	in     *thesis.Reader
	out    thesis.Writer

	last    rts.View
	enemies thesis.Roster[told]
	loops   []int
}

// told is what the client was last told of an enemy.
type told struct {
	known bool
	unit  rts.Unit
}

func (s *server) Show(_ time.Duration, view *rts.View) {
	for was, is := range wire.Pairs(s.last.Own, view.Own) {
		if is != nil && (was == nil || is.Vel.IsZero() && !was.Vel.IsZero()) {
			s.out.Write(thesis.Message{Type: thesis.ServerStop, Entry: thesis.Entry{Team: s.player, Unit: *is}})
		}
	}
	for was, is := range wire.Pairs(s.last.Enemies, view.Enemies) {
		if is == nil {
			continue
		}
		told := s.enemies.At(is.ID)
		// A known unit may have turned or moved while out of sight.
		changed := told.unit.Vel != is.Vel || is.Vel.IsZero() && told.unit.Pos != is.Pos
		if told.known && !changed {
			continue
		}
		if was != nil && !changed {
			// It never left and did nothing: only the client's report causes this.
			s.loops = append(s.loops, s.out.Sent)
		}
		told.known, told.unit = true, *is
		s.out.Announce(s.player.Opponent(), *is)
	}
	s.last.Set(view)
}

func (s *server) Receive(_ time.Duration, ch rts.Channel, data []byte) error {
	return s.in.Read(ch, data, func(m *thesis.Message, _ int) error {
		switch m.Type {
		case thesis.ClientMove:
			s.port.Submit(m.Order())
		case thesis.ClientRemoved:
			// A false report gains nothing: only units in sight are announced.
			if uint64(m.ID) < uint64(len(s.enemies)) {
				s.enemies[m.ID].known = false
			}
		default:
			return m.Unexpected()
		}
		return nil
	})
}

func (s *server) RemovalLoops() []int { return s.loops }
