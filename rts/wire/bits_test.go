package wire

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestCodesHaveTheirDocumentedBits(t *testing.T) {
	for _, test := range []struct {
		name  string
		write func(*Bits)
		want  string // in the order written
	}{
		{"Fixed", func(b *Bits) { b.Fixed(0b110, 3) }, "011"},
		{"Below, short", func(b *Bits) { b.Below(2, 5) }, "01"},
		{"Below, long", func(b *Bits) { b.Below(4, 5) }, "111"},
		{"Below, no choice", func(b *Bits) { b.Below(0, 1) }, ""},
		{"Unary", func(b *Bits) { b.Unary(2, 5) }, "110"},
		{"Unary at its limit", func(b *Bits) { b.Unary(2, 2) }, "11"},
		{"Golomb of 0", func(b *Bits) { b.Golomb(0, 0) }, "0"},
		{"Golomb", func(b *Bits) { b.Golomb(4, 0) }, "11010"},
		{"Golomb of an order", func(b *Bits) { b.Golomb(4, 2) }, "10000"},
		{"Signed", func(b *Bits) { b.Signed(-1, 1) }, "01"},
		{"Subset of all", func(b *Bits) { b.Subset([]int{0, 1, 2}, 0, 3) }, "11000"},
	} {
		var b Bits
		test.write(&b)
		got := make([]byte, b.at)
		for i := range got {
			got[i] = '0' + b.Bytes()[i/8]>>(i%8)&1
		}
		if string(got) != test.want {
			t.Errorf("%s wrote %q, want %q", test.name, got, test.want)
		}
	}
}

func TestBitsReadWhatWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number, signed := rapid.Uint32().Draw(t, "number"), rapid.Int32().Draw(t, "signed")
		width, order := rapid.IntRange(0, 32).Draw(t, "width"), rapid.IntRange(0, 8).Draw(t, "order")
		n := rapid.IntRange(1, math.MaxInt32).Draw(t, "n")
		below := rapid.IntRange(0, n-1).Draw(t, "below")
		subset := rapid.SliceOfDistinct(rapid.IntRange(0, 99), rapid.ID).Draw(t, "subset")
		slices.Sort(subset)
		rest := rapid.SliceOf(rapid.Byte()).Draw(t, "rest")

		var w Bits
		low := w.Fixed(number, width)
		w.Golomb(number, order)
		w.Signed(signed, order)
		w.Below(below, n)
		w.Subset(subset, order, 100)
		w.Rest(rest)

		r := Read(w.Bytes())
		if r.Fixed(0, width) != low || r.Golomb(0, order) != number || r.Signed(0, order) != signed || r.Below(0, n) != below ||
			!slices.Equal(r.Subset(nil, order, 100), subset) || !bytes.Equal(r.Rest(nil), rest) || r.End() != nil {
			t.Fatalf("misread %x: %v", w.Bytes(), r.Err())
		}
	})
}

func TestBitsRefuseMalformedInput(t *testing.T) {
	for name, read := range map[string]func(*Bits){
		"too few bytes":     func(b *Bits) { b.Fixed(0, 17) },
		"too many bytes":    func(b *Bits) { b.Fixed(0, 8) },
		"a count too large": func(b *Bits) { b.Count(0, 0, 10); b.Rest(nil) },
	} {
		b := Read([]byte{0x1f, 0})
		if read(&b); b.End() == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
