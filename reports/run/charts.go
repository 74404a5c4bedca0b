package run

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rtsmeasure/rtsmeasure/reports/chart"
	"github.com/rtsmeasure/rtsmeasure/reports/estimate"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// style gives a protocol of the catalogue the same look in every report. The others
// take the looks that are left.
func (a *Report) style(protocol string) chart.Style {
	builtin := a.Catalogue
	if i := slices.Index(builtin, protocol); i >= 0 {
		return chart.Palette(i, protocol)
	}
	others := list.Filter(a.Names, func(p string) bool { return !slices.Contains(builtin, p) })
	skip := slices.Index(others, protocol)
	for i := 0; ; i++ {
		if i >= len(builtin) || !slices.Contains(a.Names, builtin[i]) {
			if skip == 0 {
				return chart.Palette(i, protocol)
			}
			skip--
		}
	}
}

// value is a figure's mean, interval and repeats.
func value(r *cells.Row, f cells.Figure) chart.Value {
	v := chart.Value{Mean: r.Mean(f), Margin: r.Margin(f)}
	if values := r.Values(f); len(values) > 1 {
		v.Repeats = values
	}
	return v
}

func tip(r *cells.Row, q quantity) string {
	text := fmt.Sprintf("%s: %s", r.Name, sheet.Number(r.Mean(q.figure)))
	if margin := r.Margin(q.figure); !math.IsNaN(margin) {
		text += " ± " + sheet.Number(margin)
	}
	return text + " " + q.axis
}

func (a *Report) dot(r *cells.Row, q quantity) chart.Dot {
	return chart.Dot{Style: a.style(r.Name), Value: value(r, q.figure), Hollow: !r.KeptUp(), Tip: tip(r, q)}
}

func scaled(f cells.Figure, by float64) cells.Figure {
	return func(r *results.Run) float64 { return f(r) * by }
}

// A quantity is a figure, as a chart names it.
type quantity struct {
	key, title, axis string
	figure           cells.Figure
	// least is how far the axis must reach, so that it magnifies no trifle.
	least float64
}

var (
	wireDown    = quantity{"down", "Bytes down", "kbit/s down, for a player", cells.DownRate, 0}
	wireUp      = quantity{"up", "Bytes up", "kbit/s up, for a player", cells.UpRate, 0}
	wireBoth    = quantity{"both", "Bytes both ways", "MB for a player-hour", cells.HourlyMB, 0}
	thesisCount = quantity{"thesis", "Bytes down by the thesis's count", "kB", scaled(cells.ThesisBytes, 1.0/kilobyte), 0}
	viewError   = quantity{"error", "Position error", "tiles from the true place", cells.PositionError, 0.05}
	viewReveal  = quantity{"reveal", "Time to reveal an enemy", "ms, at the 99th percentile", cells.RevealP99, 50}
)

// isCost tells a quantity of bytes, which spans decades, from one of the view, which may be 0.
func (q quantity) isCost() bool { return q.least == 0 }

func (q quantity) chartAxis() chart.Axis {
	if q.isCost() {
		return chart.Axis{Label: q.axis}
	}
	return chart.Axis{Label: q.axis, Linear: true, Include: []float64{q.least}}
}

// openingChart has a row for each condition, averaged over its cases. A protocol
// that lacks some of them is left out, since its average would be of other matches.
func (a *Report) openingChart(q quantity) chart.Dots {
	figure := chart.Dots{Title: q.title, X: q.chartAxis()}
	for _, r := range a.Pooled(a.Cells) {
		figure.Legend = append(figure.Legend, a.style(r.Name))
	}
	average := estimate.Average
	if q.isCost() {
		average = estimate.GeometricMean
	}
	for _, condition := range a.Conditions {
		group, row := a.On(condition), chart.DotRow{}
		for _, r := range a.Pooled(group) {
			dot := a.dot(r, q)
			dot.Repeats = nil
			if len(cells.Means(group, r.Name, cells.DownBytes)) < len(group) {
				dot.Mean = math.NaN()
			} else if len(group) > 1 {
				dot.Value = chart.Value{Mean: average(cells.Means(group, r.Name, q.figure))}
				dot.Tip = fmt.Sprintf("%s: %s %s", r.Name, sheet.Number(dot.Mean), q.axis)
			}
			row.Dots = append(row.Dots, dot)
		}
		figure.Rows = append(figure.Rows, chart.DotRow{Label: condition}, row)
	}
	return figure
}

