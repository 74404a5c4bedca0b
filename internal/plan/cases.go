package plan

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/recording"
	"github.com/rtsmeasure/rtsmeasure/scenarios"
)

// load opens the cells' scenarios, and returns the index of each among the sources.
func (p *Plan) load(r Request, cells []scenarios.Cell) (map[string]int, error) {
	indices, digests := map[string]int{}, map[string]string{}
	for _, cell := range cells {
		if _, done := indices[cell.Scenario]; done {
			continue
		}
		source, scenario, err := scenarios.Open(cell.Scenario, r.Map)
		if errors.Is(err, scenarios.ErrUnknown) {
			err = RequestError{err}
		}
		if err != nil {
			return nil, err
		}
		indices[cell.Scenario] = p.addSource(source, scenario)
		digest := p.origins[len(p.origins)-1].Digest
		if first, seen := digests[scenario.Name]; seen && first != digest {
			return nil, Errorf("two different scenarios are named %q; change the name in one of the files", scenario.Name)
		}
		digests[scenario.Name] = digest
	}
	return indices, nil
}

func (p *Plan) addSource(source scenarios.Source, scenario *scenarios.Scenario) (index int) {
	origin := results.Case{Scenario: scenario.Name, Digest: source.Digest(), Meaning: scenario.Meaning()}
	if source.MapReplaced {
		origin.Map = filepath.Base(source.MapName)
	}
	p.Sources, p.scenarios, p.origins = append(p.Sources, source), append(p.scenarios, scenario), append(p.origins, origin)
	return len(p.Sources) - 1
}

// parseSources replaces the plan's sources.
func (p *Plan) parseSources(sources []scenarios.Source) error {
	p.Sources, p.scenarios, p.origins = nil, nil, nil
	for _, source := range sources {
		scenario, err := scenarios.Parse(source)
		if err != nil {
			return err
		}
		p.addSource(source, scenario)
	}
	return nil
}

// WithScenario returns the plan that plays one scenario, with its defaults, in
// place of this one's cases.
func (p *Plan) WithScenario(source scenarios.Source) (*Plan, error) {
	other := *p
	if err := other.parseSources([]scenarios.Source{source}); err != nil {
		return nil, err
	}
	c, err := other.newCase(0, scenarios.Settings{})
	other.Cases = []Case{c}
	return &other, err
}

// sweep is one --set.
type sweep struct {
	name   string
	values []int
}

func (s sweep) appliesTo(scenario *scenarios.Scenario) bool {
	return slices.ContainsFunc(scenario.Params, func(p scenarios.Param) bool { return p.Name == s.name })
}

