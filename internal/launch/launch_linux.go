package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"os/user"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/rtsmeasure/rtsmeasure/internal/sudo"
)

// Command returns a command that runs a line of shell. Its exit status is the
// shell's, or 128 plus the signal that ended it. SIGTERM is passed on to every
// process under it, and SIGKILL ends them all.
func Command(kind Kind, line string) *exec.Cmd {
	return &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{"rtsmeasure", Argument, string(kind), line},
		SysProcAttr: &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWNS, Setsid: true},
	}
}

// Main is the init. It takes the arguments after [Argument], and returns its
// exit status.
func Main(args []string) int {
	// Anywhere else, signalling "every process" would mean the user's own.
	if os.Getpid() != 1 || len(args) != 2 {
		fmt.Fprintln(os.Stderr, "rtsmeasure:", Argument, "is for rtsmeasure's own use")
		return failedToLaunch
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, unix.SIGTERM)
	shell, err := startShell(args[1])
	if err != nil {
		fmt.Fprintln(os.Stderr, "rtsmeasure: starting the shell:", err)
		return failedToLaunch
	}
	stopping := make(chan struct{})
	go func() {
		<-stop
		close(stopping)
		_ = unix.Kill(-1, unix.SIGTERM) // fails only if all have ended
	}()
	return reap(Kind(args[0]), shell, stopping)
}

func reap(kind Kind, shell int, stopping <-chan struct{}) (code int) {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		if errors.Is(err, unix.ECHILD) {
			return code
		}
		if pid != shell {
			continue
		}
		if code = status.ExitStatus(); status.Signaled() {
			code = 128 + int(status.Signal())
		}
		select {
		case <-stopping:
			// A shell dies of SIGTERM at once; its program may have more to write.
		default:
			if kind == Task || code != 0 {
				return code
			}
		}
	}
}

func startShell(line string) (pid int, err error) {
	// Without this, programs would find other processes under their own IDs.
	// A container that hides parts of /proc refuses, and then they do.
	_ = unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")

	cmd := exec.Command("/bin/sh", "-c", line)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	gid := os.Getegid()
	if callerUID, callerGID, ok := sudo.Caller(); ok {
		gid = callerGID
		becomeCaller(cmd, callerUID, callerGID)
	}
	// This setting belongs to the testbed's host, and lets ping work unprivileged.
	// In a container's user namespace the testbed allows only root's group, which
	// is not that of sudo's caller.
	_ = os.WriteFile("/proc/sys/net/ipv4/ping_group_range", fmt.Appendf(nil, "%d %d", gid, gid), 0)

	// Capabilities belong to a thread, so the same one must start the shell.
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return cmd.Process.Pid, nil
}

func becomeCaller(cmd *exec.Cmd, uid, gid int) {
	credential := &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: credential}
	// A user known only to a directory service has just the IDs that sudo gave.
	caller, err := user.LookupId(strconv.Itoa(uid))
	if err != nil {
		return
	}
	cmd.Env = append(os.Environ(), "HOME="+caller.HomeDir, "USER="+caller.Username, "LOGNAME="+caller.Username)
	groups, _ := caller.GroupIds()
	for _, group := range groups {
		if id, err := strconv.ParseUint(group, 10, 32); err == nil {
			credential.Groups = append(credential.Groups, uint32(id))
		}
	}
}
