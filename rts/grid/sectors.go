package grid

import (
	"math"
	"slices"
)

// ShortestUpTo is the most tiles that a map can have for all its paths to be
// shortest. The search for such a path covers an area that grows with the square
// of its length, which on a larger map no longer fits in a tick.
const ShortestUpTo = 1024 * 1024

// sectorSide is the width and height of the squares into which a larger map is cut.
const sectorSide = 64

// sectors is a coarse map for long journeys. A patch is a connected part of one
// sector, and two patches that touch have one gate between them.
type sectors struct {
	patches regions
	gates   []gate
	gatesOf map[int32][]int32 // by patch
}

type gate struct {
	tile    Tile
	patches [2]int32
}

// connect finds the gates, once every row has been added to the patches.
func (s *sectors) connect(m *Map) {
	s.patches.label()
	s.gatesOf = map[int32][]int32{}
	const east, south = 0, 2
	for y := int16(0); int(y) < m.height; y += sectorSide {
		for x := int16(0); int(x) < m.width; x += sectorSide {
			s.addGates(m, Tile{x + sectorSide - 1, y}, south, east)
			s.addGates(m, Tile{x, y + sectorSide - 1}, east, south)
		}
	}
}

// addGates walks along one edge of a sector. Each pair of patches gets the gate
// that is nearest to the edge's middle.
func (s *sectors) addGates(m *Map, t Tile, along, across Direction) {
	first := len(s.gates)
	var patches [2]int32
	for i, wasOpen := 0, false; i < sectorSide; i, t = i+1, t.Step(along) {
		open := m.CanStep(t, t.Step(across))
		if open && !wasOpen {
			patches = [2]int32{s.patches.of(t), s.patches.of(t.Step(across))}
		}
		wasOpen = open
		if !open {
			continue
		}
		known := first + slices.IndexFunc(s.gates[first:], func(g gate) bool { return g.patches == patches })
		if known < first {
			for _, patch := range patches {
				s.gatesOf[patch] = append(s.gatesOf[patch], int32(len(s.gates)))
			}
			s.gates = append(s.gates, gate{t, patches})
		} else if g := &s.gates[known]; offCentre(t) < offCentre(g.tile) {
			g.tile = t
		}
	}
}

func sectorCentre(t Tile) Tile {
	return Tile{t.X - t.X%sectorSide + sectorSide/2, t.Y - t.Y%sectorSide + sectorSide/2}
}

func offCentre(t Tile) int {
	centre := sectorCentre(t)
	return abs(int(t.X-centre.X)) + abs(int(t.Y-centre.Y))
}

const (
	// legTiles is the least distance from one waypoint to the next, or to an end.
	// A longer leg makes a straighter path and a dearer search.
	legTiles = 128
	// journeysKept bounds a planner's memory.
	journeysKept = 1024
	// gateBits hold the index of a gate: an edge has at most sectorSide/2.
	gateBits = 20
)

// A planner chooses waypoints. They depend only on the patches at the two ends,
// so the units of a group have most of their legs in common.
type planner struct {
	journeys map[[2]int32][]Tile
	visits   []visit // by gate
	visited  []int32
	frontier heap
}

type visit struct {
	distance int64 // 0 until the gate is reached
	before   int32 // -1 for the first gate
	expanded bool
}

// waypoints returns the tiles through which to go between two connected ones.
func (p *planner) waypoints(m *Map, start, goal Tile) []Tile {
	patches := [2]int32{m.sectors.patches.of(start), m.sectors.patches.of(goal)}
	waypoints, known := p.journeys[patches]
	if known || patches[0] == patches[1] {
		return waypoints
	}
	last := p.search(m, patches, sectorCentre(start), sectorCentre(goal))
	leg := legTiles * m.costs.straight
	for at, next := last, p.visits[last].distance; at >= 0; at = p.visits[at].before {
		if distance := p.visits[at].distance; distance >= leg && next-distance >= leg {
			waypoints, next = append(waypoints, m.sectors.gates[at].tile), distance
		}
	}
	slices.Reverse(waypoints)
	if p.journeys == nil || len(p.journeys) == journeysKept {
		p.journeys = map[[2]int32][]Tile{}
	}
	p.journeys[patches] = waypoints
	return waypoints
}

// search is A* from gate to gate, which takes the way across a patch to be free.
// It returns the gate by which to enter the last patch.
func (p *planner) search(m *Map, patches [2]int32, start, goal Tile) int32 {
	s := m.sectors
	if p.visits == nil {
		p.visits = make([]visit, len(s.gates))
	}
	for _, g := range p.visited {
		p.visits[g] = visit{}
	}
	p.visited, p.frontier = p.visited[:0], p.frontier[:0]

	target := boxOf(goal)
	// Of equally long ways, the one along the straight line has the most freedom
	// to pass obstacles at no cost. A slight toll for straying finds it.
	dx, dy := int(goal.X-start.X), int(goal.Y-start.Y)
	toll := func(t Tile) int64 {
		return int64(abs(dx*int(t.Y-start.Y)-dy*int(t.X-start.X)) / (16*max(abs(dx), abs(dy)) + 1))
	}
	cross := func(patch int32, from Tile, distance int64, before int32) {
		origin := boxOf(from)
		for _, g := range s.gatesOf[patch] {
			t, v := s.gates[g].tile, &p.visits[g]
			if v.distance == 0 {
				p.visited, v.distance = append(p.visited, g), math.MaxInt64
			}
			if d := distance + m.costs.octile(t, &origin) + toll(t); d < v.distance {
				v.distance, v.before = d, before
				p.frontier.push(uint64(d+m.costs.octile(t, &target))<<gateBits | uint64(g))
			}
		}
	}
	cross(patches[0], start, 1, -1)
	for {
		at := int32(p.frontier.pop() & (1<<gateBits - 1))
		g, v := s.gates[at], &p.visits[at]
		if slices.Contains(g.patches[:], patches[1]) {
			return at
		}
		if !v.expanded {
			v.expanded = true
			cross(g.patches[0], g.tile, v.distance, at)
			cross(g.patches[1], g.tile, v.distance, at)
		}
	}
}
