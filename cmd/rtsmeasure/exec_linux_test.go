package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
)

// logPath returns the path of a log of the one valid run.
func (i *invocation) logPath(suffix string) string {
	i.t.Helper()
	pcap := i.out(i.validRuns()[0].Pcap)
	return filepath.Join(filepath.Dir(pcap), "logs", strings.TrimSuffix(filepath.Base(pcap), "pcapng")+suffix)
}

func (i *invocation) log(program string) string {
	i.t.Helper()
	text, err := os.ReadFile(i.logPath(program + ".log"))
	testenv.Must(i.t, err)
	return string(text)
}

func TestPingSeesTheLink(t *testing.T) {
	testenv.Tool(t, "ping")
	run := measuring(t, "exec --delay 20ms --loss 10% --repeat 1 --clients 1 --out out --server true --client",
		`ping -q -c 500 -i 0.004 -W 1 $RTSMEASURE_SERVER_ADDR`).expect(0)
	found := regexp.MustCompile(`(?s)(\d+) received.* = ([\d.]+)/`).FindStringSubmatch(run.log("client-1"))
	received, _ := strconv.Atoi(found[1])
	fastest, _ := strconv.ParseFloat(found[2], 64)
	// 405 are expected, with a standard deviation of 9.
	if received < 360 || received > 450 || fastest < 40 || fastest > 42 {
		t.Errorf("%d replies, the fastest in %v ms", received, fastest)
	}
	// A ping is 98 bytes, and the server answers each that reaches it.
	r := run.validRuns()[0]
	if r.Up.Bytes != 98*r.Up.Packets || r.Down.Bytes != r.Up.Bytes || r.Up.Packets != 500-*r.Achieved.Up.Lost || r.UpSent.Packets != 500 || r.View != nil {
		t.Errorf("got %+v", r.Traffic)
	}
}

func TestIrttSeesEachDirection(t *testing.T) {
	testenv.Tool(t, "irtt")
	run := measuring(t, "exec --profile link.yaml --port 2112 --repeat 1 --clients 1 --out out", "--server", "irtt server -i 0",
		"--client", `irtt client -Q -d 2s -i 4ms -o "$RTSMEASURE_SCRATCH/irtt.json" $RTSMEASURE_SERVER_ADDR`)
	testenv.Must(t, os.WriteFile(filepath.Join(run.Dir, "link.yaml"), []byte("down: {delay: 30ms, loss: 20%}\nup: {delay: 10ms}\n"), 0o644))
	text, err := os.ReadFile(filepath.Join(run.expect(0).logPath("scratch"), "client-1", "irtt.json"))
	testenv.Must(t, err)
	type delay struct{ Min time.Duration }
	var report struct {
		Stats struct {
			Up   delay   `json:"send_delay"`
			Down delay   `json:"receive_delay"`
			Loss float64 `json:"downstream_loss_percent"`
		}
	}
	testenv.Must(t, json.Unmarshal(text, &report))
	if s := report.Stats; s.Up.Min.Truncate(2*time.Millisecond) != 10*time.Millisecond ||
		s.Down.Min.Truncate(2*time.Millisecond) != 30*time.Millisecond || s.Loss < 8 || s.Loss > 32 {
		t.Errorf("irtt saw %+v", s)
	}
}

func TestIperfSeesTheRate(t *testing.T) {
	testenv.Tool(t, "iperf3")
	run := measuring(t, "exec --rate 5mbit --port 5201 --repeat 1 --clients 1 --out out", "--server", "iperf3 -s -1",
		"--client", "iperf3 -c $RTSMEASURE_SERVER_ADDR -n 1M -l 16K -R -J").expect(0)
	var report struct {
		End struct {
			Received struct {
				Rate float64 `json:"bits_per_second"`
			} `json:"sum_received"`
		}
	}
	testenv.Must(t, json.Unmarshal([]byte(run.log("client-1")), &report))
	// A frame of 1,514 bytes carries 1,448.
	if ratio := report.End.Received.Rate / (5e6 * 1448 / 1514); ratio < 0.85 || ratio > 1.03 {
		t.Errorf("iperf3 saw %.0f bit/s", report.End.Received.Rate)
	}
}

func TestCommandsLearnTheirPlace(t *testing.T) {
	testenv.Tool(t, "ping")
	const tell = `echo $RTSMEASURE_SERVER_ADDR $RTSMEASURE_ADDR "[$RTSMEASURE_CLIENT]" $RTSMEASURE_CLIENTS $RTSMEASURE_SEED`
	run := measuring(t, "exec --profile clean --repeat 1 --clients 64 --seed 7 --name <b>=v2 --out out", "--server", tell, "--client", tell+"; "+pingServer).expect(0)
	for program, want := range map[string]string{"server": "198.18.0.1 198.18.0.1 [] 64 7\n", "client-64": "198.18.0.1 198.18.0.74 [64] 64 7\n"} {
		if log := run.log(program); !strings.HasPrefix(log, want) {
			t.Errorf("%s wrote %q, want %q", program, log, want)
		}
	}
	if name := run.validRuns()[0].Protocol; name != "<b>=v2" {
		t.Errorf("the build is named %q", name)
	}
}

