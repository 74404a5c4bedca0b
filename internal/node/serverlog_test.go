package node

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
)

var slots = []score.Slot{{Late: time.Millisecond}, {Slot: match.Slot{Stalled: true}}, {Late: 30 * time.Millisecond}}

func TestALogIsReadWhileItGrows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		name := filepath.Join(t.TempDir(), "log")
		out, err := os.Create(name)
		testenv.Must(t, err)
		defer out.Close()
		in, err := os.Open(name)
		testenv.Must(t, err)
		defer in.Close()

		start, complete := time.Now(), make(chan struct{})
		go func() {
			defer close(complete)
			writer := newServerLogWriter(out, logStart{Start: start})
			for _, slot := range slots {
				time.Sleep(time.Second)
				writer.add(slot)
			}
			time.Sleep(time.Minute)
			if err := writer.finish(logEnd{End: time.Now(), Rejected: 2}); err != nil {
				t.Error(err)
			}
		}()

		log, err := ReadServerLog(growingFile{in, complete})
		testenv.Must(t, err)
		var read []score.Slot
		for slot := range log.slots {
			read = append(read, slot)
			if behind := time.Since(start) - time.Duration(len(read))*time.Second; behind > followInterval {
				t.Errorf("slot %d was read %v after it was written", len(read), behind)
			}
		}
		span, err := log.Span()
		testenv.Must(t, err)
		if !reflect.DeepEqual(read, slots) || span.End.Sub(span.Start) != 63*time.Second || log.Rejected != 2 || log.timing().Stalls != 1 {
			t.Errorf("read %v, and then %+v", read, log)
		}
	})
}

func wholeLog(t *testing.T, start time.Time, length time.Duration) []byte {
	t.Helper()
	var file bytes.Buffer
	writer := newServerLogWriter(&file, logStart{Start: start})
	for _, slot := range slots {
		writer.add(slot)
	}
	testenv.Must(t, writer.finish(logEnd{End: start.Add(length)}))
	return file.Bytes()
}

func TestALogWithoutItsEndIsRefused(t *testing.T) {
	whole := bytes.TrimSpace(wholeLog(t, time.Now(), time.Second))
	for length := range whole {
		log, err := ReadServerLog(bytes.NewReader(whole[:length]))
		if err == nil {
			_, err = log.Span()
		}
		testenv.WantError(t, err, "the server's log")
	}
}

func TestAPacketIsDatedByTheSlotsThatHadBegun(t *testing.T) {
	start := time.Now().Round(0)
	log, err := ReadServerLog(bytes.NewReader(wholeLog(t, start, time.Second)))
	testenv.Must(t, err)
	clock := newServerClock(&rts.Rules{TickRate: 10}, log)
	var ticks []rts.Tick
	var inMatch []bool
	for _, ms := range []int{-1, 100, 101, 329, 330, 1000, 1001} {
		tick, in := clock.at(start.Add(time.Duration(ms) * time.Millisecond))
		ticks, inMatch = append(ticks, tick), append(inMatch, in)
	}
	if !slices.Equal(ticks, []rts.Tick{0, 0, 1, 1, 2, 2, 2}) || !slices.Equal(inMatch, []bool{false, true, true, true, true, true, false}) {
		t.Error(ticks, inMatch)
	}
}
