package grid

import (
	"bytes"
	"math"
	"math/bits"
)

// A search is a resumable A* from one tile. It expands tiles a bucket of the
// queue at a time, and expands again the rare tile whose distance improves within
// a bucket. Once a bucket is done, every tile whose distance plus estimate lies
// in it or before it has its exact distance.
type search struct {
	m *Map
	// nearness is MaxUint32 less each tile's distance. Zero then means unreached,
	// so the pages that no search visits are never touched.
	nearness []uint32
	dirty    []byte // 1 for each chunk of nearness to be wiped before the next search
	queue    queue
	// The estimate of the way left is the octile distance to target. With a guide
	// it is at least the guide's distance less the guide's distance to the goal,
	// by the triangle inequality.
	target      box
	guide       *search
	guideAtGoal int64
}

const chunkShift = 5

// onward[d][moves] holds the moves worth trying from a tile that was entered in
// direction d. Any other neighbour is reached as soon or sooner by a path that
// takes its diagonal steps earlier: the pruning rule of jump-point search.
var onward = func() (table [9][256]uint8) {
	for all := range 256 {
		moves := uint8(all)
		table[NoDirection][moves] = moves
		for d := range NoDirection {
			turn := func(eighths int) uint8 { return bits.RotateLeft8(1<<d, eighths) }
			worthwhile := turn(0)
			for _, side := range []int{-1, 1} {
				if d.Diagonal() {
					worthwhile |= turn(side)
				} else if moves&turn(3*side) == 0 {
					worthwhile |= turn(side) | turn(2*side)
				}
			}
			table[d][moves] = moves & worthwhile
		}
	}
	return table
}()

// start forgets the last search and begins another.
func (s *search) start(origin Tile, target box, guide *search, guideAtGoal int64) {
	s.target, s.guide, s.guideAtGoal = target, guide, guideAtGoal
	if s.nearness == nil {
		s.dirty = make([]byte, len(s.m.moves)>>chunkShift+1)
		s.nearness = make([]uint32, len(s.dirty)<<chunkShift)
	}
	for chunk := 0; ; chunk++ {
		clean := bytes.IndexByte(s.dirty[chunk:], 1)
		if clean < 0 {
			break
		}
		chunk += clean
		s.dirty[chunk] = 0
		*(*[1 << chunkShift]uint32)(s.nearness[chunk<<chunkShift:]) = [1 << chunkShift]uint32{}
	}
	i := s.m.index(origin)
	s.nearness[i], s.dirty[i>>chunkShift] = math.MaxUint32, 1
	s.queue.reset(s.estimate(origin) >> s.m.costs.bucketShift)
	s.queue.push(s.queue.bucket, origin, math.MaxUint32, NoDirection)
}

// aim begins a search from origin toward target.
func (s *search) aim(origin Tile, target box) { s.start(origin, target, nil, 0) }

// follow begins a search from origin to goal with the help of guide, a search
// whose target holds origin. The nearer goal is to a shortest path from origin to
// the guide's own origin, the fewer tiles are expanded.
func (s *search) follow(origin, goal Tile, guide *search) {
	guide.reach(origin)
	guide.reach(goal)
	s.start(origin, boxOf(goal), guide, guide.distance(goal))
}

func (s *search) estimate(t Tile) int64 {
	estimate := s.m.costs.octile(t, &s.target)
	if s.guide != nil {
		return max(estimate, s.guide.distance(t)-s.guideAtGoal)
	}
	return estimate
}

// distance returns the best length yet found from the origin to t.
func (s *search) distance(t Tile) int64 { return int64(^s.nearness[s.m.index(t)]) }

// settled is the length below which distance plus estimate proves a distance exact.
func (s *search) settled() int64 { return s.queue.bucket << s.m.costs.bucketShift }

// reach goes on until t, which must be reachable, and every tile on a shortest
// path to it have their exact distances.
func (s *search) reach(t Tile) {
	for s.nearness[s.m.index(t)] == 0 || s.distance(t)+s.estimate(t) >= s.settled() {
		s.expandBucket()
	}
}

func (s *search) expandBucket() {
	m, q := s.m, &s.queue
	// The guide keeps far enough ahead to be exact on every tile that this bucket
	// can push: its estimate for a tile is no more than this search's distance.
	for s.guide != nil && s.guide.settled() <= s.settled()+s.guideAtGoal+2*m.costs.diagonal+1<<m.costs.bucketShift {
		s.guide.expandBucket()
	}
	for q.waiting() {
		e := q.pop()
		i := m.index(e.tile)
		if s.nearness[i] != e.nearness {
			continue
		}
		for moves := onward[e.entered][m.moves[i]]; moves != 0; moves &= moves - 1 {
			d := Direction(bits.TrailingZeros8(moves)) & 7
			next, nearness := i+m.offsets[d], e.nearness-m.costs.step[d]
			if nearness > s.nearness[next] {
				s.nearness[next], s.dirty[next>>chunkShift] = nearness, 1
				t := e.tile.Step(d)
				// This is s.estimate, which the compiler does not inline.
				estimate := m.costs.octile(t, &s.target)
				if s.guide != nil {
					estimate = max(estimate, int64(^s.guide.nearness[next])-s.guideAtGoal)
				}
				q.push((int64(^nearness)+estimate)>>m.costs.bucketShift, t, nearness, d)
			}
		}
	}
	q.bucket++
}

// A queue is a ring of buckets, each a stack linked through one pool of entries.
// A step raises distance plus estimate by two diagonals at most, which is fewer
// buckets than the ring has.
type queue struct {
	bucket int64 // the one being emptied
	top    [ringSize]int32
	pool   []entry // index 0 stands for none
	free   int32
}

const ringSize = 128

type entry struct {
	tile     Tile
	nearness uint32
	below    int32
	entered  Direction
}

func (q *queue) reset(bucket int64) { *q = queue{bucket: bucket, pool: append(q.pool[:0], entry{})} }

func (q *queue) waiting() bool { return q.top[q.bucket&(ringSize-1)] != 0 }

func (q *queue) push(bucket int64, t Tile, nearness uint32, entered Direction) {
	top, i := &q.top[bucket&(ringSize-1)], q.free
	if i == 0 {
		i = int32(len(q.pool))
		q.pool = append(q.pool, entry{})
	}
	q.free = q.pool[i].below
	q.pool[i] = entry{t, nearness, *top, entered}
	*top = i
}

func (q *queue) pop() entry {
	top := &q.top[q.bucket&(ringSize-1)]
	i := *top
	e := q.pool[i]
	*top, q.pool[i].below, q.free = e.below, q.free, i
	return e
}
