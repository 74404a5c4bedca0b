package veil

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/delivery"
)

const (
	// controlInterval is from a control datagram to its repeat, until it is answered.
	controlInterval = 300 * time.Millisecond
	// closeTries is how many times a close is announced to a peer that does not answer.
	closeTries = 4
	// A divergence within sameCauseTime of the last is taken to have the same cause.
	sameCauseTime = 20 * time.Second
)

// session is the life of a connection, which is the same at both ends.
type session struct {
	cfg    rts.Config
	sender rts.Sender
	own    ownPredictor
	rules  fingerprints
	bodies *bodyCoder
	// history returns what a control datagram says of the messages, and lastHistory is what it
	// returned when the connection ended.
	history     func() uint32
	lastHistory uint32

	link  *delivery.End
	epoch uint8
	// linked says that the link is in use. It is not before a hello, nor after the end.
	linked bool
	// started says that the timeout is running, and heard when a control datagram last came.
	started, finished bool
	heard, pinged     time.Duration
	err               error

	// pendingControl is sent at controlDue, and again until it is answered.
	pendingControl control
	controlDue     time.Duration
	controlSends   int

	// repeatedDivergences counts those in a row that came within sameCauseTime of the one before.
	divergences, repeatedDivergences int
	divergedAt                       time.Duration
}

func newSession(cfg rts.Config, sender rts.Sender, o options, strategy delivery.Strategy) session {
	cfg.Timeout = cmp.Or(cfg.Timeout, rts.DefaultTimeout)
	own := o.own(cfg)
	return session{
		cfg: cfg, sender: sender, own: own, rules: fingerprint(cfg.Rules, own), bodies: newBodyCoder(),
		link: delivery.NewEnd(sender, cfg.DatagramSize(), strategy), controlDue: rts.Never,
	}
}

func (s *session) start(now time.Duration) {
	if !s.started {
		s.started, s.heard = true, now
	}
}

func (s *session) sendControl(c control) {
	c.rules, c.history = s.rules, s.lastHistory
	s.sender.Send(rts.Datagram, c.bytes())
}

// repeatControl sends a control datagram at some time, and again until it is answered.
func (s *session) repeatControl(at time.Duration, c control) {
	s.pendingControl, s.controlDue, s.controlSends = c, at, 0
}

// noteDivergence counts one, and returns the error that reports it.
func (s *session) noteDivergence(now time.Duration, cause error) error {
	if s.divergences > 0 && now < s.divergedAt+sameCauseTime {
		s.repeatedDivergences++
	} else {
		s.repeatedDivergences = 0
	}
	s.divergences, s.divergedAt = s.divergences+1, now
	return fmt.Errorf("%w: %w", rts.ErrDiverged, cause)
}

var errPeerDiverged = errors.New("the peer says so")

// receive passes a datagram on to onControl or deliver, unless it ends the connection. If a
// message or an acknowledgement shows that the ends disagree, it calls diverge.
func (s *session) receive(now time.Duration, ch rts.Channel, datagram []byte,
	onControl func(control) error, deliver func([]byte) error, diverge func(cause error) error,
) error {
	if ch != rts.Datagram {
		return errChannel
	}
	s.start(now)
	if isControl(datagram) {
		return s.receiveControl(now, datagram, onControl)
	}
	if !s.linked {
		return nil
	}
	var unreadable error
	err := s.link.Receive(now, datagram, func(message []byte) error {
		err := deliver(message)
		if !errors.Is(err, errBusy) {
			unreadable = err
		}
		return err
	})
	if unreadable != nil || errors.Is(err, delivery.ErrOutOfStep) {
		return diverge(err)
	}
	return err
}

func (s *session) receiveControl(now time.Duration, datagram []byte, onControl func(control) error) error {
	c, err := parseControl(datagram)
	switch {
	case err != nil:
		return err
	case c.kind == closing:
		s.end(fmt.Errorf("%w by the peer", rts.ErrClosed))
		s.sendControl(control{kind: closed})
		return s.checkHistory(now, c)
	case s.err == nil:
		s.heard = now
		return onControl(c)
	case c.kind == closed:
		s.controlDue = rts.Never
		return s.checkHistory(now, c)
	case c.kind == hello && s.rules.mismatch(c) != nil:
		s.sendControl(control{kind: refusal})
	case c.kind == hello:
		s.sendControl(control{kind: closing})
	}
	return nil
}

// checkHistory finds damage to the last records or orders, which no later record is left to check.
func (s *session) checkHistory(now time.Duration, c control) error {
	if c.history == 0 || s.lastHistory == 0 || c.history == s.lastHistory || errors.Is(s.err, rts.ErrDiverged) {
		return nil
	}
	err := s.noteDivergence(now, errChecksum)
	s.err = fmt.Errorf("%w, and %w", s.err, err)
	return err
}

func (s *session) end(err error) {
	if s.err == nil {
		s.err, s.lastHistory = err, s.history()
	}
	s.linked, s.controlDue = false, rts.Never
}

func (s *session) Close(now time.Duration) {
	if s.err == nil {
		s.end(rts.ErrClosed)
		s.repeatControl(now, control{kind: closing})
	}
}

func (s *session) Err() error { return s.err }

func (s *session) Divergences() int { return s.divergences }

func (s *session) lastHeard() time.Duration { return max(s.heard, s.link.Heard()) }

// silenceDeadline is when the peer's silence calls for a probe, or ends the connection.
func (s *session) silenceDeadline() time.Duration {
	switch heard := s.lastHeard(); {
	case !s.started || s.err != nil || s.finished && s.settled():
		return rts.Never
	case s.linked && s.pinged <= heard:
		return heard + s.cfg.Timeout/2
	default:
		return heard + s.cfg.Timeout
	}
}

func (s *session) deadline() time.Duration {
	deadline := min(s.controlDue, s.silenceDeadline())
	if s.linked {
		deadline = min(deadline, s.link.Deadline())
	}
	return deadline
}

func (s *session) wake(now time.Duration) {
	s.start(now)
	if s.silenceDeadline() <= now {
		s.pinged = now
		if now >= s.lastHeard()+s.cfg.Timeout {
			s.end(fmt.Errorf("%w: nothing has come for %v", rts.ErrTimeout, s.cfg.Timeout))
		} else {
			s.link.Queue(now, nil)
		}
	}
	if s.controlDue <= now {
		s.sendControl(s.pendingControl)
		s.controlSends++
		s.controlDue = now + controlInterval
		if s.pendingControl.kind == closing && s.controlSends == closeTries {
			s.controlDue = rts.Never
		}
	}
	if s.linked {
		s.link.Flush(now)
	}
}

func (s *session) settled() bool {
	return s.controlDue == rts.Never && (s.err != nil || s.linked && s.link.Settled())
}

func (s *session) finish(now time.Duration) {
	s.finished = true
	s.link.Finish(now)
}
