package delivery

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

const (
	// queueTarget is how long packets may wait in a queue, beyond the path's jitter.
	queueTarget = 60 * time.Millisecond
	// maxUnanswered is how far past the round trip a sender goes on with no word from its peer.
	maxUnanswered = 350 * time.Millisecond
	// alertTime is how long every packet is timed after a sign of a queue.
	alertTime = 300 * time.Millisecond
	// slowSending is more than jitter is likely to add to a round trip.
	slowSending = 200 * time.Millisecond
	// maxBurst is how far a sender may get ahead of its rate.
	maxBurst = 20 * time.Millisecond

	// PacketOverhead is the bytes of a datagram's Ethernet, IPv4 and UDP headers, and a chunk's own.
	PacketOverhead = 42 + headSize
	// minRate is in bytes a second, as all rates here are.
	minRate = 200
	// A rate that has not been needed for unusedPeriods is lifted.
	unusedPeriods = 6
	// A queue that comes back within recurrencePeriods is the sender's own doing.
	recurrencePeriods = 8
)

// Rate returns the bytes a second, headers included, that the link is thought to carry. It is
// zero while no limit is known. A sender that has more to say should say it more briefly.
func (e *End) Rate() int { return e.congestion.rate }

// Blocked reports that a message queued now would only wait: the link is busy, it has a queue
// that must drain, or the peer has stopped answering. A sender should keep its news until it is not.
func (e *End) Blocked(now time.Duration) bool {
	c := &e.congestion
	c.probe(now)
	if now < c.pausedUntil || now+maxBurst < c.busyUntil || len(e.chunks) >= window*3/4 {
		return true
	}
	// What the peer holds beyond a gap shows that the link is moving, but a gap that
	// stays open is a backlog all the same.
	limit, moving := max(c.base, e.rtt.Min())+maxUnanswered, false
	for i := e.sent - 1; i >= 0; i-- {
		chunk := &e.chunks[i]
		moving = moving || chunk.held
		if (chunk.prompt && !moving || e.timeouts > outageTimeouts) && now-chunk.first > limit || now-chunk.first > 2*limit+MaxAckDelay {
			return true
		}
	}
	return false
}

// congestion finds a standing queue in the round trips, and a rate that avoids it.
//
// Round trips also grow when the path gets longer, and sending less does not help then. To
// tell the two apart the sender pauses for as long as the queue would take to drain. If the
// round trip had stopped growing, and is the same after the pause, there was no queue. If it was
// still growing, the packets were arriving at the link's rate, or else a radio link was holding
// them back for a moment. So that rate is believed only if the link was already known to be slow, or
// if the queue soon comes back.
type congestion struct {
	base, jitter time.Duration
	recent       [3]timing // the latest last
	// count is of the timings since the last pause, and samples of all.
	count, samples int
	// large is a large chunk that was timed before any small one.
	large      timing
	alertUntil time.Duration

	// testing is set from the start of a pause until a chunk sent after it has been timed.
	testing     bool
	pausedUntil time.Duration
	// queued and detected are the first and last of the timings that began the pause.
	queued, detected timing
	rateBefore       int
	// A queue that is found before limitUntil sets a rate.
	limitUntil time.Duration
	// dropped says that a packet has been lost since the pause began, as from a short queue.
	dropped bool

	rate      int
	busyUntil time.Duration
	// In the period that ends at periodEnd, the sender has been busy for used.
	periodEnd, used time.Duration
	// raises and unused count the periods in a row in which the rate was used, and was not.
	raises, unused int
}

// timing is when a chunk was sent, its round trip, and the bytes sent up to its end.
type timing struct {
	sent, rtt time.Duration
	bytes     int
}

// rateSince returns a tenth less than the rate at which the chunks after an earlier one arrived.
func (t timing) rateSince(earlier timing) int {
	span := max(t.sent+t.rtt-earlier.sent-earlier.rtt, time.Millisecond)
	return max(int(time.Duration(t.bytes-earlier.bytes)*time.Second*9/10/span), minRate)
}

func sendingTime(bytes, rate int) time.Duration {
	return time.Duration(bytes) * time.Second / time.Duration(rate)
}

// alert reports whether a queue may be forming, or has been. Every packet is then timed.
func (c *congestion) alert(now time.Duration) bool { return c.testing || now < c.alertUntil }

func (c *congestion) threshold() time.Duration { return queueTarget + 6*c.jitter }

// spend takes the bytes of some packets that are being sent.
func (c *congestion) spend(now time.Duration, bytes int) {
	if c.rate > 0 {
		busy := sendingTime(bytes, c.rate)
		c.busyUntil, c.used = min(max(c.busyUntil, now)+busy, now+2*maxBackoff), c.used+busy
	}
}

