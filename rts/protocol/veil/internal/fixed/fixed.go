// Package fixed is plane geometry in integers, which gives the same results on
// every processor.
package fixed

import (
	"math"
	"math/bits"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// One is the length 1, and the sine of a right angle is Unit.
const (
	Shift     = 8
	One       = 1 << Shift
	UnitShift = 14
	Unit      = 1 << UnitShift
)

// Vec is a vector, usually in 1/[One] of a step of position.
type Vec struct{ X, Y int64 }

// Add returns v + w.
func (v Vec) Add(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y} }

// Sub returns v − w.
func (v Vec) Sub(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y} }

// Times returns v × n.
func (v Vec) Times(n int64) Vec { return Vec{v.X * n, v.Y * n} }

// Over returns v / n, rounded toward zero.
func (v Vec) Over(n int64) Vec {
	if n == 1 {
		return v
	}
	return Vec{v.X / n, v.Y / n}
}

// Scale returns v × n / 2^shift, rounded to the nearest.
func (v Vec) Scale(n int64, shift uint) Vec {
	half := int64(1) << shift >> 1
	return Vec{(v.X*n + half) >> shift, (v.Y*n + half) >> shift}
}

// Dot returns the dot product.
func (v Vec) Dot(w Vec) int64 { return v.X*w.X + v.Y*w.Y }

// Cross returns the cross product, which is positive if w is at a greater angle.
func (v Vec) Cross(w Vec) int64 { return v.X*w.Y - v.Y*w.X }

// Clamp keeps each part within a limit of zero.
func (v Vec) Clamp(limit int64) Vec { return Vec{Clamp(v.X, limit), Clamp(v.Y, limit)} }

// Reach returns the larger of the sizes of the two parts.
func (v Vec) Reach() int64 { return max(v.X, -v.X, v.Y, -v.Y) }

// Length returns the length, rounded down, of a vector whose parts are under 2³¹.
func (v Vec) Length() int64 { return Sqrt(v.Dot(v)) }

// Rotate turns a vector by the angle of a direction of length [Unit].
func (v Vec) Rotate(by Vec) Vec {
	return Vec{(v.X*by.X - v.Y*by.Y + Unit/2) >> UnitShift, (v.X*by.Y + v.Y*by.X + Unit/2) >> UnitShift}
}

// Relative returns the parts of a vector along and across a direction of length [Unit].
func (v Vec) Relative(to Vec) Vec { return v.Rotate(Vec{to.X, -to.Y}) }

// Clamp keeps a number within a limit of zero.
func Clamp(n, limit int64) int64 { return min(max(n, -limit), limit) }

// Abs returns the size of a number.
func Abs(n int64) int64 { return max(n, -n) }

// Sqrt returns the square root rounded down, and 0 for a negative number.
func Sqrt(n int64) int64 {
	if n <= 0 {
		return 0
	}
	// The processor's root is only a first guess, which is then made exact.
	root := uint64(math.Sqrt(float64(n)))
	for root*root > uint64(n) {
		root--
	}
	for (root+1)*(root+1) <= uint64(n) {
		root++
	}
	return int64(root)
}

// Angle is in 1/65,536 of a turn, from +x toward +y.
type Angle uint16

// Quarter is a right angle.
const Quarter Angle = 1 << 14

const sineShift = 6

var sines = func() (table [1<<(16-sineShift) + 1]int16) {
	// A point is turned round the circle in equal steps, with 40 bits of fraction.
	const cos, sin = 1099490929780, 6746476518
	x, y := int64(1<<40), int64(0)
	product := func(a, b int64) int64 {
		high, low := bits.Mul64(uint64(Abs(a)), uint64(b))
		return int64(high<<24|low>>40) * (a>>63 | 1)
	}
	for i := range table {
		table[i] = int16(rts.DivideRounded(y, 1<<(40-UnitShift)))
		x, y = product(x, cos)-product(y, sin), product(x, sin)+product(y, cos)
	}
	return table
}()

func (a Angle) sine() int64 {
	low, high := int64(sines[a>>sineShift]), int64(sines[a>>sineShift+1])
	return low + (high-low)*int64(a&(1<<sineShift-1))>>sineShift
}

// Direction returns the vector of length [Unit] at the angle.
func (a Angle) Direction() Vec { return Vec{(a + Quarter).sine(), a.sine()} }

// Angle returns the angle of a vector whose parts are under 2⁴⁰, to a tenth of a degree.
func (v Vec) Angle() Angle {
	x, y := Abs(v.X), Abs(v.Y)
	if x|y == 0 {
		return 0
	}
	// In the first octant, atan t is near t × (π/4 + (1 − t)(0.2447 + 0.0663 t)).
	t := min(x, y) << UnitShift / max(x, y)
	a := Angle(t * (8192 + (Unit-t)*(2552+692*t>>UnitShift)>>UnitShift) >> UnitShift)
	if y > x {
		a = Quarter - a
	}
	if v.X < 0 {
		a = 2*Quarter - a
	}
	if v.Y < 0 {
		a = -a
	}
	return a
}
