package wire

import (
	"errors"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

const (
	firstTimeout = 400 * time.Millisecond
	// leastMargin covers a late timer at either end, on a link with no jitter.
	leastMargin = 10 * time.Millisecond
	// longestBackoff is short, because a player is waiting for the link to return.
	longestBackoff = time.Second
)

// RoundTrips smooths measured round trips as TCP does, to say how long to wait
// for an acknowledgement. The zero value has measured none.
type RoundTrips struct {
	measured        bool
	mean, deviation time.Duration
}

// Observe takes a round trip.
func (r *RoundTrips) Observe(d time.Duration) {
	d = max(d, 0)
	if !r.measured {
		*r = RoundTrips{true, d, d / 8}
		return
	}
	r.deviation += ((d - r.mean).Abs() - r.deviation) / 4
	r.mean += (d - r.mean) / 8
}

// Timeout returns how long to wait for a peer that may hold its acknowledgement
// back for some time, after a number of waits in a row have been in vain.
func (r *RoundTrips) Timeout(held time.Duration, failures int) time.Duration {
	wait := firstTimeout
	if r.measured {
		wait = r.mean + max(4*r.deviation, leastMargin) + held
	}
	return max(wait, min(wait<<min(failures, 8), longestBackoff))
}

const (
	// SegmentSize is the most bytes of a stream that go in one datagram. It leaves
	// room for a header.
	SegmentSize = rts.MaxDatagram - 16
	// streamWindow is the most bytes that may be on their way.
	streamWindow = 32 * SegmentSize
	// cheapRepeat is how many unacknowledged bytes are worth repeating with new
	// ones, which repairs a loss without waiting for a timeout.
	cheapRepeat = 64
)

// Outbox is the sending end of a reliable stream of bytes over datagrams. Its
// owner carries the segments to an [Inbox], brings back [Inbox.Received], and
// keeps the timer.
type Outbox struct {
	acknowledged uint32 // the offset of data[0]
	data         []byte
	sent         int // of data
}

// Write adds bytes to the stream.
func (o *Outbox) Write(data []byte) { o.data = append(o.data, data...) }

// Empty reports that all has been acknowledged.
func (o *Outbox) Empty() bool { return len(o.data) == 0 }

// Unsent reports that Flush has something to send.
func (o *Outbox) Unsent() bool { return o.sent < min(len(o.data), streamWindow) }

// Rewind takes all that is unacknowledged as lost.
func (o *Outbox) Rewind() { o.sent = 0 }

// Flush calls send with each segment that is due.
func (o *Outbox) Flush(send func(offset uint32, data []byte)) {
	if o.Unsent() && o.sent <= cheapRepeat {
		o.Rewind()
	}
	for o.Unsent() {
		end := min(o.sent+SegmentSize, len(o.data), streamWindow)
		send(o.acknowledged+uint32(o.sent), o.data[o.sent:end])
		o.sent = end
	}
}

// Acknowledge takes the inbox's count, and reports whether it is news.
func (o *Outbox) Acknowledge(received uint32) (bool, error) {
	n := int(int32(received - o.acknowledged))
	if n > len(o.data) {
		return false, errors.New("an acknowledgement is of more than was sent")
	}
	if n <= 0 {
		return false, nil
	}
	o.acknowledged, o.sent, o.data = received, max(o.sent-n, 0), slices.Delete(o.data, 0, n)
	return true, nil
}

// Inbox is the receiving end of an [Outbox].
type Inbox struct {
	// Received is how many bytes have come with no gap before them.
	Received uint32
	early    []byte // what follows those
	have     []bool // which bytes of early have come
}

// Accept takes a segment, and calls deliver with any bytes that are now in turn.
func (in *Inbox) Accept(offset uint32, data []byte, deliver func([]byte) error) error {
	start := int(int32(offset - in.Received))
	if start > streamWindow-len(data) {
		return errors.New("a segment is too far ahead of its stream")
	}
	if start <= -len(data) {
		return nil
	}
	data, start = data[max(-start, 0):], max(start, 0)
	if missing := start + len(data) - len(in.early); missing > 0 {
		in.early, in.have = append(in.early, make([]byte, missing)...), append(in.have, make([]bool, missing)...)
	}
	for i, b := range data {
		in.early[start+i], in.have[start+i] = b, true
	}
	ready := slices.Index(in.have, false)
	if ready < 0 {
		ready = len(in.have)
	}
	err := deliver(in.early[:ready])
	in.Received += uint32(ready)
	in.early, in.have = slices.Delete(in.early, 0, ready), slices.Delete(in.have, 0, ready)
	return err
}
