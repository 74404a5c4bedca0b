package play

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/node"
	"github.com/rtsmeasure/rtsmeasure/internal/plan"
	"github.com/rtsmeasure/rtsmeasure/internal/run"
	"github.com/rtsmeasure/rtsmeasure/internal/schedule"
	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/scenarios"
)

// RecordingFile is the scenario that a live match leaves in its directory.
const RecordingFile = "played.yaml"

// recordingPrefix keeps a live match from being pooled with runs of the scenario
// that it began as.
const recordingPrefix = "played-"

// stagger is how far apart the testbeds tick, so that they do not all at once.
const stagger = 2 * time.Millisecond

// ErrNotPlayed is the error of a live match that was stopped before tick 0.
var ErrNotPlayed = errors.New("the match was stopped before it began")

// Match is one match that a person plays, in a testbed for each protocol of a
// plan at once. Its methods may be called from any goroutine.
type Match struct {
	Scheduler *schedule.Scheduler
	// Title is the scenario that the match began as.
	Title string
	Board results.Board
	// Stopped, if set before Run, is called when the match's end is settled.
	Stopped func()

	plan   *plan.Plan
	dir    *results.Dir
	script *script
	runs   []*liveRun
	// cutMu guards cut, and each run's testbed while it may be cut.
	cutMu sync.Mutex
	cut   bool
	// unready counts the testbeds that are still being set up.
	unready sync.WaitGroup
	// recorded is closed once there is a final plan or never will be.
	recorded  chan struct{}
	final     *plan.Plan
	recordErr error
}

// NewPlan is [plan.New] for a request that must come to one match.
func NewPlan(r plan.Request) (*plan.Plan, error) {
	p, err := plan.New(r)
	switch {
	case err != nil:
		return nil, err
	case len(p.Cases) > 1:
		return nil, plan.Errorf("one match is played at a time: give each parameter one value")
	case p.Scenario(&p.Cases[0]).Recorded():
		return nil, plan.Errorf("%s is a recording, in which orders change nothing: measure it with 'rtsmeasure run'", p.Cases[0].Scenario)
	case len(p.Profiles) > 1:
		return nil, plan.Errorf("a match is played on one link, not %d: give one profile, or else the flags of a custom link", len(p.Profiles))
	}
	return p, nil
}

// NewMatch prepares the match of a plan. It lasts until it is stopped, or for
// limit if that is not zero. The first protocol's testbed ticks first, and so gets
// orders soonest.
func NewMatch(p *plan.Plan, dir *results.Dir, first string, limit time.Duration) (*Match, error) {
	c := &p.Cases[0]
	setup, err := buildLongest(p.Scenario(c), c.Settings, limit, p.Seed)
	if err != nil {
		return nil, err
	}
	m := &Match{Title: c.Name(), Board: score.NewBoard(&setup.Rules), plan: p, dir: dir, recorded: make(chan struct{})}
	c.Case = results.Case{Scenario: recordingPrefix + strings.TrimPrefix(c.Scenario, recordingPrefix), Params: map[string]int{}, TickRate: c.TickRate}
	m.script, err = newScript(c.Scenario, setup)
	if err != nil {
		return nil, err
	}
	lead, count := max(slices.Index(p.Protocols, first), 0), len(p.Protocols)
	for i, protocol := range p.Protocols {
		m.runs = append(m.runs, newLiveRun(m, protocol, time.Duration((i-lead+count)%count)*stagger))
	}
	live := node.Spec{Match: scenarios.Match{Setup: new(m.script.match)}, Live: true}
	m.Scheduler, err = schedule.New(p, dir, runner{m, run.NewRunner(), live}, count)
	return m, err
}

// runner makes each protocol's run of a match.
type runner struct {
	match *Match
	nodes *run.Runner
	spec  node.Spec
}

func (rr runner) Run(ctx context.Context, r *schedule.Run) error {
	live := rr.match.runOf(r.Protocol)
	played, err := rr.nodes.Play(ctx, r, rr.spec, live)
	if err := live.leave(r, err); err != nil {
		return err
	}
	return rr.nodes.Score(ctx, r, played)
}

