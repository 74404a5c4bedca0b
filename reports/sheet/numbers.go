package sheet

import (
	"math"
	"strconv"
	"strings"
)

// Absent stands for a figure that was not measured. Every function that writes
// a number writes this for NaN and the infinities.
const Absent = "–"

func absent(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }

// Fixed writes a number with so many decimals and commas between thousands.
func Fixed(v float64, decimals int) string {
	if absent(v) {
		return Absent
	}
	digits := strconv.FormatFloat(math.Abs(v), 'f', decimals, 64)
	negative := v < 0 && strings.Trim(digits, "0.") != ""
	whole, _, _ := strings.Cut(digits, ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

// Number writes three significant digits, but every digit before the point and
// at most two after it: 0.05, 3.35, 12.5, 4,812.
func Number(v float64) string {
	switch size := math.Abs(v); {
	case size >= 99.95:
		return Fixed(v, 0)
	case size >= 9.995:
		return Fixed(v, 1)
	}
	return Fixed(v, 2)
}

// Bytes writes a size in decimal units: 312 B, 4.81 MB.
func Bytes(v float64) string {
	if absent(v) {
		return Absent
	}
	if math.Abs(v) < 999.5 {
		return Fixed(v, 0) + " B"
	}
	for _, unit := range []string{" kB", " MB", " GB"} {
		v /= 1000
		if math.Abs(v) < 999.5 {
			return Number(v) + unit
		}
	}
	return Number(v/1000) + " TB"
}

// Percent writes a share, where 1 is all.
func Percent(share float64) string {
	if absent(share) {
		return Absent
	}
	return Fixed(100*share, 1) + "%"
}

// Times writes a ratio.
func Times(ratio float64) string {
	if absent(ratio) {
		return Absent
	}
	return Number(ratio) + "×"
}

// Count writes a number of things whose plural ends in s.
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return Fixed(float64(n), 0) + " " + thing + "s"
}

// Change writes a share with its sign.
func Change(share float64) string {
	if share >= 0.0005 && !absent(share) {
		return "+" + Percent(share)
	}
	return Percent(share)
}
