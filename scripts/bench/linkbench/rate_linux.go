package main

import (
	"errors"
	"fmt"
	"math"
	"net"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rtsmeasure/rtsmeasure/netns/calibrate"
)

const (
	trialLength = time.Second
	// grace is how long after it is due the last packet may come. Without this
	// limit, a deep buffer would pass for speed.
	grace        = 30 * time.Millisecond
	payloadBytes = 58 // a frame of 100 bytes
	batch        = 64
)

// measureRate prints the highest rate, in packets a second, at which a trial
// lost nothing. Each rate gets a second try.
func measureRate(from, to calibrate.Endpoint) error {
	passed, failed := 5_000.0, 1_280_000.0
	best := 0.0
	for failed/passed > 1.05 {
		rate := math.Sqrt(passed * failed)
		ok, err := trial(from, to, rate)
		if err == nil && !ok {
			ok, err = trial(from, to, rate)
		}
		if err != nil {
			return err
		}
		if ok {
			passed, best = rate, rate
		} else {
			failed = rate
		}
	}
	if best == 0 {
		return errors.New("every trial lost packets")
	}
	fmt.Printf("%.0f\n", best)
	return nil
}

// trial sends and receives on one goroutine, which leaves a processor to the link.
func trial(from, to calibrate.Endpoint, rate float64) (lossFree bool, err error) {
	sender, err := listen(from)
	if err != nil {
		return false, err
	}
	defer sender.Close()
	receiver, err := listen(to)
	if err != nil {
		return false, err
	}
	defer receiver.Close()
	raw, err := receiver.SyscallConn()
	if err != nil {
		return false, err
	}

	payloads := make([]byte, batch*payloadBytes)
	total, sent, received := int(rate*trialLength.Seconds()), 0, 0
	buffer := make([]byte, payloadBytes)
	drain := func(fd uintptr) {
		for _, err := unix.Read(int(fd), buffer); err == nil; _, err = unix.Read(int(fd), buffer) {
			received++
		}
	}
	for start := time.Now(); received < total && time.Since(start) < trialLength+delay+grace; {
		if owed := min(int(rate*time.Since(start).Seconds()), total) - sent; owed > 0 {
			n, err := sender.WriteTo(payloads[:min(owed, batch)*payloadBytes], receiver.LocalAddr())
			if err != nil {
				return false, err
			}
			sent += n / payloadBytes
		}
		if err := raw.Control(drain); err != nil {
			return false, err
		}
		if int(rate*time.Since(start).Seconds())-sent < batch || sent == total {
			_ = unix.Nanosleep(new(unix.NsecToTimespec(int64(100*time.Microsecond))), nil) // A shorter sleep is harmless.
		}
	}
	if received < total {
		time.Sleep(500 * time.Millisecond) // The link empties before the next trial.
	}
	return received == total, nil
}

func listen(host calibrate.Endpoint) (conn *net.UDPConn, err error) {
	err = host.Do(func() error {
		conn, err = net.ListenUDP("udp4", &net.UDPAddr{IP: host.Addr.AsSlice()})
		return err
	})
	if err != nil {
		return nil, err
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	var optionErr error
	err = raw.Control(func(fd uintptr) {
		optionErr = errors.Join(
			unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, 64<<20),
			// The kernel cuts each write into datagrams before the link (from Linux 6.11
			// with offloads off). Sent singly, they would measure the sender instead.
			unix.SetsockoptInt(int(fd), unix.IPPROTO_UDP, unix.UDP_SEGMENT, payloadBytes),
		)
	})
	return conn, errors.Join(err, optionErr)
}
