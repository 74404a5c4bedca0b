package wire

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// Passive is embedded by an end that has no timers and holds nothing back.
type Passive struct{}

// Deadline returns [rts.Never].
func (Passive) Deadline() time.Duration { return rts.Never }

// Wake does nothing.
func (Passive) Wake(time.Duration) {}

// Settled returns true.
func (Passive) Settled() bool { return true }

// Finish does nothing.
func (Passive) Finish(time.Duration) {}
