package reports

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/internal/results"
)

// An arrangement is results sorted into cells, in the order in which they are
// shown.
type arrangement struct {
	*results.Results
	cells     []*cell
	cases     []string // labels
	profiles  []string
	protocols []string
}

// A cell is one case on one profile.
type cell struct {
	results.Case
	label   string
	profile string
	entries []*entry
}

// familiar fixes the order and the colours of the protocols that come with the
// tool, whichever of them were run.
var familiar = []string{"state", "command", "batched", "orts", "delta", "lockstep", "veil"}

func arrange(r *results.Results) *arrangement {
	a := &arrangement{Results: r}
	type place struct {
		id, digest, profile string
		duration            float64
	}
	found := map[place]*cell{}
	var scenarios []string
	for i := range r.Runs {
		run := &r.Runs[i]
		at := place{run.ID(), run.Digest, run.Profile, run.Duration}
		if found[at] == nil {
			found[at] = &cell{Case: run.Case, profile: run.Profile}
			a.cells = append(a.cells, found[at])
		}
		found[at].add(run)
		scenarios = appendNew(scenarios, run.Scenario)
		a.profiles = appendNew(a.profiles, run.Profile)
		a.protocols = appendNew(a.protocols, run.Protocol)
	}
	slices.SortStableFunc(a.protocols, func(x, y string) int { return order(familiar, x, y) })
	slices.SortStableFunc(a.cells, func(x, y *cell) int {
		return cmp.Or(order(scenarios, x.Scenario, y.Scenario), compareCases(x.Case, y.Case), order(a.profiles, x.profile, y.profile))
	})
	a.labelCells()
	for _, c := range a.cells {
		slices.SortFunc(c.entries, func(x, y *entry) int { return order(a.protocols, x.protocol, y.protocol) })
		a.cases = append(a.cases, c.label)
	}
	a.cases = slices.Compact(a.cases)
	return a
}

func compareCases(x, y results.Case) int {
	result := cmp.Or(cmp.Compare(x.Map, y.Map), cmp.Compare(x.Digest, y.Digest),
		cmp.Compare(x.TickRate, y.TickRate), cmp.Compare(x.Duration, y.Duration))
	for _, name := range slices.Sorted(maps.Keys(x.Params)) {
		result = cmp.Or(result, cmp.Compare(x.Params[name], y.Params[name]))
	}
	return result
}

// usualTickRate is the thesis's and the scenarios' own, and goes without saying.
const usualTickRate = 30

func caseLabel(c results.Case) string {
	if c.TickRate == 0 || c.TickRate == usualTickRate {
		return c.Name()
	}
	return fmt.Sprintf("%s tick-rate=%d", c.Name(), c.TickRate)
}

// labelCells names the length and content of a case only where they tell it from
// another of its scenario.
func (a *arrangement) labelCells() {
	type variety struct {
		first             results.Case
		duration, content bool
	}
	varieties := map[string]*variety{}
	for _, c := range a.cells {
		if varieties[c.Scenario] == nil {
			varieties[c.Scenario] = &variety{first: c.Case}
		}
		v := varieties[c.Scenario]
		v.duration = v.duration || c.Duration != v.first.Duration
		v.content = v.content || c.Map == v.first.Map && c.Digest != v.first.Digest
	}
	for _, c := range a.cells {
		v := varieties[c.Scenario]
		c.label = caseLabel(c.Case)
		if v.duration {
			c.label += fmt.Sprintf(" duration=%gs", c.Duration)
		}
		if v.content {
			c.label += fmt.Sprintf(" digest=%.8s", c.Digest)
		}
	}
}

func (a *arrangement) on(profile string) []*cell {
	return filter(a.cells, func(c *cell) bool { return c.profile == profile })
}

// measured reports whether any valid run has a figure.
func (a *arrangement) measured(f figure) bool {
	return slices.ContainsFunc(a.Runs, func(r results.Run) bool { return r.Valid && !math.IsNaN(f(&r)) })
}

// subject is what the entries are.
func (a *arrangement) subject() string {
	if len(a.cells) > 0 && a.cells[0].Scenario == results.Exec {
		return "build"
	}
	return "protocol"
}

func (c *cell) String() string { return c.label + " on " + c.profile }

func (c *cell) add(run *results.Run) {
	e := c.entry(run.Protocol)
	if e == nil {
		e = &entry{protocol: run.Protocol}
		c.entries = append(c.entries, e)
	}
	if run.Valid && run.Traffic != nil {
		e.valid = append(e.valid, run)
	} else {
		e.invalid = append(e.invalid, run)
	}
}

func (c *cell) entry(protocol string) *entry {
	for _, e := range c.entries {
		if e.protocol == protocol {
			return e
		}
	}
	return nil
}

// best is the complete entry with the least of a figure, or nil.
func best(entries []*entry, f figure) *entry {
	entries = filter(entries, (*entry).complete)
	if len(entries) == 0 {
		return nil
	}
	return slices.MinFunc(entries, func(x, y *entry) int { return cmp.Compare(x.mean(f), y.mean(f)) })
}

// rivals are the other protocols of a cell that keep the fog of war.
func (c *cell) rivals(protocol string) []*entry {
	return filter(c.entries, func(e *entry) bool { return e.protocol != protocol && !e.has(results.AllOrders) })
}
