package link

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"time"
)

// Packet is a frame that a Queue holds. Its times are on the caller's clock.
type Packet struct {
	Frame        []byte
	Arrived, Due time.Duration
	order        uint64 // breaks ties between equal due times
}

// Fate says what became of a packet and of its duplicate, if it had one.
type Fate struct {
	// Held, Lost and Overflowed add up to 1, or to 2 for a duplicated packet.
	Held, Lost, Overflowed int
}

// Queue is one direction of one link. It does no I/O and reads no clock: what
// it does follows from its seed and from the sizes and arrival times of the
// packets, however late they are offered or collected.
type Queue struct {
	m Impairment
	// Each kind of chance has its own stream, so that adding jitter to a
	// profile does not change which packets are lost.
	loss, jitter, duplicate *rand.Rand
	bad                     bool // the Gilbert-Elliott state

	held    []Packet // a binary heap by due time
	offered uint64
	lastDue time.Duration
	// occupied holds the due times of the packets that count against the
	// limit. They stop counting when due, not when collected.
	occupied []time.Duration

	traceStart time.Duration
	slot       int64 // the trace's slot in use
	slotUsed   int   // bytes taken from it
}

// NewQueue returns an empty queue for a valid impairment. Queues with the same
// seed and different streams are independent.
func NewQueue(m Impairment, seed uint64, stream int) *Queue {
	source := func(purpose string) *rand.Rand {
		return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, purpose, seed, stream))))
	}
	return &Queue{m: m, loss: source("loss"), jitter: source("jitter"), duplicate: source("duplicate")}
}

// Offer hands the queue a frame that arrived at the given time, which is not
// negative. The queue keeps the slice; a duplicate shares it.
func (q *Queue) Offer(arrived time.Duration, frame []byte) Fate {
	copies := 1
	if q.m.Duplicate > 0 && q.duplicate.Float64() < q.m.Duplicate {
		copies = 2
	}
	var fate Fate
	for range copies {
		switch {
		// As in netem, a duplicate stands in for a lost original.
		case fate.Lost == 0 && q.loses():
			fate.Lost++
		case q.full(arrived):
			fate.Overflowed++
		default:
			q.hold(arrived, frame)
			fate.Held++
		}
	}
	return fate
}

// Len is the number of packets held.
func (q *Queue) Len() int { return len(q.held) }

// Next returns the time at which the next packet is due, if any is held.
func (q *Queue) Next() (due time.Duration, ok bool) {
	if len(q.held) == 0 {
		return 0, false
	}
	return q.held[0].Due, true
}

// Take removes and returns the next packet, if one is due by now.
func (q *Queue) Take(now time.Duration) (Packet, bool) {
	if due, ok := q.Next(); !ok || due > now {
		return Packet{}, false
	}
	return q.pop(), true
}

func (q *Queue) loses() bool {
	switch burst := q.m.Burst; {
	case burst.P == 0:
		return q.m.Loss > 0 && q.loss.Float64() < q.m.Loss
	case q.bad:
		q.bad = q.loss.Float64() >= burst.R
		return q.loss.Float64() >= burst.PassBad
	default:
		q.bad = q.loss.Float64() < burst.P
		return q.loss.Float64() < burst.LossGood
	}
}

func (q *Queue) full(now time.Duration) bool {
	for len(q.occupied) > 0 && q.occupied[0] <= now {
		q.occupied = q.occupied[1:]
	}
	return q.m.Limit() > 0 && len(q.occupied) >= q.m.Limit()
}

// hold schedules a frame as netem does: first its delay, then its turn behind
// the frame before it, then its own time on the wire.
func (q *Queue) hold(arrived time.Duration, frame []byte) {
	due := arrived + q.m.Delay
	if q.m.Jitter > 0 {
		due += time.Duration(q.jitter.Int64N(int64(2*q.m.Jitter))) - q.m.Jitter
	}
	if !q.m.Reorder {
		due = max(due, q.lastDue)
	}
	switch {
	case q.m.Rate > 0:
		due += q.m.Rate.TimeToSend(len(frame))
	case q.m.Trace != nil:
		if q.offered == 0 {
			q.traceStart = arrived
		}
		due = q.traceStart + q.spendSlots(due-q.traceStart, max(len(frame)+traceFraming, 1))
	}
	q.lastDue = due
	if q.m.Limit() > 0 {
		q.occupied = append(q.occupied, due)
	}
	q.offered++
	q.push(Packet{Frame: frame, Arrived: arrived, Due: due, order: q.offered})
}

// spendSlots takes size bytes from the trace, no sooner than ready, and returns
// the time of the slot that carries the last of them.
func (q *Queue) spendSlots(ready time.Duration, size int) time.Duration {
	if q.m.Trace.slotTime(q.slot) < ready {
		q.slot, q.slotUsed = q.m.Trace.slotFrom(ready), 0
	}
	for q.slotUsed += size; q.slotUsed > slotBytes; q.slotUsed -= slotBytes {
		q.slot++
	}
	return q.m.Trace.slotTime(q.slot)
}

// The heap is written out because container/heap would allocate for every packet.

func (p *Packet) before(other *Packet) bool {
	return p.Due < other.Due || p.Due == other.Due && p.order < other.order
}

func (q *Queue) push(p Packet) {
	q.held = append(q.held, p)
	for i := len(q.held) - 1; i > 0; {
		parent := (i - 1) / 2
		if !q.held[i].before(&q.held[parent]) {
			break
		}
		q.held[i], q.held[parent] = q.held[parent], q.held[i]
		i = parent
	}
}

func (q *Queue) pop() Packet {
	last := len(q.held) - 1
	first, moved := q.held[0], q.held[last]
	i := 0
	for child := 1; child < last; child = 2*i + 1 {
		if child+1 < last && q.held[child+1].before(&q.held[child]) {
			child++
		}
		if !q.held[child].before(&moved) {
			break
		}
		q.held[i], i = q.held[child], child
	}
	q.held[i] = moved
	q.held[last] = Packet{}
	q.held = q.held[:last]
	return first
}
