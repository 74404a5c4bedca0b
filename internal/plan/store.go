package plan

import (
	"cmp"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"

	"github.com/rtsmeasure/rtsmeasure/netns/link"
	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/catalogue"
	"github.com/rtsmeasure/rtsmeasure/scenarios"
)

// sentPlan is a plan on its way to another process. The parts that can be large go
// by gob, which is far quicker than JSON, but would take a pointer to false for nil.
type sentPlan struct {
	Sources []scenarios.Source
	Cases   []Case
	Rest    []byte // JSON
}

// Send writes the plan for [Receive] in another process of this program.
func (p *Plan) Send(w io.Writer) error {
	rest := *p
	rest.Sources, rest.Cases = nil, nil
	text, err := json.Marshal(rest)
	if err != nil {
		return err
	}
	return gob.NewEncoder(w).Encode(sentPlan{p.Sources, p.Cases, text})
}

// Receive reads what [Plan.Send] wrote.
func Receive(r io.Reader) (*Plan, error) {
	var sent sentPlan
	var p Plan
	err := gob.NewDecoder(r).Decode(&sent)
	if err == nil {
		err = json.Unmarshal(sent.Rest, &p)
	}
	if err != nil {
		return nil, fmt.Errorf("receiving the plan: %w", err)
	}
	p.Cases = sent.Cases
	return &p, p.parseSources(sent.Sources)
}

// Save writes the plan to its results directory.
func (p *Plan) Save(dir *results.Dir) error { return dir.SaveJSON(results.PlanFile, p) }

// Load reads the plan of a results directory. It holds the plan to the rules
// for a new one, and each case to the scenario that it is of.
func Load(dir *results.Dir) (*Plan, error) {
	var p Plan
	err := dir.LoadVersioned(results.PlanFile, &p)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s, so there is nothing to resume", dir.Path(), results.PlanFile)
	}
	if err != nil {
		return nil, err
	}
	if err := p.restore(); err != nil {
		return nil, fmt.Errorf("%s in %s is damaged: %w", results.PlanFile, dir.Path(), err)
	}
	return &p, nil
}

func (p *Plan) restore() error {
	if err := cmp.Or(checkRuns(len(p.Cases), len(p.Profiles), p.Repeats), checkRuns(len(p.Protocols)), checkRuns(p.Planned)); err != nil {
		return err
	}
	switch {
	case p.Planned != p.runs():
		return fmt.Errorf("it claims %d runs, but lists %d", p.Planned, p.runs())
	case p.Seed > MaxSeed:
		return fmt.Errorf("its seed is past the limit of %d", uint64(MaxSeed))
	case len(p.Links) != len(p.Profiles):
		return errors.New("it does not have a link for each profile")
	// Two runs with one name would be taken for attempts at the same run.
	case hasDuplicates(p.Cases, Case.ID), hasDuplicates(p.Protocols, func(name string) string { return name }),
		hasDuplicates(p.Profiles, func(p link.Profile) string { return p.Name }):
		return errors.New("it lists a case, a protocol or a profile twice")
	}
	restoreCases := p.restoreMatches
	if p.Programs != nil && !p.Fed() {
		restoreCases = p.checkPrograms
	}
	if err := restoreCases(); err != nil {
		return err
	}
	for i := range p.Profiles {
		if backend, err := link.ParseBackend(string(p.Links[i])); err != nil || backend != p.Links[i] {
			return fmt.Errorf("it has the unknown link %q", p.Links[i])
		}
	}
	return p.checkProfiles()
}

func hasDuplicates[T any](items []T, name func(T) string) bool {
	names := map[string]bool{}
	for _, item := range items {
		names[name(item)] = true
	}
	return len(names) < len(items)
}

// restoreMatches parses the scenarios, and works out each case again.
func (p *Plan) restoreMatches() error {
	for _, name := range p.Protocols {
		if entry, err := catalogue.Find(name); !p.isBuild(name) && (err != nil || entry.Name != name) {
			return fmt.Errorf("it has the unknown protocol %q", name)
		}
	}
	if err := p.parseSources(p.Sources); err != nil {
		return err
	}
	for i, stored := range p.Cases {
		if stored.Source < 0 || stored.Source >= len(p.Sources) {
			return fmt.Errorf("it lacks the scenario %q", stored.Scenario)
		}
		c, err := p.newCase(stored.Source, stored.Settings)
		if err := cmp.Or(err, checkSettings(stored.Case.Settings)); err != nil {
			return asFileError(err)
		}
		c.Case.Settings, c.LeftOut = stored.Case.Settings, stored.LeftOut
		if p.recorded(&c) && c.Digest != stored.Digest {
			return fmt.Errorf("the recording of %q has changed since the plan was begun", stored.Name())
		}
		if !c.sameAs(stored) {
			return fmt.Errorf("the case %q is not what its scenario and settings give", stored.Name())
		}
		p.Cases[i] = c
	}
	return nil
}

// asFileError unwraps a [RequestError]: in a stored plan the fault is in the file, not in
// the command line.
func asFileError(err error) error { return errors.New(err.Error()) }

func (p *Plan) checkPrograms() error {
	stored := p.Cases[0]
	if err := p.Programs.check(p.Protocols[0], stored.Settings.Duration); err != nil {
		return asFileError(err)
	}
	if len(p.Cases) > 1 || len(p.Protocols) > 1 || !p.Programs.newCase(stored.Settings.Duration).sameAs(stored) {
		return errors.New("its cases are not those of its commands")
	}
	p.Sources, p.Cases[0] = nil, p.Programs.newCase(stored.Settings.Duration)
	return nil
}

// sameAs reports whether runs of the two would be recorded as of one case.
func (c Case) sameAs(other Case) bool {
	return c.Scenario == other.Scenario && c.Digest == other.Digest && c.Map == other.Map &&
		maps.Equal(c.Params, other.Params) && c.TickRate == other.TickRate && c.Duration == other.Duration &&
		c.Case.Settings == other.Case.Settings
}
