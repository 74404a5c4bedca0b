// Package exec measures a user's own server and clients.
package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/internal/launch"
	"github.com/rtsmeasure/rtsmeasure/internal/process"
	"github.com/rtsmeasure/rtsmeasure/internal/schedule"
	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/internal/sudo"
	"github.com/rtsmeasure/rtsmeasure/internal/testbed"
	"github.com/rtsmeasure/rtsmeasure/netns"
	"github.com/rtsmeasure/rtsmeasure/netns/link"
	"github.com/rtsmeasure/rtsmeasure/rts"
)

const (
	// headStart is what a server gets when there is no port to wait for.
	headStart = 250 * time.Millisecond
	// captureBytes holds a tenth of a second at 5 Gbit/s.
	captureBytes = 64 << 20
	// floodRate, in bits a second, is far more than a game sends.
	floodRate = 100e6
	// checkInterval is how often a match is checked for faults that have no event.
	checkInterval = 250 * time.Millisecond
)

// Runner makes the runs of a plan of [plan.Programs].
type Runner struct {
	// User is whom the programs run as, or nil for the tool's own user.
	User *sudo.User
	// Against plays the plan's built-in protocols.
	Against schedule.Runner
}

// Run measures the programs once.
func (runner Runner) Run(ctx context.Context, r *schedule.Run) error {
	if !r.Build {
		return runner.Against.Run(ctx, r)
	}
	var written atomic.Uint64
	b, err := testbed.New(r, netns.Config{Clients: r.Clients, LAN: true}, capture.LiveOptions{
		BufferBytes: captureBytes, Tap: func(_ time.Time, length int, _ bool) { written.Add(uint64(length)) },
	})
	if err != nil {
		return err
	}
	defer b.Close()
	programs := newPrograms(r, b, runner.User)
	logs, err := programs.watchLogs()
	if err != nil {
		return err
	}
	play := programs.play
	if r.Plan.Fed() {
		play = logs.playFed
	}
	times, err := play(ctx, b, &written)
	err = cmp.Or(err, programs.stop())
	logs.stalled = logs.watcher.Stop()
	if err == nil {
		b.AwaitEmpty(ctx, time.Now().Add(time.Second+2*r.Profile.MaxDelay()))
	}
	captured, err := b.Stop(err)
	if flood := explainFlood(err, captured.Counted.Bytes, time.Since(times.Start)); flood != nil {
		// Such a capture is large, and shows nothing.
		return cmp.Or(r.Dir.Remove(r.RawCaptureFile()), flood)
	}
	if err != nil {
		return err
	}
	// A fault of the link or the programs explains a log's, and is reported first.
	views, logErr := logs.score(times)
	exchanges, err := account(r, captured, times, views)
	if err != nil {
		return err
	}
	if dead := schedule.DeadDirection(r.Record.Achieved); dead != "" {
		return schedule.Invalidf("nothing was measured: %s", dead)
	}
	if err := exchanges.judge(times.serverEnded, times.clientsEnded, times.serverGrace(r.Profile)); err != nil {
		return schedule.Invalidf("%w", err)
	}
	if err := cmp.Or(captured.Judge(&r.Record), logErr); err != nil {
		return err
	}
	return views.record(r)
}

// explainFlood returns an error that stops the plan if a capture failed because the
// programs sent as fast as they could, and otherwise nil.
func explainFlood(err error, bytes uint64, elapsed time.Duration) error {
	rate := 8 * float64(bytes) / elapsed.Seconds()
	if !errors.Is(err, capture.ErrIncomplete) || rate < floodRate {
		return nil
	}
	return schedule.Persistentf("the programs sent about %.0f Mbit/s, more than can be captured here; give the link a capacity, as with --rate 100mbit", rate/1e6)
}

func clientName(i int) string { return fmt.Sprint("client-", i+1) }

// matchTimes are when things happened in a run. Its span goes on after the clients
// have ended, until their last packets have arrived.
type matchTimes struct {
	score.Span
	// serverEnded is zero if the server outlived the clients.
	serverEnded, clientsEnded time.Time
	// clientEnded has when each did, unless the match was fed.
	clientEnded []time.Time
}

// serverGrace is how long clients may take to hear that a match is over, and to exit.
func (t matchTimes) serverGrace(profile *link.Profile) time.Duration {
	return 250*time.Millisecond + 4*profile.MaxDelay() + min(t.clientsEnded.Sub(t.Start)/10, 2*time.Second)
}

// play starts the server and then the clients, and waits for the run's end.
func (p *programs) play(ctx context.Context, b *testbed.Testbed, written *atomic.Uint64) (t matchTimes, err error) {
	r := p.run
	server, err := p.startServer(ctx, b)
	if err != nil {
		return t, err
	}
	t.Start = time.Now()
	if err := b.Begin(t.Start); err != nil {
		return t, err
	}
	clients, err := p.startClients(b)
	if err != nil {
		return t, err
	}
	deadline := t.Start.Add(cmp.Or(r.Settings.Duration, rts.MaxDuration))
	finished, err := p.awaitClients(ctx, deadline, clients, func() error { return checkCapture(b.Server(), written.Load()) })
	t.serverEnded, t.clientsEnded, t.End = server.Ended(), deadline, deadline
	for _, client := range clients {
		t.clientEnded = append(t.clientEnded, cmp.Or(client.Ended(), deadline))
	}
	switch {
	case err != nil:
		return t, err
	case finished:
		t.clientsEnded = time.Now()
		delivered, err := b.AwaitSentUp(ctx, time.Now().Add(testbed.DrainLimit(r)))
		if err != nil {
			return t, err
		}
		t.End, r.Record.Stalled = time.Now(), !delivered
	case r.Settings.Duration == 0:
		return t, schedule.Invalidf("the clients were still running at the limit of %g hours", rts.MaxDuration.Hours())
	}
	r.Record.Seconds = t.End.Sub(t.Start).Seconds()
	return t, b.End()
}

