// Package state is the thesis's state method.
//
//	set-up   down  TCP  each visible unit
//	a tick   down  UDP  the visible units that are not as last sent, and those that
//	                    have left sight
//	a click  up    TCP  the order
//
// Nothing is sent when nothing has changed, and nothing is ever sent again, so a lost
// removal leaves a ghost. The messages hold no velocity: the client draws each unit
// where it last heard of it.
//
// In the thesis's game the messages are the thesis's own (package thesis), which hold
// only positions and moves. Any other game has messages in the same style
// (general_messages.go).
package state

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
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
		Can:      rts.Abilities{AnyGame: true, Tolerance: true, SendRate: true},
		NewServer: func(cfg rts.Config, port rts.ServerPort) rts.Server {
			if cfg.Rules.Game == rts.GridGame {
				return &server{cfg: cfg, format: newThesisFormat(cfg, port)}
			}
			return &server{cfg: cfg, format: &generalFormat{cfg: cfg, port: port, in: newReader(cfg.Rules)}}
		},
		NewClient: func(cfg rts.Config, port rts.ClientPort) rts.Client {
			if cfg.Rules.Game == rts.GridGame {
				return newThesisClient(cfg, port)
			}
			return &generalClient{port: port, in: newReader(cfg.Rules), newest: -1}
		},
		NewDecoder: func(cfg rts.Config) rts.Decoder {
			if cfg.Rules.Game == rts.GridGame {
				return thesis.NewDecoder(cfg)
			}
			return &generalDecoder{readers: [2]*reader{newReader(cfg.Rules), newReader(cfg.Rules)}}
		},
	}
}

// format is a server's side of one set of messages.
type format interface {
	// suffices reports whether a unit as it was last sent needs no update.
	suffices(sent, truth *rts.Unit) bool
	send(tick rts.Tick, changes []rts.Event)
	Receive(now time.Duration, ch rts.Channel, data []byte) error
}

type server struct {
	wire.Passive
	format
	cfg rts.Config

	sent    rts.View
	scratch []rts.Unit
	changes []rts.Event
	// skipped is the latest view, if the send rate allowed no update on its tick.
	skipped    rts.View
	hasSkipped bool
}

func (s *server) Show(_ time.Duration, view *rts.View) {
	s.hasSkipped = !s.cfg.Updates(s.cfg.Rules, view.Tick)
	if s.hasSkipped {
		s.skipped.Set(view)
		return
	}
	s.update(view)
}

func (s *server) Finish(time.Duration) {
	if s.hasSkipped {
		s.update(&s.skipped)
	}
}

func (s *server) update(view *rts.View) {
	s.changes = s.changes[:0]
	s.compare(true, &s.sent.Own, view.Own)
	s.compare(false, &s.sent.Enemies, view.Enemies)
	s.send(view.Tick, s.changes)
}

// compare lists what must be sent of one list, and takes it as sent.
func (s *server) compare(own bool, sent *[]rts.Unit, truth []rts.Unit) {
	held := s.scratch[:0]
	for was, is := range wire.Pairs(*sent, truth) {
		switch {
		case is == nil:
			s.changes = append(s.changes, rts.Event{Type: rts.UnitGone, Own: own, Unit: rts.Unit{ID: was.ID}})
		case was != nil && s.suffices(was, is):
			held = append(held, *was)
		default:
			s.changes, held = append(s.changes, rts.Event{Type: rts.UnitChanged, Own: own, Unit: *is}), append(held, *is)
		}
	}
	*sent, s.scratch = held, *sent
}
