package cli

import (
	"math"
	"strings"
	"testing"
)

// FuzzIncrease holds that a gate's limit is never one that nothing could exceed, nor a guess at a unit.
func FuzzIncrease(f *testing.F) {
	for _, text := range []string{"5%", " 150 % ", "0", "0.05", "nan%", "1e999%", "-1%"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		share, err := parseIncrease(text)
		switch {
		case err != nil && !strings.Contains(err.Error(), "--max-increase"):
			t.Errorf("no flag in %q", err)
		case err == nil && (!(share >= 0 && share <= math.MaxFloat64) || share > 0 && !strings.Contains(text, "%")):
			t.Errorf("%q gave %v", text, share)
		}
	})
}
