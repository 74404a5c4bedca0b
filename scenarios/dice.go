package scenarios

import (
	"math/bits"
	"math/rand/v2"
	"time"
)

// dice is one stream of random numbers. It takes only raw output from PCG and
// does the rest in integers, so no CPU or release of Go can change a match.
//
// The map, each group and each series of clicks has a stream of its own. Asking
// for more of one, such as a longer match, therefore leaves the others alone.
type dice struct{ source *rand.PCG }

type purpose uint64

const (
	forMap purpose = iota
	forPlacement
	forClicks
)

func newDice(seed uint64, purpose purpose, indexes ...int) dice {
	stream := scramble(uint64(purpose))
	for _, i := range indexes {
		stream = scramble(stream + uint64(i))
	}
	return dice{rand.NewPCG(scramble(seed), scramble(seed^stream))}
}

// scramble is a step of SplitMix64. It keeps neighbouring seeds' streams unrelated.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// part returns n × fraction / 2⁶⁴.
func part(n int64, fraction uint64) int64 {
	high, _ := bits.Mul64(uint64(n), fraction)
	return int64(high)
}

// index returns a number from 0 to n-1.
func (d dice) index(n int) int { return int(part(int64(n), d.source.Uint64())) }

// uniform returns a time from 0 to just under limit.
func (d dice) uniform(limit time.Duration) time.Duration {
	return time.Duration(part(int64(limit), d.source.Uint64()))
}

// exponential returns the gap between two events of a Poisson process, by von
// Neumann's method, which needs no logarithm: a fraction x starts a falling run of
// odd length with probability exp(-x).
func (d dice) exponential(mean time.Duration) time.Duration {
	for whole := time.Duration(0); ; whole += mean {
		fraction := d.source.Uint64()
		odd := true
		for last, next := fraction, d.source.Uint64(); next < last; last, next = next, d.source.Uint64() {
			odd = !odd
		}
		if odd {
			return whole + time.Duration(part(int64(mean), fraction))
		}
	}
}

// A deck deals the items of a list in random order, and leaves the list as it is.
type deck[T any] struct {
	items []T
	// moved has, by index, the last items that took the places of those dealt.
	moved map[int]T
}

func newDeck[T any](items []T) *deck[T] { return &deck[T]{items, map[int]T{}} }

func (d *deck[T]) isEmpty() bool { return len(d.items) == 0 }

func (d *deck[T]) deal(dice dice) T {
	i, last := dice.index(len(d.items)), len(d.items)-1
	item := d.at(i)
	d.moved[i], d.items = d.at(last), d.items[:last]
	return item
}

func (d *deck[T]) at(i int) T {
	if item, found := d.moved[i]; found {
		return item
	}
	return d.items[i]
}
