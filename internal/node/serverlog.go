package node

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// ServerLogSuffix is for the server's record of a match. It is lines of JSON, so that it can be
// read while it grows: a logStart, a logLine for each slot, and a logLine for the end.
const ServerLogSuffix = ".server.jsonl"

type logStart struct {
	Start time.Time `json:"start"`
	// Keys are the session keys of an encrypted run.
	Keys string `json:"keys,omitempty"`
}

type logLine struct {
	score.Slot
	Last *logEnd `json:"last,omitempty"`
}

// logEnd has the end of the drain, and the totals of a [match.HostLog].
type logEnd struct {
	End          time.Time            `json:"end"`
	Rejected     int                  `json:"rejected"`
	RemovalLoops [][]int              `json:"removal_loops,omitempty"`
	Spent        []map[string]float64 `json:"spent,omitempty"`
}

// serverLogWriter keeps the first error of its file until finish.
type serverLogWriter struct {
	buffer  *bufio.Writer
	encoder *json.Encoder
	flushed time.Time
}

func newServerLogWriter(w io.Writer, start logStart) *serverLogWriter {
	buffer := bufio.NewWriter(w)
	l := &serverLogWriter{buffer: buffer, encoder: json.NewEncoder(buffer)}
	_ = l.encoder.Encode(start)
	return l
}

func (l *serverLogWriter) add(slot score.Slot) {
	_ = l.encoder.Encode(logLine{Slot: slot})
	if time.Since(l.flushed) >= followInterval {
		_ = l.buffer.Flush()
		l.flushed = time.Now()
	}
}

func (l *serverLogWriter) finish(end logEnd) error {
	if err := l.encoder.Encode(logLine{Last: &end}); err != nil {
		return err
	}
	return l.buffer.Flush()
}

// ServerLog reads a server's log. What the last line says is known once the slots have run out.
type ServerLog struct {
	logStart
	logEnd

	decoder *json.Decoder
	over    bool
	err     error
	late    []time.Duration
	stalls  int
}

// ReadServerLog reads the first line of a log.
func ReadServerLog(r io.Reader) (*ServerLog, error) {
	l := &ServerLog{decoder: json.NewDecoder(r)}
	if err := l.decoder.Decode(&l.logStart); err != nil {
		return nil, fmt.Errorf("reading the server's log: %w", err)
	}
	return l, nil
}

func (l *ServerLog) next() (slot score.Slot, ok bool) {
	if l.over {
		return slot, false
	}
	var line logLine
	switch err := l.decoder.Decode(&line); {
	case err != nil:
		l.over, l.err = true, fmt.Errorf("reading the server's log: %w", err)
	case line.Last != nil:
		l.over, l.logEnd = true, *line.Last
	default:
		l.late = append(l.late, line.Late)
		if line.Stalled {
			l.stalls++
		}
	}
	return line.Slot, !l.over
}

func (l *ServerLog) slots(yield func(score.Slot) bool) {
	for {
		slot, ok := l.next()
		if !ok || !yield(slot) {
			return
		}
	}
}

// Span reads to the end of the log, and returns when the match began and ended.
func (l *ServerLog) Span() (score.Span, error) {
	for !l.over {
		l.next()
	}
	return score.Span{Start: l.Start, End: l.End}, l.err
}

func (l *ServerLog) timing() results.Timing {
	return results.Timing{
		TickLateP50: score.PercentileMS(l.late, 50),
		TickLateP99: score.PercentileMS(l.late, 99),
		TickLateMax: score.PercentileMS(l.late, 100),
		Stalls:      l.stalls,
	}
}

// spent adds up the players' payload. It is nil for a protocol that does not itemize.
func (l *ServerLog) spent() (sum map[string]float64) {
	for _, items := range l.Spent {
		if sum == nil {
			sum = map[string]float64{}
		}
		for item, bytes := range items {
			sum[item] += bytes
		}
	}
	return sum
}
