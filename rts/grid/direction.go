package grid

// Direction is the way to one of a tile's neighbours, in eighths of a turn clockwise
// from east.
type Direction uint8

// NoDirection leads nowhere. It is also the number of directions, so
// for d := range NoDirection visits each.
const NoDirection Direction = 8

// steps is padded to a power of two, so that a mask takes the place of a bounds check.
var steps = [16]Tile{{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}

// Offset returns what a step in the direction adds to a tile.
func (d Direction) Offset() Tile { return steps[d&15] }

// Turned returns the direction some eighths of a turn clockwise.
func (d Direction) Turned(eighths int) Direction { return Direction(int(d)+eighths) & 7 }

// Diagonal reports whether a step in the direction changes both X and Y.
func (d Direction) Diagonal() bool { return d&1 == 1 }

// Step returns the neighbour in a direction, which may be off the map.
func (t Tile) Step(d Direction) Tile { return Tile{t.X + d.Offset().X, t.Y + d.Offset().Y} }

// StepBack undoes Step.
func (t Tile) StepBack(d Direction) Tile { return t.Step(d.Turned(4)) }

// NearestDirection returns the direction nearest to that of a vector, and [NoDirection]
// for the zero vector.
func NearestDirection(x, y int32) Direction {
	// 5/12 is close to the tangent of a sixteenth of a turn.
	part := func(along, across int32) int {
		if a, b := int64(along), int64(across); 12*max(a, -a) <= 5*max(b, -b) {
			return 0
		}
		return int(along)
	}
	return directionOf(part(x, y), part(y, x))
}

// directionOf returns the direction of the step whose signs are those of dx and dy.
func directionOf(dx, dy int) Direction {
	return [3][3]Direction{{5, 6, 7}, {4, NoDirection, 0}, {3, 2, 1}}[sign(dy)+1][sign(dx)+1]
}
