package run

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/internal/decode"
	"github.com/rtsmeasure/rtsmeasure/internal/node"
	"github.com/rtsmeasure/rtsmeasure/internal/schedule"
	"github.com/rtsmeasure/rtsmeasure/internal/testbed"
	"github.com/rtsmeasure/rtsmeasure/netns"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/transport"
)

const (
	// StartNotice is time for every node to hear when tick 0 is.
	StartNotice = 60 * time.Millisecond
	// patience is how long a healthy node may be kept from answering.
	patience = 10 * time.Second
	// setUpBytesPerUnit is more than the dearest protocol spends on a unit.
	setUpBytesPerUnit = 100
	// captureBytesPerUnit holds a second of the largest state.
	captureBytesPerUnit = 1 << 10
)

func clientLogSuffix(p rts.Player) string { return "." + p.String() + ".events" }

// Played is what a finished match hands on to scoring.
type Played struct {
	spec     node.Spec
	captured testbed.Capture
	// delays has the server's and then each client's.
	delays []node.Delays
	// scorer is nil unless one has been following the match.
	scorer *scorer
}

// Play takes the match of a spec through a testbed. It fills in the rest of the spec.
// Unless the match is live, [Runner.Score] must follow a Play that succeeds.
func (rr *Runner) Play(ctx context.Context, r *schedule.Run, spec node.Spec, driver Driver) (played Played, err error) {
	done := rr.scoring.play()
	defer done()
	select {
	case rr.starting <- struct{}{}:
	case <-ctx.Done():
		return played, context.Cause(ctx)
	}
	started := sync.OnceFunc(func() { <-rr.starting })
	defer started()
	began := time.Now()

	config := netns.Config{Clients: r.Clients}
	options := capture.LiveOptions{BufferBytes: r.Size.Units * captureBytesPerUnit * max(r.Clients/2, 1)}
	driver.Prepare(&config, &options)
	b, err := testbed.New(r, config, options)
	if err != nil {
		return played, err
	}
	defer b.Close()
	spec.Protocol, spec.Options.Fidelity = r.Protocol, r.Fidelity()
	spec.Server, spec.Nagle = b.Server().Addr, r.Plan.TCP.Nagle != nil && *r.Plan.TCP.Nagle
	spec.Drain, spec.Linger = testbed.DrainLimit(r), time.Second+4*r.Profile.MaxDelay()
	if err := setTransport(&spec, r.Transport, r.Profile.MinMTU()); err != nil {
		return played, err
	}
	played.spec = spec
	nodes, err := newNodes(r, ".stderr.log")
	if err != nil {
		return played, err
	}
	m := &Match{Nodes: nodes, Testbed: b, run: r, spec: spec, began: began}
	err = m.load(ctx)
	// A live match's length is not known yet, and scoring needs it.
	if err == nil && !spec.Live {
		played.scorer, err = rr.follow(r, spec, b.Addresses())
	}
	started()
	if err == nil {
		played.delays, err = m.play(ctx, driver)
	}
	played.captured, err = b.Stop(err)
	err = nodes.close(err)
	if err != nil && played.scorer != nil {
		_ = played.scorer.close(nil) // The match's failure is the one to report.
	}
	if dead := schedule.DeadDirection(r.Record.Achieved); dead != "" && errors.Is(err, errLate) {
		err = schedule.Invalidf("set-up could not finish: %s", dead)
	}
	return played, err
}

// setTransport chooses a spec's transport, and gives an encrypted server an identity.
func setTransport(spec *node.Spec, name string, mtu int) (err error) {
	spec.Transport, err = transport.ParseKind(cmp.Or(name, transport.Plain.String()))
	if err == nil {
		spec.Options.DatagramLimit, err = spec.Transport.DatagramLimitOver(mtu)
	}
	if err == nil && spec.Transport != transport.Plain {
		spec.Identity.Certificate, spec.Identity.Key, err = transport.SelfSigned(spec.Server.String())
	}
	return err
}

// Match is a run's testbed and the nodes in it.
type Match struct {
	Nodes   *Nodes
	Testbed *testbed.Testbed

	run  *schedule.Run
	spec node.Spec
	// began is when work on the testbed began, and epoch when the nodes were told to connect.
	began, epoch time.Time
}

