package lockstep

import "github.com/rtsmeasure/rtsmeasure/rts"

// checksum covers all that can be seen of some units but their IDs, which are not
// the same in a view as in the world.
type checksum uint64

func (c *checksum) add(rules *rts.Rules, units []rts.Unit) {
	mix := func(a, b int32) {
		// An odd multiplier and a shift each lose nothing, so no one change cancels.
		*c = (*c ^ checksum(uint32(a))<<32 ^ checksum(uint32(b))) * 0x9E3779B97F4A7C15
		*c ^= *c >> 32
	}
	for i := range units {
		u := &units[i]
		mix(1, int32(u.Kind))
		mix(u.Pos.X, u.Pos.Y)
		mix(u.Vel.X, u.Vel.Y)
		for field := range rules.Fields {
			mix(1, u.Fields.Get(field))
		}
	}
}

func (c *checksum) value() uint32 { return uint32(*c >> (64 - checksumBits)) }
