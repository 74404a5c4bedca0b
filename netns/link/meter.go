package link

import (
	"math/bits"
	"time"
)

// Meter adds up what happens to packets in any number of queues, in constant
// memory. The zero value is ready to use.
type Meter struct {
	offered, held, delivered, lost, overflowed, duplicated, dropped uint64

	delaySum           float64 // milliseconds
	delayMin, delayMax time.Duration
	lateMax            time.Duration
	late               [lateBuckets]uint64
}

// Lateness is kept in microseconds, exactly up to 128 and then in 64 buckets
// for each doubling, so a percentile is at most 1.6% too high.
const (
	bucketBits  = 6
	lateCeiling = 1<<27 - 1
	lateBuckets = (27 - bucketBits + 1) << bucketBits
)

// Offered records the result of Queue.Offer.
func (m *Meter) Offered(fate Fate) {
	m.offered++
	m.held += uint64(fate.Held)
	m.lost += uint64(fate.Lost)
	m.overflowed += uint64(fate.Overflowed)
	m.duplicated += uint64(fate.Held + fate.Lost + fate.Overflowed - 1)
}

// Failed records that a packet taken from a queue could not be sent.
func (m *Meter) Failed() {
	m.held--
	m.dropped++
}

// Delivered records that a packet taken from a queue was sent at the given time.
func (m *Meter) Delivered(p Packet, sent time.Duration) {
	delay, late := sent-p.Arrived, max(sent-p.Due, 0)
	if m.delivered == 0 || delay < m.delayMin {
		m.delayMin = delay
	}
	m.held--
	m.delivered++
	m.delayMax = max(m.delayMax, delay)
	m.delaySum += milliseconds(delay)
	m.lateMax = max(m.lateMax, late)

	micros := uint64(min((late+time.Microsecond-1)/time.Microsecond, lateCeiling))
	shift := max(bits.Len64(micros)-bucketBits-1, 0)
	m.late[shift<<bucketBits+int(micros>>shift)]++
}

// Totals returns the figures so far.
func (m *Meter) Totals() Totals {
	t := Totals{
		Offered: m.offered, Delivered: m.delivered, Dropped: m.dropped, Held: m.held,
		Lost: new(m.lost), Overflowed: new(m.overflowed), Duplicated: new(m.duplicated),
	}
	if m.delivered > 0 {
		ms := func(d time.Duration) float64 { return milliseconds(d.Round(time.Microsecond)) }
		mean := fromMilliseconds(m.delaySum / float64(m.delivered))
		t.Delay = &DelayRange{Min: ms(m.delayMin), Mean: ms(mean), Max: ms(m.delayMax)}
		t.DelayError = &Percentiles{P50: ms(m.percentile(50)), P99: ms(m.percentile(99)), Max: ms(m.lateMax)}
	}
	return t
}

// percentile returns the top of the bucket that holds the nearest rank.
func (m *Meter) percentile(percent uint64) time.Duration {
	rank := (m.delivered*percent + 99) / 100
	bucket := 0
	for seen := m.late[0]; seen < rank; seen += m.late[bucket] {
		bucket++
	}
	shift := max(bucket>>bucketBits-1, 0)
	top := (bucket-shift<<bucketBits+1)<<shift - 1
	return min(time.Duration(top)*time.Microsecond, m.lateMax)
}
