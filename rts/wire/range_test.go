package wire

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// codeScript codes a run of values of every sort, which the script's bytes choose.
func codeScript(c *RangeCoder, script []byte, values []uint32) []uint32 {
	var odds [2]Odds
	var magnitudes Magnitudes
	coded := make([]uint32, len(script))
	for i, op := range script {
		switch v := values[i]; op % 5 {
		case 0, 1:
			if c.Bit(&odds[op%5], v&1 == 1) {
				coded[i] = 1
			}
		case 2:
			n := int(op)*257 + 1
			coded[i] = uint32(c.Uniform(n, int(v%uint32(n))))
		case 3:
			coded[i] = c.Number(&magnitudes, v)
		case 4:
			coded[i] = uint32(c.Signed(&magnitudes, int32(v)))
		}
	}
	return coded
}

func TestRangeCoderRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var c RangeCoder
	for range 5000 {
		script := make([]byte, random.IntN(1<<random.IntN(8)))
		values := make([]uint32, len(script))
		for i := range script {
			script[i] = byte(random.Uint32())
			values[i] = []uint32{0, math.MaxUint32, 1 << 31, random.Uint32() >> random.IntN(32)}[random.IntN(4)]
		}
		c.Encode()
		want := codeScript(&c, script, values)
		for i, op := range script {
			if op%5 >= 3 && want[i] != values[i] {
				t.Fatalf("encoding %d returned %d", values[i], want[i])
			}
		}
		message := slices.Clone(c.Message())
		c.Decode(message)
		if got := codeScript(&c, script, make([]uint32, len(script))); !slices.Equal(got, want) || c.End() != nil {
			t.Fatalf("%x decodes as %v, not %v: %v", message, got, want, c.End())
		}
		c.Decode(append(message, 0, 0))
		if codeScript(&c, script, values); c.End() == nil {
			t.Fatalf("two bytes after %x went unnoticed", message)
		}
	}
}

func TestRangeCoderComesNearTheEntropy(t *testing.T) {
	const count, chance = 100_000, 0.02
	random := rand.New(rand.NewPCG(2, 2))
	var c RangeCoder
	var odds Odds
	c.Encode()
	for range count {
		c.Bit(&odds, random.Float64() < chance)
	}
	entropy := -count * (chance*math.Log2(chance) + (1-chance)*math.Log2(1-chance)) / 8
	if size := float64(len(c.Message())); math.Abs(size/entropy-1) > 0.05 {
		t.Errorf("%.0f bytes for an entropy of %.0f", size, entropy)
	}
}

func FuzzRangeCoder(f *testing.F) {
	f.Add([]byte{0, 1, 2, 3, 4, 252}, []byte{0xff, 0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, script, message []byte) {
		// Whatever is read must be in range, and so must come back the same.
		var c RangeCoder
		c.Decode(message)
		read := codeScript(&c, script, make([]uint32, len(script)))
		c.Encode()
		codeScript(&c, script, read)
		c.Decode(c.Message())
		if again := codeScript(&c, script, make([]uint32, len(script))); !slices.Equal(again, read) || c.End() != nil {
			t.Fatalf("%v came back as %v: %v", read, again, c.End())
		}
	})
}
