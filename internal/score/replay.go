package score

import (
	"slices"
	"sort"
	"time"

	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
)

// A replay gives up frames first, and then units, to stay within its budget.
const (
	// replayDots is for two players. Each further one adds a third.
	replayDots      = 150_000
	replayMaxRate   = 15 // frames a second
	replayMinFrames = 60
	replayMaxFrames = 900
)

// ReplayRecorder samples a match into a replay.
type ReplayRecorder struct {
	replay results.Replay
	rules  *rts.Rules
	slots  int
	every  int // slots from one frame to the next
}

// NewReplayRecorder returns an empty recorder for a match.
func NewReplayRecorder(source match.Source) *ReplayRecorder {
	rules := source.Rules()
	return &ReplayRecorder{replay: results.Replay{Board: NewBoard(rules)}, rules: rules, slots: int(rules.TickAt(source.Duration()))}
}

// chooseDetail sets the rate of frames and the share of units by the first tick.
func (r *ReplayRecorder) chooseDetail(world *match.World, players []*playerScorer) {
	units, shown := len(world.Frame().Units), 0
	for _, s := range players {
		shown += len(s.entitled.Own) + len(s.entitled.Enemies)
	}
	// A unit is likely to be shown to its owner and to one other player.
	dots := max(units+max(shown, 2*units), 1)
	budget := replayDots * (1 + len(players)) / 3
	frames := min(max(budget/dots, replayMinFrames), replayMaxFrames)
	r.every = max(divideUp(r.slots, frames), divideUp(r.rules.TickRate, replayMaxRate))
	r.replay.UnitStride = max(divideUp(dots*divideUp(r.slots, r.every), budget), 1)
}

func divideUp(n, d int) int { return (n + d - 1) / d }

func (r *ReplayRecorder) sample(slot int, now instant, world *match.World, players []*playerScorer) {
	if slot == 0 {
		r.chooseDetail(world, players)
	}
	if slot%r.every != 0 {
		return
	}
	keep := func(matchID rts.UnitID) bool { return matchID%rts.UnitID(r.replay.UnitStride) == 0 }
	frame := results.Frame{At: now.at.Round(time.Millisecond).Seconds(), World: NewWorldDots(r.rules, world, now.sinceTick, keep)}
	for _, s := range players {
		ownIDs, _ := world.Observer(s.player).MatchIDs()
		keepOwn := func(id rts.UnitID) bool {
			i, found := rts.Find(s.entitled.Own, id)
			return !found || keep(ownIDs[i])
		}
		keepEnemy := func(id rts.UnitID) bool {
			matchID, found := s.enemyMatchID(id)
			return !found || keep(matchID)
		}
		shown := NewClientFrame(r.rules, s.client, s.replay.Clock(now.at), keepOwn, keepEnemy)
		if logged, ok := s.client.(*loggedClient); ok {
			logged.splitHidden(&shown, now, keepEnemy)
		}
		frame.Clients = append(frame.Clients, shown)
	}
	r.replay.Frames = append(r.replay.Frames, frame)
}

// Count adds a packet, captured at some time after tick 0, to the first frame after it. The last
// frame counts the drain too. It is called after [CompareViews].
func (r *ReplayRecorder) Count(at time.Duration, dir rts.Direction, bytes uint64) {
	frames := r.replay.Frames
	if len(frames) == 0 {
		return
	}
	frame := &frames[sort.Search(len(frames)-1, func(i int) bool { return frames[i].At >= at.Seconds() })]
	if dir == rts.Down {
		frame.Down += bytes
	} else {
		frame.Up += bytes
	}
}

// Finish returns the replay, with running totals of bytes.
func (r *ReplayRecorder) Finish() *results.Replay {
	frames := r.replay.Frames
	for i := 1; i < len(frames); i++ {
		frames[i].Down += frames[i-1].Down
		frames[i].Up += frames[i-1].Up
	}
	return &r.replay
}

// NewBoard returns what stays the same through a match, for drawing.
func NewBoard(rules *rts.Rules) results.Board {
	b := results.Board{Width: rules.Map.Width(), Height: rules.Map.Height()}
	b.Blocked = make([]byte, divideUp(b.Width*b.Height, 8))
	for i := range b.Width * b.Height {
		if !rules.Map.Open(grid.Tile{X: int16(i % b.Width), Y: int16(i / b.Width)}) {
			b.Blocked[i/8] |= 1 << (i % 8)
		}
	}
	for _, kind := range rules.Kinds {
		b.Sight, b.Kinds = append(b.Sight, float64(kind.Sight)/rts.TileSize), append(b.Kinds, kind.Name)
	}
	for _, field := range rules.Fields {
		b.Fields = append(b.Fields, results.Field{Name: field.Name, Step: field.StepSize(), Words: field.Words})
	}
	if namesOwners(rules) {
		b.Players = int(rules.Players())
	}
	for _, team := range rules.Teams {
		b.Teams = append(b.Teams, int(team))
	}
	return b
}

// namesOwners is false for the thesis's game, where a unit's list says whose it is.
func namesOwners(rules *rts.Rules) bool { return rules.Game != rts.GridGame }

// NewWorldDots returns the server's units some time after its present tick, of
// those whose match-wide IDs are to be kept.
func NewWorldDots(rules *rts.Rules, world *match.World, sinceTick time.Duration, keep func(rts.UnitID) bool) []results.Dots {
	if namesOwners(rules) {
		return []results.Dots{newDots(rules, world.Frame().Units, keep)}
	}
	var lists []results.Dots
	for p := range rules.Players() {
		units := slices.Clone(world.Units(p))
		rules.Extrapolate(units, sinceTick)
		matchIDs, _ := world.Observer(p).MatchIDs()
		lists = append(lists, newDots(rules, units, func(id rts.UnitID) bool { return keep(matchIDs[id]) }))
	}
	return lists
}

// NewClientFrame returns what a client holds at an instant on its clock, of the
// units that are to be kept.
func NewClientFrame(rules *rts.Rules, client Drawer, now time.Duration, keepOwn, keepEnemy func(rts.UnitID) bool) results.ClientFrame {
	var drawn, known rts.View
	client.Draw(now, &drawn)
	frame := results.ClientFrame{Own: newDots(rules, drawn.Own, keepOwn), Enemies: newDots(rules, drawn.Enemies, keepEnemy)}
	if leaky, ok := client.(rts.Leaky); ok {
		leaky.Maphack(now, &known)
		frame.Hidden = newDots(rules, known.Enemies, func(id rts.UnitID) bool {
			_, shown := rts.Find(drawn.Enemies, id)
			return !shown && keepEnemy(id)
		})
	}
	return frame
}

func newDots(rules *rts.Rules, units []rts.Unit, keep func(rts.UnitID) bool) results.Dots {
	dots := results.Dots{}
	for _, u := range units {
		if !keep(u.ID) {
			continue
		}
		pos := u.Pos.Scale(results.ReplayScale, rts.TileSize)
		dots = append(dots, int32(u.ID), int32(u.Kind), pos.X, pos.Y)
		if namesOwners(rules) {
			dots = append(dots, int32(u.Owner))
		}
		for i := range rules.Fields {
			dots = append(dots, u.Fields.Get(i))
		}
	}
	return dots
}
