// Package run plays a protocol's match between a server process and a client
// process for each player, and has it scored.
package run

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/internal/node"
	"github.com/rtsmeasure/rtsmeasure/internal/plan"
	"github.com/rtsmeasure/rtsmeasure/internal/schedule"
	"github.com/rtsmeasure/rtsmeasure/netns"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/scenarios"
)

// Runner makes the runs of a plan of scenarios.
type Runner struct {
	// Starting a match and scoring one take a core each while they last. A few at
	// a time leave the matches that are under way undisturbed.
	starting chan struct{}
	scoring  *scoringCores

	mu sync.Mutex
	// last is the match built most recently. The plan's order brings together the
	// runs that play the same one.
	last builtMatch
}

type builtMatch struct {
	of   *plan.Case
	seed uint64
	scenarios.Match
}

// NewRunner returns a runner that suits the machine's cores.
func NewRunner() *Runner {
	cores := runtime.GOMAXPROCS(0)
	return &Runner{starting: make(chan struct{}, 2*cores), scoring: newScoringCores(cores)}
}

// Run plays the run's match and scores it.
func (rr *Runner) Run(ctx context.Context, r *schedule.Run) error {
	built, err := rr.build(r)
	if err != nil {
		return err
	}
	played, err := rr.Play(ctx, r, node.Spec{Match: built}, scripted{})
	if err != nil {
		return err
	}
	return rr.Score(ctx, r, played)
}

func (rr *Runner) build(r *schedule.Run) (scenarios.Match, error) {
	rr.mu.Lock()
	defer rr.mu.Unlock()
	if rr.last.of != r.Case || rr.last.seed != r.Seed {
		built, err := r.Plan.Match(r.Attempt)
		if err != nil {
			return built, schedule.Invalidf("%w", err)
		}
		rr.last = builtMatch{r.Case, r.Seed, built}
	}
	return rr.last.Match, nil
}

// Driver decides when a match starts and ends.
type Driver interface {
	// Prepare may change how the testbed is built.
	Prepare(*netns.Config, *capture.LiveOptions)
	// Drive starts a match whose nodes are ready, and returns once it is known when
	// the match ends.
	Drive(ctx context.Context, m *Match) (end time.Time, err error)
}

// maxOverlap is how long before a match's end the run that follows it may begin to set up.
const maxOverlap = 500 * time.Millisecond

// scripted drives a match whose orders and length are known beforehand.
type scripted struct{}

func (scripted) Prepare(*netns.Config, *capture.LiveOptions) {}

func (scripted) Drive(_ context.Context, m *Match) (time.Time, error) {
	// Tick 0 is a whole number of ticks after the epoch from which the clients'
	// clocks count, so that their phases are the seed's however long set-up took.
	rules := m.spec.Match.Source().Rules()
	zero := m.epoch.Add(rules.Time(rules.TickAt(time.Since(m.epoch)+StartNotice) + 1))
	end := zero.Add(m.run.Settings.Duration)
	// The next run will need about as long to set up, and most of that is waiting.
	m.run.ReleaseAt(end.Add(-min(zero.Sub(m.began), maxOverlap)))
	return end, m.Start(zero)
}

// clientPhase draws how far a client's own ticks are ahead of the server's.
func clientPhase(seed uint64, p rts.Player, tickRate int) time.Duration {
	source := rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "phase %d %d", seed, p)))
	return time.Duration(rand.New(source).Float64() * float64(time.Second) / float64(tickRate))
}
