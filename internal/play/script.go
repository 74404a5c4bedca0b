package play

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/run"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/combat"
	"github.com/rtsmeasure/rtsmeasure/scenarios"
)

const (
	// clickLeadTime is time for every client to hear of a click before it is due.
	clickLeadTime = 10 * time.Millisecond
	// stopLeadTime is time for every server to hear of the end before it ticks past
	// it, even on a busy machine.
	stopLeadTime = 500 * time.Millisecond
	// lengthStep makes the length of a match that was stopped a round number.
	lengthStep = 100 * time.Millisecond
)

// ErrNotPlaying is the error for an order before tick 0 or after the stop.
var ErrNotPlaying = errors.New("the match is not being played")

// script writes the clicks of a live match as it goes, from the scenario's and
// from a person's. Every testbed reads this one list, so all get the same orders
// however late any of them hears of one.
type script struct {
	name     string
	stop     func()
	stopping <-chan struct{}

	mu sync.Mutex
	// match has the clicks that have been given out, and its longest duration
	// until it has ended.
	match    rts.Setup
	pending  [rts.MaxPlayers][]rts.Click
	scripted []bool
	// room is the bytes that the recording has left.
	room  int
	zero  time.Time
	ended bool
	// changed is closed, and replaced, whenever there is more to read.
	changed chan struct{}
}

// snapshot is a script as far as it has been written.
type snapshot struct {
	zero    time.Time // the zero Time until it is known
	clicks  [rts.MaxPlayers][]rts.Click
	length  time.Duration // zero until it is known
	changed <-chan struct{}
}

// newScript refuses a match that could not be recorded even without clicks.
func newScript(name string, setup *rts.Setup) (*script, error) {
	stopping := make(chan struct{})
	s := &script{
		name: name, stop: sync.OnceFunc(func() { close(stopping) }), stopping: stopping,
		match: *setup, pending: setup.Scripts, scripted: slices.Repeat([]bool{true}, int(setup.Rules.Players())), changed: make(chan struct{}),
	}
	s.match.Scripts = [rts.MaxPlayers][]rts.Click{}
	bare, err := s.record()
	// What is kept back is for the scenario's clicks between the stop and the end.
	s.room = (scenarios.MaxFileSize - len(bare)) * 7 / 8
	return s, err
}

func (s *script) units() int { return len(slices.Concat(s.match.Units[:]...)) }

func (s *script) record() ([]byte, error) {
	s.mu.Lock()
	played := s.match
	s.mu.Unlock()
	return scenarios.Record(s.name, &played)
}

func (s *script) read() snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := snapshot{zero: s.zero, clicks: s.match.Scripts, changed: s.changed}
	if s.ended {
		p.length = s.match.Duration
	}
	return p
}

// write makes a change, and tells the readers.
func (s *script) write(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// play sets tick 0, gives out the scenario's clicks just before they are due,
// and returns once the length of the match is settled.
func (s *script) play() {
	s.write(func() { s.zero = time.Now().Add(run.StartNotice) })
	for last := s.match.Duration - stopLeadTime; !isClosed(s.stopping) && time.Since(s.zero) < last; {
		wake := last
		s.write(func() {
			s.giveUntil(s.nextClickTime())
			for _, clicks := range s.pending {
				if len(clicks) > 0 {
					wake = min(wake, clicks[0].At+time.Millisecond-clickLeadTime)
				}
			}
		})
		select {
		case <-time.After(time.Until(s.zero.Add(wake))):
		case <-s.stopping:
		}
	}
	s.write(func() {
		end := (time.Since(s.zero) + stopLeadTime + lengthStep).Truncate(lengthStep)
		s.match.Duration, s.ended = min(max(end, s.match.Rules.Time(1)), s.match.Duration), true
		s.giveUntil(s.match.Duration - 1)
	})
}

// nextClickTime is the time of a click that is given out now. It never goes back.
func (s *script) nextClickTime() time.Duration {
	return max(time.Since(s.zero)+clickLeadTime, 0).Truncate(time.Millisecond)
}

func (s *script) giveUntil(at time.Duration) {
	for p := range s.match.Rules.Players() {
		for ; len(s.pending[p]) > 0 && s.pending[p][0].At <= at; s.pending[p] = s.pending[p][1:] {
			s.give(p, s.pending[p][0])
		}
	}
}

func (s *script) give(p rts.Player, click rts.Click) {
	s.match.Scripts[p] = append(s.match.Scripts[p], click)
	s.room -= scenarios.RecordedSize(&s.match.Rules, p, click)
	if s.room < 0 {
		s.stop()
	}
}

// check refuses a click that a server or the recording would, since that would spoil the match.
func (s *script) check(p rts.Player, click rts.Click) error {
	rules, order := &s.match.Rules, click.Order
	if p >= rules.Players() {
		return fmt.Errorf("the players are 0 to %d, with 0 for red and 1 for blue", rules.Players()-1)
	}
	if len(order.Units) == 0 {
		return errors.New("the order names no unit")
	}
	if !rules.Map.Contains(order.To) {
		return fmt.Errorf("tile %d,%d is off the map", order.To.X, order.To.Y)
	}
	units := s.match.Units[p]
	produces := slices.ContainsFunc(units, func(u rts.Placement) bool { return rules.Kinds[u.Kind].Factory })
	if id := slices.Max(order.Units); id >= combat.FirstID(1) || int(id) >= len(units) && !produces {
		return fmt.Errorf("%s has no unit %d", p, id)
	}
	return order.Validate(rules)
}

// order gives a person's click, which has no time yet.
func (s *script) order(p rts.Player, click rts.Click) (err error) {
	if err := s.check(p, click); err != nil {
		return err
	}
	s.write(func() {
		at := s.nextClickTime()
		if s.zero.IsZero() || s.ended || isClosed(s.stopping) || at >= s.match.Duration {
			err = ErrNotPlaying
			return
		}
		s.giveUntil(at)
		s.pending[p], s.scripted[p] = nil, false
		click.At = at
		s.give(p, click)
	})
	return err
}

func (s *script) status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := Status{Phase: SettingUp, Limit: s.match.Duration.Seconds(), Full: s.room < 0, Scripted: slices.Clone(s.scripted)}
	if !s.zero.IsZero() {
		status.Phase, status.Seconds = Playing, min(max(time.Since(s.zero), 0), s.match.Duration).Seconds()
	}
	if s.ended {
		status.Phase = Scoring
	}
	return status
}