// observe takes a chunk that has just been acknowledged. One that was alone on the link cannot
// have waited behind another, though it may itself have taken long to send.
func (c *congestion) observe(now time.Duration, latest timing, of chunk) {
	size := of.size()
	if c.base == 0 && size > smallDatagram {
		if of.alone && !of.resent {
			c.large = timing{rtt: latest.rtt, bytes: size}
		}
		return
	}
	previous := c.recent[len(c.recent)-1]
	copy(c.recent[:], c.recent[1:])
	c.recent[len(c.recent)-1] = latest
	c.count, c.samples = c.count+1, c.samples+1
	switch {
	case c.base == 0:
		c.base = max(latest.rtt, 1)
		// A slow link shows in how much longer the first message took. If even this packet's headers
		// were too quick for that rate, it was the peer that was slow.
		rate := c.large.rateSince(timing{rtt: latest.rtt, bytes: size})
		if c.large.rtt-latest.rtt > slowSending && sendingTime(PacketOverhead/2, rate) < latest.rtt {
			c.rate, c.limitUntil = rate, rts.Never
		}
	case !c.testing:
		if of.alone && size <= smallDatagram || latest.rtt < c.base {
			c.base += (latest.rtt - c.base) / 2
		}
		// A growing queue only ever lengthens round trips, so falls alone measure jitter.
		c.jitter += (min(max(previous.rtt-latest.rtt, 0), queueTarget) - c.jitter) / time.Duration(min(c.samples+2, 16))
		if !of.alone {
			c.detectQueue(now)
		}
	case latest.sent >= c.pausedUntil:
		c.endPause(now, previous, latest)
	}
}

// detectQueue begins a pause if the recent round trips all show a queue.
func (c *congestion) detectQueue(now time.Duration) {
	first, latest := c.recent[0], c.recent[len(c.recent)-1]
	if latest.rtt-c.base <= c.threshold()*2/3 {
		return
	}
	c.alertUntil = now + alertTime
	if c.count < len(c.recent) || min(first.rtt, c.recent[1].rtt, latest.rtt)-c.base <= c.threshold() {
		return
	}
	span := max(latest.sent-first.sent, time.Millisecond)
	if first.rtt-latest.rtt > span/2 {
		return // it is draining by itself, as after a stall
	}
	// The queue has gone on growing for a round trip since the latest chunk was sent.
	growth := time.Duration(min(max(int64(latest.rtt-first.rtt), 0)*256/int64(span), 512)) * latest.rtt / 256
	c.testing, c.pausedUntil = true, now+min(latest.rtt-c.base+growth/2+span/4, maxBackoff)
	c.queued, c.detected, c.rateBefore, c.dropped = first, latest, c.rate, false
	if c.rate > 0 || now < c.limitUntil {
		c.rate = latest.rateSince(first)
	}
}

// emptied takes word that nothing is in flight, so that a pause has no queue left to drain.
func (c *congestion) emptied(now time.Duration) { c.pausedUntil = min(c.pausedUntil, now) }

// expectLimit makes a queue that comes back soon set a rate.
func (c *congestion) expectLimit(now time.Duration) {
	c.limitUntil = max(c.limitUntil, now+recurrencePeriods*c.period())
}

// endPause takes the timings on either side of a pause, and decides whether there was a queue.
func (c *congestion) endPause(now time.Duration, before, after timing) {
	c.testing, c.count = false, 1
	queue := c.detected.rtt - c.base
	grew, drained := before.rtt-c.queued.rtt > queue/3, before.rtt-after.rtt > queue/2
	if !grew && !drained {
		c.base = min(before.rtt, after.rtt)
	}
	// A link that has kept up with all that it was sent has shown no limit.
	if overflowed := drained && c.dropped; !grew && !overflowed && c.rateBefore == 0 {
		c.rate = 0
		return
	}
	c.expectLimit(now)
	if c.rate == 0 {
		return
	}
	c.rate, c.raises, c.unused = before.rateSince(c.queued), 0, 0
	c.periodEnd, c.used = now+c.period(), 0
}

// period is long enough for a queue to show.
func (c *congestion) period() time.Duration { return min(c.base*3/2+2*queueTarget, maxBackoff) }

// probe raises a rate that is being used and makes no queue: slowly while it is near where there
// was one, and then faster.
func (c *congestion) probe(now time.Duration) {
	if c.rate == 0 || now < c.periodEnd || c.alert(now) {
		return
	}
	span := now - c.periodEnd + c.period()
	if c.used >= span*3/4 {
		// Only what was really sent has been shown to fit.
		sent := int(time.Duration(c.rate) * min(c.used, span) / span)
		if raised := sent + sent>>[...]int{4, 4, 4, 3, 2, 1}[min(c.raises, 5)]; raised > c.rate {
			c.rate, c.raises = raised, c.raises+1
		}
		c.unused = 0
	} else {
		c.unused++
	}
	if c.unused == unusedPeriods {
		c.rate, c.busyUntil = 0, 0
		c.expectLimit(now)
	}
	c.periodEnd, c.used = now+c.period(), 0
}
