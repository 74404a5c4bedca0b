package capture

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
)

// plainInterface is what reading a packet needs to know of a pcapng interface.
type plainInterface struct {
	link layers.LinkType
	// tick is the unit of its timestamps, or 0 if they need more than scaling.
	tick       time.Duration
	resolution pcapgo.NgResolution
}

// corrected mends pcapgo's reading of a clock that counts in powers of two. It
// turns a fraction of a second into nanoseconds by a whole factor, which is up to
// 46% out. Finer than a nanosecond, the fraction spills into the seconds and
// cannot be recovered, so there is no time.
func (i plainInterface) corrected(t time.Time) time.Time {
	const second, finest = int64(time.Second), 29
	switch bits := i.resolution.Exponent(); {
	case !i.resolution.Binary():
		return t
	case bits > finest:
		return time.Time{}
	default:
		ticks := int64(t.Nanosecond()) / (second >> bits)
		return time.Unix(t.Unix(), ticks*second>>bits).UTC()
	}
}

// readPlainBlock reads the block that nearly all of a pcapng is made of, where
// it lies in the buffer: a well-formed little-endian enhanced packet block. That
// is several times quicker than pcapgo, which would be half of an analysis. For
// anything else it consumes nothing and returns false.
func (r *Reader) readPlainBlock(p *Packet) bool {
	const enhancedPacket, headerBytes, trailerBytes = 6, 28, 4
	order := binary.LittleEndian
	block, _ := r.buffer.Peek(r.buffer.Buffered())
	if len(block) < headerBytes || order.Uint32(block) != enhancedPacket {
		return false
	}
	size, number := uint64(order.Uint32(block[4:])), order.Uint32(block[8:])
	ticks := uint64(order.Uint32(block[12:]))<<32 | uint64(order.Uint32(block[16:]))
	captured, length := uint64(order.Uint32(block[20:])), order.Uint32(block[24:])
	if size > uint64(len(block)) || size%4 != 0 || size < headerBytes+captured+trailerBytes ||
		uint64(number) >= uint64(len(r.plain)) || length > math.MaxInt32 {
		return false
	}
	iface := r.plain[number]
	if iface.tick == 0 || ticks > math.MaxInt64/uint64(iface.tick) {
		return false
	}
	p.Time = time.Unix(0, int64(ticks)*int64(iface.tick)).UTC()
	p.Data, p.Length = block[headerBytes:headerBytes+captured], int(length)
	p.Link, p.Interface = iface.link, int(number)
	_, _ = r.buffer.Discard(int(size)) // buffered, so it cannot fail
	return true
}

// noteInterfaces catches up with the interfaces that pcapgo has read.
func (r *Reader) noteInterfaces() {
	for len(r.plain) < r.pcapng.NInterfaces() {
		described, _ := r.pcapng.Interface(len(r.plain))
		iface := plainInterface{link: described.LinkType, resolution: described.TimestampResolution}
		if digits := int(described.TimestampResolution); digits <= 9 && described.TimestampOffset == 0 {
			iface.tick = time.Duration(powersOfTen[9-digits])
		}
		r.plain = append(r.plain, iface)
	}
}
