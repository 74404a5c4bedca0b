package wire_test

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

func TestFramesSurviveAnySplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		prefix := rapid.SampledFrom([]wire.Prefix{wire.Varint, wire.Uint32}).Draw(t, "prefix")
		messages := rapid.SliceOf(rapid.SliceOfN(rapid.Byte(), 0, 300)).Draw(t, "messages")
		var stream []byte
		for _, message := range messages {
			stream = prefix.Append(stream, message)
		}
		frames, total := wire.Frames{Prefix: prefix}, 0
		var got [][]byte
		for piece := range slices.Chunk(stream, rapid.IntRange(1, 400).Draw(t, "piece")) {
			err := frames.Feed(piece, func(message []byte, size int) error {
				got, total = append(got, slices.Clone(message)), total+size
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		if !slices.EqualFunc(got, messages, bytes.Equal) || total != len(stream) {
			t.Fatalf("got %v in %d bytes", got, total)
		}
	})
}

func TestHugeFrameIsRefusedAtOnce(t *testing.T) {
	for _, prefix := range []wire.Prefix{wire.Varint, wire.Uint32} {
		frames := wire.Frames{Prefix: prefix}
		if frames.Feed(bytes.Repeat([]byte{0xff}, 11), func([]byte, int) error { return nil }) == nil {
			t.Errorf("prefix %d: accepted", prefix)
		}
	}
}

// FuzzFrames wants the same messages from any stream, and an error or none, however it is split.
func FuzzFrames(f *testing.F) {
	f.Add(false, wire.Varint.Append([]byte{0}, make([]byte, 200)), uint8(1))
	f.Add(true, wire.Uint32.Append(nil, []byte("message")), uint8(2))
	f.Fuzz(func(t *testing.T, fixed bool, stream []byte, piece uint8) {
		read := func(size int) (messages []string, failed bool) {
			frames := wire.Frames{Prefix: wire.Varint}
			if fixed {
				frames.Prefix = wire.Uint32
			}
			for data := range slices.Chunk(stream, size) {
				if frames.Feed(data, func(message []byte, _ int) error {
					messages = append(messages, string(message))
					return nil
				}) != nil {
					return messages, true
				}
			}
			return messages, false
		}
		want, wantFailure := read(len(stream) + 1)
		if got, failed := read(int(piece) + 1); !slices.Equal(got, want) || failed != wantFailure {
			t.Errorf("in pieces it is %q, failing %t; whole it is %q, failing %t", got, failed, want, wantFailure)
		}
	})
}
