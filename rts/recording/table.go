package recording

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
)

// headerWithin is how many lines of text may come before the header, and it.
const headerWithin = 20

// table reads CSV whose columns are found by name. It splits lines itself,
// since encoding/csv allocates for each and skips the empty ones that end frames.
type table struct {
	*lines
	separator, decimalMark byte
	names                  []string // in lower case
	// cells are those of the line last read, without the spaces around them.
	cells [][]byte
	// unescaped holds those cells that had doubled quotation marks.
	unescaped []byte
	// zeroListed says that a list of players was "0", which is read as nobody.
	zeroListed bool
}

// newTable reads up to the header, which is the first line with the required
// columns. Titles and comments above it are skipped.
func newTable(file string, r io.Reader, required ...string) (*table, error) {
	l, err := newLines(file, r)
	if err != nil {
		return nil, err
	}
	t := &table{lines: l}
	if err := t.findHeader(required); err != nil {
		l.release()
		return nil, err
	}
	return t, nil
}

func (t *table) findHeader(required []string) error {
	nearest, most := t.errorf("the file is empty"), -1
	for tried := 0; tried < headerWithin; {
		line, err := t.lines.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		tried++
		for _, t.separator = range []byte(",;\t") {
			if t.split(bytes.TrimPrefix(line, []byte("#"))) != nil {
				continue
			}
			t.names = t.names[:0]
			for _, cell := range t.cells {
				t.names = append(t.names, strings.ToLower(string(cell)))
			}
			missing := slices.DeleteFunc(slices.Clone(required), func(name string) bool { return t.column(name) >= 0 })
			if len(missing) == 0 {
				return t.checkHeader()
			}
			if found := len(required) - len(missing); found > most {
				most = found
				nearest = t.errorf(`the header has no column "%s"; it needs %s, and reads %.80q`,
					strings.Join(missing, `" or "`), strings.Join(required, ", "), bytes.TrimSpace(line))
			}
		}
	}
	return nearest
}

func (t *table) checkHeader() error {
	seen := map[string]bool{}
	for _, name := range t.names {
		if name != "" && seen[name] {
			return t.errorf("the header has the column %.40q twice", name)
		}
		seen[name] = true
	}
	for t.names[len(t.names)-1] == "" {
		t.names = t.names[:len(t.names)-1]
	}
	return nil
}

// column returns the index of a column, or −1.
func (t *table) column(name string) int { return slices.Index(t.names, name) }

// cell returns a cell of the present row. It is empty if there is no such column.
func (t *table) cell(column int) []byte {
	if uint(column) < uint(len(t.cells)) {
		return t.cells[column]
	}
	return nil
}

// next reads a line into cells, and leaves none for an empty line. It skips
// comments, and the header where joined files repeat it.
func (t *table) next() error {
	for {
		line, err := t.lines.next()
		if err != nil {
			return err
		}
		if err := t.split(line); err != nil && line[0] != '#' {
			return err
		}
		for len(t.cells) > len(t.names) && len(t.cells[len(t.cells)-1]) == 0 {
			t.cells = t.cells[:len(t.cells)-1]
		}
		switch {
		case !slices.ContainsFunc(t.cells, func(cell []byte) bool { return len(cell) > 0 }):
			t.cells = t.cells[:0]
			return nil
		case line[0] == '#' && len(t.cells) != len(t.names), t.isHeader():
			continue
		case len(t.cells) > len(t.names):
			return t.errorf("the row has %d values, and the header %d; quote a value that holds %q",
				len(t.cells), len(t.names), t.separator)
		}
		return nil
	}
}

func (t *table) isHeader() bool {
	// Digits have no other case, so this settles nearly every row at once.
	if first := t.cells[0]; len(first) > 0 && first[0]-'0' <= 9 && (t.names[0] == "" || t.names[0][0] != first[0]) {
		return false
	}
	return slices.EqualFunc(t.cells, t.names, func(cell []byte, name string) bool {
		return bytes.EqualFold(bytes.TrimPrefix(cell, []byte("\ufeff")), []byte(name))
	})
}

// checkWhole refuses a row that ends early, as the last of a cut-off file does.
func (t *table) checkWhole() error {
	if len(t.cells) < len(t.names) {
		return t.errorf("the row has %d values, and the header %d; is the file cut off?", len(t.cells), len(t.names))
	}
	return nil
}
