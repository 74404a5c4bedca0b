package node

import (
	"cmp"
	"io"
	"time"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/internal/decode"
	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
)

// annotate decodes the capture, and writes a copy with a comment on each packet. It
// returns the thesis's count of the messages, or nil if the protocol has no decoder.
func (s *scorer) annotate() (*results.Thesis, error) {
	log, err := s.serverLog()
	if err != nil {
		return nil, err
	}
	raw, err := s.open(s.files.RawCapture)
	if err != nil {
		return nil, err
	}
	var trace io.Reader
	if s.files.Trace != "" {
		trace, err = s.open(s.files.Trace)
		if err != nil {
			return nil, err
		}
	}
	setup := decode.Setup{
		Protocol: s.spec.Protocol, FirstPort: s.protocol.FirstPort, Rules: s.source.Rules(), Options: s.spec.Options, Transport: s.spec.Transport,
		Server: s.spec.Server, Clients: s.files.Clients,
	}
	decoder, comment := decode.New(s.protocol.Protocol, setup, trace), decode.NewComment(setup.Rules)
	clock := newServerClock(setup.Rules, log)
	var thesis score.ThesisCounter
	describe := func(p *capture.Packet) string {
		tick, inMatch := clock.at(p.Time)
		text := comment.Take(decoder.Next(p, func(route decode.Route, ch rts.Channel, message rts.Message) {
			if len(message.Ticks) == 0 && len(message.Events)+len(message.Orders) > 0 {
				message.Ticks = []rts.Tick{tick}
			}
			comment.Add(message)
			if route.Direction == rts.Down {
				thesis.Add(route.Player, ch, message)
			}
		}))
		if text != "" && !inMatch {
			return "set-up, " + text
		}
		return text
	}
	notes := s.files.Notes
	notes.Keys = log.Keys
	err = s.dir.WriteFile(s.files.Pcap, func(w io.Writer) error { return capture.Annotate(w, raw, notes, describe) })
	if err != nil {
		return nil, err
	}
	_, err = log.Span()
	err = cmp.Or(err, decoder.Err(), s.dir.WriteFile(s.files.DecoderSetup, setup.Write))
	if err != nil || s.protocol.NewDecoder == nil {
		return nil, err
	}
	return new(thesis.Count(log.RemovalLoops)), nil
}

// serverClock says how far the match had come when a packet was captured.
type serverClock struct {
	rules *rts.Rules
	log   *ServerLog
	tick  rts.Tick
	begun rts.Tick // slots
	// next is the first slot that has not begun, if there are more.
	next score.Slot
	more bool
}

func newServerClock(rules *rts.Rules, log *ServerLog) *serverClock {
	c := &serverClock{rules: rules, log: log}
	c.next, c.more = log.next()
	return c
}

// at returns the server's tick at a time, which is not before the last one asked about.
func (c *serverClock) at(t time.Time) (tick rts.Tick, inMatch bool) {
	elapsed := t.Sub(c.log.Start)
	for c.more && c.rules.Time(c.begun+1)+c.next.Late <= elapsed {
		if !c.next.Stalled {
			c.tick++
		}
		c.begun++
		c.next, c.more = c.log.next()
	}
	return c.tick, elapsed >= 0 && (c.more || !t.After(c.log.End))
}
