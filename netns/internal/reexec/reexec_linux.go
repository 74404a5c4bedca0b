package reexec

import (
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Command returns a command that runs this program again with the given
// arguments, in which Claim(variable) returns value.
func Command(args []string, variable, value string) *exec.Cmd {
	// This path is the running program even if its file has been replaced.
	return &exec.Cmd{Path: "/proc/self/exe", Args: args, Env: append(os.Environ(), variable+"="+value)}
}

// Claim returns the value that Command gave the variable, or "", and hides it
// from the process's own children. Call it from an init function.
func Claim(variable string) string {
	value := os.Getenv(variable)
	if value != "" {
		os.Unsetenv(variable)
		// Otherwise ps and top would list the process as "exe".
		_ = os.WriteFile("/proc/self/comm", []byte(filepath.Base(os.Args[0])), 0)
	}
	return value
}

// SocketPair returns the two ends of a Unix socket of the given type.
func SocketPair(kind int) (ours, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket"), nil
}
