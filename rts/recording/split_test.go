package recording

import (
	"encoding/csv"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func randomText(random *rand.Rand, pieces ...string) string {
	var text strings.Builder
	for range 1 + random.IntN(20) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func TestLinesSplitAsInEncodingCSV(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 30_000 {
		table := &table{lines: &lines{}, separator: ",;\t"[i%3]}
		separator := string(table.separator)
		line := randomText(random, "a", "12", " ", "\u00a0", separator, separator, `"`, separator+`"b"`+separator, separator+` "c""`+separator+`"""`+separator)
		if strings.Trim(line, " ") == "" {
			continue
		}
		reader := csv.NewReader(strings.NewReader(strings.TrimRight(line, " ")))
		reader.Comma, reader.TrimLeadingSpace = rune(table.separator), table.separator != '\t'
		want, wantErr := reader.Read()
		err := table.split([]byte(line))
		same := slices.EqualFunc(table.cells, want, func(got []byte, want string) bool { return string(got) == strings.TrimSpace(want) })
		if (err == nil) != (wantErr == nil) || err == nil && !same {
			t.Fatalf("%q is split into %q (%v), and not %q (%v)", line, table.cells, err, want, wantErr)
		}
	}
}

func TestNumbersAreReadAsByStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	table := &table{separator: ';'}
	for range 30_000 {
		text := randomText(random, strings.Split("01234567890123456789012345678900.,-", "")...)
		want, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		if got, ok := table.parseNumber([]byte(text)); ok != (err == nil) || ok && math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%q is read as %v (%t), and not %v (%v)", text, got, ok, want, err)
		}
	}
}
