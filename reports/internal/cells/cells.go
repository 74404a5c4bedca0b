// Package cells sorts runs for the reports, and holds the one rule for which
// protocol is best.
//
// A [Cell] is one case under one condition: a profile, with any settings that are
// not the default. Within it each protocol has a [Row], whose figures are means
// over its valid runs. A [Figure] that was not measured is NaN.
package cells

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// Set is results sorted into cells, in the order in which they are shown.
type Set struct {
	*results.Results
	Cells []*Cell
	// Names are those of the protocols and builds.
	Scenarios, Conditions, Names []string
	byCondition                  map[string][]*Cell
}

// Cell is one case under one condition.
type Cell struct {
	results.Case
	// Label names the case, and Condition the profile and settings.
	Label, Profile, Condition string
	Rows                      []*Row
	// Best is nil if no row qualifies.
	Best *Row

	paramNames []string // sorted
}

// Arrange sorts results into cells.
func Arrange(r *results.Results) *Set {
	s := &Set{Results: r, byCondition: map[string][]*Cell{}}
	type place struct {
		id, digest, profile string
		duration            float64
	}
	found := map[place]*Cell{}
	var scenarios, profiles, names, order, conditions list.Set[string]
	for i := range r.Runs {
		run := &r.Runs[i]
		at := place{run.ID(), run.Content(), run.Profile, run.Duration}
		if found[at] == nil {
			found[at] = newCell(run)
			s.Cells = append(s.Cells, found[at])
		}
		found[at].add(run)
		scenarios.Add(run.Scenario)
		profiles.Add(run.Profile)
		names.Add(run.Protocol)
	}
	order.Add(r.Catalogue...)
	order.Add(names.Items...)
	byCondition := func(x, y *Cell) int {
		return cmp.Or(profiles.Compare(x.Profile, y.Profile), cmp.Compare(x.Transport, y.Transport),
			cmp.Compare(x.Tolerance, y.Tolerance), cmp.Compare(cmp.Or(y.SendRate, math.MaxInt), cmp.Or(x.SendRate, math.MaxInt)))
	}
	slices.SortStableFunc(s.Cells, byCondition)
	for _, c := range s.Cells {
		conditions.Add(c.Condition)
	}
	s.Scenarios, s.Conditions, s.Names = scenarios.Items, conditions.Items, slices.SortedFunc(slices.Values(names.Items), order.Compare)
	slices.SortStableFunc(s.Cells, func(x, y *Cell) int { return cmp.Or(scenarios.Compare(x.Scenario, y.Scenario), compareCases(x, y)) })
	s.label()
	for _, c := range s.Cells {
		slices.SortFunc(c.Rows, func(x, y *Row) int { return order.Compare(x.Name, y.Name) })
		c.judge()
		s.byCondition[c.Condition] = append(s.byCondition[c.Condition], c)
	}
	return s
}

func newCell(run *results.Run) *Cell {
	c := &Cell{Case: run.Case, Profile: run.Profile, Condition: run.Profile, paramNames: slices.Sorted(maps.Keys(run.Params))}
	c.Settings = c.Chosen()
	if settings := c.Words(); settings != "" {
		c.Condition += " with " + settings
	}
	return c
}

// OnFirst keeps only the cells of the first n conditions.
func (s *Set) OnFirst(n int) *Set {
	part := *s
	part.Conditions = s.Conditions[:min(n, len(s.Conditions))]
	part.Cells = list.Filter(s.Cells, func(c *Cell) bool { return slices.Contains(part.Conditions, c.Condition) })
	return &part
}

// Cases groups the cells that differ only in their condition.
func (s *Set) Cases() (cases [][]*Cell) {
	for from, i := 0, 1; i <= len(s.Cells); i++ {
		if i == len(s.Cells) || s.Cells[i].Label != s.Cells[from].Label {
			cases, from = append(cases, s.Cells[from:i]), i
		}
	}
	return cases
}

func compareCases(x, y *Cell) int {
	result := cmp.Or(cmp.Compare(x.Map, y.Map), cmp.Compare(x.Content(), y.Content()),
		cmp.Compare(x.TickRate, y.TickRate), cmp.Compare(x.Duration, y.Duration))
	for _, name := range x.paramNames {
		result = cmp.Or(result, cmp.Compare(x.Params[name], y.Params[name]))
	}
	return result
}

