package grid

import "math/bits"

// Formation appends to dst n tiles for a group to stand on: [Map.Nearest] of
// `to`, then the tiles with the shortest walk from there, equals in reading
// order. A unit on from can reach them all. Tiles repeat only if fewer than n can
// be reached.
func (f *Finder) Formation(dst []Tile, from, to Tile, n int) []Tile {
	if n <= 0 {
		return dst
	}
	first := len(dst)
	if centre := f.m.Nearest(from, to); n == 1 || !f.m.Open(centre) {
		dst = append(dst, centre)
	} else {
		dst = f.spread(dst, centre, n)
	}
	for i := first; len(dst) < first+n; i++ {
		dst = append(dst, dst[i])
	}
	return dst
}

// spread appends the n tiles nearest to centre, or all that are connected to it.
func (f *Finder) spread(dst []Tile, centre Tile, n int) []Tile {
	m, first := f.m, len(dst)
	if f.taken == nil {
		f.taken = newBitset(len(m.moves))
	}
	f.frontier = f.frontier[:0]
	f.frontier.push(frontierKey(0, centre))
	for len(f.frontier) > 0 && len(dst) < first+n {
		key := f.frontier.pop()
		distance, t := uint32(key>>32), Tile{int16(key), int16(key >> 16)}
		i := m.index(t)
		if f.taken.has(i) {
			continue
		}
		f.taken.set(i)
		dst = append(dst, t)
		for moves := m.moves[i]; moves != 0; moves &= moves - 1 {
			if d := Direction(bits.TrailingZeros8(moves)); !f.taken.has(i + m.offsets[d]) {
				f.frontier.push(frontierKey(distance+m.costs.step[d], t.Step(d)))
			}
		}
	}
	for _, t := range dst[first:] {
		f.taken.unset(m.index(t))
	}
	return dst
}

// frontierKey orders tiles by distance, then row, then column.
func frontierKey(distance uint32, t Tile) uint64 {
	return uint64(distance)<<32 | uint64(t.Y)<<16 | uint64(t.X)
}
