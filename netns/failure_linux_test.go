package netns_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
	"github.com/rtsmeasure/rtsmeasure/netns"
	"github.com/rtsmeasure/rtsmeasure/netns/link"
)

// processes lists the IDs of the processes whose directory in /proc matches.
func processes(match func(dir string) bool) (ids []int) {
	for _, dir := range must(filepath.Glob("/proc/[0-9]*")) {
		if match(dir) {
			ids = append(ids, must(strconv.Atoi(filepath.Base(dir))))
		}
	}
	return ids
}

// linkProcess is this process's own child that runs the user-space link.
func linkProcess(t *testing.T) int {
	ids := processes(func(dir string) bool {
		command, _ := os.ReadFile(dir + "/cmdline")
		status, _ := os.ReadFile(dir + "/status")
		return strings.Contains(string(command), "user-space link") && strings.Contains(string(status), "PPid:\t"+strconv.Itoa(os.Getpid())+"\n")
	})
	if len(ids) != 1 {
		t.Fatalf("the link's processes are %v", ids)
	}
	return ids[0]
}

func TestAStalledLinkOwnsUp(t *testing.T) {
	tb := newTestbed(t, netns.Config{Clients: 1, Profile: delayed, Backend: link.Userspace})
	server, client := listenUDP(tb.Server()), listenUDP(tb.Client(0))
	defer server.Close()
	defer client.Close()
	check(roundTrip(tb, 0))

	const sent = 30_000 // more than a socket's buffer holds
	pid := linkProcess(t)
	check(unix.Kill(pid, unix.SIGSTOP))
	frame := make([]byte, 1400)
	for range sent {
		must(server.WriteTo(frame, client.LocalAddr()))
	}
	time.Sleep(20 * time.Millisecond)
	check(unix.Kill(pid, unix.SIGCONT))

	var s link.Stats
	eventually(t, "every packet is accounted for", func() bool {
		s = must(tb.Stats())
		return s.Down.Offered == sent+1 && s.Down.Delivered+s.Down.Dropped == sent+1
	})
	if fault := s.Fault(); !strings.Contains(fault, "down without being told to") || !strings.Contains(fault, "delay error down") || s.Up.Dropped != 0 {
		t.Errorf("the fault is %q", fault)
	}
}

func TestADeadLinkIsAnErrorAndIsReplaced(t *testing.T) {
	config := netns.Config{Clients: 1, Profile: delayed, Backend: link.Userspace}
	tb := newTestbed(t, config)
	pid := linkProcess(t)
	check(unix.Kill(pid, unix.SIGKILL))
	eventually(t, "the process has gone", func() bool { return unix.Kill(pid, 0) != nil })
	_, err := tb.Stats()
	testenv.WantError(t, err, "process has ended")
	check(roundTrip(newTestbed(t, config), 0))
}
