package grid

import (
	"bytes"
	"math"
	"sort"
)

// A run is a stretch of open tiles in one row, from left to right inclusive.
type run struct{ y, left, right int16 }

// regions divides a map into its connected parts. It stores runs, not tiles,
// which keeps it small and lets a query skip a whole row at a time. A diagonal
// step needs both tiles beside it open, so two runs are joined exactly when one
// lies directly above the other.
type regions struct {
	// side is that of the squares which no region leaves. It is a power of two.
	side     int
	runs     []run   // in reading order
	rowEnd   []int32 // for each row, the index in runs after its last
	region   []int32 // for each run
	byRegion []int32 // indexes of runs, region by region, in reading order within each
	first    []int32 // for each region, where it starts in byRegion; then the total
}

// addRow takes a row of 1 for open and 0 for blocked, which ends in a 0.
func (r *regions) addRow(open []uint8) {
	for x := 0; x < len(open); x++ {
		if open[x] == 0 {
			continue
		}
		left := x
		x = min(x+bytes.IndexByte(open[x:], 0)-1, x|(r.side-1))
		r.runs = append(r.runs, run{int16(len(r.rowEnd)), int16(left), int16(x)})
	}
	r.rowEnd = append(r.rowEnd, int32(len(r.runs)))
}

func (r *regions) row(y int) (start, end int32) {
	if y > 0 {
		start = r.rowEnd[y-1]
	}
	return start, r.rowEnd[y]
}

// label numbers the regions, once every row has been added.
func (r *regions) label() {
	r.region = r.join()
	count := int32(0)
	for i, parent := range r.region {
		if int(parent) == i {
			r.region[i] = count
			count++
		} else {
			r.region[i] = r.region[parent]
		}
	}
	r.first = make([]int32, count+1)
	for _, region := range r.region {
		r.first[region]++
	}
	for i := range count {
		r.first[i+1] += r.first[i]
	}
	r.byRegion = make([]int32, len(r.runs))
	for i := len(r.runs) - 1; i >= 0; i-- {
		r.first[r.region[i]]--
		r.byRegion[r.first[r.region[i]]] = int32(i)
	}
}

// join returns a union-find forest over the runs, in which no run's parent comes after it.
func (r *regions) join() []int32 {
	parent := make([]int32, len(r.runs))
	for i := range parent {
		parent[i] = int32(i)
	}
	root := func(i int32) int32 {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	for y := 1; y < len(r.rowEnd); y++ {
		if y%r.side == 0 {
			continue
		}
		upper, upperEnd := r.row(y - 1)
		lower, lowerEnd := r.row(y)
		for upper < upperEnd && lower < lowerEnd {
			u, l := r.runs[upper], r.runs[lower]
			if u.left <= l.right && l.left <= u.right {
				a, b := root(upper), root(lower)
				parent[max(a, b)] = min(a, b)
			}
			if u.right < l.right {
				upper++
			} else {
				lower++
			}
		}
	}
	return parent
}

// of returns the region of an open tile.
func (r *regions) of(t Tile) int32 {
	start, end := r.row(int(t.Y))
	row := r.runs[start:end]
	return r.region[int(start)+sort.Search(len(row), func(i int) bool { return row[i].right >= t.X })]
}

func (r *regions) members(region int32) []int32 {
	return r.byRegion[r.first[region]:r.first[region+1]]
}

// nearest looks at two runs in each of the region's rows, working outward from
// the row of to until no further row can hold a nearer tile.
func (r *regions) nearest(region int32, to Tile) Tile {
	members := r.members(region)
	var best Tile
	bestSquare := int64(math.MaxInt64)
	square := func(a, b int16) int64 { return (int64(a) - int64(b)) * (int64(a) - int64(b)) }
	visit := func(y int16) {
		after := sort.Search(len(members), func(i int) bool {
			run := r.runs[members[i]]
			return run.y > y || run.y == y && run.right >= to.X
		})
		for _, i := range members[max(after-1, 0):min(after+1, len(members))] {
			run := r.runs[i]
			t := Tile{max(run.left, min(to.X, run.right)), run.y}
			if s := square(t.X, to.X) + square(t.Y, to.Y); s < bestSquare || s == bestSquare && t.before(best) {
				best, bestSquare = t, s
			}
		}
	}
	top, bottom := r.runs[members[0]].y, r.runs[members[len(members)-1]].y
	middle := max(top, min(to.Y, bottom))
	for y := middle; y >= top && square(y, to.Y) <= bestSquare; y-- {
		visit(y)
	}
	for y := middle + 1; y <= bottom && square(y, to.Y) <= bestSquare; y++ {
		visit(y)
	}
	return best
}

// before reports whether t comes first in reading order.
func (t Tile) before(u Tile) bool { return t.Y < u.Y || t.Y == u.Y && t.X < u.X }

func (r *regions) largest() (tile Tile, size int) {
	for region := range int32(len(r.first) - 1) {
		members, tiles := r.members(region), 0
		for _, i := range members {
			tiles += int(r.runs[i].right-r.runs[i].left) + 1
		}
		if tiles > size {
			tile, size = Tile{r.runs[members[0]].left, r.runs[members[0]].y}, tiles
		}
	}
	return tile, size
}
