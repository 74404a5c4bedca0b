package gamelog

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts/recording"
)

const flushAdvice = "write an empty line after each frame, and flush the file then"

// A log counts as buffered if more than two thirds of its writes look so.
const (
	// smallestBuffer is below the 4 KiB and more that libraries buffer, by a frame.
	smallestBuffer = 3000
	// heldBack is how long a frame may stay half written.
	heldBack = 10 * time.Millisecond
)

// arrival is a write, measured in lines.
type arrival struct {
	at    time.Time
	bytes int64
	// lines counts the log's whole lines so far, and midLine says that more follows.
	lines   int
	midLine bool
	// frames counts those that ended in it, and endsFrame says that its last line did so.
	frames    int
	endsFrame bool
}

// frames reads a finished log frame by frame, and says when each arrived.
type frames struct {
	*recording.Reader
	log *Log
	// text is the log up to the end of its last whole line. A program that was killed
	// may have left half of one.
	text     *io.SectionReader
	file     io.Closer
	arrivals []arrival
	next     int // the arrival of the line last read
	// lastEnd is the line that ended the last frame, and count the frames with rows.
	lastEnd, count int
}

func (l *Log) frames(tile float64, required ...string) (f *frames, err error) {
	if l.shrank {
		return nil, l.fault(1, "the file was emptied during the run; open it once, or append to it")
	}
	file, err := l.open()
	if err != nil {
		return nil, err
	}
	f = &frames{log: l, file: file}
	size, err := f.countLines(file)
	if err == nil && size == 0 {
		err = l.fault(1, "the file was opened, but no line arrived; the program may buffer it: "+flushAdvice)
	}
	if err == nil {
		f.text = io.NewSectionReader(file, 0, size)
		f.Reader, err = recording.NewReader(l.name(), f.text, tile, required...)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	f.lastEnd = f.Line()
	return f, nil
}

// countLines fills in the arrivals, and returns the size of the whole lines.
func (f *frames) countLines(file io.Reader) (whole int64, err error) {
	text, read, lines := bufio.NewReaderSize(file, 64<<10), int64(0), 0
	for _, w := range f.log.writes {
		start := read
		for read < w.size {
			piece, err := text.Peek(int(min(w.size-read, int64(text.Size()))))
			if err != nil {
				return 0, fmt.Errorf("%s: %w", f.log.name(), err)
			}
			if last := bytes.LastIndexByte(piece, '\n'); last >= 0 {
				whole, lines = read+int64(last)+1, lines+bytes.Count(piece, []byte("\n"))
			}
			read += int64(len(piece))
			_, _ = text.Discard(len(piece)) // it has been peeked at
		}
		f.arrivals = append(f.arrivals, arrival{at: w.at, bytes: read - start, lines: lines, midLine: whole < read})
	}
	return whole, nil
}

func (f *frames) close() {
	f.Close()
	_ = f.file.Close()
}

// read gives each row of the next frame to a function, and returns when the frame
// arrived. After the last whole frame it checks the log, and returns io.EOF.
func (f *frames) read(each func(*recording.Row) error) (time.Time, error) {
	var row recording.Row
	for rows := 0; ; {
		err := f.Read(&row)
		if errors.Is(err, io.EOF) {
			return time.Time{}, f.check()
		} else if err != nil {
			return time.Time{}, err
		}
		if !row.Blank {
			rows++
			if err := each(&row); err != nil {
				return time.Time{}, err
			}
			continue
		}
		for f.next < len(f.arrivals)-1 && f.arrivals[f.next].lines < f.Line() {
			f.next++
		}
		a := &f.arrivals[f.next]
		a.endsFrame = a.lines == f.Line() && !a.midLine
		// A second empty line in one write is a slip, not a frame with no units.
		sameWrite := f.next == 0 || f.arrivals[f.next-1].lines < f.lastEnd
		f.lastEnd = f.Line()
		if rows > 0 {
			a.frames++
			f.count++
		} else if sameWrite {
			continue
		}
		return a.at, nil
	}
}

// check returns io.EOF, unless the frames did not arrive when they were made.
func (f *frames) check() error {
	if f.count == 0 {
		return f.log.fault(f.Line(), "no frame with a unit in it arrived; if the program held any, "+flushAdvice)
	}
	writes, suspect, line := 0, 0, 0
	for i, a := range f.arrivals {
		last := i == len(f.arrivals)-1
		bunched := a.frames > 1 && (a.bytes >= smallestBuffer || last)
		unfinished := !last && !a.endsFrame && a.lines > 1 && f.arrivals[i+1].at.Sub(a.at) > heldBack
		if bunched || unfinished {
			suspect++
			line = cmp.Or(line, a.lines)
		}
		if bunched || unfinished || a.frames > 0 {
			writes++
		}
	}
	if 3*suspect > 2*writes {
		return f.log.fault(line, fmt.Sprintf("the program seems to buffer its log, so the times of its frames are unknown: "+
			"%d of %d writes held several frames, or half of one; %s", suspect, writes, flushAdvice))
	}
	return io.EOF
}
