package compare

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/reports"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
)

// Print writes the comparison. Markdown suits a pull request: the outcome and
// the rows that need attention come first, and the rest is folded away.
func (c *Comparison) Print(w io.Writer, f reports.Format) error {
	outcome := sheet.Table{Notes: append([]string{c.outcome()}, c.Notes...)}
	switch f {
	case reports.JSON:
		return reports.WriteJSON(w, c)
	case reports.CSV:
		return c.writeCSV(w)
	case reports.Markdown:
		outcome.Title = "NEW against OLD"
		return c.writeMarkdown(w, outcome)
	}
	return sheet.Text(w, append(changeTables(c.rows()), c.legend(), outcome)...)
}

func (c *Comparison) legend() sheet.Table {
	text := "Geometric means of the wire bytes of all players together, or of their rates where the times played differ. " +
		"Up is what the clients sent. The intervals of the changes hold all together with 95% confidence."
	if slices.ContainsFunc(c.rows(), func(r Row) bool { return r.Down != nil && !r.Paired }) {
		text += " A star after n means that the sides share too few seeds to be compared seed by seed."
	}
	return sheet.Table{Notes: []string{text}}
}

func (c *Comparison) writeMarkdown(w io.Writer, outcome sheet.Table) error {
	notable := func(r Row) bool { return r.Verdict != NoChange && r.Verdict != NoInterval }
	const mostUnfolded = 12
	shown, folded := c.rows(), []Row(nil)
	if len(shown) > mostUnfolded {
		shown = slices.Concat(c.Overall, list.Filter(c.Cells, notable))
		folded = list.Filter(c.Cells, func(r Row) bool { return !notable(r) })
	}
	var b strings.Builder
	if err := sheet.Markdown(&b, slices.Concat([]sheet.Table{outcome}, changeTables(shown), []sheet.Table{c.legend()})...); err != nil {
		return err
	}
	if len(folded) > 0 {
		fmt.Fprintf(&b, "\n<details><summary>%s without a clear change</summary>\n\n", sheet.Count(len(folded), "row"))
		if err := sheet.Markdown(&b, changeTables(folded)...); err != nil {
			return err
		}
		b.WriteString("\n</details>\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (c *Comparison) outcome() string {
	counts := map[Verdict]int{}
	var verdicts list.Set[Verdict]
	for _, row := range c.rows() {
		counts[row.Verdict]++
		verdicts.Add(row.Verdict)
	}
	var parts []string
	for _, verdict := range verdicts.Items {
		parts = append(parts, fmt.Sprintf("%s: %d", verdict, counts[verdict]))
	}
	text := fmt.Sprintf("%s (%s).", sheet.Count(len(c.rows()), "row"), strings.Join(parts, "; "))
	if c.MaxIncrease == nil {
		return text
	}
	result := "passed"
	switch err := c.Gate(); {
	case errors.Is(err, ErrUndecided):
		result = "is UNDECIDED, because one repeat cannot tell a rise from chance"
	case err != nil:
		result = "FAILED"
	}
	text = fmt.Sprintf("The gate of +%.6g%% %s. %s", *c.MaxIncrease*100, result, text)
	couldBeOver := func(x *Change) bool { return math.IsNaN(x.margin) || x.excess(*c.MaxIncrease)+x.margin > 0 }
	if open := list.Filter(c.rows(), func(r Row) bool {
		return r.Down != nil && !r.Fails && (couldBeOver(r.Down) || couldBeOver(r.Up))
	}); len(open) > 0 {
		text += fmt.Sprintf(" In %s, the mean is within the limit, but it would take more repeats to rule out a rise above it.", sheet.Count(len(open), "row"))
	}
	return text
}

// changeTables has a table for each run of rows of one cell.
func changeTables(rows []Row) []sheet.Table {
	var tables []sheet.Table
	for _, row := range rows {
		if title := row.Case + " on " + row.Profile; len(tables) == 0 || tables[len(tables)-1].Title != title {
			t := sheet.Table{Title: title, Columns: []sheet.Column{{Name: "protocol", Left: true}, {Name: "n"}}}
			for _, way := range []string{"down", "up"} {
				t.Columns = append(t.Columns, sheet.Column{Name: way, Unit: "old"}, sheet.Column{Name: way, Unit: "new", Tied: true},
					sheet.Column{Name: "change", Tied: true}, sheet.Column{Name: "interval", Tied: true})
			}
			t.Columns = append(t.Columns, sheet.Column{Name: "verdict", Left: true})
			tables = append(tables, t)
		}
		repeats, verdict := strconv.Itoa(row.Repeats), string(row.Verdict)
		if row.Down == nil {
			repeats = sheet.Absent
		} else if !row.Paired {
			repeats += "*"
		}
		switch {
		case row.Fails && row.Verdict.undecided():
			verdict = "UNDECIDED: " + verdict
		case row.Fails:
			verdict = "FAIL: " + verdict
		}
		last := &tables[len(tables)-1]
		last.Rows = append(last.Rows, slices.Concat([]string{row.Protocol, repeats}, row.Down.texts(), row.Up.texts(), []string{verdict}))
		if row.Detail != "" {
			last.Notes = append(last.Notes, "- "+row.Protocol+": "+row.Detail)
		}
	}
	return tables
}

func (c *Change) texts() []string {
	if c == nil {
		return slices.Repeat([]string{sheet.Absent}, 4)
	}
	signed := func(share *float64) string { return sheet.Change(reports.Optional(share)) }
	interval := sheet.Absent
	if c.Low != nil && c.High != nil {
		interval = strings.TrimSuffix(signed(c.Low), "%") + " to " + signed(c.High)
	}
	size := sheet.Bytes
	if c.Rate {
		size = func(bytes float64) string { return sheet.Number(bytes*8/1000) + " kbit/s" }
	}
	return []string{size(c.Old), size(c.New), signed(c.Share), interval}
}

func (c *Comparison) writeCSV(w io.Writer) error {
	records := [][]string{{"case", "profile", "protocol", "repeats", "paired", "verdict", "fails",
		"down_old", "down_new", "down_change", "down_low", "down_high", "up_old", "up_new", "up_change", "up_low", "up_high",
		"rate", "view_compared", "detail"}}
	for _, row := range c.rows() {
		record := []string{row.Case, row.Profile, row.Protocol, strconv.Itoa(row.Repeats), strconv.FormatBool(row.Paired),
			string(row.Verdict), strconv.FormatBool(row.Fails)}
		for _, x := range []*Change{row.Down, row.Up} {
			if x == nil {
				record = append(record, make([]string, 5)...)
				continue
			}
			record = append(record, reports.Decimal(x.Old), reports.Decimal(x.New), reports.Decimal(reports.Optional(x.Share)), reports.Decimal(reports.Optional(x.Low)), reports.Decimal(reports.Optional(x.High)))
		}
		records = append(records, append(record, strconv.FormatBool(row.Down != nil && row.Down.Rate), strconv.FormatBool(row.ViewCompared), row.Detail))
	}
	return sheet.CSV(w, records)
}
