package wire

import (
	"errors"
	"math/bits"
)

const (
	// A coder's span is kept at or above this, so it always has 24 bits to split.
	minSpan = 1 << 24
	// Chances are used in 1/65,536, and stay this far from 0 and 1.
	chanceBits, minChance = 16, 8
	// maxWeight is how many bits Odds remember.
	maxWeight = 400
)

var (
	errLength     = errors.New("a range-coded message has the wrong length")
	errCheckpoint = errors.New("a range-coded list is damaged")
)

// Odds is the learnt chance that a bit is set. The zero value is an even chance,
// and after n bits of which k were set it is near (k+½)/(n+1).
type Odds struct {
	skew   int32 // the chance less a half, in 1/2³⁰
	weight int32
}

// OneIn returns Odds that start at 1/n, as firmly as if they had seen some bits.
func OneIn(n, weight int32) Odds { return Odds{1<<30/n - 1<<29, weight} }

// RangeCoder is a binary arithmetic coder that works in either direction, so
// that a format is written once. Each method takes a value and returns it when
// encoding; when decoding it ignores the value and returns what it read.
type RangeCoder struct {
	decoding bool
	data     []byte
	span     uint32
	low      uint32 // encoding: the start of the span; decoding: the way into it
	read     int
	err      error
}

// Encode starts a message, reusing the memory of the last one encoded.
func (c *RangeCoder) Encode() {
	if c.decoding {
		c.data = nil
	}
	*c = RangeCoder{data: c.data[:0], span: 1<<32 - 1}
}

// Message ends an encoded message and returns it. It is at least a byte long.
func (c *RangeCoder) Message() []byte {
	// The decoder reads zeros past the end, so any number in the span will do
	// that has nothing else after the bytes written.
	if toCarry := -c.low; toCarry < c.span && len(c.data) > 0 {
		c.raise(toCarry)
		return c.data
	}
	c.raise(-c.low % minSpan)
	c.data = append(c.data, byte(c.low>>24))
	return c.data
}

// Decode starts reading a message.
func (c *RangeCoder) Decode(message []byte) {
	*c = RangeCoder{decoding: true, data: message, span: 1<<32 - 1}
	for range 4 {
		c.low = c.low<<8 | c.next()
	}
}

// Decoding reports the direction.
func (c *RangeCoder) Decoding() bool { return c.decoding }

// Fail gives a reason why the message cannot be read. The first is kept.
func (c *RangeCoder) Fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// Err returns the first failure. After one, values are in range but mean nothing.
func (c *RangeCoder) Err() error { return c.err }

// End is Err for a message that should have been read to its end.
func (c *RangeCoder) End() error {
	if c.read < len(c.data)+3 {
		c.Fail(errLength)
	}
	return c.err
}

// Bit codes a bit by some odds, and updates them.
func (c *RangeCoder) Bit(odds *Odds, bit bool) bool {
	bit = c.Chance((odds.skew+1<<29)>>(30-chanceBits), bit)
	goal := int32(-1 << 29)
	if bit {
		goal = 1 << 29
	}
	odds.skew += (goal - odds.skew) / (odds.weight + 2)
	odds.weight = min(odds.weight+1, maxWeight)
	return bit
}

// Chance codes a bit that is set with a chance given in 1/65,536.
func (c *RangeCoder) Chance(chance int32, bit bool) bool {
	split := c.span >> chanceBits * uint32(min(max(chance, minChance), 1<<chanceBits-minChance))
	if c.decoding {
		bit = c.low < split
	}
	if bit {
		c.narrow(0, split)
	} else {
		c.narrow(split, c.span-split)
	}
	return bit
}

// Length returns the size of the message being encoded so far, in 1/256 bit. It
// is good to a tenth of a bit, and the errors of successive calls cancel.
func (c *RangeCoder) Length() int {
	whole := bits.Len32(c.span) - 1
	return (8*len(c.data)+32-whole)<<8 - int(c.span>>(whole-8)&255)
}

// Uniform codes one of n equally likely values from 0. n is from 1 to 65,536.
func (c *RangeCoder) Uniform(n, value int) int {
	share := c.span / uint32(n)
	if c.decoding {
		value = int(min(c.low/share, uint32(n-1)))
	}
	c.narrow(uint32(value)*share, share)
	return value
}

// Checkpoint is for a list whose items may cost next to nothing, and is called with the count after
// each. Every 512 items it codes a fixed byte, so that a damaged message fails there and does not
// go on to make the longest list that is allowed.
func (c *RangeCoder) Checkpoint(count int) {
	const every, mark = 512, 0xA5
	if count%every == 0 && c.Uniform(256, mark) != mark {
		c.Fail(errCheckpoint)
	}
}

// Flip codes a bit that is as likely set as not.
func (c *RangeCoder) Flip(bit bool) bool {
	value := 0
	if bit {
		value = 1
	}
	return c.Uniform(2, value) == 1
}

// Magnitudes are the learnt odds of some number: of its length in bits, and of
// the first few bits after its leading one.
type Magnitudes struct {
	longer  [32]Odds
	leading [learntLengths][1 << learntBits]Odds
}

const learntLengths, learntBits = 8, 3

// Around returns Magnitudes that expect numbers of about the given size.
func Around(typical uint32) Magnitudes {
	var m Magnitudes
	for length := range max(bits.Len32(typical)-1, 0) {
		m.longer[length] = Odds{skew: 3 << 27, weight: 2}
	}
	return m
}

// Number codes any number, small ones in fewer bits until it learns otherwise.
func (c *RangeCoder) Number(m *Magnitudes, value uint32) uint32 {
	length := 0
	for length < len(m.longer) && c.Bit(&m.longer[length], length < bits.Len32(value)) {
		length++
	}
	if length == 0 {
		return 0
	}
	coded := uint32(1)
	for place := length - 2; place >= 0; place-- {
		bit := value>>place&1 == 1
		if length < learntLengths && coded < 1<<learntBits {
			odds := &m.leading[length][coded]
			// These bits are mostly even, so a few of them should prove little.
			odds.weight = max(odds.weight, 4)
			bit = c.Bit(odds, bit)
		} else {
			bit = c.Flip(bit)
		}
		coded <<= 1
		if bit {
			coded++
		}
	}
	return coded
}

// Signed codes a number's magnitude and then, unless that is zero, its sign.
func (c *RangeCoder) Signed(m *Magnitudes, value int32) int32 {
	magnitude := int32(c.Number(m, uint32(max(value, -value))))
	if magnitude != 0 && c.Flip(value < 0) {
		return -magnitude
	}
	return magnitude
}

func (c *RangeCoder) narrow(start, span uint32) {
	if c.decoding {
		c.low -= start
	} else {
		c.raise(start)
	}
	for c.span = span; c.span < minSpan; c.span <<= 8 {
		if c.decoding {
			c.low = c.low<<8 | c.next()
		} else {
			c.data = append(c.data, byte(c.low>>24))
			c.low <<= 8
		}
	}
}

// raise adds to the start of the span, carrying into the bytes already written.
func (c *RangeCoder) raise(by uint32) {
	c.low += by
	if c.low >= by {
		return
	}
	for i := len(c.data) - 1; ; i-- {
		c.data[i]++
		if c.data[i] != 0 {
			return
		}
	}
}

func (c *RangeCoder) next() uint32 {
	c.read++
	if c.read <= len(c.data) {
		return uint32(c.data[c.read-1])
	}
	if c.read > len(c.data)+4 {
		c.Fail(errLength)
	}
	return 0
}
