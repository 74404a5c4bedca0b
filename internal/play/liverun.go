package play

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/internal/node"
	"github.com/rtsmeasure/rtsmeasure/internal/run"
	"github.com/rtsmeasure/rtsmeasure/internal/schedule"
	"github.com/rtsmeasure/rtsmeasure/internal/testbed"
	"github.com/rtsmeasure/rtsmeasure/netns"
	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/catalogue"
)

const (
	// drawTimeout is how long a frame waits for a node.
	drawTimeout = 250 * time.Millisecond
	// frameMaxAge lets several viewers share a frame.
	frameMaxAge = 10 * time.Millisecond
)

// liveRun is one protocol's place in a live match.
type liveRun struct {
	match    *Match
	protocol string
	// lag is how long after the script's tick 0 this testbed has its own.
	lag   time.Duration
	meter meter
	ready func()
	// left is closed when the testbed is gone, and failure is then its reason.
	left    chan struct{}
	failure error
	// nodes is set from tick 0 until the testbed is gone.
	nodes atomic.Pointer[run.Nodes]
	// cuttable is set from tick 0 until the stop. The match's cutMu guards it.
	cuttable *testbed.Testbed

	drawMu  sync.Mutex
	frame   results.Frame
	drawnAt time.Time
}

func newLiveRun(m *Match, protocol string, lag time.Duration) *liveRun {
	m.unready.Add(1)
	return &liveRun{match: m, protocol: protocol, lag: lag, ready: sync.OnceFunc(m.unready.Done), left: make(chan struct{})}
}

// Drive passes the script on to nodes that are ready, until its end is known.
func (l *liveRun) Drive(ctx context.Context, m *run.Match) (end time.Time, err error) {
	nodes := m.Nodes
	// The link is whole again for the drain, and is not touched after it.
	defer func() {
		l.match.cutMu.Lock()
		defer l.match.cutMu.Unlock()
		l.cuttable = nil
		err = cmp.Or(err, m.Testbed.Cut(false))
	}()
	l.ready()
	entry, err := catalogue.Find(l.protocol)
	if err != nil {
		return end, err
	}
	var told snapshot
	for {
		now := l.match.script.read()
		zero := now.zero.Add(l.lag)
		if now.zero != told.zero {
			l.meter.begin(zero)
			if err := m.Start(zero); err != nil {
				return end, err
			}
			l.nodes.Store(nodes)
			l.match.cutMu.Lock()
			l.cuttable = m.Testbed
			l.match.cutMu.Unlock()
		}
		for p, client := range nodes.All()[1:] {
			var clicks []rts.Click
			for _, click := range now.clicks[p][len(told.clicks[p]):] {
				clicks = append(clicks, match.ClickFor(&l.match.script.match.Rules, rts.Player(p), entry.Needs, click))
			}
			if len(clicks) > 0 {
				client.Tell(node.Signal{Stage: node.Give, Clicks: clicks})
			}
		}
		if now.length > 0 {
			l.meter.end(now.length)
			nodes.Tell(node.Signal{Stage: node.Stop, Length: now.length})
			return zero.Add(now.length), nil
		}
		told = now
		if err := nodes.Watch(ctx, now.changed); err != nil {
			return end, err
		}
	}
}

// Prepare connects the page's counters, and its button that cuts the link.
func (l *liveRun) Prepare(config *netns.Config, options *capture.LiveOptions) {
	options.Tap, config.Cuttable = l.meter.count, true
}

// leave takes a run that has been played, or has failed, out of the match. It
// waits for the others, and makes the run one of the recording.
func (l *liveRun) leave(r *schedule.Run, failure error) error {
	l.nodes.Store(nil)
	l.failure = failure
	close(l.left)
	l.ready()
	m := l.match
	if schedule.StopsPlan(failure) || m.allLeft() {
		m.Stop()
	}
	<-m.recorded
	if m.final == nil {
		return cmp.Or(failure, m.recordErr)
	}
	r.Case = &m.final.Cases[0]
	r.Record.Case = r.Case.Case
	return failure
}

func (l *liveRun) cost() Cost {
	if isClosed(l.left) && l.failure != nil {
		return Cost{Protocol: l.protocol, Invalid: l.failure.Error()}
	}
	cost := l.meter.read(time.Now())
	cost.Protocol = l.protocol
	return cost
}

func (l *liveRun) draw() (results.Frame, bool) {
	l.drawMu.Lock()
	defer l.drawMu.Unlock()
	nodes, now := l.nodes.Load(), time.Now()
	if nodes == nil {
		return results.Frame{}, false
	}
	if now.Sub(l.drawnAt) < frameMaxAge {
		return l.frame, true
	}
	for _, child := range nodes.All() {
		// This would be an answer that came too late for the last frame.
		if len(child.Drawn) > 0 {
			<-child.Drawn
		}
		child.Tell(node.Signal{Stage: node.Draw})
	}
	frame := results.Frame{At: (now.Sub(l.match.script.read().zero) - l.lag).Seconds(), Clients: make([]results.ClientFrame, len(nodes.All())-1)}
	late := time.After(drawTimeout)
	for i, child := range nodes.All() {
		select {
		case drawn := <-child.Drawn:
			if drawn.World != nil {
				frame.World = drawn.World
			} else {
				frame.Clients[i-1] = *drawn.Client
			}
		case <-late:
			return results.Frame{}, false
		}
	}
	l.frame, l.drawnAt = frame, now
	return frame, true
}
