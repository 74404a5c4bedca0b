package run

import (
	"cmp"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/reports"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/results"
)

type csvColumn struct {
	name string
	text func(*results.Run) string
}

func csvNumber(name string, f cells.Figure) csvColumn {
	return csvColumn{name, func(r *results.Run) string { return reports.Decimal(f(r)) }}
}

// csvPositive is for the fields in which zero means absent.
func csvPositive(name string, f cells.Figure) csvColumn {
	return csvColumn{name, func(r *results.Run) string {
		if f(r) == 0 {
			return ""
		}
		return reports.Decimal(f(r))
	}}
}

// writeCSV writes a row for every run, the invalid ones too.
func writeCSV(w io.Writer, r *results.Results) error {
	columns := slices.Concat(caseColumns(r), runColumns(), trafficColumns(), scoreColumns(), settingAndPlayerColumns(), spentColumns(r))
	return sheet.StreamCSV(w, func(yield func([]string) bool) {
		record := make([]string, len(columns))
		for i, c := range columns {
			record[i] = c.name
		}
		for n := 0; yield(record) && n < len(r.Runs); n++ {
			for i, c := range columns {
				record[i] = c.text(&r.Runs[n])
			}
		}
	})
}

func caseColumns(r *results.Results) []csvColumn {
	params := map[string]int{}
	for _, run := range r.Runs {
		maps.Copy(params, run.Params)
	}
	columns := []csvColumn{{"scenario", func(r *results.Run) string { return r.Scenario }}}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		// The prefix keeps a parameter named "seed" apart from the run's own.
		columns = append(columns, csvColumn{"param_" + name, func(r *results.Run) string {
			if value, ok := r.Params[name]; ok {
				return strconv.Itoa(value)
			}
			return ""
		}})
	}
	return append(columns,
		csvColumn{"map", func(r *results.Run) string { return r.Map }},
		csvPositive("tick_rate", func(r *results.Run) float64 { return float64(r.TickRate) }),
		csvPositive("duration", func(r *results.Run) float64 { return r.Duration }))
}

func runColumns() []csvColumn {
	return []csvColumn{
		{"protocol", func(r *results.Run) string { return r.Protocol }},
		{"privileges", func(r *results.Run) string { return strings.Join(r.Privileges, " ") }},
		{"profile", func(r *results.Run) string { return r.Profile }},
		{"link", func(r *results.Run) string { return string(r.Link) }},
		{"repeat", func(r *results.Run) string { return strconv.Itoa(r.Repeat) }},
		{"attempt", func(r *results.Run) string { return strconv.Itoa(r.Attempt) }},
		{"seed", func(r *results.Run) string { return strconv.FormatUint(r.Seed, 10) }},
		{"valid", func(r *results.Run) string { return strconv.FormatBool(r.Valid) }},
		{"reason", func(r *results.Run) string { return r.Reason }},
		{"saturated", func(r *results.Run) string { return strconv.FormatBool(r.Saturated) }},
		csvPositive("seconds", func(r *results.Run) float64 { return r.Seconds }),
	}
}

func trafficColumns() []csvColumn {
	var columns []csvColumn
	for _, way := range directions() {
		columns = append(columns, csvNumber(way.name+"_packets", way.figure(splitPackets)), csvNumber(way.name+"_bytes", way.figure(splitBytes)))
		for _, part := range splitParts() {
			columns = append(columns, csvNumber(way.name+"_"+part.name, way.figure(part.read)))
		}
	}
	return append(columns, csvNumber("down_kbit_s", cells.Kbits(cells.DownBytes)), csvNumber("up_kbit_s", cells.Kbits(cells.UpBytes)), csvNumber("overflowed", cells.Overflowed))
}

func scoreColumns() []csvColumn {
	return []csvColumn{
		csvNumber("thesis_messages", cells.ThesisMessages),
		csvNumber("thesis_bytes", cells.ThesisBytesWithLoops),
		csvNumber("thesis_bytes_without_loops", cells.ThesisBytes),
		csvNumber("removal_loops", cells.RemovalLoops),
		csvNumber("error_mean", cells.PositionError),
		csvNumber("missing", cells.Missing),
		csvNumber("ghost", cells.Ghost),
		csvNumber("sightings", cells.View(func(v *results.View) *int { return &v.Sightings })),
		csvNumber("reveal_ms_p50", cells.RevealP50),
		csvNumber("reveal_ms_p99", cells.RevealP99),
		csvNumber("unrevealed", cells.Unrevealed),
		csvNumber("orders", cells.View(func(v *results.View) *int { return &v.Orders })),
		csvNumber("order_ms_p50", cells.OrderP50),
		csvNumber("order_ms_p99", cells.View(func(v *results.View) *float64 { return v.OrderP99 })),
		csvNumber("orders_unapplied", cells.View(func(v *results.View) *int { return &v.Unapplied })),
		csvCheck("exact_at_end", func(v *results.View) *bool { return v.ExactAtEnd }),
		csvNumber("tick_late_ms_p99", cells.TickLateP99),
		csvNumber("stalls", cells.Stalls),
		{"pcap", func(r *results.Run) string { return r.Pcap }},
	}
}

func csvCheck(name string, read func(*results.View) *bool) csvColumn {
	return csvColumn{name, func(r *results.Run) string {
		if r.View == nil || read(r.View) == nil {
			return ""
		}
		return strconv.FormatBool(*read(r.View))
	}}
}

func settingAndPlayerColumns() []csvColumn {
	sent := func(f cells.Figure) cells.Figure {
		return func(r *results.Run) float64 {
			if r.UpSent == nil {
				return math.NaN()
			}
			return f(r)
		}
	}
	return []csvColumn{
		csvNumber("tolerance", func(r *results.Run) float64 { return r.Tolerance }),
		csvPositive("send_rate", func(r *results.Run) float64 { return float64(cmp.Or(r.SendRate, r.TickRate)) }),
		{"transport", func(r *results.Run) string { return cmp.Or(r.Transport, "plain") }},
		csvNumber("up_sent_packets", sent(cells.UpPackets)),
		csvNumber("up_sent_bytes", sent(cells.UpBytes)),
		csvPositive("players", func(r *results.Run) float64 { return float64(len(r.Players)) }),
		csvNumber("player_down_kbit_s", cells.DownRate),
		csvNumber("player_peak_kbit_s", cells.PeakRate),
		csvNumber("player_up_kbit_s", cells.UpRate),
		csvNumber("player_hour_mb", cells.HourlyMB),
		csvCheck("within_tolerance", func(v *results.View) *bool { return v.WithinTolerance }),
		csvNumber("stale_fields", cells.StaleFields),
		csvNumber("age_ms_p50", cells.AgeP50),
		csvNumber("age_ms_p99", cells.AgeP99),
		csvNumber("hidden", cells.Hidden),
		csvNumber("recovery_ms", cells.Recovery),
		{"stalled", func(r *results.Run) string { return strconv.FormatBool(r.Stalled) }},
		csvNumber("degraded", cells.Degraded),
		csvPositive("absent_seconds", func(r *results.Run) float64 { return r.Absent }),
	}
}

func spentColumns(r *results.Results) (columns []csvColumn) {
	items := map[string]float64{}
	for _, run := range r.Runs {
		maps.Copy(items, run.Spent)
	}
	for _, item := range slices.Sorted(maps.Keys(items)) {
		columns = append(columns, csvNumber("spent_"+item, spentOn(item)))
	}
	return columns
}
