package run

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"

	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// A column of a table of rows.
type column struct {
	sheet.Column
	text func(*cells.Row) string
}

// A measure is a figure as tables head and write it.
type measure struct {
	name, unit string
	figure     cells.Figure
	format     func(float64) string
}

func fixed(decimals int) func(float64) string {
	return func(v float64) string { return sheet.Fixed(v, decimals) }
}

func percent(share float64) string { return sheet.Fixed(100*share, 1) }

var (
	downRate      = measure{"down", "kbit/s", cells.DownRate, sheet.Number}
	peakRate      = measure{"peak", "kbit/s", cells.PeakRate, sheet.Number}
	upRate        = measure{"up", "kbit/s", cells.UpRate, sheet.Number}
	hourly        = measure{"data", "MB/h", cells.HourlyMB, sheet.Number}
	positionError = measure{"error", "tiles", cells.PositionError, fixed(3)}
	wrongUnits    = measure{"wrong", "%", cells.Wrong, percent}
	slowReveal    = measure{"reveal", "p99 ms", cells.RevealP99, fixed(0)}
	age           = measure{"age", "ms", cells.AgeP50, fixed(0)}
	orderLatency  = measure{"order", "ms", cells.OrderP50, fixed(0)}
	stalls        = measure{"stall", "%", cells.StalledShare, percent}

	shortView = []measure{positionError, wrongUnits, slowReveal, age}
	wideView  = []measure{
		positionError, {"miss", "%", cells.Missing, percent}, {"ghost", "%", cells.Ghost, percent}, {"stale", "%", cells.StaleFields, percent},
		{"reveal", "p50 ms", cells.RevealP50, fixed(0)}, slowReveal, {"age", "p50 ms", cells.AgeP50, fixed(0)}, {"age", "p99 ms", cells.AgeP99, fixed(0)},
		orderLatency, {"recovery", "ms", cells.Recovery, fixed(0)},
	}
)

// measured leaves out what no run of some cells has.
func measured(group []*cells.Cell, measures ...measure) []measure {
	return list.Filter(measures, func(m measure) bool { return cells.Measured(group, m.figure) })
}

func (m measure) column() column {
	return column{sheet.Column{Name: m.name, Unit: m.unit}, func(r *cells.Row) string { return m.format(r.Mean(m.figure)) }}
}

// meanColumns are kept side by side where a table is folded.
func meanColumns(c *cells.Cell, measures ...measure) (columns []column) {
	for i, m := range measured([]*cells.Cell{c}, measures...) {
		columns = append(columns, m.column())
		columns[i].Tied = i > 0
	}
	return columns
}

// withMargin gives a mean and, if there are repeats, its margin.
func withMargin(c *cells.Cell, m measure) []column {
	if !slices.ContainsFunc(c.Rows, func(r *cells.Row) bool { return len(r.Valid) > 1 }) {
		return []column{m.column()}
	}
	return []column{m.column(), {sheet.Column{Name: "±", Unit: "95%", Tied: true}, func(r *cells.Row) string { return m.format(r.Margin(m.figure)) }}}
}

const kilobyte = 1000

// inBytes has one unit for the whole cell, so that sizes can be compared by their length.
func inBytes(c *cells.Cell, name string, f cells.Figure) measure {
	if slices.ContainsFunc(c.Rows, func(r *cells.Row) bool { return r.Mean(cells.BothBytes) >= 500*kilobyte }) {
		return measure{name, "kB", f, func(bytes float64) string { return sheet.Number(bytes / kilobyte) }}
	}
	return measure{name, "bytes", f, fixed(0)}
}

// subject is what the rows are.
func (a *Report) subject() string {
	if len(a.Cells) > 0 && !slices.ContainsFunc(a.Cells[0].Rows, func(r *cells.Row) bool { return !r.Build }) {
		return "build"
	}
	return "protocol"
}

func (a *Report) nameColumn() column {
	return column{sheet.Column{Name: a.subject(), Left: true}, func(r *cells.Row) string { return r.Name }}
}

var leakColumn = column{sheet.Column{Name: "leaks", Left: true}, func(r *cells.Row) string { return r.Leak().String() }}

