package run

import (
	"fmt"

	"github.com/rtsmeasure/rtsmeasure/reports/estimate"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
)

// A lead is how many times fewer bytes one protocol sends than an opponent.
type lead struct {
	// factor is a geometric mean over cases: those in which both kept up and sent something.
	factor float64
	cases  int
}

// An opponent picks a row from a cell, or nil.
type opponent func(*cells.Cell, cells.Figure) *cells.Row

func named(protocol string) opponent {
	return func(c *cells.Cell, _ cells.Figure) *cells.Row { return c.Row(protocol) }
}

func cheapestRival(protocol string) opponent {
	return func(c *cells.Cell, f cells.Figure) *cells.Row { return cells.Cheapest(c.Rivals(protocol), f) }
}

func leadOver(group []*cells.Cell, protocol string, other opponent, f cells.Figure) lead {
	var factors []float64
	for _, c := range group {
		ours, theirs := c.Row(protocol), other(c, f)
		if ours.KeptUp() && theirs.KeptUp() && ours.Mean(f) > 0 && theirs.Mean(f) > 0 {
			factors = append(factors, theirs.Mean(f)/ours.Mean(f))
		}
	}
	return lead{estimate.GeometricMean(factors), len(factors)}
}

// text adds the number of cases in brackets, unless the lead covers all of them.
func (l lead) text(all int) string {
	if l.cases == 0 || l.cases == all {
		return sheet.Times(l.factor)
	}
	return fmt.Sprintf("%s (%d)", sheet.Times(l.factor), l.cases)
}

func wins(group []*cells.Cell, protocol string) int {
	return list.Count(group, func(c *cells.Cell) bool { return c.Best != nil && c.Best.Name == protocol })
}

// summarised lists the cells of each condition that has several cases and protocols.
func (a *Report) summarised() (groups [][]*cells.Cell) {
	for _, condition := range a.Conditions {
		if group := a.On(condition); len(group) > 1 && len(a.Pooled(group)) > 1 {
			groups = append(groups, group)
		}
	}
	return groups
}

func (a *Report) summaries(wide bool) (tables []sheet.Table) {
	for _, group := range a.summarised() {
		tables = append(tables, a.summary(group, wide))
		if wide {
			tables = append(tables, a.headToHead(group))
		}
	}
	return tables
}

func (a *Report) summary(group []*cells.Cell, wide bool) sheet.Table {
	leadColumn := func(unit string, f cells.Figure) column {
		return column{sheet.Column{Name: "lead", Unit: unit}, func(r *cells.Row) string {
			return leadOver(group, r.Name, cheapestRival(r.Name), f).text(len(group))
		}}
	}
	columns := []column{
		a.nameColumn(), {sheet.Column{Name: "best in", Unit: "cases"}, func(r *cells.Row) string { return fmt.Sprint(wins(group, r.Name)) }},
		leadColumn("down", cells.DownRate), leadColumn("both ways", cells.HourlyMB),
	}
	measures := shortView
	if wide {
		measures = append([]measure{{"set-up", "bytes", cells.SetupBytes, fixed(0)}}, wideView...)
	}
	for _, m := range measured(group, measures...) {
		columns = append(columns, column{m.column().Column, func(r *cells.Row) string {
			return m.format(estimate.Average(cells.Means(group, r.Name, m.figure)))
		}})
	}
	t := tabulate(a.Pooled(group), append(columns, leakColumn))
	t.Title = fmt.Sprintf("Summary of %d cases on %s", len(group), group[0].Condition)
	t.Notes = append(a.linkNote(group[0]), "Lead is how many times fewer bytes than the cheapest other that keeps the fog and keeps up: a geometric mean over the cases,"+
		" or over as many as the brackets say. The view's figures are averages over the cases.")
	if none := list.Count(group, func(c *cells.Cell) bool { return c.Best == nil }); none > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("In %s, none is best.", sheet.Count(none, "case")))
	}
	return t
}

func (a *Report) headToHead(group []*cells.Cell) sheet.Table {
	rows := a.Pooled(group)
	columns := []column{a.nameColumn()}
	for _, other := range rows {
		columns = append(columns, column{sheet.Column{Name: "over", Unit: other.Name}, func(r *cells.Row) string {
			if r == other {
				return ""
			}
			down := leadOver(group, r.Name, named(other.Name), cells.DownRate)
			both := leadOver(group, r.Name, named(other.Name), cells.HourlyMB)
			return sheet.Number(down.factor) + "/" + both.text(len(group))
		}})
	}
	t := tabulate(rows, columns)
	t.Title = fmt.Sprintf("Lead over each other %s on %s, down/both ways", a.subject(), group[0].Condition)
	return t
}
