package recording

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// split looks at eight bytes at a time, since this is where reading spends most.
func (t *table) split(line []byte) error {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	line = bytes.TrimSuffix(line, []byte("\r"))
	cells, start, separators, unusual := t.cells[:0], 0, ones*uint64(t.separator), uint64(0)
	for at := 0; at < len(line); at += 8 {
		word := wordAt(line, at)
		// A top bit is set by a space, a quotation mark, or anything beyond ASCII.
		unusual |= word | (word - ones*'#')
		// And here by each byte that is zero in differs.
		differs := word ^ separators
		for found := ^((differs&^tops + (tops - ones)) | differs) & tops; found != 0; found &= found - 1 {
			end := at + bits.TrailingZeros64(found)/8
			cells, start = append(cells, line[start:end]), end+1
		}
	}
	cells = append(cells, line[start:])
	t.cells = cells
	if unusual&tops == 0 {
		return nil
	}
	if bytes.IndexByte(line, '"') >= 0 {
		return t.splitQuoted(line)
	}
	for i := range cells {
		cells[i] = bytes.TrimSpace(cells[i])
	}
	return nil
}

// wordAt returns eight bytes of a line, with the digit 0 for any past its end.
func wordAt(line []byte, at int) uint64 {
	rest := line[at:]
	if len(rest) >= 8 {
		return binary.LittleEndian.Uint64(rest)
	}
	word := uint64(0x3030303030303030)
	for i := len(rest) - 1; i >= 0; i-- {
		word = word<<8 | uint64(rest[i])
	}
	return word
}

// splitQuoted splits a line that has a quotation mark, by the rules of RFC 4180. It
// also allows spaces before a quoted value.
func (t *table) splitQuoted(line []byte) error {
	t.cells, t.unescaped = t.cells[:0], t.unescaped[:0]
	for rest := bytes.TrimRight(line, " \r"); ; {
		cell, after, ok := t.cutCell(rest)
		if !ok {
			t.cells = append(t.cells[:0], line)
			return t.errorf(`a quotation mark is out of place: put the whole value in quotes, on one line, and double each " in it`)
		}
		t.cells = append(t.cells, bytes.TrimSpace(cell))
		if len(after) == 0 {
			return nil
		}
		rest = after[1:]
	}
}

// cutCell returns the first cell of some text, and the rest from its separator on.
func (t *table) cutCell(text []byte) (cell, rest []byte, ok bool) {
	if len(text) > 0 && text[0] == '"' {
		return t.cutQuoted(text[1:])
	}
	for i, c := range text {
		switch c {
		case t.separator:
			return text[:i], text[i:], true
		case '"':
			if t.separator == '\t' || len(bytes.TrimSpace(text[:i])) > 0 {
				return nil, nil, false
			}
			return t.cutQuoted(text[i+1:])
		}
	}
	return text, nil, true
}

// cutQuoted is cutCell for the text after an opening quotation mark.
func (t *table) cutQuoted(text []byte) (cell, rest []byte, ok bool) {
	start := len(t.unescaped)
	for {
		cell, rest, ok = bytes.Cut(text, []byte(`"`))
		if len(rest) == 0 || rest[0] != '"' {
			break
		}
		t.unescaped = append(append(t.unescaped, cell...), '"')
		text = rest[1:]
	}
	if len(t.unescaped) > start {
		t.unescaped = append(t.unescaped, cell...)
		cell = t.unescaped[start:]
	}
	return cell, rest, ok && (len(rest) == 0 || rest[0] == t.separator)
}
