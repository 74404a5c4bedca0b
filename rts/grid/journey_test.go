package grid

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// maze makes a map with one way between any two of its rooms, which like its
// walls are grain tiles wide.
func maze(t testing.TB, r *rand.Rand, width, height, grain int) *Map {
	t.Helper()
	open := map[Tile]bool{{}: true}
	for trail := []Tile{{}}; len(trail) > 0; {
		at, depth := trail[len(trail)-1], len(trail)
		for _, quarter := range r.Perm(4) {
			door := at.Step(Direction(2 * quarter))
			room := door.Step(Direction(2 * quarter))
			if room.X >= 0 && room.Y >= 0 && int(room.X)*grain < width && int(room.Y)*grain < height && !open[room] {
				open[door], open[room], trail = true, true, append(trail, room)
				break
			}
		}
		if len(trail) == depth {
			trail = trail[:depth-1]
		}
	}
	m, err := New(width, height, func(t Tile) bool { return !open[Tile{t.X / int16(grain), t.Y / int16(grain)}] })
	if err != nil {
		t.Fatal(err)
	}
	return m
}

type terrain struct {
	name string
	make func(t testing.TB, r *rand.Rand, width, height int) *Map
}

var terrains = []terrain{
	{"rocks", func(t testing.TB, r *rand.Rand, w, h int) *Map { return scattered(t, r, w, h, 10, 1) }},
	{"thicket", func(t testing.TB, r *rand.Rand, w, h int) *Map { return scattered(t, r, w, h, 35, 1) }},
	{"lakes", func(t testing.TB, r *rand.Rand, w, h int) *Map { return scattered(t, r, w, h, 30, 50) }},
	{"maze", func(t testing.TB, r *rand.Rand, w, h int) *Map { return maze(t, r, w, h, 11) }},
}

func lengthOf(t testing.TB, m *Map, at Tile, path []Tile) (length float64, end Tile) {
	for _, next := range path {
		if !legal(m, at, next) {
			t.Fatalf("illegal step from %v to %v", at, next)
		}
		at, length = next, length+stepLength(at, next)
	}
	return length, at
}

// excess returns the share by which a path is longer than the shortest.
func excess(t testing.TB, f *Finder, from, to Tile) float64 {
	length, end := lengthOf(t, f.m, from, pathsOf(f, []Tile{from}, []Tile{to})[0])
	if want := f.m.Nearest(from, to); end != want {
		t.Fatalf("the path from %v to %v ends on %v", from, want, end)
	}
	var least float64
	f.shortest([]Tile{from}, []Tile{end}, func(_ int, path []Tile) { least, _ = lengthOf(t, f.m, from, path) })
	return (length - least) / max(least, 1)
}

func TestJourneysAreLegalAndNearlyShortest(t *testing.T) {
	for _, terrain := range terrains {
		r := rand.New(rand.NewPCG(6, 6))
		// Neither side is a whole number of sectors.
		m := terrain.make(t, r, 1501, 700)
		f, sum := NewFinder(m), 0.0
		mainland, _ := m.Mainland()
		const rounds = 30
		for range rounds {
			sum += excess(t, f, m.Nearest(mainland, anyTile(r, m)), anyTile(r, m))
			excess(t, f, anyTile(r, m), anyTile(r, m))
		}
		if mean := sum / rounds; mean > 0.1 || len(f.journeys.journeys) == 0 {
			t.Errorf("%s: %d journeys were planned, on average %.1f%% too long", terrain.name, len(f.journeys.journeys), 100*mean)
		}
	}
}

func TestPathsStayShortestWhereTheyAreCheap(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	atLimit, large := NewFinder(scattered(t, r, 2048, ShortestUpTo/2048, 10, 1)), NewFinder(scattered(t, r, 2048, 600, 10, 1))
	for range 20 {
		from := anyTile(r, atLimit.m)
		if e := excess(t, atLimit, from, anyTile(r, atLimit.m)); e != 0 {
			t.Errorf("at the limit, a path from %v is %.1f%% too long", from, 100*e)
		}
		near := Tile{from.X + int16(r.IntN(300)-150), from.Y + int16(r.IntN(300)-150)}
		if e := excess(t, large, from, near); e != 0 {
			t.Errorf("over the limit, the path from %v to %v is %.1f%% too long", from, near, 100*e)
		}
	}
}

func TestJourneyDependsOnlyOnItsEnds(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 8))
	m := scattered(t, r, 1501, 700, 20, 3)
	together := NewFinder(m)
	var from, to []Tile
	for len(from) <= journeysAtOnce {
		start, n := anyTile(r, m), 1+r.IntN(60)
		from, to = together.Formation(from, start, start, n), together.Formation(to, start, anyTile(r, m), n)
	}
	paths, alone := pathsOf(together, from, to), NewFinder(m)
	for _, i := range r.Perm(len(paths)) {
		if want := pathsOf(alone, from[i:i+1], to[i:i+1])[0]; !slices.Equal(paths[i], want) {
			t.Fatalf("from %v to %v in a group:\n%v\nalone:\n%v", from[i], to[i], paths[i], want)
		}
	}
}

// BenchmarkJourney finds the paths of an order to 25 units on the largest map,
// with waypoints and without, and reports what the waypoints add to their length.
func BenchmarkJourney(b *testing.B) {
	for _, terrain := range terrains {
		m := terrain.make(b, rand.New(rand.NewPCG(9, 9)), MaxSide, MaxSide)
		mainland, _ := m.Mainland()
		for _, waypoints := range []bool{true, false} {
			b.Run(fmt.Sprintf("%s/waypoints=%t", terrain.name, waypoints), func(b *testing.B) {
				r, f := rand.New(rand.NewPCG(10, 10)), NewFinder(m)
				find := f.shortest
				if waypoints {
					find = f.Paths
				}
				tiles := 0.0
				for b.Loop() {
					from, to := f.Formation(nil, mainland, anyTile(r, m), 25), f.Formation(nil, mainland, anyTile(r, m), 25)
					find(from, to, func(i int, path []Tile) {
						if i == 0 {
							length, _ := lengthOf(b, m, from[0], path)
							tiles += length
						}
					})
				}
				b.ReportMetric(tiles/float64(b.N), "tiles")
			})
		}
	}
}

// BenchmarkNew builds the largest map, with a tenth blocked.
func BenchmarkNew(b *testing.B) {
	m := scattered(b, rand.New(rand.NewPCG(11, 11)), MaxSide, MaxSide, 10, 1)
	for b.Loop() {
		if _, err := New(MaxSide, MaxSide, func(t Tile) bool { return !m.open.has(m.index(t)) }); err != nil {
			b.Fatal(err)
		}
	}
}
