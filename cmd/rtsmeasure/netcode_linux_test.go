package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// example returns the command that runs a file of examples/.
func example(t *testing.T, interpreter, file string) string {
	path, err := filepath.Abs(filepath.Join("../../examples", file))
	testenv.Must(t, err)
	return "'" + testenv.Tool(t, interpreter) + "' '" + path + "'"
}

func (i *invocation) runOf(protocol string) results.Run {
	i.t.Helper()
	for _, run := range i.validRuns() {
		if run.Protocol == protocol {
			return run
		}
	}
	i.t.Fatalf("%s has no valid run\n%s", protocol, &i.output)
	return results.Run{}
}

// The matches here last 6 s. A run is invalid if its logs were timed late for 2% of it,
// and in a shorter one a single pause of a busy machine is enough for that.

func TestAServersOwnMatchIsScoredAndCanBePlayedAgain(t *testing.T) {
	run := measuring(t, "exec --port 7777 --duration 6s --delay 10ms --repeat 1 --out out",
		"--server", example(t, "python3", "python/server.py"), "--client", example(t, "python3", "python/client.py")).expect(0)
	r := run.runOf("build")
	if v := r.View; v.Missing > 0.05 || *v.ErrorMean > 0.4 || *v.AgeP50 < 10 || *v.Hidden != 0 || r.Players[1].View == nil || r.Replay == "" {
		t.Errorf("got %+v", v)
	}
	again := regexp.MustCompile(`sudo rtsmeasure run --scenario (\S+)`).FindStringSubmatch(run.output.String())
	played := measuring(t, "run --protocol delta --profile clean --repeat 1 --duration 500ms --out out --scenario", filepath.Join(run.Dir, again[1])).expect(0)
	if r := played.runOf("delta"); r.TickRate != 20 || !*r.View.ExactAtEnd || r.View.EnemyTicks == 0 {
		t.Errorf("got %+v", r)
	}
}

func TestColyseusBesideABuiltInProtocol(t *testing.T) {
	if _, err := os.Stat("../../examples/colyseus/node_modules"); err != nil {
		testenv.Missing(t, "Colyseus is not installed: npm ci --prefix examples/colyseus")
	}
	run := measuring(t, "exec --name colyseus --scenario 0ad-teams --against delta --port 2567 --duration 6s --delay 10ms --repeat 1 --out out",
		"--server", example(t, "node", "colyseus/server.js"), "--client", example(t, "node", "colyseus/client.js")).expect(0)
	colyseus, delta := run.runOf("colyseus"), run.runOf("delta")
	v := colyseus.View
	if v.Sightings != delta.View.Sightings || v.EnemyTicks != delta.View.EnemyTicks || *v.Unrevealed != 0 || *v.RevealP50 < 10 ||
		v.Missing > 0.02 || *v.StaleFields > 0.1 || *v.Hidden != 0 || len(v.LoggedFields) != 3 {
		t.Errorf("colyseus has %+v, and delta %+v", v, delta.View)
	}
	if !colyseus.Build || delta.Build || len(colyseus.Players) != 4 || colyseus.Down.Bytes <= delta.Down.Bytes {
		t.Errorf("colyseus has %+v, and delta %+v", colyseus, delta)
	}
}

func TestABuildThatBeginsToLeakFailsTheGate(t *testing.T) {
	server, client := example(t, "python3", "python/server.py"), example(t, "python3", "python/client.py")
	measure := func(server string) *invocation {
		return measuring(t, "exec --scenario 0ad-duel --port 7777 --duration 6s --profile clean --repeat 1 --out out", "--server", server, "--client", client).start()
	}
	// This server is told that both players see unit 0.
	leaky := measure(`sed -u -E '/^[0-9]+,0,/s/,[12],,/,1|2,,/' <"$RTSMEASURE_MATCH" | RTSMEASURE_MATCH=/dev/stdin ` + server)
	honest := measure(server).expect(0)
	leaky.expect(0, "first unit 0 by player")
	prepare(t, testenv.Binary(t), "compare", honest.out(), leaky.out(), "--max-increase", "50%").expect(1, "leak")
}

func TestWhatKeepsALogFromBeingScored(t *testing.T) {
	testenv.Tool(t, "ping")
	const ping = "ping -c 1 $RTSMEASURE_SERVER_ADDR; "
	for want, c := range map[string]struct{ flags, server, client string }{
		"client-1 logs what it holds, but the server does not": {"", "true", ping + `printf 'id,x,y\n1,2,3\n\n' >$RTSMEASURE_LOG`},
		`rtsmeasure-log.csv:2: x is "east"`:                    {"", `printf 'tick,id,x,y\n0,1,east,3\n\n' >$RTSMEASURE_LOG`, ping + "true"},
		"client-1 ended without a header in its log":           {"--scenario pass-by", "cat $RTSMEASURE_MATCH", "true"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			measuring(t, "exec --profile clean --repeat 1 --out out "+c.flags, "--server", c.server, "--client", c.client).expect(1, want)
		})
	}
}

func TestFlagsThatNeedAScenario(t *testing.T) {
	for flags, want := range map[string]string{
		"--against veil":                                "--against needs --scenario",
		"--scenario 0ad-teams --clients 2":              "0ad-teams has 4 players",
		"--scenario 0ad-duel --against command":         "0ad-duel cannot be played",
		"--scenario pass-by --against veil --name veil": "so is a protocol of --against",
		"--tile -1": "--tile is -1",
	} {
		measuring(t, "exec --server true --client true "+flags).expect(2, want)
	}
}
