package wire

import (
	"encoding/binary"
	"fmt"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// MaxFrame bounds a message on a stream, and so the memory that a bad length
// can claim. The largest view takes a small part of it.
const MaxFrame = 4 << 20

// Prefix is the form of the length that goes before each message on a stream.
type Prefix uint8

const (
	// Varint is an unsigned LEB128 number.
	Varint Prefix = iota
	// Uint32 is four bytes, big-endian.
	Uint32
)

// Append appends a message with its length.
func (p Prefix) Append(dst, message []byte) []byte {
	if p == Uint32 {
		dst = binary.BigEndian.AppendUint32(dst, uint32(len(message)))
	} else {
		dst = binary.AppendUvarint(dst, uint64(len(message)))
	}
	return append(dst, message...)
}

// read returns a width of 0 if data holds only part of a length.
func (p Prefix) read(data []byte) (length uint64, width int) {
	if p == Varint {
		length, width = binary.Uvarint(data)
		if width < 0 {
			return MaxFrame + 1, 1
		}
		return length, width
	}
	if len(data) < 4 {
		return 0, 0
	}
	return uint64(binary.BigEndian.Uint32(data)), 4
}

// Frames cuts a stream into messages, wherever it was split or joined.
type Frames struct {
	Prefix  Prefix
	partial []byte
}

// Receive is Feed for either channel. A datagram is one message, with no length before it.
func (f *Frames) Receive(ch rts.Channel, data []byte, each func(message []byte, size int) error) error {
	if ch == rts.Datagram {
		return each(data, len(data))
	}
	return f.Feed(data, each)
}

// Feed takes the next bytes of the stream. It calls each with every message
// that they complete, valid during the call, and its size with the prefix.
func (f *Frames) Feed(data []byte, each func(message []byte, size int) error) error {
	held := len(f.partial)
	if held > 0 {
		f.partial = append(f.partial, data...)
		data = f.partial
	}
	rest := data
	for {
		length, width := f.Prefix.read(rest)
		if length > MaxFrame {
			f.partial = nil
			return fmt.Errorf("a message claims more than %d bytes", MaxFrame)
		}
		size := width + int(length)
		if width == 0 || len(rest) < size {
			break
		}
		if err := each(rest[width:size], size); err != nil {
			f.partial = nil
			return err
		}
		rest = rest[size:]
	}
	if held == 0 || len(rest) < len(data) {
		f.partial = append(f.partial[:0], rest...)
	}
	return nil
}
