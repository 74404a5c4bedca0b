package node

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
	"github.com/rtsmeasure/rtsmeasure/rts/transport"
)

// maxClockStep is how far the machine's clock may be set during a match. The
// capture is stamped by that clock, and is split by it.
const maxClockStep = 2 * time.Millisecond

// serverLog is the server's record of a match.
type serverLog struct {
	Span score.Span `json:"span"`
	match.HostLog
	Late []time.Duration `json:"late_ns"`
}

func (n *node) serve(ctx context.Context) error {
	loop := transport.NewLoop()
	var cs conns
	var senders [rts.Players]rts.Sender
	for p := range rts.Players {
		conn, err := loop.Listen(n.address(p), n.protocol.Channels, n.options())
		if err != nil {
			return err
		}
		cs, senders[p] = append(cs, conn), conn
	}
	host := match.NewHost(n.protocol.Protocol, n.setup, senders)
	for p := range rts.Players {
		cs[p].Drive(host.Ends[p], func(now time.Duration) { host.Join(now, p) })
	}
	n.tell(Signal{Stage: Loaded})

	if _, err := n.await(ctx, Connect); err != nil {
		return err
	}
	zero, err := n.begin(ctx, cs)
	if err != nil {
		return err
	}
	log := serverLog{Late: n.tick(loop, host, zero)}
	loop.Do(host.Finish)
	if err := n.drain(ctx, cs); err != nil {
		return err
	}

	log.Span = score.Span{Start: zero, End: time.Now()}
	if step := log.Span.End.Round(0).Sub(zero.Round(0)) - log.Span.End.Sub(zero); step.Abs() > maxClockStep {
		return fmt.Errorf("the machine's clock was set by %v during the match", step.Round(time.Millisecond))
	}
	loop.Do(func(time.Duration) { log.HostLog = host.Log() })
	return n.end(ctx, cs, func() error { return json.NewEncoder(n.log).Encode(log) })
}

// tick plays the match, and returns how late each slot began.
func (n *node) tick(loop *transport.Loop, host *match.Host, zero time.Time) []time.Duration {
	rules := &n.setup.Rules
	late := make([]time.Duration, rules.TickAt(n.setup.Duration))
	for slot := range late {
		due := zero.Add(rules.Time(rts.Tick(slot + 1)))
		time.Sleep(time.Until(due))
		loop.Do(func(now time.Duration) {
			late[slot] = now - loop.Clock(due)
			host.Tick(now)
		})
	}
	time.Sleep(time.Until(zero.Add(n.setup.Duration)))
	return late
}
