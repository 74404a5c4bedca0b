package gamelog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts/recording"
)

// Log is the file that one program may write.
type Log struct {
	// Program is its name in messages, such as "client-1".
	Program, Path string
	// Shown is its path for messages.
	Shown string

	writes []write
	// shrank says that the program has started the file again.
	shrank bool
	start  startScanner
}

// write is the size that a log had reached at some time. Writes in quick succession
// may be noted as one.
type write struct {
	size int64
	at   time.Time
}

func (l *Log) grew(size int64, at time.Time) {
	switch before := l.size(); {
	case size > before:
		l.writes = append(l.writes, write{size, at})
	case size < before:
		l.shrank = true
	}
}

func (l *Log) size() int64 {
	if len(l.writes) == 0 {
		return 0
	}
	return l.writes[len(l.writes)-1].size
}

// Used reports whether the program has opened its log.
func (l *Log) Used() bool {
	_, err := os.Lstat(l.Path)
	return err == nil
}

// name is what errors call the log.
func (l *Log) name() string { return l.Program + "'s log " + l.Shown }

func (l *Log) fault(line int, cause string) error {
	return &recording.Error{File: l.name(), Line: line, Cause: cause}
}

func (l *Log) open() (*os.File, error) {
	file, err := openLog(l.Path)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, errors.Join(err, l.fault(1, "it is not an ordinary file"))
	}
	return file, nil
}

// Stage is how far a log has come.
type Stage int

// The stages, in order.
const (
	Empty Stage = iota
	HasHeader
	hasRow
	HasFrame // of one row or more
)

// startScanner follows the start of a log while it is being written.
type startScanner struct {
	stage  Stage
	offset int64
}

// Stage reads what has been added to the log since the last call, up to its first frame.
func (l *Log) Stage() Stage {
	s := &l.start
	file, err := l.open()
	if err != nil {
		return s.stage
	}
	defer file.Close()
	for lines := bufio.NewReader(io.NewSectionReader(file, s.offset, recording.MaxLine)); s.stage < HasFrame; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		s.offset += int64(len(line))
		// The header and the first row are lines with text. An empty line then ends the frame.
		blank, awaitsBlank := len(bytes.TrimSpace(line)) == 0, s.stage == hasRow
		if blank == awaitsBlank {
			s.stage++
		}
	}
	return s.stage
}