func TestNothingOutlivesItsRun(t *testing.T) {
	t.Parallel()
	// Each server notes any sleep of an earlier run by its lock.
	const server = `flock -n lock true || touch survived; trap '' TERM; setsid flock lock sleep 100 &`
	testenv.Tool(t, "flock")
	testenv.Tool(t, "ping")
	run := measuring(t, "exec --profile clean --repeat 2 --duration 1500ms --out out", "--server", server,
		"--client", `trap 'echo goodbye; exit 3' TERM; `+pingServer+`; sleep 100 & wait`).expect(0)
	if _, err := os.Stat(filepath.Join(run.Dir, "survived")); err == nil || len(family(run.Dir)) > 0 {
		t.Errorf("a process survived: %v", family(run.Dir))
	}
	if r := run.validRuns()[0]; r.Seconds != 1.5 || !strings.Contains(run.log("client-2"), "goodbye") {
		t.Errorf("the run took %v s, and the client wrote %q", r.Seconds, run.log("client-2"))
	}
}

// sink listens on UDP port 2112, and answers nothing that is not its own protocol.
const sink = "irtt server"

func TestRatesLeaveOutTheTimeWhenAClientIsAway(t *testing.T) {
	testenv.Tool(t, "ping")
	// Each pings for a second, the second after the first.
	const client = `sleep $((RTSMEASURE_CLIENT - 1)); ping -q -c 21 -i 0.05 server`
	run := measuring(t, "exec --profile clean --repeat 1 --out out --server true --client", client).expect(0, "which the rates leave out")
	if r := run.validRuns()[0]; r.Absent < 0.7 || r.PlayedSeconds() < 0.95 {
		t.Errorf("of %v s, the clients were away for %v s", r.Seconds, r.Absent)
	}
}

// What a client leaves in the link's queue takes time to arrive.
func TestRateIsNeverAboveTheLinks(t *testing.T) {
	testenv.Tool(t, "irtt")
	const burst = `bash -c 'for _ in {1..100}; do printf %1000s >/dev/udp/$RTSMEASURE_SERVER_ADDR/2112; done'`
	r := measuring(t, "exec --rate 1mbit --repeat 1 --clients 1 --out out --port 2112", "--server", sink, "--client", burst).expect(0).validRuns()[0]
	if rate := float64(r.Up.Bytes) * 8 / r.PlayedSeconds(); r.Up.Packets != 100 || rate > 1e6 || !r.Saturated {
		t.Errorf("%d packets at %.0f bit/s", r.Up.Packets, rate)
	}
	measuring(t, "exec --loss 100% --repeat 1 --out out --server true --client", burst).expect(1, "the link lost all")
}

func TestResumeTriesInvalidRunsAgain(t *testing.T) {
	testenv.Tool(t, "ping")
	const line = "exec --profile clean --repeat 1 --out out --server true"
	failed := measuring(t, line, "--client", "test -e mended && "+pingServer).expect(1)
	testenv.Must(t, os.WriteFile(filepath.Join(failed.Dir, "mended"), nil, 0o644))
	resumed := measuring(t, line, "--client", "test -e mended && "+pingServer, "--resume")
	resumed.Dir = failed.Dir
	if valid := resumed.expect(0).validRuns(); len(valid) != 1 || valid[0].Attempt != 4 {
		t.Errorf("got %+v", valid)
	}
}

func TestFailingCommandIsShown(t *testing.T) {
	const line = "exec --profile clean --repeat 1 --out out"
	run := measuring(t, line, "--server", "sleep 100", "--client", `for n in 1 2; do echo no such map >&2; done; echo "gave up at $(date +%N)"; exit 3`).
		expect(1, "exit status 3", "like those above")
	if output := run.output.String(); strings.Count(output, "no such map") != 2 || strings.Count(output, "invalid:") != 2 {
		t.Errorf("the line should be there once as it happens, and once in the summary:\n%s", output)
	}
	if valid := run.validRuns(); len(valid) > 0 {
		t.Errorf("valid: %+v", valid)
	}
	resumed := measuring(t, "run --resume out")
	resumed.Dir = run.Dir
	resumed.expect(2, "plan of 'exec'")

	measuring(t, line+" --port 9 --server true --client true").expect(1, "ended without listening on port 9")
	measuring(t, line+" --port 9 --listen-timeout 200ms --client true", "--server", "sleep 100").expect(1, "opened no port")
}
