// Package score works out a run's figures from its capture and logs alone, so the
// match's own processes do none of that work.
package score

import (
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
)

// Slot is a tick interval as the server played it.
type Slot struct {
	match.Slot
	// Late is how long after its time it began.
	Late time.Duration `json:"late_ns,omitzero"`
}

// Played is what a match leaves behind. Reading it may wait for a match that is under way.
type Played struct {
	Protocol rts.Protocol
	Source   match.Source
	Options  match.Options
	Slots    iter.Seq[Slot]
	// End returns the end of the drain, after tick 0. It is called when the slots have run out.
	End func() time.Duration
	// Logs has each client's log.
	Logs []io.Reader
	// Outages has the outage from which each player's recovery is timed, if any.
	Outages map[rts.Player]Outage
}

// Views are the figures of what the clients drew, together and for each player.
// They are nil for a protocol whose clients cannot draw the match.
type Views struct {
	All     *results.View
	Players []*results.View
}

// instant is a moment at which the clients are compared with the world.
type instant struct {
	// at is after tick 0, and sinceTick after the world's present tick.
	at, sinceTick time.Duration
	// degraded has the players whose server ends gave up fidelity on that tick.
	degraded rts.PlayerSet
}

// CompareViews rebuilds the server's world and every client, and compares what
// each would draw with what it is entitled to, in the middle of every tick. If
// recorder is not nil, it is given the frames of a replay.
func CompareViews(played Played, recorder *ReplayRecorder) (Views, error) {
	rules := played.Source.Rules()
	if !played.Protocol.HasView(rules) {
		return Views{Players: make([]*results.View, rules.Players())}, nil
	}
	world, err := match.NewWorld(played.Source, played.Protocol.Needs)
	if err != nil {
		return Views{}, err
	}
	defer world.Close()
	finder := grid.NewFinder(rules.Map)
	players := make([]*playerScorer, rules.Players())
	for p := range rules.Players() {
		players[p], err = newProtocolScorer(played, world, played.Options.Config(rules, p, finder))
		if err != nil {
			return Views{}, fmt.Errorf("%s: %w", p, err)
		}
	}

	interval := rules.Time(1)
	n := 0
	for slot := range played.Slots {
		due := rules.Time(rts.Tick(n + 1))
		// A stalled world has come to the end of its last tick, and waits there.
		now := instant{at: due + interval/2, sinceTick: interval, degraded: slot.Degraded}
		if !slot.Stalled {
			now.sinceTick = interval / 2
			if err := step(world, players, slot.Slot, due+slot.Late); err != nil {
				return Views{}, err
			}
		}
		if err := compareAll(n, now, world, players, recorder); err != nil {
			return Views{}, err
		}
		n++
	}
	return finishAll(players, played.Source.Duration(), played.End())
}

// compareAll scores every player at the instant of a slot.
func compareAll(slot int, now instant, world *match.World, players []*playerScorer, recorder *ReplayRecorder) error {
	for _, s := range players {
		if err := s.compare(now); err != nil {
			return fmt.Errorf("%s: %w", s.player, err)
		}
	}
	if recorder != nil {
		recorder.sample(slot, now, world, players)
	}
	return nil
}

// finishAll plays the drain, and returns the figures of the players that are not nil.
func finishAll(players []*playerScorer, length, end time.Duration) (Views, error) {
	views := Views{Players: make([]*results.View, len(players))}
	var all tally
	for p, s := range players {
		if s == nil {
			continue
		}
		if err := s.finish(length, end); err != nil {
			return Views{}, fmt.Errorf("%s: %w", s.player, err)
		}
		all.add(&s.tally)
		views.Players[p] = s.tally.view()
	}
	views.All = all.view()
	return views, nil
}

func step(world *match.World, players []*playerScorer, slot match.Slot, began time.Duration) error {
	for p, orders := range slot.Orders {
		for _, order := range orders {
			if err := world.Submit(rts.Player(p), order); err != nil {
				return fmt.Errorf("the server's log does not fit the scenario: %w", err)
			}
			players[p].orders.applied = append(players[p].orders.applied, rts.Click{At: began, Order: order})
		}
	}
	if err := world.Step(); err != nil {
		return err
	}
	for _, s := range players {
		s.look(began)
		s.tally.ticks++
		if slot.Degraded.Has(s.player) {
			s.degraded = append(s.degraded, s.entitled.Tick)
			s.tally.degraded++
		}
	}
	return nil
}
