package run

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// encryptionTables sets an encrypted cell against the plain one of the same match.
func (a *Report) encryptionTables(c *cells.Cell) []sheet.Table {
	if c.Transport == "" {
		return nil
	}
	twin := c.Case
	twin.Transport = ""
	id := twin.ID()
	i := slices.IndexFunc(a.Cells, func(other *cells.Cell) bool {
		return other.Label == c.Label && other.Profile == c.Profile && other.ID() == id
	})
	if i < 0 {
		return nil
	}
	plain := a.Cells[i]
	adds := func(name, unit string, f cells.Figure, text func(with, without float64) string) column {
		return column{sheet.Column{Name: name, Unit: unit}, func(r *cells.Row) string { return text(r.Mean(f), plain.Row(r.Name).Mean(f)) }}
	}
	share := func(with, without float64) string { return sheet.Change(with/without - 1) }
	amount := func(with, without float64) string { return sheet.Number(with - without) }
	rows := list.Filter(c.Rows, func(r *cells.Row) bool { return r.KeptUp() && plain.Row(r.Name).KeptUp() })
	t := tabulate(rows, []column{
		a.nameColumn(), adds("down", "", cells.DownRate, share), adds("up", "", cells.UpRate, share),
		adds("data", "MB/h", cells.HourlyMB, amount), adds("set-up", "bytes", cells.SetupBytes, amount),
	})
	t.Title = "What " + c.Transport + " adds to plain"
	return ifRows(t)
}

func ifRows(t sheet.Table) []sheet.Table {
	if len(t.Rows) == 0 {
		return nil
	}
	return []sheet.Table{t}
}

// playerTables has a row for each protocol and player.
func (a *Report) playerTables(c *cells.Cell) []sheet.Table {
	players, numbers := &cells.Cell{}, map[*cells.Row]int{}
	for _, r := range c.Rows {
		byNumber := map[int]*cells.Row{}
		for _, run := range r.Valid {
			for i, p := range run.Players {
				if byNumber[p.Player] == nil {
					own := &cells.Row{Name: r.Name}
					byNumber[p.Player], numbers[own], players.Rows = own, p.Player, append(players.Rows, own)
				}
				// The player's part of the run, as a run of one player.
				part := *run
				part.Traffic, part.UpSent, part.View, part.Players = &results.Traffic{Down: p.Down, Up: p.Up}, p.UpSent, p.View, run.Players[i:i+1]
				byNumber[p.Player].Valid = append(byNumber[p.Player].Valid, &part)
			}
		}
	}
	number := column{sheet.Column{Name: "player", Tied: true}, func(r *cells.Row) string { return strconv.Itoa(numbers[r]) }}
	t := tabulate(players.Rows, slices.Concat([]column{a.nameColumn(), number},
		meanColumns(players, downRate, peakRate, upRate, hourly), meanColumns(players, shortView...)))
	t.Title = "Each player, on " + c.Condition
	return ifRows(t)
}

// spentTables has a row for each thing that payload is spent on, largest first.
func spentTables(c *cells.Cell) []sheet.Table {

	totals := map[string]float64{}
	rows := list.Filter(c.Rows, func(r *cells.Row) bool { return r.Count(func(run *results.Run) bool { return len(run.Spent) > 0 }) > 0 })
	t := sheet.Table{Title: "What the payload down is spent on, on " + c.Condition, Columns: []sheet.Column{{Name: "item", Left: true}}}
	for _, r := range rows {
		t.Columns = append(t.Columns, sheet.Column{Name: r.Name, Unit: "bytes"}, sheet.Column{Unit: "%", Tied: true})
		for _, run := range r.Valid {
			for item, bytes := range run.Spent {
				totals[item] += bytes
			}
		}
	}
	items := slices.SortedFunc(maps.Keys(totals), func(x, y string) int { return cmp.Or(cmp.Compare(totals[y], totals[x]), cmp.Compare(x, y)) })
	for _, item := range items {
		line := []string{item}
		for _, r := range rows {
			bytes := r.Mean(spentOn(item))
			line = append(line, sheet.Fixed(bytes, 0), percent(bytes/r.Mean(spentOn(items...))))
		}
		t.Rows = append(t.Rows, line)
	}
	t.Notes = []string{"Sightings are units that appear or go. Control is the protocol's own headers, acknowledgements, checks and resends. Any other item but positions is a field."}
	return ifRows(t)
}

func spentOn(items ...string) cells.Figure {
	return func(run *results.Run) (bytes float64) {
		if len(run.Spent) == 0 {
			return math.NaN()
		}
		for _, item := range items {
			bytes += run.Spent[item]
		}
		return bytes
	}
}
