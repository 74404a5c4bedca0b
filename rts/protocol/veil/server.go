package veil

import (
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/delivery"
)

const (
	// roundTripStep is the least improvement in the round trip that a client is told.
	roundTripStep = 2 * time.Millisecond
	// clockRecords is how many of a match's first records may be all that the
	// client has to set its clock by.
	clockRecords = 2
)

type server[Plan any] struct {
	*mirror[Plan]
	port rts.ServerPort
	link *delivery.End
	up   upstream

	// submitted are the orders that the game has been handed for the next tick.
	submitted []promise
	verdicts  []verdict

	// shown is the tick of the last view. The mirror may be one ahead of it.
	shown     rts.Tick
	prepareAt time.Duration

	records    int
	lastRecord rts.Tick
	landed     uint32 // as promised, since the last record
	toldTrip   time.Duration
	// stampOwed says that the client's clock may rest on a record that came late.
	stampOwed bool
	finished  bool
}

func newServer[Plan any](cfg rts.Config, port rts.ServerPort, predictor Predictor[Plan], strategy delivery.Strategy) *server[Plan] {
	return &server[Plan]{
		mirror: newMirror(cfg.Rules, predictor), port: port, link: delivery.NewEnd(port, strategy),
		up: upstream{terrain: cfg.Rules.Map}, shown: -1, prepareAt: rts.Never, lastRecord: -1,
	}
}

func (s *server[Plan]) Show(now time.Duration, view *rts.View) {
	s.prepare()
	s.shown, s.prepareAt = s.tick, now
	asPromised := s.judge(view.Orders)
	if len(s.verdicts) > 0 {
		s.look(&s.scene)
	}
	if asPromised && s.tick > 0 && s.foresaw(own, view.Own) && s.foresaw(enemies, view.Enemies) {
		s.armies[enemies].drop(s.leaving[enemies])
		s.landed += uint32(len(s.verdicts))
		if !s.needsStamp() {
			return
		}
		s.open(true)
	} else {
		s.open(false)
		s.correct(view)
	}
	s.link.Queue(now, s.coder.Message())
	s.link.Imply(now)
	// Tick 0 waits for the hello that is about to be received, to acknowledge it.
	if s.tick > 0 {
		s.link.Flush(now)
	}
}

// needsStamp reports that the client should be told the time, though it has
// foreseen the tick. Its clock stands still until a record of the match starts it.
func (s *server[Plan]) needsStamp() bool {
	if s.records == 1 {
		for i := range sides {
			if !slices.Equal(s.armies[i].Units, s.before.armies[i].Units) {
				return true
			}
		}
	}
	return s.stampOwed || s.tick-s.lastRecord >= s.rules.TickAt(keepAlive)
}

// prepare predicts the next tick, unless that has been done. It needs no view, so
// Wake does it once both players have been served, and it delays no packet.
func (s *server[Plan]) prepare() {
	if s.prepareAt = rts.Never; s.tick == s.shown {
		s.begin()
		s.look(&s.scene)
	}
}

// judge matches the orders that the game applied with those that it was handed,
// and applies them to the mirror. It reports whether the client foresaw it all.
func (s *server[Plan]) judge(orders []rts.Order) (asPromised bool) {
	waiting, foreigners := s.submitted, 0
	s.verdicts, asPromised = s.verdicts[:0], true
	refuse := func(n int) {
		for range n {
			s.verdicts, asPromised = append(s.verdicts, verdict{fate: refused}), false
		}
		waiting = waiting[n:]
	}
	for _, order := range orders {
		i := slices.IndexFunc(waiting, func(p promise) bool { return p.order.To == order.To && slices.Equal(p.order.Units, order.Units) })
		switch {
		case i >= 0:
			refuse(i)
			asPromised = asPromised && waiting[0].tick == s.tick
			s.verdicts, waiting = append(s.verdicts, verdict{applied, order}), waiting[1:]
		case foreigners < maxForeignOrders && len(order.Units) <= rts.MaxUnits:
			s.verdicts, asPromised = append(s.verdicts, verdict{foreign, order}), false
			foreigners++
		default:
			continue // its units will be corrected one by one
		}
		s.predictor.Obey(s.armies[own], order)
	}
	refuse(len(waiting))
	s.submitted = s.submitted[:0]
	return asPromised
}

// open starts the record of the tick last shown.
func (s *server[Plan]) open(quiet bool) {
	h := heading{gap: uint32(s.shown - s.lastRecord), landed: s.landed, quiet: quiet}
	// The server measures far more round trips than its client does.
	if trip := s.link.RoundTrip(); trip >= roundTripStep && !s.link.Trusted() && (s.toldTrip == 0 || trip <= s.toldTrip-roundTripStep) {
		h.roundTrip, s.toldTrip = trip, trip
	}
	s.coder.Encode()
	s.codeHeading(h)
	s.records, s.lastRecord, s.landed, s.stampOwed = s.records+1, s.shown, 0, false
}

func (s *server[Plan]) correct(view *rts.View) {
	for _, v := range s.verdicts {
		s.codeVerdict(v)
	}
	s.codeVerdict(verdict{})
	if s.codeSide(own, view.Own) {
		s.look(&s.scene)
	}
	s.codeSide(enemies, view.Enemies)
	s.learn()
}

func (s *server[Plan]) Receive(now time.Duration, ch rts.Channel, data []byte) error {
	if ch != rts.Datagram {
		return errChannel
	}
	return s.link.Receive(now, data, func(message []byte) error {
		p, isOrder, err := s.up.read(message)
		switch {
		case !isOrder:
		case s.finished:
			s.disown(now, p)
		default:
			s.submitted = append(s.submitted, p)
			s.port.Submit(p.order)
		}
		return err
	})
}

func (s *server[Plan]) Deadline() time.Duration { return min(s.link.Deadline(), s.prepareAt) }

func (s *server[Plan]) Wake(now time.Duration) {
	s.link.Flush(now)
	if s.link.Overdue() && s.records > 1 && s.records <= 1+clockRecords {
		s.stampOwed = true
	}
	s.prepare()
}

func (s *server[Plan]) Settled() bool { return s.link.Settled() }

func (s *server[Plan]) Finish(now time.Duration) {
	s.finished = true
	s.link.Finish(now)
	for _, p := range s.submitted {
		s.disown(now, p)
	}
}

// disown keeps the client from believing in an order that came too late for the
// last tick. A record of that tick does it, by not counting the order.
func (s *server[Plan]) disown(now time.Duration, p promise) {
	if p.tick <= s.shown && s.lastRecord < s.shown {
		s.open(true)
		s.link.Queue(now, s.coder.Message())
	}
}
