package link

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// LoadTrace reads a trace file.
func LoadTrace(path string, format TraceFormat) (*Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadTrace(path, format, file)
}

// ReadTrace reads a trace whose times never decrease. The path labels the trace
// and its errors.
func ReadTrace(path string, format TraceFormat, r io.Reader) (*Trace, error) {
	t := &Trace{name: filepath.Base(path), format: format}
	steps := stepReader{trace: t}
	addLine := steps.addLine
	if format == Mahimahi {
		addLine = t.addSlot
	}
	lines := bufio.NewScanner(transform.NewReader(r, encodings.BOMOverride(transform.Nop)))
	lines.Split(scanAnyLines)
	number := 1
	for ; lines.Scan(); number++ {
		text := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if isBlankOrComment(text) {
			continue
		}
		if err := addLine(text); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("%s:%d: the line is longer than the limit of %d KiB", path, number, bufio.MaxScanTokenSize>>10)
	}
	err := errors.Join(lines.Err(), steps.finish())
	if err == nil {
		err = t.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	t.pack()
	return t, nil
}

// errorCell is what a spreadsheet writes in place of a number, such as #N/A or #DIV/0!.
var errorCell = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])(\s*[,;]|\s+[-#0-9]|$)`)

// isBlankOrComment counts a spreadsheet's empty row as blank. Its error is no comment:
// to skip that line would change the link without a word.
func isBlankOrComment(line []byte) bool {
	if len(line) > 0 && line[0] == '#' {
		return !errorCell.Match(line)
	}
	return len(bytes.TrimLeft(line, ",; ")) == 0
}

const declareColumns = "declare a trace of seconds and Mbit/s as rate_trace, or one of seconds and milliseconds as delay_trace"

func (t *Trace) addSlot(text []byte) error {
	if ms, err := strconv.ParseUint(string(text), 10, 64); err == nil {
		return t.add(ms)
	}
	switch numbers := numbersIn(string(text)); {
	case len(numbers) == 2:
		return fmt.Errorf("%.40q has two columns, but Mahimahi's format has one: %s", text, declareColumns)
	case len(numbers) == 1 && numbers[0] >= 0 && numbers[0] < math.MaxInt64 && numbers[0] == math.Trunc(numbers[0]):
		return t.add(uint64(numbers[0]))
	}
	return fmt.Errorf("%.40q is not a whole number of milliseconds", text)
}

// numbersIn returns a line's columns, or nil unless all are finite numbers.
func numbersIn(line string) (numbers []float64) {
	for column := range strings.FieldsFuncSeq(line, func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' }) {
		number, err := strconv.ParseFloat(strings.Trim(column, `"`), 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return nil
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// stepReader reads lines of a time and a value. Each line ends the step that
// the line before it began.
type stepReader struct {
	trace       *Trace
	lines       int
	first, last float64 // seconds
	value       int64
	// points and commas say which decimal marks the lines with semicolons have had.
	points, commas bool
}

func (s *stepReader) addLine(text []byte) error {
	unit := "milliseconds"
	if s.trace.format == RateSteps {
		unit = "Mbit/s"
	}
	if s.lines == 0 && text[0] != '#' && !bytes.ContainsAny(text, "0123456789") {
		return nil // It is a heading.
	}
	line := string(text)
	// Semicolons separate values where the comma is the decimal mark.
	if strings.Contains(strings.TrimRight(line, "; "), ";") {
		s.points, s.commas = s.points || strings.Contains(line, "."), s.commas || strings.Contains(line, ",")
		line = strings.ReplaceAll(line, ",", ".")
	}
	numbers := numbersIn(line)
	switch {
	case s.points && s.commas:
		return fmt.Errorf("%.40q is ambiguous, since the file's numbers have both points and commas: write them without marks for thousands", text)
	case len(numbers) == 1:
		return fmt.Errorf("%.40q has one column, not seconds and %s: declare a trace in Mahimahi's format as trace", text, unit)
	case len(numbers) != 2:
		return fmt.Errorf("%.40q is not two numbers, seconds and %s", text, unit)
	}
	// Both units are a million of those that the trace keeps.
	seconds, value := numbers[0], math.Round(numbers[1]*1e6)
	if s.lines == 0 {
		s.first, s.last = seconds, seconds
	}
	switch limit := float64(s.trace.format.maxValue()); {
	case value < 0 || value > limit:
		return fmt.Errorf("%g is not between 0 and %g %s", numbers[1], limit/1e6, unit)
	case seconds < s.last:
		return fmt.Errorf("%g s comes after %g s, but times may not decrease", seconds, s.last)
	case 1000*(seconds-s.first) > maxTracePeriod:
		return fmt.Errorf("%g is more than 24 hours after the first time: the first column is in seconds", seconds)
	}
	err := s.trace.addStep(uint64(math.Round(1000*(seconds-s.first))), s.value)
	s.lines, s.last, s.value = s.lines+1, seconds, int64(value)
	return err
}

// finish gives the last step the length of the one before it.
func (s *stepReader) finish() error {
	if s.lines == 0 {
		return nil
	}
	times := append([]uint32{0}, s.trace.times[max(len(s.trace.times)-2, 0):]...)
	if len(times) == 1 {
		return s.trace.addStep(1000, s.value)
	}
	start, before := times[len(times)-1], times[len(times)-2]
	return s.trace.addStep(uint64(start+(start-before)), s.value)
}

// scanAnyLines is a [bufio.SplitFunc] for lines that end in LF, CRLF or CR.
func scanAnyLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := slices.IndexFunc(data, func(c byte) bool { return c == '\n' || c == '\r' })
	switch {
	case end < 0:
		return bufio.ScanLines(data, atEOF)
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	case data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil, nil // A line feed may be next.
	}
	return end + 1, data[:end], nil
}

// looksLikeTrace reports whether a file begins with a line of numbers alone.
func looksLikeTrace(text []byte) bool {
	for line := range bytes.FieldsFuncSeq(bytes.TrimPrefix(text, []byte("\uFEFF")), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line[0] != '#' {
			return numbersIn(string(line)) != nil
		}
	}
	return false
}