// verdictColumn gives each row's bytes down as a multiple of the best's. A flaw takes
// its place where the bytes are not the whole match's, or would have won without it.
func verdictColumn(c *cells.Cell) column {
	return column{sheet.Column{Name: "verdict"}, func(r *cells.Row) string {
		ratio := r.Mean(cells.DownRate) / c.Best.Mean(cells.DownRate)
		switch {
		case r.Flaw != "" && !(r.KeptUp() && ratio >= 1):
			return string(r.Flaw)
		case len(c.Rows) == 1:
			return sheet.Absent
		case r == c.Best:
			return "best"
		}
		return sheet.Times(ratio)
	}}
}

func (a *Report) shortColumns(c *cells.Cell) []column {
	if a.combatLockstep {
		return slices.Concat(withMargin(c, downRate), meanColumns(c, upRate, hourly), meanColumns(c, shortView...), meanColumns(c, orderLatency, stalls))
	}
	return slices.Concat(withMargin(c, downRate), meanColumns(c, peakRate, upRate, hourly), meanColumns(c, shortView...))
}

func wideColumns(c *cells.Cell) []column {
	return slices.Concat(withMargin(c, inBytes(c, "down", cells.DownBytes)), withMargin(c, inBytes(c, "up", cells.UpBytes)),
		meanColumns(c, measure{"down", "packets", cells.DownPackets, fixed(0)}, measure{"up", "packets", cells.UpPackets, fixed(0)}),
		meanColumns(c, downRate, peakRate, upRate, hourly), meanColumns(c, wideView...),
		meanColumns(c, measure{"thesis", "count", cells.ThesisBytes, sheet.Bytes}, measure{"loops", "", cells.RemovalLoops, fixed(1)}))
}

func (a *Report) cellTables(group []*cells.Cell, wide bool) (tables []sheet.Table) {
	for _, c := range group {
		figures := a.shortColumns
		if wide {
			figures = wideColumns
		}
		t := tabulate(c.Rows, slices.Concat([]column{a.nameColumn()}, figures(c), []column{leakColumn, verdictColumn(c)}))
		t.Title, t.Notes = cellTitle(c), a.cellNotes(c)
		for _, r := range c.Rows {
			t.Links = append(t.Links, captureLinks(r))
		}
		tables = append(append(tables, t), a.encryptionTables(c)...)
		if wide {
			tables = append(append(tables, a.playerTables(c)...), spentTables(c)...)
		}
	}
	return tables
}

func tabulate(rows []*cells.Row, columns []column) sheet.Table {
	t := sheet.Table{Rows: make([][]string, len(rows))}
	for _, c := range columns {
		t.Columns = append(t.Columns, c.Column)
		for i, r := range rows {
			t.Rows[i] = append(t.Rows[i], c.text(r))
		}
	}
	return t
}

func cellTitle(c *cells.Cell) string {
	title := fmt.Sprintf("%s, %s", c, sheet.Count(c.Seeds(), "repeat"))
	// A user's own clients may end a run early.
	endedEarly := func(r *cells.Row) bool {
		return r.Count(func(run *results.Run) bool { return run.Seconds < run.Duration }) > 0
	}
	switch {
	case slices.ContainsFunc(c.Rows, endedEarly):
		title += fmt.Sprintf(" of at most %g s", c.Duration)
	case c.Duration > 0:
		title += fmt.Sprintf(" of %g s", c.Duration)
	}
	return title
}

const mostLinks = 20 // of one row; results.csv names every capture

func captureLinks(r *cells.Row) (links []sheet.Link) {
	for _, run := range r.Runs() {
		if run.Pcap == "" || len(links) == mostLinks {
			continue
		}
		text := strconv.FormatUint(run.Seed, 10)
		if len(links) == 0 {
			text = "capture of seed " + text
		}
		if !run.Valid {
			text += " (invalid)"
		}
		// Whatever the name holds, the link stays inside the directory.
		target := url.URL{Path: "." + path.Clean("/"+run.Pcap)}
		links = append(links, sheet.Link{Text: text, Target: target.EscapedPath()})
	}
	return links
}
