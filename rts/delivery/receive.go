package delivery

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// Receive takes a datagram, and calls deliver as [Inbox.Accept] does.
func (e *End) Receive(now time.Duration, datagram []byte, deliver func(message []byte) error) (err error) {
	e.frames, err = Split(e.frames[:0], datagram)
	if err != nil {
		return err
	}
	highest := e.inbox.highest
	for _, f := range e.frames {
		if !f.InEpoch(e.packer.epoch) {
			continue
		}
		e.heard = now
		if f.IsAck() {
			if err := e.acknowledged(now, f); err != nil {
				return err
			}
			continue
		}
		var fresh bool
		fresh, err = e.inbox.Accept(f, deliver)
		switch {
		case err != nil && !fresh:
		case f.has(promptFlag) || e.finished || e.inbox.next-e.ackedChunks >= window/2:
			e.ackDue = now
		case fresh:
			e.ackDue = min(e.ackDue, now+MaxAckDelay)
		}
		if err != nil {
			return err
		}
	}
	if e.inbox.highest > highest {
		if e.inbox.hasGap() {
			e.ackDue, e.lossy = now, true
		}
		e.instant = e.ackDue <= now
	}
	return nil
}

func (e *End) acknowledged(now time.Duration, f Frame) error {
	count := f.after(e.base)
	if count+f.reach() > e.sent {
		return e.mismatched(now)
	}
	e.mismatchedAt = rts.Never
	highest, newlyAcked := count-1, count > 0 && !e.chunks[count-1].held
	for i := count; i < e.sent; i++ {
		bit := i - count - 1
		held := bit >= 0 && bit/8 < len(f.Data) && f.Data[bit/8]>>(bit%8)&1 == 1
		if held {
			highest, newlyAcked = i, !e.chunks[i].held
		}
		e.chunks[i].held = held
	}
	// What was sent before a chunk that has arrived is taken for lost, and so is what was sent
	// again more than a timeout ago.
	for i := count; i < highest; i++ {
		if c := &e.chunks[i]; !c.held && (c.last <= e.chunks[highest].first || now-c.last > e.timeout(0)) {
			c.lost, c.resent, e.sendDue = true, true, now
			e.noteLoss(now)
			e.congestion.dropped = true
		}
	}
	if newlyAcked || e.timeouts > outageTimeouts {
		e.timeouts, e.backoffUntil = 0, 0
	}
	var timed chunk
	if highest >= 0 {
		timed = e.chunks[highest]
	}
	if next := highest + 1; next < e.sent && !f.has(instantFlag) {
		e.missed(now, &e.chunks[next])
	}
	if count > 0 {
		e.release(now, count)
	}
	if newlyAcked && f.has(instantFlag) {
		e.sample(now, timed)
	}
	if len(e.chunks) == 0 {
		e.congestion.emptied(now)
	}
	// A queue is measured against a round trip that a large chunk has not lengthened.
	unmeasured := e.measuring() || e.strategy.Congestion && e.congestion.base == 0
	if count > 0 && len(e.chunks) == 0 && unmeasured && !e.finished {
		e.Queue(now, nil)
	}
	e.setTimeout()
	return nil
}

// mismatched takes an acknowledgement that does not fit what is in flight. It may have been overtaken
// by a later one, but then one that fits soon follows.
func (e *End) mismatched(now time.Duration) error {
	if e.sent == 0 {
		return nil
	}
	e.mismatchedAt = min(e.mismatchedAt, now)
	if now > e.mismatchedAt+max(maxBackoff, 3*e.timeout(0)) {
		return ErrOutOfStep
	}
	return nil
}

// sample takes a chunk whose acknowledgement left as soon as it arrived.
func (e *End) sample(now time.Duration, c chunk) {
	// If it was resent, it is not known which copy is being answered. That tells something only
	// if even the last was sent too long ago, or if nothing better is known.
	switch {
	case !c.resent || e.measuring() && now-c.first < outageTime:
	case now-c.last > e.timeout(0):
		c.first = c.last
	default:
		return
	}
	e.rtt.Observe(now - c.first)
	if !e.strategy.Congestion {
		return
	}
	e.congestion.observe(now, timing{c.first, now - c.first, c.spent}, c)
	if e.congestion.alert(now) {
		// What is in the queue behind this chunk is slow, not lost.
		e.backoffUntil, e.lossy = now+e.timeout(0), true
	}
}

// missed takes the first chunk that an unprompted acknowledgement leaves out. In a steady flow the
// peer sends one because a message is late, so that chunk is sent again if it has had time to arrive.
func (e *End) missed(now time.Duration, c *chunk) {
	if e.strategy.Congestion && e.steady && !e.congestion.alert(now) && c.sends == 1 && now-c.last > e.rtt.smoothedRTT {
		c.lost, c.resent, e.sendDue = true, true, now
	}
}
