package schedule

import (
	"context"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/plan"
	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
	"github.com/rtsmeasure/rtsmeasure/netns/link"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// sleeper's runs give up their places after a second, and end some time later.
type sleeper struct {
	ending time.Duration

	mu             sync.Mutex
	underWay, most int
}

func (s *sleeper) count(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.underWay += change
	s.most = max(s.most, s.underWay)
}

func (s *sleeper) Run(_ context.Context, r *Run) error {
	s.count(1)
	defer s.count(-1)
	r.ReleaseAt(time.Now().Add(time.Second))
	time.Sleep(time.Second + s.ending)
	return nil
}

func TestTheNextRunsBeginWhileOthersEnd(t *testing.T) {
	request := plan.Request{Scenarios: []string{"pass-by"}, Protocols: []string{"state"}}
	request.Repeats, request.Link = 12, link.Auto
	p, err := plan.New(request)
	testenv.Must(t, err)
	const half = 500 * time.Millisecond
	for _, c := range []struct {
		jobs, most   int
		ending, took time.Duration
	}{
		{jobs: 4, ending: half, most: 8, took: 6*time.Second + half},
		{jobs: 1, ending: half, most: 1, took: 36 * time.Second},
		{jobs: 4, ending: time.Minute, most: 4 * maxUnderWay, took: 124 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			dir, err := results.Create(filepath.Join(t.TempDir(), "out"))
			testenv.Must(t, err)
			defer dir.Close()
			runner, began := &sleeper{ending: c.ending}, time.Now()
			s, err := New(p, dir, runner, c.jobs)
			testenv.Must(t, err)
			testenv.Must(t, s.Run(t.Context()))
			if took := time.Since(began); took != c.took || runner.most != c.most {
				t.Errorf("%+v: took %v, with %d at once", c, took, runner.most)
			}
		})
	}
}
