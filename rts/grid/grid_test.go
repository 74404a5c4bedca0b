package grid

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/percentile"
)

func drawn(t testing.TB, picture string) *Map {
	t.Helper()
	rows := strings.Fields(picture)
	m, err := FromRows(len(rows[0]), rows)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// scattered makes a map with percent of its squares blocked, each grain tiles wide.
func scattered(t testing.TB, r *rand.Rand, width, height, percent, grain int) *Map {
	t.Helper()
	blocked := make([]bool, width*height)
	for i := range blocked {
		blocked[i] = r.IntN(100) < percent
	}
	m, err := New(width, height, func(t Tile) bool { return blocked[int(t.Y)/grain*width+int(t.X)/grain] })
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func anyTile(r *rand.Rand, m *Map) Tile {
	return Tile{int16(r.IntN(m.Width())), int16(r.IntN(m.Height()))}
}

// legal restates the rule of movement from Open alone.
func legal(m *Map, a, b Tile) bool {
	return max(abs(int(a.X-b.X)), abs(int(a.Y-b.Y))) == 1 &&
		m.Open(a) && m.Open(b) && m.Open(Tile{a.X, b.Y}) && m.Open(Tile{b.X, a.Y})
}

func stepLength(a, b Tile) float64 { return math.Hypot(float64(a.X-b.X), float64(a.Y-b.Y)) }

// flood finds real distances by plain relaxation, sharing nothing with the search.
func flood(m *Map, from Tile) map[Tile]float64 {
	distance := map[Tile]float64{from: 0}
	for queue := []Tile{from}; len(queue) > 0; queue = queue[1:] {
		for d := range NoDirection {
			a, b := queue[0], queue[0].Step(d)
			if old, seen := distance[b]; legal(m, a, b) && (!seen || distance[a]+stepLength(a, b) < old-1e-9) {
				distance[b] = distance[a] + stepLength(a, b)
				queue = append(queue, b)
			}
		}
	}
	return distance
}

func pathsOf(f *Finder, from, to []Tile) [][]Tile {
	var paths [][]Tile
	f.Paths(from, to, func(_ int, path []Tile) { paths = append(paths, slices.Clone(path)) })
	return paths
}

func TestPathsAreLegalAndShortest(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for round := range 400 {
		m := scattered(t, r, 1+r.IntN(36), 1+r.IntN(36), r.IntN(45), 1+r.IntN(3))
		f, from := NewFinder(m), anyTile(r, m)
		distance := flood(m, from)
		for range 12 {
			to := Tile{int16(r.IntN(m.Width()+6) - 3), int16(r.IntN(m.Height()+6) - 3)}
			want := from
			for tile := range distance {
				if gain := stepLength(want, to) - stepLength(tile, to); gain > 1e-9 || gain > -1e-9 && tile.before(want) {
					want = tile
				}
			}
			if _, reached := distance[to]; m.Connected(from, to) != (reached && m.Open(from)) {
				t.Fatalf("round %d: Connected(%v, %v) is wrong", round, from, to)
			}
			at, length := from, 0.0
			for _, next := range pathsOf(f, []Tile{from}, []Tile{to})[0] {
				if !legal(m, at, next) {
					t.Fatalf("round %d: illegal step from %v to %v", round, at, next)
				}
				at, length = next, length+stepLength(at, next)
			}
			if at != want || math.Abs(length-distance[want]) > 1e-6 {
				t.Fatalf("round %d: from %v to %v: reached %v in %v, want %v in %v", round, from, to, at, length, want, distance[want])
			}
		}
	}
}

func TestPathDependsOnlyOnItsEnds(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for round := range 150 {
		m := scattered(t, r, 60+r.IntN(100), 60+r.IntN(100), r.IntN(38), 1+r.IntN(2)*r.IntN(8))
		together, alone := NewFinder(m), NewFinder(m)
		var from, to []Tile
		for range 1 + r.IntN(3) {
			start, n := anyTile(r, m), 1+r.IntN(20)
			to = together.Formation(to, start, anyTile(r, m), n)
			from = together.Formation(from, start, start, n)
			for range r.IntN(2) * r.IntN(n) {
				from[len(from)-1-r.IntN(n)] = anyTile(r, m)
			}
		}
		for i, path := range pathsOf(together, from, to) {
			if want := pathsOf(alone, from[i:i+1], to[i:i+1])[0]; !slices.Equal(path, want) {
				t.Fatalf("round %d: from %v to %v in a group:\n%v\nalone:\n%v", round, from[i], to[i], path, want)
			}
		}
	}
}

func TestTiesGoToFewTurns(t *testing.T) {
	m := drawn(t, `
		........
		.#......
		........
		........`)
	got := pathsOf(NewFinder(m), []Tile{{2, 0}, {0, 0}}, []Tile{{7, 2}, {7, 3}})
	want := [][]Tile{
		{{3, 1}, {4, 2}, {5, 2}, {6, 2}, {7, 2}},
		{{1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 1}, {6, 2}, {7, 3}},
	}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCanStep(t *testing.T) {
	m := scattered(t, rand.New(rand.NewPCG(3, 3)), 12, 9, 30, 1)
	for i := range 16 * 13 * 25 {
		a := Tile{int16(i%16 - 2), int16(i/16%13 - 2)}
		b := Tile{a.X + int16(i/208%5-2), a.Y + int16(i/1040-2)}
		if m.CanStep(a, b) != legal(m, a, b) {
			t.Fatalf("CanStep(%v, %v) = %v", a, b, m.CanStep(a, b))
		}
	}
}

func TestFormation(t *testing.T) {
	m := drawn(t, `
		...#..
		...#..
		...###`)
	f := NewFinder(m)
	for _, c := range []struct {
		name     string
		from, to Tile
		want     []Tile
	}{
		{"nearest first", Tile{0, 0}, Tile{1, 1}, []Tile{{1, 1}, {1, 0}, {0, 1}, {2, 1}, {1, 2}, {0, 0}}},
		{"beyond a wall", Tile{0, 0}, Tile{5, 0}, []Tile{{2, 0}, {1, 0}, {2, 1}}},
		{"small region", Tile{4, 0}, Tile{4, 0}, []Tile{{4, 0}, {5, 0}, {4, 1}, {5, 1}, {4, 0}, {5, 0}}},
		{"inside a wall", Tile{3, 0}, Tile{0, 0}, []Tile{{3, 0}, {3, 0}}},
	} {
		if got := f.Formation([]Tile{{9, 9}}, c.from, c.to, len(c.want)); !slices.Equal(got[1:], c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got[1:], c.want)
		}
	}
	if tile, size := m.Mainland(); tile != (Tile{0, 0}) || size != 9 {
		t.Errorf("Mainland() = %v, %d", tile, size)
	}
}

func TestSteadyUseAllocatesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	m := scattered(t, r, 64, 64, 15, 1)
	mainland, _ := m.Mainland()
	f := NewFinder(m)
	var from, to []Tile
	order := func() {
		from = f.Formation(from[:0], mainland, anyTile(r, m), 25)
		to = f.Formation(to[:0], mainland, anyTile(r, m), 25)
		f.Paths(from, to, func(int, []Tile) {})
	}
	for range 500 {
		order()
	}
	if n := testing.AllocsPerRun(500, order); n != 0 {
		t.Errorf("%v allocations an order", n)
	}
}

func TestMemoIsBoundedAndFaithful(t *testing.T) {
	var m pathCache
	endsOf := func(i int) ends { return ends{Tile{int16(i), 0}, Tile{0, int16(i)}} }
	pathOf := func(i int) []Tile { return slices.Repeat([]Tile{{int16(i), 1}}, 1+i%5) }
	const total = 3*cachedPaths + 10
	for i := range total {
		m.add(endsOf(i), pathOf(i))
	}
	for i := range total {
		got := m.find(endsOf(i))
		if i >= total-cachedPaths && !slices.Equal(got, pathOf(i)) || i < total-2*cachedPaths && got != nil {
			t.Fatalf("path %d of %d is %v", i, total, got)
		}
	}
}

// A corridor that winds over the whole map is the longest path that costs must hold.
func TestLongestPath(t *testing.T) {
	const side = 1023
	m, err := New(side, side, func(t Tile) bool { return t.Y%2 == 1 && t.X != (side-1)*(1-t.Y/2%2) })
	if err != nil {
		t.Fatal(err)
	}
	if path := pathsOf(NewFinder(m), []Tile{{0, 0}}, []Tile{{0, side - 1}})[0]; len(path) != m.OpenTiles()-1 {
		t.Errorf("%d steps through %d tiles", len(path), m.OpenTiles())
	}
	for _, open := range []int64{1, 512 * 512, MaxSide * MaxSide} {
		if c := costsFor(int(open)); c.diagonal*(open+1) > math.MaxUint32 || 2*c.diagonal>>c.bucketShift+2 > ringSize {
			t.Errorf("with %d open tiles, costs %+v overflow a distance or the queue", open, c)
		}
	}
}

// BenchmarkOrder finds the paths of one order: 25 units to a random place on a
// 512 x 512 map with a tenth blocked.
func BenchmarkOrder(b *testing.B) {
	for _, way := range []string{"together", "singly", "scattered"} {
		b.Run(way, func(b *testing.B) {
			r := rand.New(rand.NewPCG(5, 5))
			m := scattered(b, r, 512, 512, 10, 1)
			mainland, _ := m.Mainland()
			f, ignore := NewFinder(m), func(int, []Tile) {}
			var from, to []Tile
			var times []time.Duration
			for b.Loop() {
				from = f.Formation(from[:0], mainland, anyTile(r, m), 25)
				for i := 0; i < len(from) && way == "scattered"; i++ {
					from[i] = m.Nearest(mainland, anyTile(r, m))
				}
				start := time.Now()
				to = f.Formation(to[:0], mainland, anyTile(r, m), len(from))
				if way == "singly" {
					for i := range from {
						f.Paths(from[i:i+1], to[i:i+1], ignore)
					}
				} else {
					f.Paths(from, to, ignore)
				}
				times = append(times, time.Since(start))
			}
			b.ReportMetric(float64(percentile.Of(times, 90)), "p90-ns")
			b.ReportMetric(float64(percentile.Of(times, 99)), "p99-ns")
		})
	}
}
