package veil

import "github.com/rtsmeasure/rtsmeasure/rts"

// Tiles are held in a Vec here, since a position far off the map has a tile that
// grid.Tile cannot hold.
func centre(tile rts.Vec) rts.Vec {
	return rts.Vec{X: tile.X<<rts.TileShift + rts.TileSize/2, Y: tile.Y<<rts.TileShift + rts.TileSize/2}
}

// line runs through the centre of a tile in the direction of a velocity. It
// names a position by how far behind the centre it is on the velocity's major
// axis, and how far across from the line it is on the other. Every position has
// one name, whatever overflows.
type line struct {
	centre       rts.Vec
	steep        bool  // the major axis is Y
	forward      int32 // the sign of the major part
	major, minor int64 // the length of the major part, and the minor part
}

func newLine(tile, vel rts.Vec) line {
	l := line{centre: centre(tile), forward: 1, major: int64(vel.X), minor: int64(vel.Y)}
	l.steep = abs(l.minor) > abs(l.major)
	if l.steep {
		l.major, l.minor = l.minor, l.major
	}
	if l.major < 0 {
		l.major, l.forward = -l.major, -1
	}
	return l
}

func (l *line) rise(behind int32) int32 { return int32(-int64(behind) * l.minor / max(l.major, 1)) }

func (l *line) at(behind, across int32) rts.Vec {
	d := rts.Vec{X: -behind * l.forward, Y: l.rise(behind) + across}
	if l.steep {
		d.X, d.Y = d.Y, d.X
	}
	return l.centre.Add(d)
}

func (l *line) measure(pos rts.Vec) (behind, across int32) {
	d := pos.Sub(l.centre)
	if l.steep {
		d.X, d.Y = d.Y, d.X
	}
	behind = -d.X * l.forward
	return behind, d.Y - l.rise(behind)
}

// edge finds the last place in sight before the line leaves it, and which way
// along the line is further into sight.
func (l *line) edge(sight Sight, across int32) (behind, inward int32, ok bool) {
	if sight == nil {
		return 0, 0, false
	}
	first := sight.Sees(l.at(lineAhead, across))
	for far := int32(lineAhead + lineStep); far <= lineBehind; far += lineStep {
		if sight.Sees(l.at(far, across)) == first {
			continue
		}
		near := far - lineStep
		for far-near > 1 {
			if middle := (near + far) / 2; sight.Sees(l.at(middle, across)) == first {
				near = middle
			} else {
				far = middle
			}
		}
		if first {
			return near, -1, true
		}
		return far, 1, true
	}
	return 0, 0, false
}

// aimedTile returns the tile, of a unit's own and those round it, at whose centre
// it most nearly points.
func aimedTile(u rts.Unit) rts.Vec {
	here := rts.Vec{X: u.Pos.X >> rts.TileShift, Y: u.Pos.Y >> rts.TileShift}
	if u.Vel.IsZero() {
		return here
	}
	best, bestCost := here, int64(1)<<62
	for n := range int32(9) {
		tile := here.Add(rts.Vec{X: n%3 - 1, Y: n/3 - 1})
		l := newLine(tile, u.Vel)
		behind, across := l.measure(u.Pos)
		cost := 32*abs(int64(across)) + int64(behind)
		if behind <= rts.TileSize/4 {
			// By now it would have turned, unless its journey ends there.
			cost += 2 * rts.TileSize
		}
		if behind >= 0 && cost < bestCost {
			best, bestCost = tile, cost
		}
	}
	return best
}
