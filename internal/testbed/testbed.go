// Package testbed gives a run its network and its capture, and judges whether
// they did what was asked of them.
package testbed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/internal/process"
	"github.com/rtsmeasure/rtsmeasure/internal/schedule"
	"github.com/rtsmeasure/rtsmeasure/netns"
	"github.com/rtsmeasure/rtsmeasure/netns/link"
)

// Testbed is a run's network, with a capture on its server.
type Testbed struct {
	*netns.Testbed
	run     *schedule.Run
	live    *capture.Live
	file    *os.File
	uplinks []uplink

	stopSampling      func()
	stopWatchingClock func() error
}

// New builds a run's testbed and starts the capture. It fills in the links'
// settings and the capture's interface.
func New(r *schedule.Run, config netns.Config, options capture.LiveOptions) (*Testbed, error) {
	config.Profile, config.Backend, config.Seed, config.Congestion = *r.Profile, r.Backend, r.LinkSeed, r.Plan.TCP.Congestion
	network, err := netns.New(config)
	if err != nil {
		return nil, fmt.Errorf("building a testbed: %w", err)
	}
	b := &Testbed{Testbed: network, run: r, uplinks: make([]uplink, config.Clients), stopSampling: func() {}, stopWatchingClock: watchClock(wallClockOffset)}
	options.Interface = b.Server().Interface
	b.file, err = r.Create(r.RawCaptureFile())
	if err == nil {
		err = b.Server().Do(func() (err error) {
			b.live, err = capture.Start(options, b.file)
			return err
		})
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// AwaitEmpty waits until the links hold nothing, and reports whether they did
// by a deadline.
func (b *Testbed) AwaitEmpty(ctx context.Context, deadline time.Time) bool {
	return process.Poll(ctx, deadline, func() bool { return b.InFlight() == 0 })
}

// AwaitSentUp waits until what the clients have sent so far has left the links,
// and reports whether it did by a deadline. A server that goes on sending would
// keep them from ever being empty.
func (b *Testbed) AwaitSentUp(ctx context.Context, deadline time.Time) (bool, error) {
	before, err := b.Stats()
	left := process.Poll(ctx, deadline, func() bool {
		var now link.Stats
		if err == nil {
			now, err = b.Stats()
		}
		return err != nil || now.Up.Offered >= before.Up.Offered+now.Up.Held
	})
	return left, err
}

// Stop ends the capture, checks it against the interface's counters, and records
// what the links did. It returns the error with which the run ended, unless it
// has a graver one.
func (b *Testbed) Stop(ended error) (Capture, error) {
	b.stopSampling()
	if !schedule.StopsPlan(ended) {
		// A step of the clock would be the cause of whatever else went wrong.
		ended = cmp.Or(b.stopWatchingClock(), ended)
	}
	totals, err := b.live.Stop(func() (capture.Totals, error) { return Counted(b.Server()) })
	if errors.Is(err, capture.ErrIncomplete) {
		ended, err = cmp.Or(ended, schedule.Invalidf("%w", err)), nil
	}
	c := Capture{Addresses: b.Addresses(), Counted: totals, uplinks: b.uplinks}
	stats, statsErr := b.Stats()
	if statsErr != nil {
		return c, statsErr
	}
	b.run.Record.Achieved = &stats
	return c, cmp.Or(err, b.file.Close(), ended)
}

// Counted returns what a capture on a host's interface must hold.
func Counted(host *netns.Host) (capture.Totals, error) {
	c, err := host.Counters()
	return capture.Totals{Packets: c.TxPackets + c.RxPackets, Bytes: c.TxBytes + c.RxBytes}, err
}

// Close ends the capture, if Stop has not, and removes the network.
func (b *Testbed) Close() {
	b.stopSampling()
	_ = b.stopWatchingClock() // Stop has reported it.
	if b.live != nil {
		b.live.Close()
	}
	if b.file != nil {
		b.file.Close()
	}
	b.Testbed.Close()
}
