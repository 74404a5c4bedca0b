// Package fog turns the whole of a match into what each player is entitled to.
//
// On every tick a game fills a [Frame] with all its units and who sees each. An
// [Observer] makes one player's [rts.View] of it:
//
//	observer := fog.NewObserver(rules, player, protocol.Needs)
//	view := observer.Look(frame) // once on every tick
//
// A game's own IDs would tell a player how many units were made in the fog, and
// which unit has come back. A view therefore has IDs of its own. The Observer
// translates between them and the game's, which are called match-wide IDs.
package fog

import (
	"fmt"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/sight"
)

// Frame is every unit of a match on one tick.
type Frame struct {
	// Tick counts up from 0.
	Tick rts.Tick
	// Units are in ascending order of match-wide ID. An ID that is missing for a tick
	// may come back.
	Units []rts.Unit
	// SeenBy has the players who see each of Units. It need not name a unit's owner,
	// nor the allies of those it names.
	SeenBy []rts.PlayerSet
}

func (f *Frame) checkOrder() {
	for i := 1; i < len(f.Units); i++ {
		if before, id := f.Units[i-1].ID, f.Units[i].ID; id <= before {
			panic(fmt.Sprintf("fog: on tick %d, unit %d comes after unit %d; keep Frame.Units in ascending order of ID, each once", f.Tick, id, before))
		}
	}
}

func (f *Frame) checkRanges(rules *rts.Rules) {
	kinds, players := len(rules.Kinds), int(rules.Players())
	for i := range f.Units {
		switch u := &f.Units[i]; {
		case int(u.Kind) >= kinds:
			panic(fmt.Sprintf("fog: unit %d has kind %d, but the rules have %d kinds, counted from 0", u.ID, u.Kind, kinds))
		case int(u.Owner) > players:
			panic(fmt.Sprintf("fog: unit %d has owner %d, but the rules have %d players; for more, set Rules.Teams", u.ID, u.Owner, players))
		}
	}
}

// resized returns a slice with some length and any contents, in the same memory if it fits.
func resized[T any](s []T, length int) []T { return slices.Grow(s[:0], length)[:length] }

// Sight works out who sees what, for a game that has no fog of its own. The zero
// Sight is ready to use, and is quickest when it is kept for a whole match.
type Sight struct {
	// A team's units and watch are those of its first player.
	units    [rts.MaxPlayers][]rts.Unit
	watches  [rts.MaxPlayers]sight.Watch
	coverage sight.Coverage
}

// Fill sets a frame's SeenBy: each unit sees as far as its kind's sight. A team is named
// by its first player. It panics on a kind or owner that the rules do not have.
func (s *Sight) Fill(rules *rts.Rules, frame *Frame) {
	frame.checkRanges(rules)
	var teamOf [rts.MaxPlayers]rts.Player
	for p := range rules.Players() {
		for !rules.Allied(teamOf[p], p) {
			teamOf[p]++
		}
		s.units[p] = s.units[p][:0]
	}
	var longest int32
	for i := range frame.Units {
		longest = max(longest, rules.Kinds[frame.Units[i].Kind].Sight)
	}
	s.coverage.Reset(longest)
	frame.SeenBy = resized(frame.SeenBy, len(frame.Units))
	clear(frame.SeenBy)
	// An owner's units mostly come together, and are copied a run at a time.
	runStart := 0
	for i := range frame.Units {
		u := &frame.Units[i]
		if u.Owner == rts.Nobody {
			runStart = i + 1
			continue
		}
		team := teamOf[u.Owner.Player()]
		frame.SeenBy[i] = frame.SeenBy[i].With(team)
		s.coverage.Add(u.Pos, frame.SeenBy[i])
		if i+1 == len(frame.Units) || frame.Units[i+1].Owner != u.Owner {
			s.units[team] = append(s.units[team], frame.Units[runStart:i+1]...)
			runStart = i + 1
		}
	}
	for team := range rules.Players() {
		if len(s.units[team]) == 0 {
			continue
		}
		watch := &s.watches[team]
		watch.Reset(rules, s.units[team])
		for i := range frame.Units {
			if pos := frame.Units[i].Pos; (s.coverage.MaySee(pos) &^ frame.SeenBy[i]).Has(team) && watch.Sees(pos) {
				frame.SeenBy[i] = frame.SeenBy[i].With(team)
			}
		}
	}
}
