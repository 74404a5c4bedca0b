package veil

import (
	"math/bits"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/motion"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

const (
	// maxFronts is how many places of recent entries are remembered.
	maxFronts = 64
	// frontReach is the furthest, in tiles along both axes together, that an entry
	// is coded from a front, and frontWidth the furthest at which it replaces it.
	frontReach, frontWidth = 8, 3

	// A moving unit is placed on a line through the tile that it is heading for.
	// The edge of sight is looked for on that line in steps, from lineAhead past
	// the tile's centre to lineBehind before it.
	lineAhead, lineBehind, lineStep = 0, rts.TileSize * 3 / 2, rts.TileSize / 4
)

// front is where a unit lately entered, and how it was moving.
type front struct{ tile, vel rts.Vec }

type entryModels struct {
	nextID rts.UnitID
	kind   rts.KindID
	// last has the owner and fields of the last entry.
	last   rts.Unit
	fronts [maxFronts]front // the latest first
	known  int

	more                  [3]wire.Odds // by how many have come in this record
	idGap                 wire.Magnitudes
	otherKind             wire.Odds
	nearFront, outside    wire.Odds
	front, offset, offMap wire.Magnitudes
	standing              [3]wire.Odds // by the front: none, standing, moving
	sameVel, sameWay      wire.Odds
	minor, speedOff       wire.Magnitudes
	offCentre             wire.Magnitudes
	across                [2]wire.Magnitudes // by whether it moves along an axis
	depth, along          wire.Magnitudes
}

func (m *entryModels) reset() {
	m.otherKind, m.outside = wire.OneIn(8, 2), wire.OneIn(16, 4)
	m.depth, m.along = wire.Around(16), wire.Around(128)
}

// codeEntries codes the side's new units, in ascending order of ID.
func (m *mirror[Plan]) codeEntries(s side, atLeastOne bool) {
	c, models, entered := &m.stream, &m.models.sides[s].entries, &m.entered[s]
	for n := 0; c.Err() == nil; n++ {
		if (n > 0 || !atLeastOne) && !c.Bit(&models.more[min(n, len(models.more)-1)], n < len(*entered)) {
			return
		}
		if c.Decoding() {
			*entered = append(*entered, rts.Unit{})
		}
		u := &(*entered)[n]
		*u = m.codeEntry(s, *u)
		c.Checkpoint(n + 1)
		if c.Decoding() && (n > 0 && u.ID <= (*entered)[n-1].ID || len(m.armies[s].Units)+n >= rts.MaxUnits) {
			c.Fail(errUnit)
		}
	}
}

func (m *mirror[Plan]) codeEntry(s side, u rts.Unit) rts.Unit {
	c, models := &m.stream, &m.models.sides[s].entries
	u.ID = models.nextID + rts.UnitID(c.Signed(&models.idGap, int32(u.ID-models.nextID)))
	if len(m.rules.Kinds) > 1 && c.Bit(&models.otherKind, u.Kind != models.kind) {
		models.kind = rts.KindID(c.Uniform(len(m.rules.Kinds), int(u.Kind)))
	}
	m.codeTraits(&m.models.sides[s], &models.last, &u)
	u.Kind, u.Owner, u.Fields, models.nextID = models.kind, models.last.Owner, models.last.Fields, u.ID+1

	var tile rts.Vec
	if !c.Decoding() {
		tile = aimedTile(u)
	}
	tile, from := models.codeTile(c, m.rules.Map, tile)
	u.Vel = models.codeVelocity(c, m.rules.Kinds[u.Kind].Speed/int32(m.rules.TickRate), from, u.Vel)
	models.remember(front{tile, u.Vel})

	if u.Vel.IsZero() {
		u.Pos = centre(tile).Add(codeVec(c, &models.offCentre, u.Pos.Sub(centre(tile))))
		return u
	}
	l := newLine(tile, u.Vel)
	behind, across := l.measure(u.Pos)
	across = c.Signed(&models.across[min(abs(l.minor), 1)], across)
	if edge, inward, ok := l.edge(m.sightOf(s), across); ok {
		// The depth is seldom negative, so its sign is cheaper as the lowest bit than as a coin flip.
		depth := wire.Unzigzag(c.Number(&models.depth, wire.Zigzag((behind-edge)*inward)))
		behind = edge + inward*depth
	} else {
		behind = lineBehind/2 + c.Signed(&models.along, behind-lineBehind/2)
	}
	u.Pos = l.at(behind, across)
	return u
}

// sightOf is nil for own units, which may enter anywhere.
func (m *mirror[Plan]) sightOf(s side) Sight {
	if s == own {
		return nil
	}
	return m.sight
}

// codeTile also returns the front from which the tile was coded, if any.
func (m *entryModels) codeTile(c *wire.RangeCoder, terrain *grid.Map, tile rts.Vec) (rts.Vec, *front) {
	best, bestBits := -1, bits.Len(uint(terrain.Width()*terrain.Height()))
	for i := 0; i < m.known && !c.Decoding(); i++ {
		if far := apart(m.fronts[i].tile, tile); far <= frontReach {
			if estimate := bits.Len(uint(i)) + 2*bits.Len(uint(far)) + 1; estimate < bestBits {
				best, bestBits = i, estimate
			}
		}
	}
	if m.known > 0 && c.Bit(&m.nearFront, best >= 0) {
		from := &m.fronts[min(c.Number(&m.front, uint32(best)), uint32(m.known-1))]
		return from.tile.Add(codeVec(c, &m.offset, tile.Sub(from.tile))), from
	}
	return codeAnyTile(c, terrain, &m.outside, &m.offMap, tile), nil
}

func codeAnyTile(c *wire.RangeCoder, terrain *grid.Map, outside *wire.Odds, far *wire.Magnitudes, tile rts.Vec) rts.Vec {
	if c.Bit(outside, uint32(tile.X) >= uint32(terrain.Width()) || uint32(tile.Y) >= uint32(terrain.Height())) {
		return codeVec(c, far, tile)
	}
	x := c.Uniform(terrain.Width(), int(tile.X))
	return rts.Vec{X: int32(x), Y: int32(c.Uniform(terrain.Height(), int(tile.Y)))}
}

func (m *entryModels) remember(f front) {
	replaced := 0
	for replaced < m.known && apart(m.fronts[replaced].tile, f.tile) > frontWidth {
		replaced++
	}
	replaced = min(replaced, maxFronts-1)
	copy(m.fronts[1:], m.fronts[:replaced])
	m.fronts[0], m.known = f, max(m.known, replaced+1)
}

// codeVelocity expects a velocity to be about step long, or zero.
func (m *entryModels) codeVelocity(c *wire.RangeCoder, step int32, from *front, vel rts.Vec) rts.Vec {
	neighbour, context := rts.Vec{}, 0
	if from != nil {
		neighbour, context = from.vel, 1
		if !neighbour.IsZero() {
			context = 2
		}
	}
	switch {
	case c.Bit(&m.standing[context], vel.IsZero()):
		return rts.Vec{}
	case context == 2 && c.Bit(&m.sameVel, vel == neighbour):
		return neighbour
	}
	// Magnitudes wrap, so that even the lowest number comes back as itself.
	major, minor := uint32(abs(vel.X)), uint32(abs(vel.Y))
	steep := minor > major
	if steep {
		major, minor = minor, major
	}
	minor = c.Number(&m.minor, minor)
	length, side := int64(step)+1, int64(min(minor, 1<<16))
	expected := uint32(motion.SquareRoot(length*length - side*side))
	major = expected - uint32(c.Signed(&m.speedOff, int32(expected-major)))
	coded := rts.Vec{X: int32(major), Y: int32(minor)}
	if major != minor && c.Flip(steep) {
		coded.X, coded.Y = coded.Y, coded.X
	}
	coded.X *= m.codeSign(c, coded.X, neighbour.X, step, vel.X < 0)
	coded.Y *= m.codeSign(c, coded.Y, neighbour.Y, step, vel.Y < 0)
	return coded
}

// codeSign expects a large part of a velocity to have the sign of a neighbour's.
func (m *entryModels) codeSign(c *wire.RangeCoder, magnitude, neighbours, step int32, negative bool) int32 {
	switch {
	case magnitude == 0:
		return 1
	case magnitude > step/2 && abs(neighbours) > step/2:
		negative = c.Bit(&m.sameWay, negative == (neighbours < 0)) == (neighbours < 0)
	default:
		negative = c.Flip(negative)
	}
	if negative {
		return -1
	}
	return 1
}
