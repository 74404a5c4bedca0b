// Package experiment turns a request into a plan of runs, and carries the plan
// out in testbeds, side by side.
package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/internal/results"
	"github.com/rtsmeasure/rtsmeasure/netns/link"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/catalogue"
	"github.com/rtsmeasure/rtsmeasure/scenarios"
)

// MaxRuns is the most runs in a plan.
const MaxRuns = 100_000

// Plan is every run to be made: each case with each protocol and profile, some
// number of times. It depends on no file, so it can be finished later.
type Plan struct {
	results.Header
	Sources []scenarios.Source `json:"sources,omitempty"`
	// Programs, if set, are played in place of the built-in game. Their name is
	// then the only protocol.
	Programs  *Programs `json:"programs,omitempty"`
	Cases     []Case    `json:"cases"`
	Protocols []string  `json:"protocols"`
	Repeats   int       `json:"repeats"`
	// Seed is the first repeat's. Each later repeat's is one more.
	Seed uint64 `json:"seed"`
	// Links holds the back end for each profile. Auto stands until the plan is
	// first carried out.
	Links []link.Backend `json:"links"`
}

// Case is a scenario with all its settings.
type Case struct {
	results.Case
	Source   int                `json:"source"` // an index into Sources
	Settings scenarios.Settings `json:"settings"`
	Size     scenarios.Size     `json:"size"`
}

// Save writes the plan to its results directory.
func (p *Plan) Save(dir *results.Dir) error { return dir.SaveJSON(results.PlanFile, p) }

// LoadPlan reads the plan of a results directory.
func LoadPlan(dir *results.Dir) (*Plan, error) {
	var p Plan
	err := dir.LoadVersioned(results.PlanFile, &p)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s, so there is nothing to resume", dir.Path(), results.PlanFile)
	}
	if err != nil {
		return nil, err
	}
	if err := p.validate(); err != nil {
		return nil, fmt.Errorf("%s in %s is damaged: %w", results.PlanFile, dir.Path(), err)
	}
	return &p, nil
}

func (p *Plan) validate() error {
	if err := checkRuns(len(p.Cases), len(p.Protocols), len(p.Profiles), p.Repeats); err != nil {
		return err
	}
	if len(p.Links) != len(p.Profiles) {
		return errors.New("it does not have a link for each profile")
	}
	for _, profile := range p.Profiles {
		if err := profile.Validate(); err != nil {
			return err
		}
	}
	if p.Programs != nil {
		return nil
	}
	for _, c := range p.Cases {
		if c.Source < 0 || c.Source >= len(p.Sources) {
			return fmt.Errorf("it lacks the scenario %q", c.Scenario)
		}
	}
	for _, name := range p.Protocols {
		if _, err := catalogue.Find(name); err != nil {
			return err
		}
	}
	return nil
}

// Fulfils reports whether p makes the runs that another plan asks for.
func (p *Plan) Fulfils(asked *Plan) bool {
	return p.Repeats == asked.Repeats && p.Seed == asked.Seed && slices.Equal(p.Protocols, asked.Protocols) &&
		reflect.DeepEqual(p.TCP, asked.TCP) && reflect.DeepEqual(p.Programs, asked.Programs) &&
		slices.EqualFunc(p.Cases, asked.Cases, func(a, b Case) bool { return a.ID() == b.ID() && a.Digest == b.Digest && a.Duration == b.Duration }) &&
		slices.EqualFunc(p.Profiles, asked.Profiles, func(a, b link.Profile) bool { return a.Name == b.Name && a.Equal(b) }) &&
		slices.EqualFunc(p.Links, asked.Links, func(has, wants link.Backend) bool { return has == wants || wants == link.Auto })
}

func checkRuns(factors ...int) error {
	runs := 1.0
	for _, n := range factors {
		runs *= float64(max(n, 0))
	}
	if runs < 1 || runs > MaxRuns {
		return fmt.Errorf("the plan has %.0f runs; it must have from 1 to the limit of %d", runs, MaxRuns)
	}
	return nil
}

// Results returns the plan's header with some runs, put in the plan's order.
func (p *Plan) Results(runs []results.Run) *results.Results {
	cases := map[string]int{}
	for i, c := range p.Cases {
		cases[c.ID()] = i
	}
	type placed struct {
		place [5]int
		run   results.Run
	}
	all := make([]placed, len(runs))
	for i, run := range runs {
		profile := slices.IndexFunc(p.Profiles, func(p link.Profile) bool { return p.Name == run.Profile })
		all[i] = placed{[5]int{cases[run.ID()], profile, slices.Index(p.Protocols, run.Protocol), run.Repeat, run.Attempt}, run}
	}
	slices.SortFunc(all, func(a, b placed) int { return slices.CompareFunc(a.place[:], b.place[:], cmp.Compare) })
	r := &results.Results{Header: p.Header, Runs: make([]results.Run, len(all))}
	for i := range all {
		r.Runs[i] = all[i].run
	}
	return r
}