// startServer returns once the server listens.
func (p *programs) startServer(ctx context.Context, b *testbed.Testbed, environment ...string) (*process.Process, error) {
	server, err := p.start(launch.Service, "server", p.run.Plan.Programs.Server, b.Server(), environment...)
	if err != nil {
		return nil, err
	}
	return server, p.awaitListening(ctx, server, b.Server())
}

func (p *programs) startClients(b *testbed.Testbed) (clients []*process.Process, err error) {
	for i := range p.run.Clients {
		client, err := p.start(launch.Task, clientName(i), p.run.Plan.Programs.Client, b.Client(i), fmt.Sprint("RTSMEASURE_CLIENT=", i+1))
		if err != nil {
			return nil, err
		}
		clients = append(clients, client)
	}
	return clients, nil
}

// awaitClients reports whether all clients ended by a deadline. Now and then it
// calls check, and looks for a program that has been suspended.
func (p *programs) awaitClients(ctx context.Context, deadline time.Time, clients []*process.Process, check func() error) (bool, error) {
	var suspended *process.Process
	for time.Now().Before(deadline) {
		finished, err := p.await(ctx, time.Now().Add(min(checkInterval, time.Until(deadline))), func() bool {
			return !slices.ContainsFunc(clients, (*process.Process).Running)
		})
		if finished || err != nil || !time.Now().Before(deadline) {
			return finished, err
		}
		before := suspended
		suspended = p.group.Suspended()
		if suspended != nil && suspended == before {
			return false, schedule.Invalidf("%s was paused by a signal during the match", suspended.Name)
		}
		if err := check(); err != nil {
			return false, err
		}
	}
	return false, nil
}

// checkCapture ends a run as soon as more is missing from its capture than could
// still be waiting in the buffer.
func checkCapture(server *netns.Host, written uint64) error {
	counted, err := testbed.Counted(server)
	if err == nil && counted.Bytes > written+2*captureBytes {
		return schedule.Invalidf("%w", capture.ErrIncomplete)
	}
	return err
}

func (p *programs) awaitListening(ctx context.Context, server *process.Process, host *netns.Host) error {
	port, limit := p.run.Plan.Programs.Port, p.run.Plan.Programs.ListenTimeout
	if port == 0 {
		_, err := p.await(ctx, time.Now().Add(headStart), never)
		return err
	}
	var open openSockets
	var readErr error
	_, err := p.await(ctx, time.Now().Add(limit), func() bool {
		open, readErr = listeningIn(host)
		return readErr != nil || open.serve(host.Addr, port) || !server.Running()
	})
	switch {
	case err != nil || readErr != nil || open.serve(host.Addr, port):
		return cmp.Or(err, readErr)
	case !server.Running():
		return schedule.Invalidf("the server ended without listening on port %d%s", port, p.lastLines(server.Name))
	}
	return schedule.Persistentf("the server was not listening on %v:%d after %v (--listen-timeout); %v%s",
		host.Addr, port, limit, open, p.lastLines(server.Name))
}

// account fills in the record's bytes from the capture, and names its hosts.
func account(r *schedule.Run, captured testbed.Capture, times matchTimes, views scoredViews) (*exchanges, error) {
	raw, err := r.Dir.Open(r.RawCaptureFile())
	if err != nil {
		return nil, err
	}
	defer raw.Close()
	ledger := score.NewLedger(captured.Server, captured.Clients, times.Span)
	exchanges, presence := newExchanges(captured.Server, captured.Clients), newPresence(r.Profile, captured.Clients)
	err = r.Dir.WriteFile(r.Own(r.PcapFile()), func(w io.Writer) error {
		return capture.Annotate(w, raw, captured.Notes(r, clientName), func(p *capture.Packet) string {
			dir, inMatch := ledger.Book(p)
			// Fed programs connect during set-up, and the clients may say no more.
			if inMatch || r.Plan.Fed() && p.Time.Before(times.Start) {
				exchanges.see(p)
			}
			if inMatch {
				presence.see(p)
			}
			if inMatch && views.replay != nil {
				views.replay.Count(p.Time.Sub(views.zero), dir, uint64(p.Length))
			}
			return ""
		})
	})
	if err != nil {
		return nil, err
	}
	r.Record.Pcap = r.PcapFile()
	// Fed clients join during set-up, and a broadcast costs the same whoever has joined.
	if !r.Plan.Fed() && !exchanges.broadcast {
		r.Record.Absent = presence.meanAbsence(times).Seconds()
	}
	captured.Record(r, ledger.Traffic, ledger.Clients, times.clientsEnded.Sub(times.Start))
	return exchanges, r.Dir.Remove(r.RawCaptureFile())
}