// parseSweeps refuses a parameter that none of the scenarios has.
func parseSweeps(sets []string, all []*scenarios.Scenario) ([]sweep, error) {
	known := map[string]bool{}
	for _, scenario := range all {
		for _, param := range scenario.Params {
			known[param.Name] = true
		}
	}
	var sweeps []sweep
	for _, set := range sets {
		name, values, err := scenarios.ParseSet(set)
		switch {
		case err != nil:
			return nil, Errorf("--set: %w", err)
		case len(known) == 0:
			return nil, Errorf("unknown parameter %q: the scenario has none", name)
		case !known[name]:
			return nil, Errorf("unknown parameter %q: choose from %s", name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		case slices.ContainsFunc(sweeps, func(s sweep) bool { return s.name == name }):
			return nil, Errorf("--set gives %s twice; list its values once, as in %s=1,10", name, name)
		}
		sweeps = append(sweeps, sweep{name, values})
	}
	return sweeps, nil
}

func (p *Plan) addCases(r Request, cells []scenarios.Cell) error {
	sources, err := p.load(r, cells)
	if err != nil {
		return err
	}
	sweeps, err := parseSweeps(r.Sets, p.scenarios)
	if err != nil {
		return err
	}
	variants, err := r.settings()
	if err != nil {
		return err
	}
	if r.Cover {
		if err := p.coverRecordings(r); err != nil {
			return err
		}
	}
	// Count before expanding, so that a huge sweep is refused at once.
	cases := 0.0
	for _, cell := range cells {
		n := float64(max(len(r.TickRates), 1) * len(variants))
		for _, s := range sweeps {
			if s.appliesTo(p.scenarios[sources[cell.Scenario]]) {
				n *= float64(len(s.values))
			}
		}
		cases += n
	}
	if err := checkRuns(int(min(cases, math.MaxInt32)), len(p.Profiles), p.Repeats); err != nil {
		return RequestError{err}
	}

	seen := map[string]bool{}
	p.Cases = make([]Case, 0, int(cases))
	for _, cell := range cells {
		source := sources[cell.Scenario]
		cell.Settings.Duration = cmp.Or(r.Duration, cell.Settings.Duration)
		for settings := range expand(cell.Settings, p.scenarios[source], sweeps, r.TickRates) {
			c, err := p.newCase(source, settings)
			if err != nil {
				return err
			}
			for _, variant := range variants {
				c.Case.Settings = variant
				c.Case.Settings = c.Chosen()
				if key := c.ID(); !seen[key] {
					seen[key] = true
					p.Cases = append(p.Cases, c)
				}
			}
		}
	}
	return nil
}

// coverRecordings raises the repeats to as many windows as the longest recording has.
func (p *Plan) coverRecordings(r Request) error {
	for _, scenario := range p.scenarios {
		if scenario.Recorded() {
			info, err := scenario.Recording(scenarios.Settings{TickRate: orZero(r.TickRates)[0], Duration: r.Duration})
			if err != nil {
				return asRequestError(err)
			}
			p.Repeats = max(p.Repeats, info.Cover)
		}
	}
	return nil
}

// asRequestError marks a scenario's refusal of some settings as wrong usage, unless the
// fault is in a recording's files.
func asRequestError(err error) error {
	if _, inFile := errors.AsType[*recording.Error](err); inFile {
		return err
	}
	return RequestError{err}
}

// expand multiplies settings by each sweep that applies, and by the tick rates,
// which change fastest. It yields the same map of parameters each time.
func expand(base scenarios.Settings, scenario *scenarios.Scenario, sweeps []sweep, tickRates []int) iter.Seq[scenarios.Settings] {
	sweeps = slices.DeleteFunc(slices.Clone(sweeps), func(s sweep) bool { return !s.appliesTo(scenario) })
	if len(tickRates) == 0 {
		tickRates = []int{base.TickRate}
	}
	count := len(tickRates)
	for _, s := range sweeps {
		count *= len(s.values)
	}
	return func(yield func(scenarios.Settings) bool) {
		settings := scenarios.Settings{Params: map[string]int{}, Duration: base.Duration}
		maps.Copy(settings.Params, base.Params)
		for i := range count {
			settings.TickRate, i = tickRates[i%len(tickRates)], i/len(tickRates)
			for _, s := range slices.Backward(sweeps) {
				settings.Params[s.name], i = s.values[i%len(s.values)], i/len(s.values)
			}
			if !yield(settings) {
				return
			}
		}
	}
}

func (p *Plan) newCase(source int, settings scenarios.Settings) (c Case, err error) {
	c = Case{Case: p.origins[source], Source: source}
	scenario := p.scenarios[source]
	if scenario.Recorded() {
		settings.Window, settings.Windows = 0, p.Repeats
		info, err := scenario.Recording(settings)
		if err != nil {
			return c, asRequestError(err)
		}
		c.Digest, p.notes = info.Digest, append(p.notes, info.Notes...)
	}
	c.Settings, c.Size, err = scenario.Resolve(settings)
	if err != nil {
		return c, asRequestError(err)
	}
	c.Params, c.TickRate, c.Duration = c.Settings.Params, c.Settings.TickRate, c.Settings.Duration.Seconds()
	return c, nil
}

// tryLargest builds each scenario's most crowded case, to find out before anything
// starts if its units have no room. It returns the rules of each.
func (p *Plan) tryLargest() ([]rts.Rules, error) {
	crowding := func(c *Case) float64 { return float64(c.Size.Units) / float64(c.Size.Tiles) }
	largest := make([]*Case, len(p.Sources))
	for i := range p.Cases {
		if c := &p.Cases[i]; largest[c.Source] == nil || crowding(c) > crowding(largest[c.Source]) {
			largest[c.Source] = c
		}
	}
	rules := make([]rts.Rules, len(largest))
	for source, c := range largest {
		if c == nil {
			continue
		}
		settings := c.Settings
		if p.recorded(c) {
			settings.Duration = time.Second/time.Duration(c.TickRate) + 1 // Every window has the same rules.
		}
		built, err := p.Scenario(c).Match(settings, p.Seed)
		if err != nil {
			return nil, err
		}
		rules[source] = *built.Source().Rules()
	}
	return rules, nil
}

// Warnings say what a new or loaded plan will measure that its maker may not mean.
func (p *Plan) Warnings() []string {
	warnings := slices.Clone(p.notes)
	// One is enough for a scenario, however many of its cases are alike.
	warned := map[string]bool{}
	for _, c := range p.Cases {
		if i := slices.Index(c.Size.Armies, 0); i >= 0 && len(c.Size.Armies) == 2 && !warned[c.Scenario] {
			warned[c.Scenario] = true
			lacking := rts.Player(i).String() + " has no units"
			if c.Size.Units == 0 {
				lacking = "neither player has units"
			}
			warnings = append(warnings, fmt.Sprintf("%s in %s, so no enemy is ever seen and the figures leave out what that costs", lacking, c.Name()))
		}
	}
	return warnings
}
