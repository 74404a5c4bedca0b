package link

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

const (
	// slotBytes is what a trace may deliver at each of its times: one IP
	// packet of 1,500 bytes and the 4 that Mahimahi's TUN device adds.
	slotBytes = 1504
	// traceFraming turns an Ethernet frame's length into Mahimahi's count.
	traceFraming = 4 - 14

	maxTraceSlots  = 10_000_000
	maxTracePeriod = 24 * 60 * 60 * 1000 // milliseconds
)

// Trace is a recording of a link's capacity in Mahimahi's format: the
// milliseconds at which the link may deliver 1,504 bytes. It repeats with the
// period of its last time. A Trace never changes, so profiles can share one.
type Trace struct {
	name  string
	slots []uint32
	// digest identifies the slots, and gaps is their stored form. Both are made
	// once, since a trace is sent to the link of every run. A stand-in, which only
	// JSON has, holds a name and a digest alone.
	digest string
	gaps   []byte
}

// LoadTrace reads a trace file.
func LoadTrace(path string) (*Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadTrace(path, file)
}

// ReadTrace reads a trace: one whole number of milliseconds a line, never
// decreasing. The path labels the trace and its errors.
func ReadTrace(path string, r io.Reader) (*Trace, error) {
	t := &Trace{name: filepath.Base(path)}
	lines := bufio.NewScanner(r)
	lines.Split(scanAnyLines)
	for number := 1; lines.Scan(); number++ {
		text := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if len(text) == 0 {
			continue
		}
		ms, err := strconv.ParseUint(string(text), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %.40q is not a whole number of milliseconds in UTF-8 text", path, number, text)
		}
		if err := t.add(ms); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if t.Period() == 0 {
		return nil, fmt.Errorf("%s: %w", path, errNoPeriod)
	}
	return t, t.pack()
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

var errNoPeriod = errors.New("a trace needs a last time above 0, which is its period")

func (t *Trace) add(ms uint64) error {
	switch {
	case len(t.slots) == maxTraceSlots:
		return fmt.Errorf("a trace may hold at most %d times", maxTraceSlots)
	case ms > maxTracePeriod:
		return fmt.Errorf("%d ms is past the limit of 24 hours: times count from the start of the trace", ms)
	case time.Duration(ms)*time.Millisecond < t.Period():
		return fmt.Errorf("%d comes after %d, but times may not decrease", ms, t.Period().Milliseconds())
	}
	t.slots = append(t.slots, uint32(ms))
	return nil
}

// Period is the time after which the trace repeats.
func (t *Trace) Period() time.Duration {
	if len(t.slots) == 0 {
		return 0
	}
	return time.Duration(t.slots[len(t.slots)-1]) * time.Millisecond
}

// String is the name of the trace's file.
func (t *Trace) String() string { return t.name }

func (t *Trace) equal(other *Trace) bool {
	return t == other || t != nil && other != nil && t.digest == other.digest
}

// slotTime is the time of slot n of the endlessly repeated trace.
func (t *Trace) slotTime(n int64) time.Duration {
	count := int64(len(t.slots))
	return time.Duration(n/count)*t.Period() + time.Duration(t.slots[n%count])*time.Millisecond
}

// slotFrom is the first slot at or after the given time.
func (t *Trace) slotFrom(at time.Duration) int64 {
	// A whole number of periods belongs to the round that ends there.
	round := int64(max(at-1, 0) / t.Period())
	ms := (at - time.Duration(round)*t.Period() + time.Millisecond - 1) / time.Millisecond
	index, _ := slices.BinarySearch(t.slots, uint32(ms))
	return round*int64(len(t.slots)) + int64(index)
}
