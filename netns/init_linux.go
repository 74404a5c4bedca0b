package netns

import (
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/rtsmeasure/rtsmeasure/netns/internal/reexec"
)

// Each variable holds the number of extra files.
const (
	initVariable   = "RTSMEASURE_INIT"
	insideVariable = "RTSMEASURE_INSIDE"
	firstExtraFD   = 3
)

// echoWindow is how long before or after a forwarded signal its direct twin may come.
const echoWindow = 100 * time.Millisecond

var isolated bool

func init() {
	if extra, err := strconv.Atoi(reexec.Claim(initVariable)); err == nil && os.Getpid() == 1 {
		os.Exit(runInit(extra))
	}
	if extra, err := strconv.Atoi(reexec.Claim(insideVariable)); err == nil {
		isolated = true
		for i := range extra {
			unix.CloseOnExec(firstExtraFD + i)
		}
	}
}

// runInit is PID 1 of the namespaces. When it returns, the kernel kills every
// process in them. The program cannot be PID 1 itself: it could not reap
// orphans without stealing the exit status of its own children.
func runInit(extra int) (exitCode int) {
	unix.CloseOnExec(firstExtraFD + extra)
	line := os.NewFile(uintptr(firstExtraFD+extra), "line")
	direct := make(chan os.Signal, 8)
	notify(direct)
	// Ctrl-\ is for the program, which prints its goroutines and exits.
	signal.Notify(make(chan os.Signal, 1), unix.SIGQUIT)

	program, err := startProgram(extra)
	if err != nil {
		fmt.Fprint(line, err)
		return 1
	}
	go forwardSignals(line, direct, program)
	for {
		var status syscall.WaitStatus
		if pid, _ := syscall.Wait4(-1, &status, 0, nil); pid == program.Pid {
			return exitStatus(status)
		}
	}
}

func startProgram(extra int) (*os.Process, error) {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return nil, fmt.Errorf("make mounts private: %w", err)
	}
	// A container that masks parts of /proc refuses a new one. The old one
	// serves, with the outer process IDs.
	_ = unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	if err := netlink.LinkSetUp(port{index: loopbackIndex}.link()); err != nil {
		return nil, fmt.Errorf("bring up loopback: %w", err)
	}

	cmd := reexec.Command(os.Args, insideVariable, strconv.Itoa(extra))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	for i := range extra {
		file := os.NewFile(uintptr(firstExtraFD+i), "extra")
		defer file.Close()
		cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	}
	err := cmd.Start()
	return cmd.Process, err
}

// forwardSignals passes on the signals that the first process reports. One that
// init got too went to the whole process group, so the program already has it,
// and a second Ctrl-C may mean more to the program than the first.
func forwardSignals(line *os.File, direct <-chan os.Signal, program *os.Process) {
	reported := make(chan os.Signal)
	go func() {
		for number := make([]byte, 1); ; reported <- syscall.Signal(number[0]) {
			if _, err := line.Read(number); err != nil {
				os.Exit(1) // The first process died before the parent-death signal was set.
			}
		}
	}()
	settled := make(chan func())
	lastDirect := map[os.Signal]time.Time{}
	for {
		select {
		case s := <-direct:
			lastDirect[s] = time.Now()
		case s := <-reported:
			earliest := time.Now().Add(-echoWindow)
			time.AfterFunc(echoWindow, func() {
				settled <- func() {
					if lastDirect[s].Before(earliest) {
						_ = program.Signal(s) // It fails only if the program has ended.
					}
				}
			})
		case decide := <-settled:
			decide()
		}
	}
}
