package main

import (
	"math"
	"slices"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

// A reference is a map's rows as the file has them. It judges paths and rows by
// the benchmark's published rules, and shares no logic with package grid.
type reference []string

func readReference(text string) reference {
	words := strings.Fields(strings.ToUpper(text))
	return words[slices.Index(words, "MAP")+1:]
}

func (r reference) open(t grid.Tile) bool {
	return t.Y >= 0 && int(t.Y) < len(r) && t.X >= 0 && int(t.X) < len(r[t.Y]) && strings.IndexByte(".GS", r[t.Y][t.X]) >= 0
}

// step returns the length of one step, which is infinite if it is illegal.
func (r reference) step(a, b grid.Tile) float64 {
	length := math.Hypot(float64(b.X-a.X), float64(b.Y-a.Y))
	if length >= 2 || !r.open(b) || !r.open(grid.Tile{X: a.X, Y: b.Y}) || !r.open(grid.Tile{X: b.X, Y: a.Y}) {
		return math.Inf(1)
	}
	return length
}

// shortest relaxes every step until no distance improves.
func (r reference) shortest(from, to grid.Tile) float64 {
	distance := make([][]float64, len(r))
	for y, row := range r {
		distance[y] = slices.Repeat([]float64{math.Inf(1)}, len(row))
	}
	distance[from.Y][from.X] = 0
	for queue := []grid.Tile{from}; len(queue) > 0; queue = queue[1:] {
		for i := range int16(9) {
			a := queue[0]
			b := grid.Tile{X: a.X + i%3 - 1, Y: a.Y + i/3 - 1}
			if through := distance[a.Y][a.X] + r.step(a, b); r.open(b) && through < distance[b.Y][b.X]-1e-9 {
				distance[b.Y][b.X] = through
				queue = append(queue, b)
			}
		}
	}
	return distance[to.Y][to.X]
}
