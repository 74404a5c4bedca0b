package rts

import "github.com/rtsmeasure/rtsmeasure/rts/grid"

// Lengths are in 1/256 of a tile.
const (
	TileShift = 8
	TileSize  = 1 << TileShift
)

// Vec is a position, or a velocity per tick.
type Vec struct{ X, Y int32 }

// Centre returns the position in the middle of a tile.
func Centre(t grid.Tile) Vec {
	return Vec{int32(t.X)*TileSize + TileSize/2, int32(t.Y)*TileSize + TileSize/2}
}

// Tile returns the tile that holds the position.
func (v Vec) Tile() grid.Tile {
	return grid.Tile{X: int16(v.X >> TileShift), Y: int16(v.Y >> TileShift)}
}

// Add returns v + w.
func (v Vec) Add(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y} }

// Sub returns v − w.
func (v Vec) Sub(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y} }

// Dot returns the dot product.
func (v Vec) Dot(w Vec) int64 { return int64(v.X)*int64(w.X) + int64(v.Y)*int64(w.Y) }

// IsZero reports whether both parts are zero.
func (v Vec) IsZero() bool { return v == Vec{} }

// Scale returns v × num / den, rounded to the nearest and alike in every
// direction. den is positive.
func (v Vec) Scale(num, den int64) Vec {
	return Vec{int32(DivideRounded(int64(v.X)*num, den)), int32(DivideRounded(int64(v.Y)*num, den))}
}

// DivideRounded returns n / d rounded to the nearest, and a half away from zero. d is positive.
func DivideRounded(n, d int64) int64 {
	if n < 0 {
		return (n - d/2) / d
	}
	return (n + d/2) / d
}
