// Package run reports on the runs of a results directory: as tables that end in
// the answer, as CSV, and as a page with charts and a replay.
package run

import (
	"io"
	"math"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/reports"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/reports/thesis"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// Options say how to print. The zero value is the short table.
type Options struct {
	Format reports.Format
	// Wide adds every figure, each player's, and what the payload is spent on.
	Wide bool
}

// Report is results that have been sorted and judged, ready to print and to save.
type Report struct {
	*cells.Set
	// findings is nil unless the results are the thesis's experiment.
	findings []thesis.Finding
	// combatLockstep says that lockstep simulated a game with combat. Its price there is order
	// latency and stalls, so those take the place of the peak in every short table.
	combatLockstep bool
}

// New makes the report of some results.
func New(r *results.Results) *Report {
	set := cells.Arrange(r)
	combatLockstep := cells.Any(set.Cells, func(r *cells.Row) bool {
		return !r.Build && r.Leak() == cells.AllUnits && !math.IsNaN(r.Mean(cells.StaleFields))
	})
	return &Report{set, thesis.Judge(set), combatLockstep}
}

// Print writes the report. Table and Markdown give statistics; JSON and CSV give
// every run, as results.json and results.csv do.
func (a *Report) Print(w io.Writer, o Options) error {
	switch o.Format {
	case reports.JSON:
		return reports.WriteJSON(w, a.Results)
	case reports.CSV:
		return writeCSV(w, a.Results)
	}
	wide := o.Wide || a.findings != nil
	// The answer is last, where the eye lands when the output has scrolled.
	tables := slices.Concat(a.cellTables(a.Cells, wide), []sheet.Table{{Notes: a.glossary()}, {Notes: a.legend(wide)}},
		a.summaries(wide), thesis.Tables(a.findings), []sheet.Table{{Notes: a.caveats()}, {Notes: a.answer()}})
	tables = slices.DeleteFunc(tables, func(t sheet.Table) bool { return t.Title == "" && len(t.Notes) == 0 })
	if wide || o.Format == reports.Markdown {
		return reports.WriteTables(w, o.Format, tables)
	}
	return sheet.TextWithin(w, sheet.PageWidth, tables...)
}

// Save writes every file that is made from results: results.csv, report.html
// and the SVG files under charts.
func (a *Report) Save(dir *results.Dir) error {
	if err := dir.WriteFile(results.CSVFile, func(w io.Writer) error { return writeCSV(w, a.Results) }); err != nil {
		return err
	}
	return savePage(dir, a)
}
