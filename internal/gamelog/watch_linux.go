package gamelog

import (
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rtsmeasure/rtsmeasure/internal/priority"
)

const (
	// scanPause follows each scan, so that a program that writes row by row cannot keep a
	// core busy here. It bounds the error of a stamp.
	scanPause = 200 * time.Microsecond
	// pollTimeout is the longest wait for a write, so that our own stalls show.
	pollTimeout = 10 * time.Millisecond
	// A scan that is later than stallAfter has stamped frames too late.
	stallAfter = 10 * time.Millisecond
)

// Watcher notes when logs grow.
type Watcher struct {
	logs    []*Log
	inotify int
	stop    atomic.Bool
	done    chan struct{}
	stalled time.Duration
}

// Watch starts to watch logs, which need not exist yet. Their folders must.
func Watch(logs []*Log) (*Watcher, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, os.NewSyscallError("inotify_init1", err)
	}
	for _, log := range logs {
		if _, err := unix.InotifyAddWatch(fd, filepath.Dir(log.Path), unix.IN_MODIFY); err != nil {
			_ = unix.Close(fd)
			return nil, &os.PathError{Op: "watch", Path: log.Path, Err: err}
		}
	}
	w := &Watcher{logs: logs, inotify: fd, done: make(chan struct{})}
	go w.run()
	return w, nil
}

func (w *Watcher) run() {
	defer close(w.done)
	// The thread ends with the goroutine, and its priority with it.
	runtime.LockOSThread()
	priority.Raise(0, scanPause, priority.Highest)
	events, pause := make([]byte, 64<<10), unix.NsecToTimespec(scanPause.Nanoseconds())
	for last := time.Now(); !w.stop.Load(); {
		// A wait that a signal cuts short does no harm. Nor does a lost event, since
		// every log is looked at.
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(w.inotify), Events: unix.POLLIN}}, int(pollTimeout.Milliseconds()))
		now := time.Now()
		if late := now.Sub(last) - pollTimeout; late > stallAfter {
			w.stalled += late
		}
		last = now
		if ready > 0 {
			_, _ = unix.Read(w.inotify, events)
			w.scan()
			_ = unix.Nanosleep(&pause, nil)
		}
	}
	w.scan()
}

func (w *Watcher) scan() {
	for _, log := range w.logs {
		var status unix.Stat_t
		if unix.Lstat(log.Path, &status) == nil {
			log.grew(status.Size, time.Now())
		}
	}
}

// Stop ends the watch, and returns for how long in all the machine held it up.
func (w *Watcher) Stop() (stalled time.Duration) {
	if !w.stop.Swap(true) {
		<-w.done
		_ = unix.Close(w.inotify)
	}
	return w.stalled
}
