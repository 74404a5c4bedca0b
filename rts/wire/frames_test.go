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
