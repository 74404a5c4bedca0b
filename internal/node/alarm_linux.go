package node

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// alarm is a timer that is good to a tenth of a millisecond. Go's own are about
// a millisecond coarse, which is a quarter of the shortest tick. It may also
// ring for a time that has since been replaced. It lasts as long as the process.
type alarm struct {
	fd   int
	rang chan struct{}
}

func newAlarm() (*alarm, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("timerfd_create", err)
	}
	a := &alarm{fd, make(chan struct{})}
	go func() {
		timer, count := os.NewFile(uintptr(fd), "alarm"), make([]byte, 8)
		for {
			if _, err := timer.Read(count); err != nil {
				return
			}
			a.rang <- struct{}{}
		}
	}()
	return a, nil
}

func (a *alarm) set(d time.Duration) error {
	// A time of zero would disarm it.
	return unix.TimerfdSettime(a.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(max(d, 1).Nanoseconds())}, nil)
}
