package orts

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"

	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

const (
	flushMark = "\x00\x00\xff\xff"
	lastBlock = "\x01" + flushMark
	// window is how far back deflate can refer.
	window = 32 << 10
)

// compressor is a [snapshot.Compressor]. An end uses only one of its halves.
type compressor struct {
	deflater
	inflater
}

type deflater struct {
	stream *flate.Writer
	out    bytes.Buffer
}

// Compress adds a message to the stream and returns its shorter form.
func (d *deflater) Compress(plain []byte) []byte {
	// The level is valid and a Buffer takes every write, so nothing here can fail.
	if d.stream == nil {
		// Levels below 7 drop their history at every short flush.
		d.stream, _ = flate.NewWriter(&d.out, flate.BestCompression)
	}
	d.out.Reset()
	_, _ = d.stream.Write(plain)
	_ = d.stream.Flush()
	if size := d.out.Len() - len(flushMark); size < len(plain) {
		return d.out.Bytes()[:size]
	}
	return plain
}

// inflater reads each deflated message as a stream of its own, with the history
// as its dictionary, because a flate reader cannot wait for more input.
type inflater struct {
	history []byte
	stream  io.ReadCloser
	in, out bytes.Buffer
}

// Restore returns the plain form of a message, valid until the next call.
func (f *inflater) Restore(message []byte) ([]byte, error) {
	if len(message) > 0 && message[0]&1 == 0 {
		if err := f.inflate(message); err != nil {
			return nil, fmt.Errorf("inflating a message: %w", err)
		}
		message = f.out.Bytes()
	}
	f.history = append(f.history, message...)
	if len(f.history) > 2*window {
		f.history = slices.Delete(f.history, 0, len(f.history)-window)
	}
	return message, nil
}

func (f *inflater) inflate(message []byte) error {
	f.in.Reset()
	f.in.Write(message)
	f.in.WriteString(flushMark + lastBlock)
	if f.stream == nil {
		f.stream = flate.NewReader(&f.in)
	}
	if err := f.stream.(flate.Resetter).Reset(&f.in, f.history); err != nil {
		return err
	}
	f.out.Reset()
	size, err := f.out.ReadFrom(io.LimitReader(f.stream, wire.MaxFrame+1))
	if size > wire.MaxFrame {
		return errors.New("it is longer than any view")
	}
	return err
}
