package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/internal/node"
	"github.com/rtsmeasure/rtsmeasure/netns"
	"github.com/rtsmeasure/rtsmeasure/netns/link"
	"github.com/rtsmeasure/rtsmeasure/rts"
)

const (
	// patience is how long a healthy node may be kept from answering.
	patience = 10 * time.Second
	// startNotice is time for every node to hear when tick 0 is.
	startNotice = 30 * time.Millisecond
	// setUpBytesPerUnit is more than the dearest protocol spends on a unit.
	setUpBytesPerUnit = 100
	// captureBytesPerUnit holds a second of the largest state.
	captureBytesPerUnit = 1 << 10
)

const serverLogSuffix = ".server.json"

// played is what a finished match hands on to scoring.
type played struct {
	spec    node.Spec
	clients [rts.Players]netip.Addr
	totals  capture.Totals
}

// runMatch plays the trial's match and scores it.
func (r *run) runMatch(ctx context.Context) error {
	var match played
	stderr, err := r.create(r.logFile(".stderr.log"))
	if err == nil {
		defer stderr.Close()
		match, err = r.play(ctx, stderr)
	}
	if r.table != nil {
		err = r.table.leave(r, err)
	}
	if stderr == nil {
		return err
	}
	if err == nil {
		// The match is had, so an interrupt no longer drops it.
		err = r.score(context.WithoutCancel(ctx), match, stderr)
	}
	if info, statErr := stderr.Stat(); statErr == nil && info.Size() == 0 {
		return cmp.Or(r.dir.Remove(r.logFile(".stderr.log")), err)
	}
	if err != nil {
		return fmt.Errorf("%w (see %s)", err, r.logFile(".stderr.log"))
	}
	return nil
}

func (r *run) play(ctx context.Context, stderr *os.File) (played, error) {
	select {
	case r.building <- struct{}{}:
	case <-ctx.Done():
		return played{}, context.Cause(ctx)
	}
	built := sync.OnceFunc(func() { <-r.building })
	defer built()

	b, err := r.newBench(int(rts.Players), r.Size.Units*captureBytesPerUnit)
	if err != nil {
		return played{}, err
	}
	defer b.close()
	nodes := newCrew(stderr)
	defer nodes.close()

	match := played{spec: r.spec(b.Server().Addr)}
	for p := range rts.Players {
		match.clients[p] = b.Client(int(p)).Addr
	}
	if err = r.hireAll(nodes, b, match.spec); err == nil {
		_, err = nodes.await(ctx, node.Loaded, r.workLimit())
	}
	built()
	if err == nil {
		err = r.direct(ctx, nodes, b, match.spec)
	}
	match.totals, err = b.stop(&r.record, err)
	if errors.Is(err, errLate) && linkWasDead(r.record) {
		err = faultf("set-up could not finish: %s", deadDirection(*r.record.Achieved))
	}
	return match, err
}

func (r *run) spec(server netip.Addr) node.Spec {
	return node.Spec{
		Protocol: r.protocol, Scenario: r.plan.compiled[r.Source], Settings: r.Settings, Seed: r.seed,
		Server: server, Nagle: r.plan.TCP.Nagle != nil && *r.plan.TCP.Nagle, Live: r.table != nil,
		Drain: drainLimit(r.profile), Linger: time.Second + 4*r.profile.MaxDelay(),
	}
}

// drainLimit is short on a link of limited capacity, where waiting would let a
// protocol that needs too much catch up. On any other, only loss delays data,
// and TCP's doubling waits make a burst of seven packets last most of a minute.
func drainLimit(profile *link.Profile) time.Duration {
	limited := slices.ContainsFunc(profile.Impairments(), func(i link.Impairment) bool { return i.Limit() > 0 })
	lossy := slices.ContainsFunc(profile.Impairments(), func(i link.Impairment) bool { return i.MeanLoss() > 0 })
	if lossy && !limited {
		return time.Minute + 8*profile.MaxDelay()
	}
	return 5*time.Second + 8*profile.MaxDelay()
}

// workLimit bounds building the match, which grows with its map.
func (r *run) workLimit() time.Duration {
	return patience + time.Duration(r.Size.Tiles)*5*time.Microsecond
}

// setUpLimit allows for handshakes, and for the initial view on the slowest link.
func (r *run) setUpLimit() time.Duration {
	var sending time.Duration
	for _, direction := range r.profile.Impairments() {
		if direction.Rate > 0 {
			sending = max(sending, direction.Rate.TimeToSend(setUpBytesPerUnit)*time.Duration(r.Size.Units))
		}
	}
	return patience + 40*r.profile.MaxDelay() + sending
}

func clientLogSuffix(p rts.Player) string { return "." + p.String() + ".events" }

func (r *run) hireAll(nodes *crew, b *bench, spec node.Spec) error {
	hire := func(name, logSuffix string, host *netns.Host) error {
		log, err := r.create(r.logFile(logSuffix))
		if err != nil {
			return err
		}
		defer log.Close()
		_, err = nodes.hire(name, spec, log, host.Start)
		return err
	}
	spec.Role = node.Server
	err := hire("server", serverLogSuffix, b.Server())
	for p := rts.Red; p < rts.Players && err == nil; p++ {
		spec.Role, spec.Player = node.Client, p
		err = hire(p.String()+" client", clientLogSuffix(p), b.Client(int(p)))
	}
	return err
}

// direct takes loaded nodes through set-up, the match, the drain and the close.
func (r *run) direct(ctx context.Context, nodes *crew, b *bench, spec node.Spec) error {
	nodes.tell(node.Signal{Stage: node.Connect})
	setUpEnd := time.Now().Add(r.setUpLimit())
	if _, err := nodes.await(ctx, node.Ready, r.setUpLimit()); err != nil {
		return err
	}
	// Repeats of set-up packets that are still on their way are set-up too.
	b.awaitEmpty(ctx, setUpEnd)

	end, err := r.start(ctx, nodes)
	if err != nil {
		return err
	}
	drainEnd := end.Add(spec.Drain)
	drained, err := nodes.await(ctx, node.Drained, time.Until(drainEnd)+patience)
	if err != nil {
		return err
	}
	for _, signal := range drained {
		r.record.Saturated = r.record.Saturated || signal.Unsettled
		r.record.Undelivered += uint64(signal.Undelivered)
	}
	// Time for one last acknowledgement is always given.
	if !b.awaitEmpty(ctx, later(drainEnd, time.Now().Add(spec.Linger))) {
		r.record.Saturated = true
	}

	nodes.tell(node.Signal{Stage: node.HangUp, End: time.Now()})
	if _, err := nodes.await(ctx, node.Closed, spec.Linger+patience); err != nil {
		return err
	}
	// The last acknowledgement of the close may be on its way to the capture.
	b.awaitEmpty(ctx, time.Now().Add(spec.Linger))
	return nil
}

// start starts the match, and returns once it is known when that ends.
func (r *run) start(ctx context.Context, nodes *crew) (end time.Time, err error) {
	if r.table != nil {
		return r.table.follow(ctx, nodes)
	}
	// A random phase keeps neighbouring testbeds from ticking all at once.
	zero := time.Now().Add(startNotice + rand.N(time.Second/time.Duration(r.TickRate)))
	nodes.tell(node.Signal{Stage: node.Start, Zero: zero})
	r.Progress.begin(r, zero)
	return zero.Add(r.Settings.Duration), nil
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