// UsualTickRate is the thesis's and the built-in scenarios', and goes without
// saying unless another stands beside it.
const UsualTickRate = 30

// label names the tick rate, length and content of a case only where they tell it
// from another of its scenario.
func (s *Set) label() {
	type variety struct {
		first                       results.Case
		tickRate, duration, content bool
	}
	varieties := map[string]*variety{}
	for _, c := range s.Cells {
		if varieties[c.Scenario] == nil {
			varieties[c.Scenario] = &variety{first: c.Case}
		}
		v := varieties[c.Scenario]
		v.tickRate = v.tickRate || c.TickRate != v.first.TickRate
		v.duration = v.duration || c.Duration != v.first.Duration
		v.content = v.content || c.Map == v.first.Map && c.Content() != v.first.Content()
	}
	for _, c := range s.Cells {
		v := varieties[c.Scenario]
		c.Label = c.Name()
		if c.TickRate != 0 && (v.tickRate || c.TickRate != UsualTickRate) {
			c.Label += fmt.Sprintf(" tick-rate=%d", c.TickRate)
		}
		if v.duration {
			c.Label += fmt.Sprintf(" duration=%gs", c.Duration)
		}
		if v.content {
			c.Label += fmt.Sprintf(" digest=%.8s", c.Content())
		}
	}
}

// On lists the cells of a condition.
func (s *Set) On(condition string) []*Cell { return s.byCondition[condition] }

// Any reports whether something is true of a row of some cells.
func Any(cells []*Cell, holds func(*Row) bool) bool {
	return slices.ContainsFunc(cells, func(c *Cell) bool { return slices.ContainsFunc(c.Rows, holds) })
}

// Measured reports whether a valid run of some cells has a figure.
func Measured(cells []*Cell, f Figure) bool {
	has := func(run *results.Run) bool { return !math.IsNaN(f(run)) }
	return Any(cells, func(r *Row) bool { return slices.ContainsFunc(r.Valid, has) })
}

// Pooled gives each protocol one row with its valid runs from all the cells. Its
// means would weigh cells by their number of runs, so use [Means] for those.
func (s *Set) Pooled(cells []*Cell) []*Row {
	var rows []*Row
	for _, name := range s.Names {
		all := &Row{Name: name}
		for _, c := range cells {
			if r := c.Row(name); r != nil {
				all.Valid = append(all.Valid, r.Valid...)
			}
		}
		if len(all.Valid) > 0 {
			rows = append(rows, all)
		}
	}
	return rows
}

// Means lists a protocol's mean in each cell that has one.
func Means(cells []*Cell, name string, f Figure) []float64 {
	var means []float64
	for _, c := range cells {
		if mean := c.Row(name).Mean(f); !math.IsNaN(mean) {
			means = append(means, mean)
		}
	}
	return means
}

// Backends names the kinds of link that the cells' runs had.
func Backends(cells []*Cell) string {
	var names list.Set[string]
	for _, c := range cells {
		for _, r := range c.Rows {
			for _, run := range r.Runs() {
				names.Add(string(run.Link))
			}
		}
	}
	return list.And(slices.Sorted(slices.Values(names.Items)))
}

func (c *Cell) String() string { return c.Label + " on " + c.Condition }

func (c *Cell) add(run *results.Run) {
	r := c.Row(run.Protocol)
	if r == nil {
		r = &Row{Name: run.Protocol, Build: run.Build || run.Scenario == results.Exec}
		c.Rows = append(c.Rows, r)
	}
	if run.Valid && run.Traffic != nil {
		r.Valid = append(r.Valid, run)
	} else {
		r.Invalid = append(r.Invalid, run)
	}
}

// Row returns a protocol's row, or nil.
func (c *Cell) Row(name string) *Row {
	for _, r := range c.Rows {
		if r.Name == name {
			return r
		}
	}
	return nil
}

// Seeds counts the seeds that were tried.
func (c *Cell) Seeds() int {
	var seeds list.Set[uint64]
	for _, r := range c.Rows {
		for _, run := range r.Runs() {
			seeds.Add(run.Seed)
		}
	}
	return len(seeds.Items)
}
