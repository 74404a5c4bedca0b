package recording

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// maxExact is the most digits that a float64 always holds exactly.
const maxExact = 15

var powersOfTen = [maxExact + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// leadingDigits appends the digits that begin some text to a number, and returns how
// many they are. The number overflows if they are too many.
func leadingDigits(number int64, text []byte) (int64, int) {
	for i, c := range text {
		if c-'0' > 9 {
			return number, i
		}
		number = number*10 + int64(c-'0')
	}
	return number, len(text)
}

// shortDecimal reads a cell such as -12.5, as nearly all are, in a quicker way to the
// same result as strconv's.
func (t *table) shortDecimal(cell []byte) (value float64, ok bool) {
	sign := 1.0
	if len(cell) > 0 && cell[0] == '-' {
		sign, cell = -1, cell[1:]
	}
	mantissa, count := leadingDigits(0, cell)
	switch {
	case count == 0 || len(cell) > maxExact:
		return 0, false
	case count == len(cell):
		return sign * float64(mantissa), true
	}
	// Semicolons separate values where the comma is the decimal mark.
	marked := cell[count] == '.' || cell[count] == ',' && t.separator == ';'
	fraction := cell[count+1:]
	mantissa, decimals := leadingDigits(mantissa, fraction)
	return sign * float64(mantissa) / powersOfTen[decimals], marked && decimals == len(fraction)
}

// parseNumber reads a number, which may be NaN or infinite.
func (t *table) parseNumber(cell []byte) (value float64, ok bool) {
	if value, ok := t.shortDecimal(cell); ok {
		return value, true
	}
	text := string(cell)
	if t.separator == ';' {
		text = strings.Replace(text, ",", ".", 1)
	}
	value, err := strconv.ParseFloat(strings.Replace(text, "−", "-", 1), 64)
	// Go's own ways to write a number are likelier to be words.
	goSyntax := slices.ContainsFunc(cell, func(c byte) bool { return c == 'x' || c == 'X' || c == '_' })
	return value, (err == nil || math.IsInf(value, 0)) && !goSyntax
}

// finite reads a column that must hold a number.
func (t *table) finite(column int) (float64, error) {
	cell := t.cell(column)
	if value, ok := t.shortDecimal(cell); ok && t.separator != ';' {
		return value, nil
	}
	value, ok := t.parseNumber(cell)
	switch {
	case ok && t.separator == ';' && !t.keepsDecimalMark(cell):
		return 0, t.errorf("%s is %.40s, but the file's numbers have both points and commas; write them without marks for thousands", t.names[column], cell)
	case ok && math.Abs(value) <= math.MaxFloat64:
		return value, nil
	case len(cell) == 0:
		return 0, t.errorf("%s is empty", t.names[column])
	case !ok:
		return 0, t.errorf("%s is %.40q, which is not a number", t.names[column], cell)
	}
	return 0, t.errorf("%s is %.40s, which is not a finite number", t.names[column], cell)
}

// keepsDecimalMark reports whether all numbers so far have had the same mark. If
// not, 3.301 may well be thousands.
func (t *table) keepsDecimalMark(cell []byte) bool {
	i := slices.IndexFunc(cell, func(c byte) bool { return c == '.' || c == ',' })
	if i >= 0 && t.decimalMark == 0 {
		t.decimalMark = cell[i]
	}
	return i < 0 || cell[i] == t.decimalMark
}

// smallWhole reads a cell of nothing but a few digits, which needs no floating point.
func smallWhole(cell []byte) (value int32, ok bool) {
	number, count := leadingDigits(0, cell)
	return int32(number), count == len(cell) && count > 0 && count <= 9
}

func (t *table) whole(column int) (int64, error) {
	if value, ok := smallWhole(t.cell(column)); ok {
		return int64(value), nil
	}
	value, err := t.finite(column)
	if err == nil && (value != math.Trunc(value) || math.Abs(value) >= 1e15) {
		return 0, t.errorf("%s is %.40s; it must be a whole number of at most 15 digits", t.names[column], t.cell(column))
	}
	return int64(value), err
}

// coordinate reads a length in the game's units, and returns it in 1/256 tile.
func (t *table) coordinate(column int, tile float64) (int64, error) {
	value, err := t.finite(column)
	value = math.Floor(value/tile*rts.TileSize + 0.5)
	if err == nil && math.Abs(value) >= 1e15 {
		return 0, t.errorf("%s is %.40s, which is too far from 0", t.names[column], t.cell(column))
	}
	return int64(value), err
}

// owner reads a player's number or name. It is nobody for 0 and for an empty cell.
func (t *table) owner(column int, cell []byte) (rts.Owner, error) {
	switch {
	case len(cell) == 0:
		return rts.Nobody, nil
	case len(cell) == 1 && cell[0]-'0' <= 9:
		return rts.Owner(cell[0] - '0'), nil
	case bytes.EqualFold(cell, []byte("red")):
		return rts.Red.Owner(), nil
	case bytes.EqualFold(cell, []byte("blue")):
		return rts.Blue.Owner(), nil
	}
	number, ok := t.parseNumber(cell)
	if !ok || number != math.Trunc(number) || number < 0 || number > rts.MaxPlayers {
		return 0, t.errorf("%s has %.40q; players are numbered from 1 to the limit of %d", t.names[column], cell, rts.MaxPlayers)
	}
	return rts.Owner(number), nil
}

// players reads a list such as 1|2.
func (t *table) players(column int) (set rts.PlayerSet, err error) {
	hasZero := false
	for rest := t.cell(column); len(rest) > 0; {
		var owner rts.Owner
		hasZero = hasZero || rest[0] == '0' && (len(rest) == 1 || rest[1] == '|')
		if rest[0]-'0' <= 9 && (len(rest) == 1 || rest[1] == '|') {
			owner, rest = rts.Owner(rest[0]-'0'), rest[min(2, len(rest)):]
		} else {
			var name []byte
			name, rest, _ = bytes.Cut(rest, []byte("|"))
			owner, err = t.owner(column, bytes.TrimSpace(name))
			if err != nil {
				return 0, err
			}
		}
		if owner != rts.Nobody {
			set = set.With(owner.Player())
		}
	}
	// Read as nobody, player 0's army and all that it sees would drop out of the figures.
	if hasZero && set != 0 {
		return 0, t.errorf("%s is %.40q, but players are numbered from 1; if yours count from 0, add 1 to each, in owner too", t.names[column], t.cell(column))
	}
	t.zeroListed = t.zeroListed || hasZero
	return set, nil
}

func (t *table) flag(column int) (bool, error) {
	cell := t.cell(column)
	if len(cell) == 0 {
		return false, nil
	}
	switch strings.ToLower(string(cell)) {
	case "1", "1.0", "true", "yes":
		return true, nil
	case "0", "0.0", "false", "no":
		return false, nil
	}
	return false, t.errorf("%s is %.40q; write 1 or leave it empty", t.names[column], cell)
}

// steps reads a number or an angle, and returns it in the field's steps. An empty
// cell is 0. rounded reports that the step was too coarse for the value.
func (t *table) steps(column int, field *rts.Field) (value int32, rounded bool, err error) {
	if len(t.cell(column)) == 0 {
		return 0, false, nil
	}
	if value, ok := smallWhole(t.cell(column)); ok && field.StepSize() == 1 && (field.Type != rts.Angle || value < 360) {
		return value, false, nil
	}
	exact, err := t.finite(column)
	if err != nil {
		return 0, false, err
	}
	if field.Type == rts.Angle && (exact < 0 || exact >= 360) {
		exact = math.Mod(math.Mod(exact, 360)+360, 360)
	}
	exact /= field.StepSize()
	steps := math.Floor(exact + 0.5)
	if math.Abs(steps) > math.MaxInt32 {
		return 0, false, t.errorf("%s is %.40s, which is more than the limit of %d steps; give the field a larger step",
			t.names[column], t.cell(column), math.MaxInt32)
	}
	if field.Type == rts.Angle && exact > 1 && int32(steps) == field.Period() {
		return 0, steps != exact, nil
	}
	return int32(steps), steps != exact, nil
}
