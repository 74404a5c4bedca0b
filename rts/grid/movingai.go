package grid

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Terrain reports what a symbol of a Moving AI map means to a unit on foot.
// Ground (. and G) and swamp (S) are open. Out of bounds (@ and O), trees (T) and
// water (W) are blocked, as is #, for maps drawn by hand. Case does not matter.
func Terrain(symbol byte) (blocked, known bool) {
	switch symbol {
	case '.', 'G', 'g', 'S', 's':
		return false, true
	case '#', '@', 'O', 'o', 'T', 't', 'W', 'w':
		return true, true
	}
	return false, false
}

// RowError is a fault in one row of a drawn map.
type RowError struct {
	Row   int // from 0
	Cause string
}

func (e *RowError) Error() string { return fmt.Sprintf("row %d: %s", e.Row, e.Cause) }

// FromRows makes a map from rows of [Terrain] symbols, each width long. A fault
// in a row is a [*RowError].
func FromRows(width int, rows []string) (*Map, error) {
	if err := checkSize(width, len(rows)); err != nil {
		return nil, err
	}
	for y, row := range rows {
		for x := range len(row) {
			if _, known := Terrain(row[x]); !known {
				symbol, _ := utf8.DecodeRuneInString(row[x:])
				return nil, &RowError{y, fmt.Sprintf("unknown terrain %q at x = %d; open tiles are . G S and blocked ones # @ O T W", symbol, x)}
			}
		}
		if len(row) != width {
			return nil, &RowError{y, fmt.Sprintf("ragged map: this row has %d tiles, but the map is %d wide", len(row), width)}
		}
	}
	return New(width, len(rows), func(t Tile) bool {
		blocked, _ := Terrain(rows[t.Y][t.X])
		return blocked
	})
}

// ParseMovingAI reads a map in the format of the Moving AI Lab's benchmarks: the
// lines "type octile", "height H", "width W" and "map", then H rows of W
// [Terrain] symbols. Blank lines and space around a line are ignored. Errors
// start with name and the line.
func ParseMovingAI(name string, data []byte) (*Map, error) {
	var (
		width, height, number int
		inHeader              = true
		rows                  []string
		rowLines              []int
	)
	fail := func(format string, args ...any) (*Map, error) {
		return nil, fmt.Errorf("%s:%d: %s", name, max(number, 1), fmt.Sprintf(format, args...))
	}
	lineEnds := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	for line := range strings.Lines(lineEnds.Replace(strings.TrimPrefix(string(data), "\ufeff"))) {
		number++
		line = strings.TrimSpace(line)
		switch {
		case line == "":
		case !inHeader && len(rows) == height:
			return fail("more rows than the height, %d", height)
		case !inHeader:
			rows, rowLines = append(rows, line), append(rowLines, number)
		case strings.EqualFold(line, "map"):
			if width == 0 || height == 0 {
				return fail(`"map" must come after both "height" and "width"`)
			}
			inHeader = false
		default:
			if err := readHeader(line, &width, &height); err != nil {
				return fail("%v", err)
			}
		}
	}
	if inHeader {
		return fail(`not a Moving AI map: the file ends before the line "map"`)
	}
	if len(rows) < height {
		return fail("the map ends after %d of its %d rows", len(rows), height)
	}
	m, err := FromRows(width, rows)
	if fault, ok := errors.AsType[*RowError](err); ok {
		number = rowLines[fault.Row]
		return fail("%s", fault.Cause)
	}
	return m, err
}

func readHeader(line string, width, height *int) error {
	const longestHeader = 80
	words := strings.Fields(strings.ToLower(line[:min(len(line), longestHeader)]))
	if len(words) == 2 {
		switch key, value := words[0], words[1]; key {
		case "type":
			if value != "octile" {
				return fmt.Errorf("the map's type is %q; only octile is known", value)
			}
			return nil
		case "width":
			return readSide(width, key, value)
		case "height":
			return readSide(height, key, value)
		}
	}
	return fmt.Errorf(`not a Moving AI map: expected "type octile", "height N", "width N" or "map", found %.40q`, line)
}

func readSide(side *int, key, value string) error {
	if *side != 0 {
		return fmt.Errorf("the %s is given twice", key)
	}
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 || n > MaxSide {
		return fmt.Errorf("the %s is %q; it must be a whole number from 1 to the limit of %d", key, value, MaxSide)
	}
	*side = n
	return nil
}
