package veil

import (
	"errors"
	"fmt"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/delivery"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

const (
	// minEpoch is the shortest epoch. It limits how often a client can ask for a fresh view.
	minEpoch = 100 * time.Millisecond
	// A hello that comes more than redialTime after it was needed is from a new client, and not
	// a delayed copy. The time is short enough for that client to be told to restart before its
	// acknowledgements are taken for damage.
	redialTime = 500 * time.Millisecond
	// maxRepeatedDivergences is how often a game's own predictor may diverge again before it is dropped.
	maxRepeatedDivergences = 2
	// maxBacklog bounds the orders that wait for a record. Each counts its units, and orderWeight.
	maxBacklog, orderWeight = 8 * rts.MaxUnits, 32
)

var errBusy = errors.New("too many orders are waiting for a tick")

type server struct {
	session
	port      *countingPort
	versioned bool
	// view is the last one shown, without its orders.
	view    rts.View
	hasView bool

	// writer is nil until a client has said hello and there is a view.
	writer *writer
	up     *upstream
	// began is when the epoch did, and answered when the client first acknowledged anything in it.
	began, answered time.Duration
	hadHello        bool
	// taken counts the orders that the game has been handed.
	taken     uint32
	prepareAt time.Duration
}

// countingPort counts the payload of the match.
type countingPort struct {
	rts.ServerPort
	bytes int64
}

func (p *countingPort) Send(ch rts.Channel, data []byte) {
	p.bytes += int64(len(data))
	p.ServerPort.Send(ch, data)
}

func newServer(cfg rts.Config, port rts.ServerPort, o options) *server {
	counted := &countingPort{ServerPort: port}
	s := &server{session: newSession(cfg, counted, o, o.down), port: counted, versioned: o.versioned, prepareAt: rts.Never}
	s.history = func() uint32 {
		if s.writer == nil || !s.link.Settled() {
			return 0
		}
		return s.writer.history ^ s.up.sum
	}
	return s
}

func (s *server) Show(now time.Duration, view *rts.View) {
	s.start(now)
	if s.hasView && s.view.Tick == 0 {
		s.port.bytes = 0
		s.bodies.ledger.Clear()
	}
	step := view.Tick - s.view.Tick
	s.view.Set(view)
	s.view.Orders, s.hasView = s.view.Orders[:0], true
	switch {
	case !s.linked:
	case s.writer == nil:
		s.open(now)
	case step < 1 || view.Tick-s.writer.tick > s.cfg.Rules.TickAt(keepAlive):
		// No record can reach that tick from the last.
		s.demandRestart(now, false)
	case s.link.Backlog() > wire.MaxFrame:
		s.end(fmt.Errorf("%w: the peer does not acknowledge what it is sent", rts.ErrTimeout))
	default:
		s.writer.show(now, view, step)
		s.prepareAt = now
		s.link.Flush(now)
	}
}

// open starts the epoch's records, with a fresh view.
func (s *server) open(now time.Duration) {
	if s.repeatedDivergences >= maxRepeatedDivergences {
		s.own = nil
	}
	s.up = newUpstream(s.cfg.Rules, s.own != nil)
	s.writer = newWriter(s.cfg, s.own, s.bodies, s.link)
	s.writer.open(now, &s.view, s.taken)
	s.prepareAt = now
}

func (s *server) Receive(now time.Duration, ch rts.Channel, data []byte) error {
	err := s.receive(now, ch, data,
		func(c control) error { return s.control(now, c) },
		func(message []byte) error { return s.orders(now, message) },
		func(cause error) error {
			s.demandRestart(now, true)
			return s.noteDivergence(now, cause)
		})
	if s.answered == rts.Never && s.link.Delivered() > 0 {
		s.answered = now
	}
	return err
}

func (s *server) control(now time.Duration, c control) (err error) {
	if c.kind != hello {
		return nil
	}
	if err := s.rules.mismatch(c); err != nil {
		s.sendControl(control{kind: refusal})
		if !s.hadHello {
			s.end(err)
		}
		return err
	}
	switch {
	case !s.hadHello:
	case delivery.Follows(c.epoch, s.epoch) && now >= s.began+minEpoch:
		if c.diverged && s.linked {
			err = s.noteDivergence(now, errPeerDiverged)
		}
	case s.linked && s.isRedial(now, c):
		s.demandRestart(now, false)
		return nil
	default:
		return nil
	}
	s.hadHello, s.linked, s.epoch, s.controlDue = true, true, c.epoch, rts.Never
	s.writer, s.began, s.answered = nil, now, rts.Never
	s.link.Restart(now, s.epoch)
	if s.hasView {
		s.open(now)
	}
	return err
}

// isRedial reports whether a hello comes too long after the client last had cause to send it.
// It is then from a client that has started again.
func (s *server) isRedial(now time.Duration, c control) bool {
	if c.epoch == s.epoch {
		return now-redialTime > s.answered
	}
	return now-redialTime > s.began
}

// demandRestart gives up the epoch, and asks the client for another.
func (s *server) demandRestart(now time.Duration, diverged bool) {
	s.linked, s.writer = false, nil
	s.repeatControl(now, control{kind: restart, epoch: s.epoch + 1, diverged: diverged})
}

func (s *server) orders(now time.Duration, message []byte) error {
	switch {
	case s.writer == nil:
		return errOrders
	case s.writer.backlog > maxBacklog:
		return errBusy
	}
	promises, err := s.up.read(message)
	for _, p := range promises {
		if s.finished {
			s.writer.withdraw(now, p, &s.view)
			continue
		}
		s.writer.take(p)
		s.port.Submit(p.order)
		s.taken, s.prepareAt = s.taken+1, now
	}
	return err
}

func (s *server) Deadline() time.Duration { return min(s.deadline(), s.prepareAt) }

func (s *server) Wake(now time.Duration) {
	s.wake(now)
	s.prepareAt = rts.Never
	if s.err != nil {
		// An end that a game keeps for its error holds nothing else.
		s.writer, s.bodies.model = nil, nil
	}
	if s.writer != nil {
		s.writer.idle()
	}
}

func (s *server) Settled() bool { return s.settled() }

func (s *server) Finish(now time.Duration) {
	s.finish(now)
	if s.linked && s.writer != nil {
		// A predictor that is not ours may have drifted since the last check, with no record to show it.
		s.writer.finish(now, &s.view, s.own == nil || !s.versioned)
	}
}

func (s *server) Spent() map[string]float64 {
	return s.bodies.ledger.Bytes(s.cfg.Rules.Fields, s.port.bytes)
}

func (s *server) Degraded() bool { return s.writer == nil || !s.linked || s.writer.degraded }
