package sight_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/sight"
)

func TestAgreesWithLookingAtEveryUnit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	rules := &rts.Rules{Kinds: []rts.Kind{{Sight: 0}, {Sight: 300}, {Sight: rts.DefaultSight}, {Sight: 2048}, {Sight: 9000}}}
	anywhere := func() rts.Vec { return rts.Vec{X: random.Int32N(60_000) - 5000, Y: random.Int32N(60_000) - 5000} }
	var field sight.Field
	var watch sight.Watch
	seen := 0
	const rounds, looks = 200, 200
	for range rounds {
		units := make([]rts.Unit, random.IntN(40))
		for i := range units {
			units[i] = rts.Unit{Kind: rts.KindID(random.IntN(len(rules.Kinds))), Pos: anywhere()}
		}
		field.Reset(rules, units)
		watch.Reset(rules, units)
		for i := range looks {
			pos := anywhere()
			if i < len(units) {
				// On the rim, or one step past it.
				pos = units[i].Pos.Add(rts.Vec{X: -rules.Kinds[units[i].Kind].Sight - random.Int32N(2)})
			}
			want := slices.ContainsFunc(units, func(u rts.Unit) bool {
				d, radius := pos.Sub(u.Pos), int64(rules.Kinds[u.Kind].Sight)
				return d.Dot(d) <= radius*radius
			})
			if field.Sees(pos) != want || watch.Sees(pos) != want {
				t.Fatalf("Sees(%v) is not %v among %v", pos, want, units)
			}
			if want {
				seen++
			}
		}
	}
	if seen < rounds*looks/10 || seen > rounds*looks*9/10 {
		t.Errorf("%d positions were seen: too one-sided a test", seen)
	}
}

// Crowds make a watch turn to its tree, which scattered units never do.
func TestAWatchAgreesWithAFieldInCrowds(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	rules := &rts.Rules{Kinds: []rts.Kind{{Sight: 0}, {Sight: 2100}, {Sight: 2200}, {Sight: rts.MaxSight}}}
	var field sight.Field
	var watch sight.Watch
	seen := 0
	const rounds, looks = 60, 1000
	for round := range rounds {
		centre := []int32{0, 10_000, 1 << 30}[round%3]
		near := func(spread int32) rts.Vec {
			return rts.Vec{X: centre + random.Int32N(2*spread) - spread, Y: centre + random.Int32N(2*spread) - spread}
		}
		units := make([]rts.Unit, 500)
		spread := int32(1) << random.IntN(12)
		for i := range units {
			units[i] = rts.Unit{Kind: rts.KindID(random.IntN(3)), Pos: near(spread)}
		}
		units[0] = rts.Unit{Kind: 3, Pos: rts.Vec{X: centre - rts.MaxSight - 2000, Y: centre}}
		units[1].Pos = rts.Vec{X: math.MinInt32, Y: math.MaxInt32}
		field.Reset(rules, units)
		watch.Reset(rules, units)
		for range looks {
			pos := near(spread + 3000)
			want := field.Sees(pos)
			if watch.Sees(pos) != want {
				t.Fatalf("round %d: Sees(%v) is not %v", round, pos, want)
			}
			if want {
				seen++
			}
		}
	}
	if seen < rounds*looks/10 || seen > rounds*looks*9/10 {
		t.Errorf("%d positions were seen: too one-sided a test", seen)
	}
}

// A client asks more than its server does, and the two must agree.
func TestAWatchDoesNotDependOnEarlierQuestions(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	rules := &rts.Rules{Kinds: []rts.Kind{{Sight: rts.DefaultSight}}}
	number := func() int32 { return []int32{0, 1 << 30, math.MaxInt32}[random.IntN(3)] + random.Int32N(4000) - 2000 }
	var field sight.Field
	var watch sight.Watch
	for range 200 {
		// Most stand at the origin. They make the tables too large to wrap as distances do.
		units := make([]rts.Unit, 300)
		for i := range random.IntN(20) {
			units[i].Pos = rts.Vec{X: number(), Y: number()}
		}
		field.Reset(rules, units)
		watch.Reset(rules, units)
		for range 1000 {
			if pos := (rts.Vec{X: number(), Y: number()}); watch.Sees(pos) != field.Sees(pos) {
				t.Fatalf("a watch and a field disagree on %v among %v", pos, units)
			}
		}
	}
}
