package wire_test

import (
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

func TestClockFindsThePresent(t *testing.T) {
	const ms = time.Millisecond
	clock := wire.NewClock(rts.Config{Rules: &rts.Rules{TickRate: 10}, RoundTrip: 100 * ms})
	expect := func(now time.Duration, tick rts.Tick, since time.Duration) {
		t.Helper()
		if gotTick, gotSince := clock.Present(now); gotTick != tick || gotSince != since {
			t.Errorf("at %v: tick %d and %v, want %d and %v", now, gotTick, gotSince, tick, since)
		}
	}
	clock.Observe(3000*ms, 0)
	expect(4000*ms, 0, 0)

	// Tick 0 was at 7 s on this clock, and packets take 50 ms.
	clock.Observe(7150*ms, 1)
	expect(7230*ms, 2, 30*ms)
	clock.Observe(7600*ms, 2) // held up on the way
	expect(7630*ms, 6, 30*ms)

	// The client's clock has gained 20 ms, which shows once the old packets are forgotten.
	for tick := rts.Tick(10); tick <= 400; tick += 10 {
		clock.Observe(7070*ms+time.Duration(tick)*100*ms, tick)
	}
	expect(47_120*ms, 401, 0)
}