// Start tells the nodes and the links when tick 0 is.
func (m *Match) Start(zero time.Time) error {
	err := m.Testbed.Begin(zero)
	m.Nodes.Tell(node.Signal{Stage: node.Start, Zero: zero})
	return err
}

// loadLimit bounds a node's loading of the match. That grows with the map, and
// with the length of a recording, which a client reads through for its orders.
func loadLimit(r *schedule.Run) time.Duration {
	return patience + time.Duration(r.Size.Tiles)*5*time.Microsecond + r.Settings.Duration/4
}

// setUpLimit allows for handshakes, for the initial view on the slowest link, and
// for sending both again until they are not lost.
func (m *Match) setUpLimit() time.Duration {
	profile := m.run.Profile
	var sending time.Duration
	for _, direction := range profile.Impairments() {
		if direction.Rate > 0 {
			sending = max(sending, direction.Rate.TimeToSend(setUpBytesPerUnit)*time.Duration(m.run.Size.Units))
		}
	}
	return patience + 40*profile.MaxDelay() + sending + testbed.LossAllowance(profile)
}

// load starts the server and the clients, and waits until they have the match.
func (m *Match) load(ctx context.Context) error {
	start := func(name string, spec node.Spec, host *netns.Host, logSuffixes ...string) error {
		var logs []*os.File
		for _, suffix := range logSuffixes {
			log, err := m.run.Create(m.run.LogFile(suffix))
			if err != nil {
				return err
			}
			defer log.Close()
			logs = append(logs, log)
		}
		return m.Nodes.start(name, spec, host.Start, logs...)
	}
	serverLogs := []string{node.ServerLogSuffix}
	if m.spec.Transport != transport.Plain {
		serverLogs = append(serverLogs, decode.TraceSuffix)
	}
	if err := start("server", m.spec.As(node.Server), m.Testbed.Server(), serverLogs...); err != nil {
		return err
	}
	for p := range rts.Player(m.run.Clients) {
		spec := m.spec.As(node.Client, p)
		spec.Player, spec.Phase = p, clientPhase(m.run.Seed, p, m.run.TickRate)
		if err := start(p.String()+" client", spec, m.Testbed.Client(int(p)), clientLogSuffix(p)); err != nil {
			return err
		}
	}
	_, err := m.Nodes.await(ctx, node.Loaded, loadLimit(m.run))
	return err
}

// play takes loaded nodes through set-up, the match, the drain and the close.
func (m *Match) play(ctx context.Context, driver Driver) ([]node.Delays, error) {
	m.epoch = time.Now()
	m.Nodes.Tell(node.Signal{Stage: node.Connect, Epoch: m.epoch})
	if _, err := m.Nodes.await(ctx, node.Ready, m.setUpLimit()); err != nil {
		return nil, err
	}
	// Repeats of set-up packets that are still on their way are set-up too.
	m.Testbed.AwaitEmpty(ctx, m.epoch.Add(m.setUpLimit()))

	end, err := driver.Drive(ctx, m)
	if err == nil {
		err = m.drain(ctx, end.Add(m.spec.Drain))
	}
	if err != nil {
		return nil, err
	}

	m.Nodes.Tell(node.Signal{Stage: node.HangUp, End: time.Now()})
	closed, err := m.Nodes.await(ctx, node.Closed, m.spec.Linger+patience)
	if err != nil {
		return nil, err
	}
	// The last acknowledgement of the close may be on its way to the capture.
	m.Testbed.AwaitEmpty(ctx, time.Now().Add(m.spec.Linger))
	var delays []node.Delays
	for _, signal := range closed {
		delays = append(delays, signal.Delays)
	}
	return delays, nil
}

// drain waits for the match's end, and then for its data until a deadline.
func (m *Match) drain(ctx context.Context, deadline time.Time) error {
	drained, err := m.Nodes.await(ctx, node.Drained, time.Until(deadline)+patience)
	if err != nil {
		return err
	}
	record := &m.run.Record
	// Time for one last acknowledgement is always given.
	record.Stalled = !m.Testbed.AwaitEmpty(ctx, time.Now().Add(max(time.Until(deadline), m.spec.Linger)))
	for _, signal := range drained {
		record.Stalled = record.Stalled || signal.Unsettled
		record.Undelivered += uint64(signal.Undelivered)
	}
	return m.Testbed.End()
}