// repeatsChart sets the conditions of one case side by side.
func (a *Report) repeatsChart(group []*cells.Cell, q quantity) chart.Dots {
	figure := chart.Dots{Title: q.title + ", by repeat", Subtitle: group[0].Label, X: q.chartAxis()}
	for _, c := range group {
		figure.Rows = append(figure.Rows, chart.DotRow{Label: c.Condition})
		for _, r := range c.Rows {
			figure.Rows = append(figure.Rows, chart.DotRow{Detail: r.Name, Dots: []chart.Dot{a.dot(r, q)}})
		}
	}
	return figure
}

// overviewChart has a row for each case on a profile. Its axis holds the cells
// beside it too.
func (a *Report) overviewChart(group, beside []*cells.Cell, q quantity) chart.Dots {
	figure := chart.Dots{Title: q.title + ", in every case", Subtitle: "on " + group[0].Condition, X: chart.Axis{Label: q.axis}}
	for _, row := range a.Pooled(group) {
		figure.Legend = append(figure.Legend, a.style(row.Name))
		figure.X.Include = append(figure.X.Include, cells.Means(beside, row.Name, q.figure)...)
	}
	for i, c := range group {
		// A parameter that is the same throughout a scenario would only take room.
		var details []string
		for _, word := range strings.Fields(strings.TrimPrefix(c.Label, c.Scenario)) {
			if slices.ContainsFunc(group, func(other *cells.Cell) bool {
				return other.Scenario == c.Scenario && !slices.Contains(strings.Fields(other.Label), word)
			}) {
				details = append(details, word)
			}
		}
		if i == 0 || group[i-1].Scenario != c.Scenario {
			figure.Rows = append(figure.Rows, chart.DotRow{Label: c.Scenario})
		}
		line := chart.DotRow{Detail: strings.Join(details, " ")}
		for _, row := range c.Rows {
			dot := a.dot(row, q)
			dot.Repeats = nil
			line.Dots = append(line.Dots, dot)
		}
		figure.Rows = append(figure.Rows, line)
	}
	return figure
}

// splitChart has the same scale for all the cells of a case.
func (a *Report) splitChart(c *cells.Cell, beside []*cells.Cell) chart.Bars {
	figure := chart.Bars{
		Title: "What the bytes are spent on", Subtitle: c.String(), X: chart.Axis{Label: "wire bytes, kB"},
		Parts: []string{"payload", "headers", "TCP acks", "TCP resends"},
	}
	for _, other := range beside {
		for _, row := range other.Rows {
			figure.X.Include = append(figure.X.Include, row.Mean(cells.DownBytes)/kilobyte, row.Mean(cells.ReceivedBytes)/kilobyte)
		}
	}
	for _, row := range c.Rows {
		label := row.Name
		for _, way := range directions()[:2] {
			bar := chart.Bar{Label: label, Detail: way.name, Color: a.style(row.Name).Color, Total: sheet.Bytes(row.Mean(way.figure(splitBytes)))}
			for _, part := range splitParts() {
				bar.Parts = append(bar.Parts, row.Mean(way.figure(part.read))/kilobyte)
			}
			figure.Rows, label = append(figure.Rows, bar), ""
		}
	}
	return figure
}

// tradeChart has a curve for each protocol, through cells that differ only in their
// tolerance and send rate.
func (a *Report) tradeChart(group []*cells.Cell) chart.XY {
	figure := chart.XY{
		Title: "Bytes against view error", Subtitle: group[0].Label + " on " + strings.TrimSpace(group[0].Profile+" "+group[0].Transport),
		X: viewError.chartAxis(), Y: wireDown.chartAxis(),
	}
	for _, name := range a.Names {
		series := chart.Series{Style: a.style(name)}
		for _, c := range group {
			r := c.Row(name)
			if math.IsNaN(r.Mean(cells.PositionError)) {
				continue
			}
			point := chart.Point{X: value(r, cells.PositionError), Y: value(r, cells.DownRate), Hollow: !r.KeptUp(), Tip: tip(r, wireDown) + " on " + c.Condition}
			series.Points = append(series.Points, point)
		}
		slices.SortStableFunc(series.Points, func(x, y chart.Point) int { return cmp.Compare(x.X.Mean, y.X.Mean) })
		if len(series.Points) > 0 {
			figure.Series = append(figure.Series, series)
		}
	}
	return figure
}

