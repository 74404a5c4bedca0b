// Package link models the path between a server and one client: delay, jitter,
// loss, duplication and capacity, separately in each direction.
//
// The package is portable and touches no network. A [Profile] describes a link;
// [Builtin] and [Resolve] supply profiles by name or from a file. A [Queue]
// applies one direction's [Impairment] to packets, with time as an argument and
// chance drawn from a seed. [Stats] reports what a link did to real traffic.
//
// Every setting means what it means to Linux's netem, so that a profile gives
// the same traffic on either [Backend].
package link

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	// DefaultQueue is how many packets a link with a rate or a trace holds
	// unless told otherwise.
	DefaultQueue = 1000
	// MaxClients is the most clients that one server can have links to.
	MaxClients = 64

	maxDelay = time.Minute
	// netem draws jitter from 32 bits of nanoseconds, which wrap at 2.1 s.
	maxJitter = time.Second
	maxQueue  = 100_000
	minRate   = Kbit
	maxRate   = 100 * Gbit
)

// Impairment is what one direction of a link does to packets. The zero value
// passes them on untouched. Shares are fractions: 0.02 is 2%.
type Impairment struct {
	// Delay is the one-way delay. Each packet's own is drawn uniformly from
	// Delay ± Jitter.
	Delay, Jitter time.Duration
	// Reorder lets jitter carry a packet past earlier ones. Without it, the
	// packet waits for them.
	Reorder bool
	// Loss is the chance of losing each packet, independently of the others.
	Loss float64
	// Burst loses packets in runs. It excludes Loss.
	Burst GilbertElliott
	// Duplicate is the chance of sending a packet twice.
	Duplicate float64
	// Rate is the capacity, counted in Ethernet frame bytes. Zero is unlimited.
	Rate Rate
	// Queue is how many packets a link with a Rate or a Trace holds, those
	// being delayed included. Zero means DefaultQueue.
	Queue int
	// Trace is a capacity that varies with time. It excludes Rate.
	Trace *Trace
}

// GilbertElliott is a loss model with a good state and a bad one, which steps
// once a packet. The zero value loses nothing.
type GilbertElliott struct {
	// P is the chance of going from the good state to the bad, R of coming back.
	P float64 `json:"p"`
	R float64 `json:"r"`
	// LossGood is the chance of losing a packet in the good state, PassBad of
	// sparing one in the bad. With both zero, bursts last 1/R packets on average.
	LossGood float64 `json:"loss_good,omitempty"`
	PassBad  float64 `json:"pass_bad,omitempty"`
}

// IsZero reports whether the direction passes packets on untouched.
func (m Impairment) IsZero() bool { return m == Impairment{} }

// MeanLoss is the share of packets lost to chance in the long run.
func (m Impairment) MeanLoss() float64 {
	b := m.Burst
	if b.P == 0 {
		return m.Loss
	}
	bad := b.P / (b.P + b.R)
	return bad*(1-b.PassBad) + (1-bad)*b.LossGood
}

// Limit is how many packets the direction holds before it overflows, or 0 if
// it never does.
func (m Impairment) Limit() int {
	switch {
	case m.Rate == 0 && m.Trace == nil:
		return 0
	case m.Queue == 0:
		return DefaultQueue
	}
	return m.Queue
}

// Equal reports whether two impairments have the same effect.
func (m Impairment) Equal(other Impairment) bool {
	if !m.Trace.equal(other.Trace) {
		return false
	}
	m.Queue, other.Queue = m.Limit(), other.Limit()
	m.Trace, other.Trace = nil, nil
	return m == other
}

// Validate reports the first setting that is out of range, has no effect or
// contradicts another.
func (m Impairment) Validate() error {
	for _, share := range []struct {
		name  string
		value float64
	}{
		{"loss", m.Loss}, {"duplicate", m.Duplicate}, {"burst p", m.Burst.P}, {"burst r", m.Burst.R},
		{"burst loss_good", m.Burst.LossGood}, {"burst pass_bad", m.Burst.PassBad},
	} {
		if !(share.value >= 0 && share.value <= 1) {
			return fmt.Errorf("%s of %s is not between 0%% and 100%%", share.name, FormatShare(share.value))
		}
	}
	bursty := m.Burst != GilbertElliott{}
	capped := m.Limit() != 0
	switch {
	case m.Delay < 0 || m.Delay > maxDelay:
		return fmt.Errorf("delay of %v is not between 0 and %gs", m.Delay, maxDelay.Seconds())
	case m.Jitter < 0 || m.Jitter > maxJitter:
		return fmt.Errorf("jitter of %v is not between 0 and %v", m.Jitter, maxJitter)
	case m.Jitter > m.Delay:
		return fmt.Errorf("jitter of %v is more than the delay of %v: a packet cannot arrive before it is sent", m.Jitter, m.Delay)
	case m.Reorder && m.Jitter == 0:
		return errors.New("reorder needs jitter, which is what carries one packet past another")
	case m.Reorder && capped:
		return errors.New("reorder cannot go with a rate or a trace, which send packets in order")
	case bursty && (m.Burst.P == 0 || m.Burst.R == 0):
		return errors.New("burst needs both p and r above 0%")
	case bursty && m.Loss != 0:
		return errors.New("loss cannot go with burst: use burst's loss_good for loss between bursts")
	case m.Rate != 0 && (m.Rate < minRate || m.Rate > maxRate):
		return fmt.Errorf("rate of %v is not between %v and %v", m.Rate, minRate, maxRate)
	case m.Rate != 0 && m.Trace != nil:
		return errors.New("rate cannot go with trace: each sets the capacity")
	case m.Trace != nil && len(m.Trace.slots) == 0:
		return errors.New("trace is empty")
	case m.Queue < 0 || m.Queue > maxQueue:
		return fmt.Errorf("queue of %d packets is not between 1 and %d", m.Queue, maxQueue)
	case m.Queue != 0 && !capped:
		return errors.New("queue needs a rate or a trace: without one, a link never overflows")
	}
	return nil
}

// String lists the settings on one line.
func (m Impairment) String() string {
	if m.IsZero() {
		return "unimpaired"
	}
	return strings.Join(m.settings(), ", ")
}

func (m Impairment) settings() []string {
	var list []string
	add := func(set bool, format string, args ...any) {
		if set {
			list = append(list, fmt.Sprintf(format, args...))
		}
	}
	add(m.Delay != 0 && m.Jitter == 0, "delay %v", m.Delay)
	add(m.Jitter != 0, "delay %v ± %v", m.Delay, m.Jitter)
	add(m.Reorder, "reordering")
	add(m.Loss != 0, "loss %s", FormatShare(m.Loss))
	add(m.Burst.P != 0, "burst loss p %s r %s", FormatShare(m.Burst.P), FormatShare(m.Burst.R))
	add(m.Burst.LossGood != 0, "%s lost between bursts", FormatShare(m.Burst.LossGood))
	add(m.Burst.PassBad != 0, "%s spared in bursts", FormatShare(m.Burst.PassBad))
	add(m.Duplicate != 0, "duplicate %s", FormatShare(m.Duplicate))
	add(m.Rate != 0, "rate %v", m.Rate)
	add(m.Trace != nil, "trace %v", m.Trace)
	add(m.Queue != 0, "queue %d", m.Queue)
	return list
}
