package veil

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

func directionOf(v rts.Vec) grid.Direction { return grid.NearestDirection(v.X, v.Y) }

func between(from, to grid.Tile) rts.Vec {
	return rts.Vec{X: int32(to.X) - int32(from.X), Y: int32(to.Y) - int32(from.Y)}
}

const (
	// Groups follow one another, so a turn is expected again for trailLife.
	trailLife = 5 * time.Second
	trailBits = 12

	// A vote searches for dozens of paths. That pays only where it can save a whole
	// packet: with few enemies in sight, and an obstacle within clearAhead tiles.
	fewEnemies, clearAhead = 12, 4
	// The goals that vote are every voterSpacing-th of the nearest voterTiles.
	voterTiles, firstVoter, voterSpacing = 300, 60, 8
	// originReach bounds how far back their paths start, in tiles along both axes.
	originReach = 32
	// straightBias weighs the votes for going straight on. A turn that is wrongly
	// expected costs a packet, and then the real turn costs another.
	straightBias = 3
)

// trail is the way that an enemy was last corrected to leave a tile.
type trail struct {
	tile      grid.Tile
	came, way grid.Direction
	until     rts.Tick
}

func slot(tile grid.Tile, came grid.Direction) uint32 {
	key := uint32(uint16(tile.X))<<19 ^ uint32(uint16(tile.Y))<<3 ^ uint32(came)
	return key * 0x9E3779B1 >> (32 - trailBits)
}

func (w *walker) Learn(tick rts.Tick, came Guess[walk]) {
	if p := came.Plan; came.Label >= turned {
		tile := p.target.StepBack(p.way)
		w.trails[slot(tile, p.came)] = trail{tile, p.came, p.way, tick + w.rules.TickAt(trailLife)}
	}
}

// lean is +1 if the journey so far runs clockwise of the unit's direction, −1 if
// the other way, and 0 if along it. A unit that has swerved tends to swerve back.
func (p *walk) lean() int {
	d, step := between(p.origin, p.target), p.way.Offset()
	return int(min(max(int32(step.X)*d.Y-int32(step.Y)*d.X, -1), 1))
}

// corner reports whether a unit has just cleared an obstacle on one side, +1 or
// −1. Shortest paths bend round such corners.
func (w *walker) corner(p *walk, side int) bool {
	if p.way.Diagonal() {
		return !w.rules.Map.Open(p.target.Step(p.way.Turned(2 * side)))
	}
	return !w.rules.Map.Open(p.target.Step(p.way.Turned(3 * side)))
}

// clearance counts the steps that a unit could take straight on, up to clearAhead.
func (w *walker) clearance(p *walk) int {
	n := 0
	for t := p.target; n < clearAhead && w.rules.Map.CanStep(t, t.Step(p.way)); t = t.Step(p.way) {
		n++
	}
	return n
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// choose guesses which way a unit leaves its target, and names its grounds as a
// situation.
func (w *walker) choose(tick rts.Tick, p *walk, mayVote bool) (grid.Direction, uint8) {
	const trailed, voted, terrain = turning, turning + 4, turning + 6
	free, lean := w.clearance(p), p.lean()
	if t := &w.trails[slot(p.target, p.way)]; t.tile == p.target && t.came == p.way && tick < t.until {
		return t.way, trailed + bit(t.way == p.way) + 2*bit(free == 0)
	}
	corner := w.corner(p, 1) || w.corner(p, -1)
	if mayVote && (free < clearAhead || corner) {
		if way := w.vote(p); way != grid.NoDirection {
			return way, voted + bit(way == p.way)
		}
	}
	situation := terrain + uint8(free)<<3 + bit(p.way.Diagonal())<<2 + bit(lean != 0)<<1 + bit(corner)
	for _, eighths := range [...]int{0, 1, -1, 2, -2} {
		if way := p.way.Turned(eighths * (lean | 1)); w.rules.Map.CanStep(p.target, p.target.Step(way)) {
			return way, situation
		}
	}
	return grid.NoDirection, situation
}

// vote finds the paths from a little way back to a sample of goals, and returns
// the next step of most of those that came the way that the unit did.
func (w *walker) vote(p *walk) grid.Direction {
	last := p.target.StepBack(p.way)
	start := last
	if d := between(p.origin, p.target); apart(d, rts.Vec{}) <= originReach {
		start = p.origin
	} else if p.came != grid.NoDirection {
		start = last.StepBack(p.came)
	}
	// A client that draws ahead asks the same again after every record.
	key := voteKey{start, last, p.target}
	known := &w.voteCache[(slot(p.target, p.way)^slot(start, 0))%uint32(len(w.voteCache))]
	if known.voteKey != key {
		*known = voteResult{key, w.countVotes(start, last, p)}
	}
	return known.way
}

// voteKey is all that a vote depends on.
type voteKey struct{ start, last, target grid.Tile }

type voteResult struct {
	voteKey
	way grid.Direction
}

func (w *walker) countVotes(start, last grid.Tile, p *walk) grid.Direction {
	if !w.rules.Map.Connected(start, p.target) {
		return grid.NoDirection
	}
	w.from, w.to = w.from[:0], w.finder.Formation(w.to[:0], p.target, p.target, voterTiles)
	for i := firstVoter; i < voterTiles; i += voterSpacing {
		if goal := w.to[i]; between(p.target, goal).Dot(between(last, p.target)) >= 0 {
			w.to[len(w.from)], w.from = goal, append(w.from, start)
		}
	}
	var votes [grid.NoDirection + 1]int
	w.finder.Paths(w.from, w.to[:len(w.from)], func(_ int, path []grid.Tile) {
		before := start
		for i := 0; i+1 < len(path); i++ {
			if path[i] == p.target && before == last {
				votes[directionOf(between(path[i], path[i+1]))]++
			}
			before = path[i]
		}
	})
	votes[p.way] *= straightBias
	best := grid.NoDirection
	for eighths := range 8 {
		if way := p.way.Turned(eighths); votes[way] > votes[best] {
			best = way
		}
	}
	return best
}

// turns appends the ways in which a unit might leave its target, likeliest first.
func (w *walker) turns(dst []Guess[walk], u rts.Unit, p walk) []Guess[walk] {
	lean := p.lean()
	for rank, eighths := range [...]int{0, 1, -1, 2, -2} {
		eighths *= lean | 1
		way := p.way.Turned(eighths)
		if !w.rules.Map.CanStep(p.target, p.target.Step(way)) {
			continue
		}
		corner := eighths != 0 && w.corner(&p, min(max(eighths, -1), 1))
		g := Guess[walk]{u, p, turned + uint8(rank)<<3 + bit(p.way.Diagonal())<<2 + bit(lean != 0)<<1 + bit(corner)}
		w.turn(&g.Unit, &g.Plan, way)
		dst = append(dst, g)
	}
	p.final = true
	return append(dst, Guess[walk]{u, p, lastTile})
}
