package run

import "sync"

// scoringCores limits how many runs are scored at once. One core is kept for the
// matches, for as long as any is being played.
type scoringCores struct {
	changed                 *sync.Cond
	cores, playing, scoring int
	// following counts the scorers that work beside their own matches.
	following int
}

func newScoringCores(cores int) *scoringCores {
	return &scoringCores{changed: sync.NewCond(new(sync.Mutex)), cores: cores}
}

// play counts a match until done is called.
func (s *scoringCores) play() (done func()) {
	s.add(&s.playing, 1)
	return func() { s.add(&s.playing, -1) }
}

// acquire waits for a core.
func (s *scoringCores) acquire() (release func()) {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	for s.scoring >= max(s.cores-min(s.playing, 1), 1) {
		s.changed.Wait()
	}
	s.scoring++
	return func() { s.add(&s.scoring, -1) }
}

// tryFollow makes room for a scorer beside a match, of a size that fits the machine jobs
// times. Scoring costs about as much as playing, so at most half of such matches get one.
func (s *scoringCores) tryFollow(jobs int) (release func(), ok bool) {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	if s.following >= min(jobs/2, 2*s.cores) {
		return nil, false
	}
	s.following++
	return func() { s.add(&s.following, -1) }, true
}

func (s *scoringCores) add(count *int, change int) {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	*count += change
	s.changed.Broadcast()
}
