package cli

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/rtsmeasure/rtsmeasure/internal/schedule"
	"github.com/rtsmeasure/rtsmeasure/reports"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/results"
)

const (
	barWidth   = 24
	barRefresh = 200 * time.Millisecond
	eraseLine  = "\r\x1b[K"
)

// showProgress reports invalid runs on standard error and, if that is a
// terminal, keeps a bar below them until stop is called.
func showProgress(progress *schedule.Progress) (stop func()) {
	fd := int(os.Stderr.Fd())
	erase := ""
	if term.IsTerminal(fd) && os.Getenv("TERM") != "dumb" {
		erase = eraseLine
	}
	progress.Finished = reportInvalid(erase)
	if erase == "" {
		return func() {}
	}

	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		began, refresh := time.Now(), time.NewTicker(barRefresh)
		defer refresh.Stop()
		for {
			select {
			case <-done:
				fmt.Fprint(os.Stderr, erase)
				return
			case <-refresh.C:
				line := []rune(bar(progress.Snapshot(), time.Since(began)))
				// A line that wrapped could not be erased.
				if columns, _, err := term.GetSize(fd); err == nil && columns > 0 {
					line = line[:min(len(line), columns-1)]
				}
				fmt.Fprint(os.Stderr, erase+string(line))
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}

// reportInvalid returns a function that reports each invalid run, after a prefix. A
// command that fails in the same way in every run would fill the screen, so it is
// reported once.
func reportInvalid(prefix string) func(results.Run) {
	var reasons reports.Reasons
	var mu sync.Mutex
	var repeated sync.Once
	return func(run results.Run) {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case run.Valid:
		case reasons.Abridge(run.Reason) == run.Reason:
			fmt.Fprintf(os.Stderr, "%sinvalid: %s\n", prefix, describeInvalid(run))
		default:
			repeated.Do(func() {
				fmt.Fprintf(os.Stderr, "%sinvalid: another run, with the same last lines. Such runs are counted at the end.\n", prefix)
			})
		}
	}
}

func bar(s schedule.Snapshot, elapsed time.Duration) string {
	share := min(s.Work/float64(max(s.Total, 1)), 1)
	filled := int(share * barWidth)
	return fmt.Sprintf("%s%s %3.0f%%  %d of %d runs done, %d playing, %v",
		strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled), 100*share, s.Done, s.Total, s.Running, elapsed.Truncate(time.Second))
}

func describeInvalid(run results.Run) string {
	what := sheet.Printable(fmt.Sprintf("%s, %s on %s, repeat %d, attempt %d: ", run.Name(), run.Protocol, run.Profile, run.Repeat, run.Attempt))
	lines := strings.Split(run.Reason, "\n")
	for i := range lines {
		lines[i] = sheet.Printable(lines[i])
	}
	return what + strings.Join(lines, "\n    ")
}
