package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
	"github.com/rtsmeasure/rtsmeasure/results"
)

const oneByOne = "run --scenario rapid-in-out --protocol command --profile clean --duration 1s --jobs 1 --out out"

// family returns the command line of every process that works in a folder.
func family(dir string) map[int]string {
	found := map[int]string{}
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if cwd, _ := os.Readlink(link); cwd == dir {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			line, _ := os.ReadFile(filepath.Join(filepath.Dir(link), "cmdline"))
			found[pid] = strings.ReplaceAll(string(line), "\x00", " ")
		}
	}
	return found
}

func (i *invocation) awaitChild(words string) (pid int) {
	i.t.Helper()
	eventually(i.t, words, func() bool {
		for child, line := range family(i.Dir) {
			if strings.Contains(line, words) {
				pid = child
			}
		}
		return pid != 0
	})
	return pid
}

// finished returns the capture of each run that has a record.
func (i *invocation) finished() map[string][]byte {
	captures := map[string][]byte{}
	records, _ := filepath.Glob(i.out("runs", "*", "logs", "*"+results.RecordSuffix))
	for _, record := range records {
		pcap := filepath.Join(filepath.Dir(record), "..", strings.TrimSuffix(filepath.Base(record), results.RecordSuffix)+".pcapng")
		data, err := os.ReadFile(pcap)
		testenv.Must(i.t, err)
		captures[pcap] = data
	}
	return captures
}

// checkResumes finishes a plan of four runs that was cut short.
func checkResumes(t *testing.T, stopped *invocation, line string) {
	t.Helper()
	before := stopped.finished()
	resumed := measuring(t, line)
	resumed.Dir = stopped.Dir
	if valid := resumed.expect(0).validRuns(); len(valid) != 4 {
		t.Errorf("%d valid runs after resuming", len(valid))
	}
	after := resumed.finished()
	for pcap, data := range before {
		if !bytes.Equal(after[pcap], data) {
			t.Errorf("%s was made again", pcap)
		}
	}
	resumed.checkNothingIsHalfWritten()
}

func (i *invocation) checkNothingIsHalfWritten() {
	i.t.Helper()
	eachFile(i.t, i.out(), func(path string, _ fs.FileInfo) {
		if strings.Contains(path, ".raw.") || strings.HasSuffix(path, results.PartialSuffix) {
			i.t.Errorf("%s was left behind", path)
		}
	})
}

func TestAMatchThatFailsWhileItIsScoredLeavesOnlyItsCapture(t *testing.T) {
	t.Parallel()
	run := measuring(t, oneByOne+" --repeat 1 --duration 4s --jobs 2").start()
	client := run.awaitChild("__node blue")
	eventually(t, "the scorer to begin", func() bool {
		begun, _ := filepath.Glob(run.out("runs", "*", "*.pcapng"+results.PartialSuffix))
		return len(begun) > 0
	})
	testenv.Must(t, syscall.Kill(client, syscall.SIGKILL))
	if first := run.expect(0).results().Runs[0]; first.Valid || first.Pcap == "" {
		t.Errorf("got %+v", first)
	}
	run.checkNothingIsHalfWritten()
}

func TestInterruptKeepsFinishedRuns(t *testing.T) {
	t.Parallel()
	run := measuring(t, oneByOne+" --repeat 4")
	run.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	run.start()
	eventually(t, "a finished run", func() bool { return len(run.finished()) > 0 })

	rival := measuring(t, "run --resume out")
	rival.Dir = run.Dir
	rival.expect(1, "another rtsmeasure")

	// As a terminal does it, to the whole group.
	testenv.Must(t, syscall.Kill(-run.Process.Pid, syscall.SIGINT))
	run.expect(130, "--resume out")
	if kept := len(run.results().Runs); kept == 0 || kept != len(run.finished()) {
		t.Errorf("results.json has %d runs of %d", kept, len(run.finished()))
	}

	other := measuring(t, oneByOne+" --repeat 5 --resume")
	other.Dir = run.Dir
	other.expect(2, "not the one")
	checkResumes(t, run, oneByOne+" --repeat 4 --resume")
}

func TestKillLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	run := measuring(t, oneByOne+" --repeat 4").start()
	eventually(t, "a finished run", func() bool { return len(run.finished()) > 0 })
	run.awaitChild("__node server")
	testenv.Must(t, run.Process.Kill())
	run.expect(-1)
	eventually(t, "every process to end", func() bool { return len(family(run.Dir)) == 0 })
	checkResumes(t, run, "run --resume out --wide")
}

func TestFailedNodeIsRunAgain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		signal syscall.Signal
		reason string
	}{
		"crashed": {syscall.SIGKILL, "the blue client ended"},
		"hung":    {syscall.SIGSTOP, "the blue client"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := measuring(t, oneByOne+" --repeat 1 --duration 2s").start()
			testenv.Must(t, syscall.Kill(run.awaitChild("__node blue"), c.signal))
			runs := run.expect(0, "invalid").results().Runs
			if first, last := runs[0], runs[len(runs)-1]; first.Valid || !strings.Contains(first.Reason, c.reason) || !last.Valid || last.Attempt < 2 {
				t.Errorf("got %+v", runs)
			}
		})
	}
}

func TestLateTicksMakeARunInvalid(t *testing.T) {
	t.Parallel()
	run := measuring(t, oneByOne+" --repeat 1 --duration 3s").start()
	server := run.awaitChild("__node server")
	// Holding it still for a good part of its life is sure to hit the match.
	for syscall.Kill(server, syscall.SIGSTOP) == nil && len(run.finished()) == 0 {
		time.Sleep(100 * time.Millisecond)
		_ = syscall.Kill(server, syscall.SIGCONT) // it may have ended
		time.Sleep(100 * time.Millisecond)
	}
	if first := run.expect(0).results().Runs[0]; first.Valid || !strings.Contains(first.Reason, "late") || first.Traffic == nil {
		t.Errorf("got %+v", first)
	}
}

func TestDeadLinkEnds(t *testing.T) {
	t.Parallel()
	run := measuring(t, "run --scenario pass-by --loss 100% --repeat 1 --out out").expect(1, "the link lost all")
	for _, r := range run.results().Runs {
		if r.Valid || r.Attempt > 1 || !strings.Contains(r.Reason, "the link lost all") {
			t.Errorf("got %+v", r)
		}
	}
}

func TestFullDiskDamagesNoRun(t *testing.T) {
	t.Parallel()
	// The small disk exists only in a mount namespace of the test's own.
	const script = `mkdir small && mount -t tmpfs -o size=4m none small || exit 99
		"$0" run --scenario random --protocol state --profile clean --duration 1s --jobs 1 --repeat 4 --out small/out &
		for _ in $(seq 600); do ls small/out/runs/*/logs/*.run.json >/dev/null 2>&1 && break; sleep 0.1; done
		cat /dev/zero >small/filler 2>/dev/null
		wait $!; status=$?; cp -r small/out out; exit $status`
	run := prepare(t, testenv.Tool(t, "unshare"), "--map-root-user", "--mount", "sh", "-c", script, testenv.Testbed(t))
	run.expect(1, "the disk is full", "--resume")
	if len(run.finished()) == 0 {
		t.Fatalf("no run was finished:\n%s", &run.output)
	}
	checkResumes(t, run, "run --resume out")
}
