package schedule

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/plan"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// Run is an attempt that is under way.
type Run struct {
	plan.Attempt
	Plan   *plan.Plan
	Dir    *results.Dir
	Record results.Run
	// Jobs is how many matches like this one are played at a time.
	Jobs int
	// Release gives the run's share of the machine to the next run, before this
	// one has ended.
	Release func()

	progress *Progress
	// matches ends when every run of the round has been released.
	matches context.Context
	files   []string
}

// ReleaseAt calls Release at a time, so that the next run is set up while this one ends.
// A run that has the machine to itself keeps it.
func (r *Run) ReleaseAt(t time.Time) {
	if r.Jobs > 1 {
		time.AfterFunc(time.Until(t), r.Release)
	}
}

// AfterMatches calls f once no match is being played or still due, unless it is stopped first.
func (r *Run) AfterMatches(f func()) (stop func() bool) { return context.AfterFunc(r.matches, f) }

// Started says when the run's match begins, for the progress bar.
func (r *Run) Started(zero time.Time) { r.progress.begin(r, zero) }

// Create makes one of the run's files.
func (r *Run) Create(name string) (*os.File, error) { return r.Dir.CreateFile(r.Own(name)) }

// Own notes that a file is the run's, and returns its name.
func (r *Run) Own(name string) string {
	r.files = append(r.files, name)
	return name
}

// removeFiles leaves nothing of a run that was dropped. If that fails, the next
// attempt writes over them.
func (r *Run) removeFiles() {
	for _, name := range r.files {
		_ = r.Dir.Remove(name)
	}
}

// keepCapture keeps the capture of a run that failed before it was scored.
func (r *Run) keepCapture() error {
	if r.Record.Pcap != "" {
		return nil
	}
	err := r.Dir.Rename(r.RawCaptureFile(), r.Own(r.PcapFile()))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // It failed before it had a testbed.
	}
	r.Record.Pcap = r.PcapFile()
	return err
}
