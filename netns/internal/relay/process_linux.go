package relay

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/rtsmeasure/rtsmeasure/internal/priority"
	"github.com/rtsmeasure/rtsmeasure/netns/internal/reexec"
	"github.com/rtsmeasure/rtsmeasure/netns/link"
)

const (
	roleVariable = "RTSMEASURE_RELAY"
	controlFD    = 3
)

func init() {
	if reexec.Claim(roleVariable) != "" {
		exit(serve())
	}
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "user-space link:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// serve is the relay process. It returns when the parent has gone.
func serve() error {
	// Where the kernel groups tasks by session, a nice value counts only within
	// the group. The process is alone in its own, and root may raise that too.
	_ = os.WriteFile("/proc/self/autogroup", []byte(strconv.Itoa(priority.Highest)), 0)

	l, err := newLoop()
	if err != nil {
		return err
	}
	go func() { exit(l.run()) }()

	// A blocking read would keep one of the runtime's two processors.
	if err := unix.SetNonblock(controlFD, true); err != nil {
		return err
	}
	control, err := os.NewFile(controlFD, "control").SyscallConn()
	if err != nil {
		return err
	}
	rights := make([]byte, unix.CmsgSpace(4*(link.MaxClients+2)))
	var failure error
	var traces link.TraceSet
	err = control.Read(func(uintptr) (done bool) {
		for {
			n, rightsLen, _, _, err := unix.Recvmsg(controlFD, make([]byte, 1), rights, 0)
			if errors.Is(err, unix.EAGAIN) {
				return false
			}
			if err != nil || n == 0 {
				failure = err
				return true
			}
			// Without descriptors to spare there are no rights, and the parent sees its session close.
			if messages, _ := unix.ParseSocketControlMessage(rights[:rightsLen]); len(messages) == 1 {
				if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) > 0 {
					go serveSession(l, &traces, fds[0], fds[1:])
				}
			}
		}
	})
	return errors.Join(err, failure)
}

// serveSession relays one testbed's frames until it is told to stop.
func serveSession(l *loop, traces *link.TraceSet, sessionFD int, sockets []int) {
	_ = unix.SetNonblock(sessionFD, true) // It cannot fail on an open socket.
	session := os.NewFile(uintptr(sessionFD), "session")
	defer session.Close()
	requests, replies := json.NewDecoder(session), json.NewEncoder(session)

	var last reply
	if err := relayUntilStopped(l, traces, sockets, requests, replies); err != nil {
		last.Error = err.Error()
	}
	for _, fd := range sockets {
		unix.Close(fd)
	}
	_ = replies.Encode(last) // Nobody is left to tell if this fails.
}

func relayUntilStopped(l *loop, traces *link.TraceSet, sockets []int, requests *json.Decoder, replies *json.Encoder) error {
	var opened openRequest
	err := requests.Decode(&opened)
	if err == nil {
		opened.Profile, err = traces.Restore(opened.Abridged)
	}
	if err != nil {
		return err
	}
	config := opened.Config
	if len(sockets) != len(config.Inlets) {
		return errors.New("too many open files")
	}
	bed := newTestbed(config, sockets)
	defer l.remove(bed)
	if err := l.add(bed); err != nil {
		return err
	}
	var next request
	for {
		stats, err := l.answer(bed, next)
		if err != nil {
			return err
		}
		if err := replies.Encode(reply{Stats: stats}); err != nil {
			return err
		}
		next = request{}
		if err := requests.Decode(&next); err != nil || next.Stop {
			return err
		}
	}
}