func (a *Report) rateChart(c *cells.Cell) chart.XY {
	// Steps are gathered until bursts of a packet or two no longer hide the curve.
	const mostSteps = 40
	figure := chart.XY{
		Title: "Rate over time", Subtitle: c.String(), Form: chart.Lines,
		X: chart.Axis{Label: "time, s", Linear: true}, Y: chart.Axis{Label: "kbit/s down", Floor: true},
	}
	step, length := 0.0, 0.0
	for _, row := range c.Rows {
		for _, run := range row.Valid {
			step, length = max(step, run.Rate.StepSeconds), max(length, run.Seconds)
		}
	}
	if !(length > 0 && step > 0) {
		return figure
	}
	if profile, ok := a.Profile(c.Profile); ok {
		const longest, mostBands = 24 * 3600, 200 // seconds; more bands would only merge
		for _, event := range list.Spread(profile.Intervals(time.Duration(min(length, longest)*float64(time.Second))), mostBands) {
			figure.Bands = append(figure.Bands, chart.Band{From: event.Start.Seconds(), To: event.End.Seconds(), Name: event.Label})
		}
	}
	step *= math.Ceil(length / step / mostSteps)
	for _, row := range list.Filter(c.Rows, func(row *cells.Row) bool { return len(row.Valid) > 0 }) {
		series := chart.Series{Style: a.style(row.Name)}
		for i, rate := range rates(row, step, max(int(length/step+1e-6), 1)) {
			series.Points = append(series.Points, chart.Point{X: chart.Value{Mean: (float64(i) + 0.5) * step}, Y: chart.Value{Mean: rate}})
		}
		figure.Series = append(figure.Series, series)
	}
	return figure
}

// rates is the mean kbit/s down in steps of time. A run's own steps are spread
// evenly over those that they overlap.
func rates(row *cells.Row, step float64, steps int) []float64 {
	kbits := make([]float64, steps)
	for _, run := range row.Valid {
		own := run.Rate.StepSeconds
		for i, bytes := range run.Rate.Down {
			from, to := float64(i)*own, float64(i+1)*own
			for n := int(from / step); own > 0 && n >= 0 && n < steps && float64(n)*step < to; n++ {
				overlap := min(to, float64(n+1)*step) - max(from, float64(n)*step)
				kbits[n] += float64(bytes) * max(overlap, 0) / own * 8 / 1000 / step / float64(len(row.Valid))
			}
		}
	}
	return kbits
}

// sweepChart also describes the crossovers that it marks.
func (a *Report) sweepChart(s *cells.Sweep, by quantity) (chart.XY, []string) {
	figure := chart.XY{
		Title: by.title, Subtitle: s.Label() + " on " + s.Cells[0].Condition,
		X: chart.Axis{Label: s.Quantity(), Whole: true}, Y: chart.Axis{Label: by.axis},
	}
	rows := list.Filter(a.Pooled(s.Cells), func(row *cells.Row) bool { return len(row.Values(by.figure)) > 0 })
	const mostRepeats = 2000
	runs := 0
	for _, row := range rows {
		runs += len(row.Valid)
	}
	var sentences []string
	for n, pooled := range rows {
		series := chart.Series{Style: a.style(pooled.Name)}
		for i, c := range s.Cells {
			row := c.Row(pooled.Name)
			point := chart.Point{X: chart.Value{Mean: s.At(i)}, Y: value(row, by.figure), Hollow: !row.KeptUp()}
			if runs > mostRepeats {
				point.Y.Repeats = nil
			}
			if row != nil {
				point.Tip = tip(row, by)
			}
			series.Points = append(series.Points, point)
		}
		figure.Series = append(figure.Series, series)
		for earlier, other := range rows[:n] {
			for _, x := range s.Crossovers(other.Name, pooled.Name, by.figure) {
				figure.Crossings = append(figure.Crossings, chart.Crossing{First: earlier, Second: n, Index: x.Index})
				sentences = append(sentences, s.Describe(x))
			}
		}
	}
	if len(figure.Crossings) == 1 {
		figure.Crossings[0].Label = "crossover"
	}
	return figure, sentences
}