func (m *Match) runOf(protocol string) *liveRun {
	return m.runs[slices.Index(m.plan.Protocols, protocol)]
}

// buildLongest builds a match of some length or, if that is zero, about the
// longest whose script is within the limits.
func buildLongest(scenario *scenarios.Scenario, settings scenarios.Settings, length time.Duration, seed uint64) (*rts.Setup, error) {
	known := settings.Duration
	for settings.Duration = cmp.Or(length, rts.MaxDuration); length == 0 && settings.Duration > known; {
		if _, _, err := scenario.Resolve(settings); err == nil {
			break
		}
		settings.Duration = max(settings.Duration/2, known)
	}
	return scenario.Build(settings, seed)
}

// Run plays the match until it is stopped or the context ends, and then scores
// it. It saves the recording, and a plan that plays it. No run is
// made again, since its player has left.
func (m *Match) Run(ctx context.Context) error {
	defer context.AfterFunc(ctx, m.Stop)()
	runs, abandon := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abandon(nil)

	go func() {
		defer close(m.recorded)
		m.final, m.recordErr = m.playAndRecord()
		if m.recordErr != nil {
			abandon(m.recordErr)
		}
	}()
	err := m.Scheduler.RunTogether(runs)
	<-m.recorded
	if m.final == nil {
		// These fail where a run has left its reason.
		for folder := path.Dir(m.plan.Attempts()[0].LogFile("")); folder != "."; folder = path.Dir(folder) {
			_ = m.dir.Remove(folder)
		}
		return err
	}
	return cmp.Or(err, m.final.Save(m.dir))
}

// playAndRecord starts the match once every testbed is ready or has failed, and
// returns the plan of its recording. There is none if all failed to start.
func (m *Match) playAndRecord() (*plan.Plan, error) {
	ready := make(chan struct{})
	go func() {
		m.unready.Wait()
		close(ready)
	}()
	select {
	case <-ready:
	case <-m.script.stopping:
	}
	for _, r := range m.runs {
		if isClosed(r.left) && schedule.StopsPlan(r.failure) {
			return nil, r.failure
		}
	}
	switch {
	case m.allLeft():
		return nil, nil
	case isClosed(m.script.stopping):
		return nil, ErrNotPlayed
	}
	m.script.play()
	if m.Stopped != nil {
		m.Stopped()
	}

	// Checking a long recording would take a core from the last ticks.
	for _, r := range m.runs {
		<-r.left
	}
	text, err := m.script.record()
	if err != nil {
		return nil, err
	}
	final, err := m.plan.WithScenario(scenarios.Source{Name: RecordingFile, Text: string(text)})
	if err != nil {
		return nil, fmt.Errorf("reading the recording: %w", err)
	}
	return final, m.dir.WriteFile(RecordingFile, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

func (m *Match) allLeft() bool {
	return !slices.ContainsFunc(m.runs, func(r *liveRun) bool { return !isClosed(r.left) })
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Stop ends the match within a second. It may be called at any time.
func (m *Match) Stop() { m.script.stop() }

// Order has a player's client give an order in every testbed, and ends that
// player's script. The error is [ErrNotPlaying], or says what is wrong with it.
func (m *Match) Order(p rts.Player, click rts.Click) error { return m.script.order(p, click) }

// Cut begins or ends an outage of every link. The error may be [ErrNotPlaying].
func (m *Match) Cut(cut bool) error {
	if m.script.status().Phase != Playing {
		return ErrNotPlaying
	}
	m.cutMu.Lock()
	defer m.cutMu.Unlock()
	m.cut = cut
	var errs []error
	for _, r := range m.runs {
		if r.cuttable != nil {
			errs = append(errs, r.cuttable.Cut(cut))
		}
	}
	return errors.Join(errs...)
}

// Draw returns what the server and clients of one protocol hold, each by its own
// account. It reports false outside the match, and if one of them is slow.
func (m *Match) Draw(protocol string) (results.Frame, bool) { return m.runOf(protocol).draw() }

// Plan returns the plan that the match began with.
func (m *Match) Plan() *plan.Plan { return m.plan }

// Units returns how many units all players have.
func (m *Match) Units() int { return m.script.units() }
