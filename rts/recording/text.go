package recording

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine is the longest line of a file, in bytes.
const MaxLine = 1 << 20

// maxWindow bounds the memory of a zstd archive. It is what `zstd --long` needs.
const maxWindow = 128 << 20

// Error is a fault in a file.
type Error struct {
	File  string
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause) }

// lines reads a text file that may be compressed.
type lines struct {
	file    string
	scanner *bufio.Scanner
	input   *errorKeeper
	release func()
	// number is that of the line last read, from 1.
	number int
	// ending is the byte that ends lines, once the first has shown it.
	ending byte
}

// errorKeeper remembers why a reader stopped, so that the piece of a line before
// a fault is not taken for the last line.
type errorKeeper struct {
	io.Reader
	err error
}

func (k *errorKeeper) Read(p []byte) (n int, err error) {
	n, k.err = k.Reader.Read(p)
	return n, k.err
}

func newLines(file string, r io.Reader) (*lines, error) {
	l := &lines{file: file, release: func() {}}
	r, err := l.decompress(bufio.NewReaderSize(r, 64<<10))
	if err != nil {
		return nil, l.readError(err)
	}
	l.input = &errorKeeper{Reader: asUTF8(r)}
	l.scanner = bufio.NewScanner(l.input)
	l.scanner.Buffer(make([]byte, 64<<10), MaxLine)
	l.scanner.Split(l.split)
	return l, nil
}

func (l *lines) decompress(r *bufio.Reader) (io.Reader, error) {
	// A file too short for a magic number is plain, and a failed read fails again.
	magic, _ := r.Peek(4)
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return gzip.NewReader(r)
	case string(magic) == "\x28\xb5\x2f\xfd", len(magic) == 4 && string(magic[1:]) == "\x2a\x4d\x18":
		decoder, err := zstd.NewReader(r, zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderLowmem(false))
		if err == nil {
			l.release = decoder.Close
		}
		return decoder, err
	case string(magic) == "PK\x03\x04", string(magic) == "\xfd7zX":
		return nil, errors.New("this kind of archive is not read; use plain text, gzip or zstd")
	}
	return r, nil
}

// asUTF8 decodes text that begins with a byte order mark. Other text is spared the
// decoder, which copies everything twice.
func asUTF8(r io.Reader) io.Reader {
	text := bufio.NewReaderSize(r, 16)
	if first, err := text.Peek(1); err == nil && first[0] < utf8.RuneSelf {
		return text
	}
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop))
}

func (l *lines) split(data []byte, atEnd bool) (advance int, line []byte, err error) {
	if l.ending == 0 {
		if i := bytes.IndexAny(data, "\r\n"); i >= 0 {
			if rest := bytes.TrimLeft(data[i:], "\r"); len(rest) > 0 && rest[0] == '\n' {
				l.ending = '\n'
			} else if len(rest) > 0 || atEnd {
				l.ending = '\r'
			}
		}
	}
	if i := bytes.IndexByte(data, l.ending); i >= 0 && l.ending != 0 {
		return i + 1, data[:i], nil
	}
	if atEnd && len(data) > 0 && errors.Is(l.input.err, io.EOF) {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// next returns a line, valid until the next call, or io.EOF.
func (l *lines) next() ([]byte, error) {
	if l.scanner.Scan() {
		l.number++
		return l.scanner.Bytes(), nil
	}
	if err := l.scanner.Err(); err != nil {
		return nil, l.readError(err)
	}
	return nil, io.EOF
}

func (l *lines) readError(err error) error {
	cause := "cannot read the file: " + err.Error()
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		cause = fmt.Sprintf("the line is longer than the limit of %d MiB", MaxLine>>20)
	case errors.Is(err, io.ErrUnexpectedEOF):
		cause = "the archive is cut off here; was it copied, or written, to its end?"
	}
	return &Error{l.file, l.number + 1, cause}
}

// errorf reports a fault on the line last read.
func (l *lines) errorf(format string, args ...any) error {
	return &Error{l.file, max(l.number, 1), fmt.Sprintf(format, args...)}
}
