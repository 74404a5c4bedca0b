package snapshot

import (
	"math/bits"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/motion"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

const octants = 8

// octant returns the direction nearest to a velocity. It is east for none.
func octant(v rts.Vec) grid.Direction { return grid.NearestDirection(v.X, v.Y) % octants }

// gridModel is the model for the thesis's game. It codes any unit, but most cheaply
// one that stands on the centre of a tile or walks from centre to centre, near to the
// unit listed before it.
//
//	kind      if there are several: a flag for its neighbour's, or else Below
//	velocity  a flag for any; 3 bits of octant; a flag for the usual heading that way,
//	          or else Signed(1) x and y from that
//	tile      a flag for Signed(1) x and y from its neighbour's, or else Below the map's size
//	within it standing: a flag for the centre, or else 8 bits each of x and y
//	          moving: 8 bits along its way, and Signed across from the line of centres,
//	          of order 3 on a usual heading and 6 on another
type gridModel struct {
	rules *rts.Rules
	usual [][octants]rts.Vec // by kind
}

func newGridModel(rules *rts.Rules) *gridModel {
	g := &gridModel{rules, make([][octants]rts.Vec, len(rules.Kinds))}
	for kind := range g.usual {
		for way := range grid.NoDirection {
			g.usual[kind][way] = motion.Heading(rules, rts.KindID(kind), rts.Centre(grid.Tile{}), way.Offset())
		}
	}
	return g
}

func (g *gridModel) codeUnit(b *wire.Bits, _ *listDifference, u, neighbour *rts.Unit) {
	u.Kind = codeKind(b, g.rules, u.Kind, neighbour.Kind)
	u.Vel = g.codeVelocity(b, u.Vel, u.Kind)
	tile := g.codeTile(b, tileOf(u.Pos), tileOf(neighbour.Pos))
	x, y := g.codeWithin(b, u)
	u.Pos = rts.Vec{X: tile.X<<rts.TileShift | int32(x), Y: tile.Y<<rts.TileShift | int32(y)}
}

// tileOf is Vec.Tile for positions however far off the map.
func tileOf(pos rts.Vec) rts.Vec {
	return rts.Vec{X: pos.X >> rts.TileShift, Y: pos.Y >> rts.TileShift}
}

func (g *gridModel) codeVelocity(b *wire.Bits, vel rts.Vec, kind rts.KindID) rts.Vec {
	if !b.Flag(!vel.IsZero()) {
		return rts.Vec{}
	}
	usual := g.usual[kind][b.Below(int(octant(vel)), octants)]
	if b.Flag(vel == usual) {
		return usual
	}
	return codeNear(b, vel, usual, 1)
}

func codeNear(b *wire.Bits, v, near rts.Vec, order int) rts.Vec {
	return near.Add(rts.Vec{X: b.Signed(v.X-near.X, order), Y: b.Signed(v.Y-near.Y, order)})
}

func (g *gridModel) codeTile(b *wire.Bits, tile, near rts.Vec) rts.Vec {
	const order = 1
	width, height := g.rules.Map.Width(), g.rules.Map.Height()
	onMap := uint32(tile.X) < uint32(width) && uint32(tile.Y) < uint32(height)
	size := wire.GolombWidth(wire.Zigzag(tile.X-near.X), order) + wire.GolombWidth(wire.Zigzag(tile.Y-near.Y), order)
	shorter := size < bits.Len(uint(width*height))
	if b.Flag(shorter || !onMap) {
		return codeNear(b, tile, near, order)
	}
	return rts.Vec{X: int32(b.Below(int(tile.X), width)), Y: int32(b.Below(int(tile.Y), height))}
}

// codeWithin codes a position within its tile. The arithmetic wraps round there.
func (g *gridModel) codeWithin(b *wire.Bits, u *rts.Unit) (x, y uint8) {
	const middle = rts.TileSize / 2
	whole := func(v uint8) uint8 { return uint8(b.Fixed(uint32(v), rts.TileShift)) }
	x, y = uint8(u.Pos.X), uint8(u.Pos.Y)
	if u.Vel.IsZero() {
		if b.Flag(x == middle && y == middle) {
			return middle, middle
		}
		return whole(x), whole(y)
	}
	way, order := octant(u.Vel), 6
	if u.Vel == g.usual[u.Kind][way] {
		order = 3
	}
	across := func(v, line uint8) uint8 { return line + uint8(b.Signed(int32(int8(v-line)), order)) }
	if way.Offset().X == 0 {
		return across(x, middle), whole(y)
	}
	x = whole(x)
	return x, across(y, middle+(x-middle)*uint8(way.Offset().X*way.Offset().Y))
}
