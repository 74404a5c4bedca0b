package orts

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

func TestDeflateIsUsedOnlyWhereItWins(t *testing.T) {
	var d deflater
	var f inflater
	noise := rand.NewChaCha8([32]byte{})
	// Enough for the history to be trimmed several times.
	for range 10 * window / 200 {
		plain := make([]byte, 200)
		_, _ = noise.Read(plain)
		plain[0] |= 1
		// The repeat can only be short if the first, though sent plain, is in both histories.
		for _, most := range []int{len(plain), 10} {
			message := d.Compress(plain)
			got, err := f.Restore(message)
			if err != nil || !bytes.Equal(got, plain) || len(message) > most {
				t.Fatalf("a message took %d bytes, want at most %d; restored: %v, %v", len(message), most, bytes.Equal(got, plain), err)
			}
		}
	}
}

func TestABombIsRefused(t *testing.T) {
	bomb := new(deflater).Compress(bytes.Repeat([]byte{1}, 2*wire.MaxFrame))
	if _, err := new(inflater).Restore(bomb); err == nil {
		t.Errorf("%d bytes were inflated past the limit", len(bomb))
	}
}
