// Package schedule makes a plan's runs side by side, records each as valid or
// not, and makes the invalid ones again.
package schedule

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/rtsmeasure/rtsmeasure/internal/plan"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// maxAttempts is a run and two reruns. Resuming a plan allows as many again.
const maxAttempts = 3

// maxUnderWay bounds all the runs that have begun, as a multiple of those that play. The
// others are being set up, drained or scored.
const maxUnderWay = 3

// Runner makes one run and fills in its record. An error made by [Invalidf]
// spoils only that run; any other stops the plan.
type Runner interface {
	Run(ctx context.Context, r *Run) error
}

// Scheduler carries out a plan in a results directory.
type Scheduler struct {
	Progress Progress

	plan   *plan.Plan
	dir    *results.Dir
	runner Runner
	jobs   int

	mu     sync.Mutex
	runs   []results.Run
	latest map[plan.Key]results.Run
}

// New takes up a plan where the directory's finished runs leave it. It makes up
// to jobs runs at a time, or as many as suit the machine if that is 0.
func New(p *plan.Plan, dir *results.Dir, runner Runner, jobs int) (*Scheduler, error) {
	s := &Scheduler{plan: p, dir: dir, runner: runner, jobs: jobs, latest: map[plan.Key]results.Run{}}
	finished, err := dir.Records()
	for _, run := range finished {
		s.remember(run)
	}
	return s, err
}

func (s *Scheduler) remember(run results.Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, run)
	if key := plan.KeyOf(run); run.Attempt > s.latest[key].Attempt {
		s.latest[key] = run
	}
}

// Finished returns every attempt that has ended. It may be called at any time.
func (s *Scheduler) Finished() []results.Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.runs)
}

// Failed counts the runs that have been attempted, but never validly.
func (s *Scheduler) Failed() (failed int) {
	for _, run := range s.latest {
		if !run.Valid {
			failed++
		}
	}
	return failed
}

// Run makes each run that has no valid attempt yet, and then the reruns. When
// the context ends, matches under way are dropped, and finished ones are kept.
func (s *Scheduler) Run(ctx context.Context) error {
	return s.runRounds(ctx, maxAttempts, measureCapacity(s.jobs))
}

// RunTogether makes all the runs at once, whatever the machine, and none again.
func (s *Scheduler) RunTogether(ctx context.Context) error {
	return s.runRounds(ctx, 1, capacity{total: int64(s.plan.Planned) * smallMatch, byCount: true, files: math.MaxInt32})
}

func (s *Scheduler) runRounds(ctx context.Context, rounds int, capacity capacity) error {
	attempts := s.plan.Attempts()
	for round := range rounds {
		var due []plan.Attempt
		for _, a := range attempts {
			// Fewer runs in parallel would not mend a link that lets nothing through.
			if last := s.latest[plan.KeyOf(a.NewRecord())]; !last.Valid && (round == 0 || DeadDirection(last.Achieved) == "") {
				due = append(due, a.After(last))
			}
		}
		if round == 0 {
			s.Progress.expect(len(attempts), len(attempts)-len(due))
		} else {
			s.Progress.expect(len(due), 0)
		}
		if err := s.runAll(ctx, due, capacity); err != nil {
			return err
		}
		capacity = capacity.forReruns(attempts)
	}
	return nil
}

func (s *Scheduler) runAll(parent context.Context, attempts []plan.Attempt, capacity capacity) error {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	room, files := semaphore.NewWeighted(capacity.total), semaphore.NewWeighted(capacity.files)
	underWay := semaphore.NewWeighted(maxUnderWay * capacity.total)
	matches, endMatches := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	for _, a := range attempts {
		weight := capacity.weight(a)
		if files.Acquire(ctx, capacity.filesOf(a)) != nil || underWay.Acquire(ctx, weight) != nil || room.Acquire(ctx, weight) != nil {
			break
		}
		r := &Run{
			Attempt: a, Plan: s.plan, Dir: s.dir, Record: a.NewRecord(), Jobs: int(min(capacity.total/weight, capacity.files/capacity.filesOf(a))),
			Release: sync.OnceFunc(func() { room.Release(weight) }), progress: &s.Progress, matches: matches,
		}
		running.Go(func() {
			defer r.Release()
			defer underWay.Release(weight)
			defer files.Release(capacity.filesOf(a))
			if err := s.attempt(ctx, r); err != nil {
				stop(err)
			}
		})
	}
	_ = room.Acquire(matches, capacity.total) // fails only once its context has ended
	endMatches()
	running.Wait()
	return context.Cause(ctx)
}

// attempt makes one run and records it, valid or not.
func (s *Scheduler) attempt(ctx context.Context, r *Run) error {
	defer s.Progress.end(r)
	err := s.runner.Run(ctx, r)
	invalid, isInvalid := errors.AsType[invalidError](err)
	if isInvalid && ctx.Err() == nil {
		r.Record.Reason = err.Error()
		err = r.keepCapture()
	} else if err == nil {
		r.Record.Valid = true
	}
	if err == nil {
		err = s.dir.SaveJSON(r.LogFile(results.RecordSuffix), r.Record)
	}
	if err != nil {
		r.removeFiles()
		return err
	}
	s.remember(r.Record)
	s.Progress.finished(r.Record)
	if invalid.persistent && !slices.ContainsFunc(s.Finished(), func(run results.Run) bool { return run.Valid }) {
		return errors.New("stopped, since every run would fail in the same way")
	}
	return nil
}
