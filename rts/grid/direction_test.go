package grid

import (
	"math"
	"testing"
)

func TestTheNearestDirectionIsWithinHalfAnOctant(t *testing.T) {
	if d := NearestDirection(0, 0); d != NoDirection || (Tile{3, 4}).Step(d) != (Tile{3, 4}) {
		t.Errorf("the zero vector has direction %d, which leads to %v", d, Tile{3, 4}.Step(d))
	}
	for _, length := range []float64{1000, math.MaxInt32} {
		for degrees := range 360 {
			sin, cos := math.Sincos(float64(degrees) * math.Pi / 180)
			want := Direction(math.Round(float64(degrees)/45)) % NoDirection
			if got := NearestDirection(int32(cos*length), int32(sin*length)); got != want {
				t.Errorf("%d degrees at length %g has direction %d, want %d", degrees, length, got, want)
			}
		}
	}
}
