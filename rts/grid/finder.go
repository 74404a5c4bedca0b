package grid

import "slices"

// Finder finds paths and formations on one map. Its scratch memory is allocated
// on first use and then reused, so it is not safe for concurrent use.
type Finder struct {
	m       *Map
	forward search
	path    []Tile

	taken    bitset
	frontier frontier
}

// NewFinder returns a Finder for m.
func NewFinder(m *Map) *Finder { return &Finder{m: m, forward: search{m: m}} }

// Paths calls each once for every i, in order, with a shortest path from
// from[i] to [Map.Nearest] of to[i]. The path leaves out its start tile, so it is
// empty if there is nowhere to go. It is valid only during that call, which must
// not call Paths.
//
// A path depends on the map and its two ends alone. Of the shortest, it is the
// one with all its diagonal steps first if that is free. Otherwise it is laid
// from the goal backward, each time by the longest straight stretch that stays on
// a shortest path, which makes for few turns.
func (f *Finder) Paths(from, to []Tile, each func(i int, path []Tile)) {
	for i, start := range from {
		goal := f.m.Nearest(start, to[i])
		if !f.walkDirectly(start, goal) {
			f.forward.aim(start, boxOf(goal))
			f.forward.reach(goal)
			f.traceBack(start, goal)
		}
		each(i, f.path)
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
		t = t.step(d)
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
		longest, heading := 0, noDirection
		for d := range noDirection {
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
			t = t.step(heading)
		}
	}
	slices.Reverse(f.path)
}
