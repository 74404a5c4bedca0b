package grid

import (
	"math"
	"math/bits"
)

// costs are the lengths of a straight step and a diagonal one. Their ratio is a
// convergent of √2, so they rank two paths exactly as real lengths do whenever
// the paths' counts of diagonal steps differ by less than straight.
type costs struct {
	straight, diagonal int64
	step               [8]uint32 // by direction
	// bucketShift turns a length into its bucket of the queue. There are from
	// 16 to 32 buckets to a straight step.
	bucketShift uint
}

// costsFor returns the finest costs at which a path through every open tile
// fits in 32 bits: at least 5741:8119 up to 512 x 512 tiles, and 169:239 on the
// largest map.
func costsFor(openTiles int) costs {
	c := costs{straight: 169, diagonal: 239}
	for c.straight < MaxSide*MaxSide/64 && (2*c.straight+c.diagonal)*int64(openTiles+2) < math.MaxUint32 {
		c.straight, c.diagonal = c.straight+c.diagonal, 2*c.straight+c.diagonal
	}
	for d := range c.step {
		c.step[d] = uint32([2]int64{c.straight, c.diagonal}[d&1])
	}
	c.bucketShift = uint(bits.Len64(uint64(c.straight))) - 5
	return c
}

// A box is a rectangle of tiles, its edges included.
type box struct{ left, top, right, bottom int64 }

func boxOf(t Tile) box { return box{int64(t.X), int64(t.Y), int64(t.X), int64(t.Y)} }

func (b box) with(t Tile) box {
	x, y := int64(t.X), int64(t.Y)
	return box{min(b.left, x), min(b.top, y), max(b.right, x), max(b.bottom, y)}
}

func (b box) side() int64  { return max(b.right-b.left, b.bottom-b.top) + 1 }
func (b box) centre() Tile { return Tile{int16((b.left + b.right) / 2), int16((b.top + b.bottom) / 2)} }

// octile returns the length of the shortest path from t into b on an empty map.
func (c *costs) octile(t Tile, b *box) int64 {
	dx := max(b.left-int64(t.X), int64(t.X)-b.right, 0)
	dy := max(b.top-int64(t.Y), int64(t.Y)-b.bottom, 0)
	return max(dx, dy)*c.straight + min(dx, dy)*(c.diagonal-c.straight)
}
