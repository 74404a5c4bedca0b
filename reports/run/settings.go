package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// settings says how the runs were made.
func (a *Report) settings() sheet.Table {
	t := sheet.Table{Columns: []sheet.Column{{Name: "setting", Left: true}, {Name: "value", Left: true}}}
	add := func(name, value string) { t.Rows = append(t.Rows, []string{name, value}) }
	add("command", strings.Join(a.Command, " "))
	add("version", a.Version)
	add("started", a.Started.Format("2006-01-02 15:04 -07:00"))
	valid := a.validRuns()
	add("runs", fmt.Sprintf("%d valid, %d invalid", len(valid), len(a.Runs)-len(valid)))
	cpus := "various numbers of CPUs"
	if a.Host.CPUs > 0 {
		cpus = sheet.Count(a.Host.CPUs, "CPU")
	}
	add("machine", cmp.Or(a.Host.Kernel, "various kernels")+", "+cmp.Or(a.Host.Arch, "various architectures")+", "+cpus)
	add("TCP", a.TCP.String())
	add("link back end", cells.Backends(a.Cells))
	if late := (&cells.Row{Valid: valid}).Values(cells.TickLateP99); len(late) > 0 {
		add("tick lateness", sheet.Number(slices.Max(late))+" ms at p99 in the worst valid run")
	}
	return t
}

func (a *Report) validRuns() []*results.Run {
	var runs []*results.Run
	for _, row := range a.Pooled(a.Cells) {
		runs = append(runs, row.Valid...)
	}
	return runs
}
