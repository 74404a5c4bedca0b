package delivery

import (
	"errors"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

const (
	// MaxAckDelay is how long an acknowledgement may wait for a packet to ride on.
	MaxAckDelay = time.Second
	// piggybackInterval keeps a busy end from spending two bytes of every packet on one.
	piggybackInterval = 100 * time.Millisecond
	// peerDelay allows for a peer that was busy between hearing and speaking.
	peerDelay = 100 * time.Millisecond
	// echoDelay is from a packet to its echo.
	echoDelay = 15 * time.Millisecond
	// promptTime is how long an end that echoes also asks for prompt
	// acknowledgements, once its echoes have failed.
	promptTime = 3 * time.Second
	// smallDatagram is the most that an acknowledgement which times the round trip
	// will ride on. More would add its own transmission to the measurement.
	smallDatagram = 64
	// After outageTimeouts timeouts in a row, only probes are sent, one each probeInterval.
	outageTimeouts = 2
	probeInterval  = 200 * time.Millisecond
	// sampleInterval is the longest that an end which watches for congestion goes without
	// timing the round trip, on a path that it does not trust.
	sampleInterval = 500 * time.Millisecond
)

// Strategy is how an end guards against loss, on a path that it does not trust.
type Strategy struct {
	// Echo sends each small packet twice, in place of asking for a prompt
	// acknowledgement. It spends packets in this direction and spares the other.
	Echo bool
	// RepeatBytes is how much of a packet may go on repeating the chunk before.
	RepeatBytes int
	// RoundTrips is how many to measure at the start, with probes if need be.
	RoundTrips int
	// Congestion watches the round trip for a queue. See [End.Blocked] and [End.Rate].
	Congestion bool
}

// ErrOutOfStep says that the peer acknowledges other chunks than were sent. It
// follows from a damaged datagram, and only [End.Restart] cures it.
var ErrOutOfStep = errors.New("the acknowledgements do not match what was sent")

// chunk is a piece of a message, kept until it is acknowledged.
type chunk struct {
	start, end int // in the stream of all bytes queued
	more       bool

	sends       int
	first, last time.Duration // when it was sent
	due         time.Duration // when its acknowledgement is overdue
	held        bool          // by the peer, beyond a gap
	lost        bool          // to be sent again
	resent      bool          // as lost, and not merely repeated in case
	// When it was first sent, it asked for a prompt acknowledgement, and no other was in flight.
	prompt, alone bool
	// spent is the bytes on the wire up to its first sending.
	spent int
}

func (c *chunk) size() int { return c.end - c.start }

func (c *chunk) isProbe() bool { return c.size() == 0 }

// End is one end of a connection. It sends only from Flush.
type End struct {
	strategy   Strategy
	packer     packer
	rtt        RTT
	lossy      bool // a packet has been lost, in either direction
	congestion congestion
	steady     bool
	frames     []Frame
	bitmap     []byte

	inbox       Inbox
	ackDue      time.Duration
	ackedAt     time.Duration
	ackedChunks int
	instant     bool
	finished    bool
	heard       time.Duration

	chunks   []chunk // from the first that is not acknowledged
	base     int     // the number of chunks[0]
	sent     int     // how many of chunks have been sent
	data     []byte  // the stream of bytes queued, from dataBase
	dataBase int
	spent    int // bytes of chunks on the wire, with their headers

	sendDue, echoDue, timeoutDue time.Duration
	timeouts                     int // since anything was acknowledged
	backoffUntil, promptUntil    time.Duration
	promptedAt                   time.Duration
	// mismatchedAt is when acknowledgements stopped fitting what is in flight, or never.
	mismatchedAt time.Duration
}

// NewEnd returns an end that has sent and received nothing. No datagram that it
// sends is longer than datagramSize, which is usually [rts.Config.DatagramSize].
func NewEnd(sender rts.Sender, datagramSize int, strategy Strategy) *End {
	return &End{
		strategy: strategy, packer: packer{sender: sender, size: datagramSize},
		ackDue: rts.Never, sendDue: rts.Never, echoDue: rts.Never, timeoutDue: rts.Never, mismatchedAt: rts.Never,
	}
}

// Restart forgets every message, and numbers chunks from 0 again in another epoch.
// What the end knows of the path is kept. Datagrams of other epochs are ignored.
func (e *End) Restart(now time.Duration, epoch uint8) {
	fresh := NewEnd(e.packer.sender, e.packer.size, e.strategy)
	fresh.rtt, fresh.lossy, fresh.congestion, fresh.finished = e.rtt, e.lossy, e.congestion, e.finished
	fresh.packer.epoch, fresh.heard, fresh.spent = epoch, now, e.spent
	*e = *fresh
}

// SetSteady says whether the peer expects the next message at a known time, and will
// call [End.Acknowledge] if it is late. Acknowledgements are then gathered on any path.
func (e *End) SetSteady(steady bool) { e.steady = steady }

// Acknowledge makes the next Flush say what has arrived, because something is late.
func (e *End) Acknowledge(now time.Duration) { e.ackDue = now }

// Queue copies a message for the next Flush, and returns a receipt for Confirm.
func (e *End) Queue(now time.Duration, message []byte) (receipt int) {
	start, maxChunk := e.dataBase+len(e.data), e.packer.maxChunk()
	e.data, e.sendDue = append(e.data, message...), now
	for end, more := start+len(message), true; more; start += maxChunk {
		more = end-start > maxChunk
		e.chunks = append(e.chunks, chunk{start: start, end: min(end, start+maxChunk), more: more})
	}
	return e.base + len(e.chunks)
}

// Confirm takes word from the layer above that a message and all before it have
// arrived.
func (e *End) Confirm(now time.Duration, receipt int) {
	if n := receipt - e.base; n > 0 && n <= e.sent {
		e.release(now, n)
		e.setTimeout()
	}
}

// SuspectLoss takes word from the layer above that the peer has not had the oldest
// message. Once that cannot be mere delay, it is sent again.
func (e *End) SuspectLoss(now time.Duration) {
	if e.sent > 0 && now >= e.chunks[0].last+e.timeout(len(e.data))+peerDelay {
		e.chunks[0].due = now
		e.setTimeout()
	}
}

// SuppressAck says that a message just queued makes the peer Confirm every message that
// has been delivered here, so that no acknowledgement is owed for them.
func (e *End) SuppressAck(now time.Duration) {
	if e.ackDue > now && len(e.inbox.partial) == 0 {
		e.ackDue = rts.Never
	}
}

func (e *End) measuring() bool { return e.rtt.samples < max(e.strategy.RoundTrips, 1) }

// timeout is how long a prompt acknowledgement of some bytes may take.
func (e *End) timeout(bytes int) time.Duration {
	sending := min(time.Duration(bytes)*byteTime, maxBackoff)
	if e.measuring() {
		// The first message also shows how slow the link is, unless it is sent again.
		return initialTimeout + 2*sending
	}
	return e.rtt.Timeout() + sending
}

func (e *End) noteLoss(now time.Duration) {
	// Nothing is echoed while measuring, so a loss then says nothing against echoes.
	e.lossy = true
	if !e.measuring() {
		e.promptUntil = now + promptTime
	}
}

func (e *End) release(now time.Duration, count int) {
	freed := e.chunks[count-1].end - e.dataBase
	if len(e.chunks) > window {
		// Moving a long backlog up at each acknowledgement would take quadratic time.
		e.data, e.chunks = e.data[freed:], e.chunks[count:]
	} else {
		e.data, e.chunks = slices.Delete(e.data, 0, freed), slices.Delete(e.chunks, 0, count)
	}
	e.dataBase, e.base, e.sent = e.dataBase+freed, e.base+count, e.sent-count
	e.timeouts, e.backoffUntil, e.mismatchedAt = 0, 0, rts.Never
	if e.sent < len(e.chunks) {
		e.sendDue = now
	}
}

func (e *End) setTimeout() {
	e.timeoutDue = rts.Never
	for i := range e.sent {
		if c := &e.chunks[i]; !c.held {
			e.timeoutDue = min(e.timeoutDue, max(c.due, e.backoffUntil))
		}
	}
	if e.sent == 0 {
		e.echoDue = rts.Never
	}
}

// Deadline is when the end next wants Flush.
func (e *End) Deadline() time.Duration { return min(e.ackDue, e.sendDue, e.echoDue, e.timeoutDue) }

// Settled reports that nothing is left to deliver or to acknowledge.
func (e *End) Settled() bool { return len(e.chunks) == 0 && e.ackDue == rts.Never }

// Finish stops the gathering of acknowledgements.
func (e *End) Finish(now time.Duration) {
	e.finished = true
	if e.ackDue != rts.Never {
		e.ackDue = now
	}
}

// MinRTT returns the shortest round trip measured, or zero.
func (e *End) MinRTT() time.Duration { return e.rtt.Min() }

// Trusted reports that the path is short and has lost nothing.
func (e *End) Trusted() bool { return e.rtt.Local() && !e.lossy }

// Heard returns when the last frame of this epoch arrived, or else when the epoch began.
func (e *End) Heard() time.Duration { return e.heard }

// Delivered returns how many chunks the peer is known to have. Compare it with a receipt.
func (e *End) Delivered() int { return e.base }

// Received returns how many chunks have arrived, up to the first that is missing.
func (e *End) Received() int { return e.inbox.next }

// Backlog returns the bytes, headers included, that the peer is not yet known to have.
func (e *End) Backlog() int { return len(e.data) + PacketOverhead*len(e.chunks) }

// Overdue reports that a timeout has passed since anything was acknowledged.
func (e *End) Overdue() bool { return e.timeouts > 0 }
