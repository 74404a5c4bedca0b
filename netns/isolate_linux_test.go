package netns_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
	"github.com/rtsmeasure/rtsmeasure/netns"
	"github.com/rtsmeasure/rtsmeasure/netns/internal/isolatetest"
	"github.com/rtsmeasure/rtsmeasure/netns/link"
)

// roles are the programs that the test binary becomes, given one's name as its
// only argument.
var roles = map[string]func() int{
	"echo": isolated(func() int {
		fmt.Printf("%s %s\n", must(io.ReadAll(os.Stdin)), must(io.ReadAll(os.NewFile(3, "extra"))))
		return 7
	}),
	"crash": isolated(func() int {
		check(unix.Kill(os.Getpid(), unix.SIGKILL))
		return 0
	}),
	"signals": isolated(func() int {
		signals := make(chan os.Signal, 8)
		signal.Notify(signals, unix.SIGINT, unix.SIGTERM)
		fmt.Println("ready")
		for s := range signals {
			if fmt.Println(s); s == unix.SIGTERM {
				break
			}
		}
		return 0
	}),
	"play": isolated(func() int {
		tb := must(netns.New(netns.Config{Clients: 1, Profile: delayed}))
		check(roundTrip(tb, 0))
		fmt.Println("played as", os.Geteuid())
		return 0
	}),
	"linger": isolated(func() int {
		tb := must(netns.New(netns.Config{Clients: 1, Profile: delayed, Backend: link.Userspace}))
		daemon := self("sleep")
		daemon.SysProcAttr = &unix.SysProcAttr{Setsid: true}
		check(tb.Client(0).Start(daemon))
		fmt.Println(must(os.Readlink("/proc/self/ns/pid")))
		fmt.Println(must(inside(tb.Client(0), func() (string, error) { return os.Readlink("/proc/thread-self/ns/net") })))
		time.Sleep(3 * patience)
		return 0
	}),
	"orphan": isolated(func() int {
		pid := must(self("abandon").Output())
		var id int
		must(fmt.Sscan(string(pid), &id))
		// A process that has not been reaped still takes signals.
		for deadline := time.Now().Add(patience); unix.Kill(id, unix.SIGKILL) == nil; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				return 1
			}
		}
		return 0
	}),
	"forbidden": func() int {
		// This limit belongs to the user namespace that the test made.
		check(os.WriteFile("/proc/sys/user/max_net_namespaces", []byte("0"), 0))
		return isolated(func() int { return 0 })()
	},
	"abandon": func() int {
		child := self("sleep")
		check(child.Start())
		fmt.Println(child.Process.Pid)
		return 0
	},
	"sleep": func() int {
		time.Sleep(3 * patience)
		return 0
	},
}

func isolated(program func() int) func() int {
	return func() int {
		r, w, err := os.Pipe()
		check(err)
		must(w.WriteString("extra"))
		w.Close()
		inside, status, err := netns.Isolate(r)
		if err != nil {
			fmt.Println(err)
			return 0
		}
		if inside {
			return program()
		}
		return status
	}
}

func self(role string) *exec.Cmd { return exec.Command("/proc/self/exe", role) }

// start returns a function that reads the role's next line.
func start(t *testing.T, cmd *exec.Cmd) (nextLine func() string) {
	isolatetest.Need(t)
	out := must(cmd.StdoutPipe())
	cmd.Stderr = os.Stderr
	check(cmd.Start())
	check(out.(*os.File).SetDeadline(time.Now().Add(patience)))
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	lines := bufio.NewScanner(out)
	return func() string {
		lines.Scan()
		return lines.Text()
	}
}

func TestIsolatePassesFilesAndStatus(t *testing.T) {
	isolatetest.Need(t)
	for role, want := range map[string]string{"echo": "input extra\n7", "crash": "137", "orphan": "0"} {
		cmd := self(role)
		cmd.Stdin = strings.NewReader("input")
		out, _ := cmd.CombinedOutput()
		if got := fmt.Sprint(string(out), cmd.ProcessState.ExitCode()); got != want {
			t.Errorf("%s gave %q, want %q", role, got, want)
		}
	}
}

func TestEachSignalArrivesOnce(t *testing.T) {
	for name, sign := range map[string]int{"to the process": 1, "to the group": -1} {
		t.Run(name, func(t *testing.T) {
			cmd := self("signals")
			cmd.SysProcAttr = &unix.SysProcAttr{Setpgid: true}
			nextLine := start(t, cmd)
			got := nextLine()
			check(unix.Kill(sign*cmd.Process.Pid, unix.SIGINT))
			got += " " + nextLine()
			time.Sleep(300 * time.Millisecond)
			check(cmd.Process.Signal(unix.SIGTERM))
			if got += " " + nextLine(); got != "ready interrupt terminated" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestNothingSurvivesKill(t *testing.T) {
	mounts := string(must(os.ReadFile("/proc/self/mountinfo")))
	cmd := self("linger")
	nextLine := start(t, cmd)
	pidNamespace, hostNamespace := nextLine(), nextLine()
	in := func(kind, namespace string) []int {
		return processes(func(dir string) bool {
			target, err := os.Readlink(dir + "/ns/" + kind)
			return err == nil && target == namespace
		})
	}
	daemon := in("net", hostNamespace)
	if all := in("pid", pidNamespace); len(all) != 4 || len(daemon) != 1 {
		t.Fatalf("found %v, with %v in the host; want init, the program, the link and the daemon", all, daemon)
	}
	freed := watchNamespace(must(os.Open(fmt.Sprintf("/proc/%d/ns/net", daemon[0]))))
	// Holding the namespace keeps its number from being used again.
	defer must(os.Open(fmt.Sprintf("/proc/%d/ns/pid", daemon[0]))).Close()

	check(cmd.Process.Kill())
	eventually(t, "every process has gone", func() bool { return len(in("pid", pidNamespace)) == 0 })
	eventually(t, "the host is freed", freed)
	if after := string(must(os.ReadFile("/proc/self/mountinfo"))); after != mounts {
		t.Errorf("the mounts were\n%sand are\n%s", mounts, after)
	}
}

// unprivileged returns a role that runs as an ordinary user, and that user's ID.
func unprivileged(t *testing.T, role string) (*exec.Cmd, int) {
	if os.Geteuid() != 0 {
		return self(role), os.Geteuid()
	}
	const nobody = 65534
	dir := must(os.MkdirTemp("", "netns"))
	t.Cleanup(func() { os.RemoveAll(dir) })
	check(os.Chmod(dir, 0o755))
	cmd := exec.Command(filepath.Join(dir, "test"), role)
	check(os.WriteFile(cmd.Path, must(os.ReadFile("/proc/self/exe")), 0o755))
	cmd.Dir = dir
	cmd.SysProcAttr = &unix.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return cmd, nobody
}

func TestWorksWithoutRoot(t *testing.T) {
	cmd, user := unprivileged(t, "play")
	got := start(t, cmd)()
	if strings.Contains(got, "keeps user namespaces from") || strings.Contains(got, "allows no user namespaces") {
		testenv.Missing(t, got)
	}
	if want := fmt.Sprint("played as ", user); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRefusalSaysWhatToDo(t *testing.T) {
	cmd := self("forbidden")
	cmd.SysProcAttr = &unix.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
	if got := start(t, cmd)(); !strings.Contains(got, "sudo sysctl user.max_net_namespaces=") {
		t.Errorf("got %q", got)
	}
}
