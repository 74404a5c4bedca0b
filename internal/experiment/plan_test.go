package experiment

import (
	"slices"
	"strings"
	"testing"

	"github.com/rtsmeasure/rtsmeasure/netns/link"
)

func mustPlan(t *testing.T, r Request) *Plan {
	t.Helper()
	r.Repeats, r.Seed, r.Link = 2, 5, link.Auto
	p, err := NewPlan(r)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestListsMultiply(t *testing.T) {
	p := mustPlan(t, Request{
		Scenarios: []string{"pass-by", "random", "PASS-BY"}, Sets: []string{"movers=1,3", "guards=2..3", "units=7"},
		TickRates: []int{30, 60}, Protocols: []string{"command", "State", "command"},
	})
	trials := p.trials()
	if want := (2*2 + 1) * 2 * 2 * 2 * 2; len(trials) != want || p.Planned != want {
		t.Fatalf("%d trials and %d planned, want %d", len(trials), p.Planned, want)
	}
	files := map[string]bool{}
	for i, trial := range trials {
		files[strings.ToLower(trial.pcapFile())] = true
		if trial.seed != uint64(4+trial.repeat) {
			t.Errorf("repeat %d has seed %d", trial.repeat, trial.seed)
		}
		if i%2 == 1 && trial.protocol == trials[i-1].protocol {
			t.Errorf("trial %d is %s again", i, trial.protocol)
		}
	}
	if len(files) != len(trials) || !files["runs/pass-by_guards-3_movers-1_60hz/state_lossy_2.pcapng"] {
		t.Errorf("the files are %v", files)
	}
}

func TestSuitesAndCustomLinks(t *testing.T) {
	if p := mustPlan(t, Request{Suite: "study"}); p.Planned != 52*2*2 || p.Profiles[0].Name != "clean" {
		t.Errorf("%d runs on %v", p.Planned, p.Profiles)
	}
	p := mustPlan(t, Request{Suite: "study", Conditions: Conditions{Custom: &link.Profile{Name: "custom"}}})
	if len(p.Profiles) != 1 || p.Profiles[0].Name != "custom" {
		t.Errorf("the profiles are %v", p.Profiles)
	}
}

func TestFileNamesAreSafeAndDistinct(t *testing.T) {
	got := distinctFileNames([]string{"<script>", "=cmd()", "../..", "a b", "A/B", "a-b-5", "överväg", strings.Repeat("å", 300)})
	want := []string{"script", "cmd", "unnamed", "a-b", "A-B-5", "a-b-5-6", "överväg", strings.Repeat("å", 50)}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestHeavyRunsHaveFewerNeighbours(t *testing.T) {
	machine := capacity{total: 64 * smallMatch}
	jobs := func(scenario, set string, tickRate int) int64 {
		trials := mustPlan(t, Request{Scenarios: []string{scenario}, Sets: []string{set}, TickRates: []int{tickRate}}).trials()
		return machine.total / machine.weight(trials[0])
	}
	small := jobs("pass-by", "movers=1", 30)
	if all := []int64{jobs("battle", "units=7000", 60), jobs("battle", "units=750", 30), jobs("pass-by", "movers=1", 60), small}; !slices.IsSorted(all) || all[0] != 1 || small != 64 {
		t.Error("jobs:", all)
	}
	few := mustPlan(t, Request{Scenarios: []string{"pass-by"}, Protocols: []string{"state", "command"}}).trials()
	if rerun := machine.forReruns(few); rerun.total != int64(len(few))*smallMatch/rerunShare {
		t.Errorf("reruns of %d runs have a capacity of %d", len(few), rerun.total)
	}
}
