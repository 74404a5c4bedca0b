package grid

import "slices"

// Finder finds paths and formations on one map. Its scratch memory is allocated
// on first use and then reused, so it is not safe for concurrent use.
type Finder struct {
	m *Map
	// forward runs from a start to its goal; backward, from beyond a group's goals to its starts.
	forward, backward search
	goals, path       []Tile
	cache             pathCache
	journeys          journeys

	taken    bitset
	frontier heap
}

// NewFinder returns a Finder for m.
func NewFinder(m *Map) *Finder { return &Finder{m: m, forward: search{m: m}, backward: search{m: m}} }

// Paths calls each once for every i, in order, with a shortest path from
// from[i] to [Map.Nearest] of to[i]. The path leaves out its start tile, so it is
// empty if there is nowhere to go. It is valid only during that call, which must
// not call Paths.
//
// A path depends on the map and its two ends alone. Of the shortest, it is the
// one with all its diagonal steps first if that is free. Otherwise it is laid
// from the goal backward, each time by the longest straight stretch that stays on
// a shortest path, which makes for few turns.
//
// On a map of more than [ShortestUpTo] tiles, a journey of some hundreds of tiles
// that is not free in that way goes by waypoints. Each leg is then shortest, and
// the whole nearly so.
//
// Consecutive pairs whose ends lie together share a search, so a
// group's paths are best asked for in one call. Recent paths are remembered.
func (f *Finder) Paths(from, to []Tile, each func(i int, path []Tile)) {
	f.goals = f.goals[:0]
	for i, start := range from {
		f.goals = append(f.goals, f.m.Nearest(start, to[i]))
	}
	if f.m.sectors != nil {
		f.travel(from, f.goals, each)
	} else {
		f.shortest(from, f.goals, each)
	}
}

// shortest is Paths for goals that can be reached, with no waypoints.
func (f *Finder) shortest(starts, goals []Tile, each func(i int, path []Tile)) {
	guidedUntil := 0
	for i, goal := range goals {
		start := starts[i]
		if !f.walkDirectly(start, goal) && !f.fromCache(start, goal) {
			if i >= guidedUntil {
				guidedUntil = i + f.startGuide(starts[i:], goals[i:])
			}
			if i < guidedUntil {
				f.forward.follow(start, goal, &f.backward)
			} else {
				f.forward.aim(start, boxOf(goal))
			}
			f.forward.reach(goal)
			f.traceBack(start, goal)
			f.cache.add(ends{start, goal}, f.path)
		}
		each(i, f.path)
	}
}

func (f *Finder) fromCache(start, goal Tile) bool {
	f.path = append(f.path[:0], f.cache.find(ends{start, goal})...)
	return len(f.path) > 0
}

// These choose when and how a search is shared. They change only the speed.
const (
	fewestToShare = 4
	widestGroup   = 48 // tiles
	beyondGoals   = 6  // tiles
)

// startGuide begins one backward search for the leading pairs whose starts lie
// together and whose goals do too. It returns their number, or 0 if they are too
// few to repay it.
func (f *Finder) startGuide(starts, goals []Tile) int {
	origin, target, n := boxOf(goals[0]), boxOf(starts[0]), 1
	for ; n < len(goals) && f.m.Connected(goals[0], goals[n]); n++ {
		if max(origin.with(goals[n]).side(), target.with(starts[n]).side()) > widestGroup {
			break
		}
		origin, target = origin.with(goals[n]), target.with(starts[n])
	}
	if n < fewestToShare {
		return 0
	}
	// Paths to a tile a little beyond the goals pass close by all of them. Walking
	// there keeps it from landing on the far side of a wall.
	root := f.m.Nearest(goals[0], origin.centre())
	dx, dy := int64(root.X-target.centre().X), int64(root.Y-target.centre().Y)
	if far := max(dx, -dx, dy, -dy); far > target.side() {
		beyond := Tile{root.X + int16(dx*beyondGoals/far), root.Y + int16(dy*beyondGoals/far)}
		root = f.approach(root, beyond)
	}
	f.backward.aim(root, target)
	return n
}

// approach steps from t toward goal for as long as some step brings it nearer.
func (f *Finder) approach(t, goal Tile) Tile {
	target := boxOf(goal)
	for {
		best := t
		for d := range NoDirection {
			if next := t.Step(d); f.m.CanStep(t, next) && f.m.costs.octile(next, &target) < f.m.costs.octile(best, &target) {
				best = next
			}
		}
		if best == t {
			return t
		}
		t = best
	}
}

// walkDirectly tries the path that takes all its diagonal steps first.
func (f *Finder) walkDirectly(t, goal Tile) bool {
	f.path = f.path[:0]
	for t != goal {
		d := directionOf(int(goal.X-t.X), int(goal.Y-t.Y))
		if f.m.moves[f.m.index(t)]>>d&1 == 0 {
			return false
		}
		t = t.Step(d)
		f.path = append(f.path, t)
	}
	return true
}

// traceBack lays the path over the forward search's distances. It looks only at
// steps that lie on a shortest path, and the search has settled all of those
// whatever guided it. Equal stretches go to the first direction clockwise from east.
func (f *Finder) traceBack(start, t Tile) {
	m, nearness := f.m, f.forward.nearness
	f.path = f.path[:0]
	for t != start {
		longest, heading := 0, NoDirection
		for d := range NoDirection {
			length := 0
			for i := m.index(t); m.moves[i]>>d&1 != 0 && int64(nearness[i+m.offsets[d]])-int64(nearness[i]) == int64(m.costs.step[d]); i += m.offsets[d] {
				length++
			}
			if length > longest {
				longest, heading = length, d
			}
		}
		for range longest {
			f.path = append(f.path, t)
			t = t.Step(heading)
		}
	}
	slices.Reverse(f.path)
}
