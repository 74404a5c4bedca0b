package recording

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// dictionary numbers the words of a column in the order that they come.
type dictionary struct {
	what  string // "kinds", for errors
	limit int
	index map[string]int64
	words []string
}

func newDictionary(what string, limit int) *dictionary {
	return &dictionary{what: what, limit: limit, index: map[string]int64{}}
}

// number returns the number of a word. It tries a guess first, which saves hashing.
func (d *dictionary) number(t *table, word []byte, guess int64) (int64, error) {
	if uint64(guess) < uint64(len(d.words)) && d.words[guess] == string(word) {
		return guess, nil
	}
	if number, known := d.index[string(word)]; known {
		return number, nil
	}
	switch {
	case len(d.words) == d.limit:
		return 0, t.errorf("%.40q makes more than the limit of %d %s", word, d.limit, d.what)
	case len(word) > MaxName || strings.ContainsFunc(string(word), unicode.IsControl):
		return 0, t.errorf("%.40q cannot be one of the %s: a word has at most %d bytes, and no control characters", word, d.what, MaxName)
	}
	d.words = append(d.words, string(word))
	d.index[d.words[len(d.words)-1]] = int64(len(d.words) - 1)
	return int64(len(d.words) - 1), nil
}

// sorted returns the words in order, and for each number its place among them.
// The order in which words came would tell a protocol of the future.
func (d *dictionary) sorted() (words []string, places []int32) {
	words, places = slices.Sorted(slices.Values(d.words)), make([]int32, len(d.words))
	for place, word := range words {
		places[d.index[word]] = int32(place)
	}
	return words, places
}

// fieldColumn turns the cells of a column into a field's values.
type fieldColumn struct {
	rts.Field
	column int
	words  *dictionary
	// inferred is a field that nobody declared. It is undecided until a cell is
	// not empty, and then a number or a word as that cell is.
	inferred, undecided bool
	firstLine           int // of that cell
	rounded             bool
}

func (r *Reader) fieldColumns(format Format) ([]fieldColumn, error) {
	fields := format.Fields
	if format.InferFields {
		fields = nil
		for _, name := range r.Fields() {
			fields = append(fields, rts.Field{Name: name})
		}
	}
	if len(fields) > rts.MaxFields {
		return nil, r.Errorf("%d fields is more than the limit of %d; list those to send under `fields` in a scenario file", len(fields), rts.MaxFields)
	}
	var columns []fieldColumn
	for _, field := range fields {
		name := strings.ToLower(field.Name)
		if !slices.Contains(r.Fields(), name) {
			return nil, r.Errorf("the header has no column for the field %q; its fields are %q", field.Name, r.Fields())
		}
		columns = append(columns, fieldColumn{
			Field: field, column: r.Column(name), words: newDictionary("words of "+field.Name, rts.MaxWords),
			inferred: format.InferFields, undecided: format.InferFields,
		})
	}
	return columns, nil
}

// read returns the value in the present row. before is the unit's previous one.
func (c *fieldColumn) read(t *table, before int64) (int64, error) {
	cell := t.cell(c.column)
	if c.undecided {
		if len(cell) == 0 {
			// If these turn out to be words, the empty one is number 0.
			return c.words.number(t, cell, 0)
		}
		c.undecided, c.firstLine = false, t.number
		if _, isNumber := t.parseNumber(cell); !isNumber {
			c.Type = rts.Word
		}
	}
	if c.Type == rts.Word {
		return c.words.number(t, cell, before)
	}
	value, rounded, err := t.steps(c.column, &c.Field)
	if err != nil && c.inferred {
		err = fmt.Errorf("%w; the column is read as a field, because its name is none of %s", err, strings.Join(fixedColumns, ", "))
	}
	c.rounded = c.rounded || rounded
	return int64(value), err
}

// checkInferred refuses a column of numbers that happened to begin with text.
func (c *fieldColumn) checkInferred(t *table) error {
	if !c.inferred || c.Type != rts.Word {
		return nil
	}
	text := slices.DeleteFunc(slices.Clone(c.words.words), func(word string) bool {
		_, isNumber := t.parseNumber([]byte(word))
		return isNumber || word == ""
	})
	numbers := len(c.words.words) - len(text)
	if _, hasEmpty := c.words.index[""]; hasEmpty {
		numbers--
	}
	if numbers < len(text) {
		return nil
	}
	return &Error{t.file, c.firstLine, fmt.Sprintf("%s is %.40q, among numbers; if they are all words, say so under `fields` in a scenario file", c.Name, text[0])}
}
