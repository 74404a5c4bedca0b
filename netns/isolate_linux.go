package netns

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/rtsmeasure/rtsmeasure/netns/internal/reexec"
)

// neededCapabilities make namespaces, configure them and open packet sockets.
var neededCapabilities = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_RAW}

var forwardedSignals = []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP}

// Isolate runs the program again, with the same arguments, in new PID, mount
// and network namespaces. Whatever it starts there ends with it, even if it is
// killed. Without root's capabilities it adds a user namespace, in which the
// program keeps its user ID and may build testbeds.
//
// In the first process, Isolate waits and returns the second's exit code, or
// 128 plus the signal that ended it. In the second it returns inside = true at
// once. The second inherits the standard files, and extra from descriptor 3.
//
// The second process is an ordinary one, under a small init that reaps orphans.
// It gets each SIGINT, SIGTERM and SIGHUP once, whether the signal was sent to
// the first process or to the terminal's whole process group.
func Isolate(extra ...*os.File) (inside bool, exitCode int, err error) {
	if isolated {
		return true, 0, nil
	}
	// The parent-death signal follows the thread that started the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	line, far, err := reexec.SocketPair(unix.SOCK_STREAM)
	if err != nil {
		return false, 1, err
	}
	defer line.Close()
	cmd := reexec.Command(os.Args, initVariable, strconv.Itoa(len(extra)))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.ExtraFiles = append(append(cmd.ExtraFiles, extra...), far)
	cmd.SysProcAttr = isolation()

	signals := make(chan os.Signal, 8)
	notify(signals)
	defer close(signals)
	defer signal.Stop(signals)
	err = cmd.Start()
	far.Close()
	if err != nil {
		return false, 1, explainRefusal(errors.Unwrap(err))
	}
	go func() {
		for s := range signals {
			_, _ = line.Write([]byte{byte(s.(syscall.Signal))}) // It fails only once init has ended.
		}
	}()
	// Init writes only to say why it could not start the program.
	complaint, _ := io.ReadAll(line)
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return false, 1, err
	}
	if len(complaint) > 0 {
		return false, 1, explainRefusal(errors.New(string(complaint)))
	}
	return false, exitStatus(cmd.ProcessState.Sys().(syscall.WaitStatus)), nil
}

// notify leaves alone a signal that the process was told to ignore, as by nohup.
func notify(signals chan<- os.Signal) {
	for _, s := range forwardedSignals {
		if s != unix.SIGHUP || !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
}

func isolation() *unix.SysProcAttr {
	attr := &unix.SysProcAttr{Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWNET, Pdeathsig: unix.SIGKILL}
	if os.Geteuid() != 0 || !capable() {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		attr.AmbientCaps = neededCapabilities
	}
	return attr
}

func capable() bool {
	var sets [2]unix.CapUserData
	if unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]) != nil {
		return false
	}
	for _, capability := range neededCapabilities {
		if sets[0].Effective&(1<<capability) == 0 {
			return false
		}
	}
	return true
}

func exitStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func explainRefusal(cause error) error {
	return fmt.Errorf("cannot create namespaces (%w): %s", cause, advice(os.DirFS("/"), os.Geteuid() == 0))
}

// Isolated reports whether this is the second process of [Isolate].
func Isolated() bool { return isolated }
