package run

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/rtsmeasure/rtsmeasure/reports/chart"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/reports/page"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/reports/thesis"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// chartsFolder holds the page's figures as files, in a results directory.
const chartsFolder = "charts"

// What a page may hold, so that it stays under 10 MB and opens quickly.
const (
	pageRoom = 9_500_000
	// casesRoom and the rest are in bytes of markup. Replays get what is left.
	casesRoom    = 4_000_000
	sweepsRoom   = 1_250_000
	overviewRoom = 1_750_000
	leadsRoom    = 250_000
	mostProfiles = 24
	mostOverview = 60  // rows
	mostSwept    = 200 // points of a curve
	mostInvalid  = 1000
)

var (
	//go:embed report.html
	pageText string
	//go:embed replay.js
	replayScript string

	// Parsed on first use, since the tool's child processes never need it.
	pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(pageText)) })
)

// document is what the page's template shows.
type document struct {
	Answer, Warnings, Glossary []string
	Legend, WideLegend         []string
	Tables, HeadToHead         []sheet.Table
	Findings                   []thesis.Finding
	Thresholds                 string
	Opening, Overview, Sweeps  []illustration
	Several                    bool
	Cases                      []caseSection
	Omissions                  []string
	HasReplays                 bool
	Replays                    []cellReplays
	ReplayNotes                []string
	Invalid, Settings          sheet.Table
	Scored                     bool

	// files is every illustration, by the name of its file.
	files map[string]template.HTML
}

type illustration struct {
	SVG           template.HTML
	Caption, File string
}

type caseSection struct {
	Label   string
	Tables  []sheet.Table
	Figures []illustration
}

func savePage(dir *results.Dir, a *Report) error {
	d := newDocument(a)
	var body bytes.Buffer
	if err := pageTemplate().Execute(&body, d); err != nil {
		return err
	}
	d.Replays, d.ReplayNotes = a.packReplays(dir, pageRoom-body.Len())
	d.HasReplays = len(d.Replays)+len(d.ReplayNotes) > 0
	if d.HasReplays {
		body.Reset()
		if err := pageTemplate().Execute(&body, d); err != nil {
			return err
		}
	}
	for name, svg := range d.files {
		err := dir.WriteFile(name, func(w io.Writer) error {
			_, err := fmt.Fprintln(w, svg)
			return err
		})
		if err != nil {
			return err
		}
	}
	return dir.WriteFile(results.PageFile, func(w io.Writer) error {
		return page.Write(w, a.title(), template.HTML(body.String()), page.Renderer(), template.JS(replayScript))
	})
}

func (a *Report) title() string {
	scenarios := a.Scenarios
	switch {
	case a.Suite != "":
		return "The " + a.Suite + " suite"
	case a.subject() == "build" && len(a.Names) <= 4:
		return list.And(a.Names)
	case len(a.Cases()) == 1:
		return a.Cells[0].Label
	case len(scenarios) > 0 && len(scenarios) <= 4:
		return list.And(scenarios)
	}
	return sheet.Count(len(scenarios), "scenario")
}

func newDocument(all *Report) *document {
	a := &Report{all.OnFirst(mostProfiles), all.findings, all.combatLockstep}
	d := &document{
		Answer: a.answer(), Legend: a.legend(false), WideLegend: a.legend(true), Glossary: a.glossary(), Findings: a.findings, Thresholds: thesis.Thresholds(),
		Invalid: all.invalidRuns(), Settings: all.settings(), Scored: cells.Any(a.Cells, (*cells.Row).HasView), files: map[string]template.HTML{},
		Warnings: list.Filter(all.caveats(), func(note string) bool { return !strings.HasPrefix(note, "- ") }),
	}
	if len(a.Conditions) < len(all.Conditions) {
		d.Warnings = append(d.Warnings, fmt.Sprintf("The page has room for the first %d of the %d profiles. The printed table and results.csv have them all.",
			len(a.Conditions), len(all.Conditions)))
	}
	if more := len(d.Invalid.Rows) - mostInvalid; more > 0 {
		d.Invalid.Rows, d.Invalid.Notes = d.Invalid.Rows[:mostInvalid], []string{fmt.Sprintf("results.csv lists %d more.", more)}
	}
	room := leadsRoom
	for _, group := range a.summarised() {
		d.Tables = append(d.Tables, a.summary(group, false))
		if leads := a.headToHead(group); d.admit(&room, nil, len(leads.HTML())) {
			d.HeadToHead = append(d.HeadToHead, leads)
		} else {
			d.Omissions = append(d.Omissions, fmt.Sprintf("The page has no room for the table “%s”.", leads.Title))
		}
	}
	if len(d.Tables) == 0 {
		d.Tables = a.cellTables(a.Cells[:min(len(a.Cells), max(len(a.Conditions), 12))], false)
	}
	for _, q := range []quantity{wireDown, viewError, viewReveal} {
		if cells.Measured(a.Cells, q.figure) {
			d.Opening = append(d.Opening, d.illustrate(a.openingChart(q).SVG(), q.key, "profiles", q.key))
		}
	}
	d.addOverview(a)
	d.addSweeps(a)
	d.addCases(a)
	return d
}

// illustrate gives a figure a file, named after some words.
func (d *document) illustrate(svg template.HTML, caption string, words ...string) illustration {
	stem := strings.Map(func(c rune) rune {
		switch {
		case c >= 'a' && c <= 'z', c >= '0' && c <= '9', c == '_':
			return c
		case c == ' ':
			return '_'
		}
		return '-'
	}, strings.ToLower(strings.Join(words, " ")))
	stem = path.Join(chartsFolder, stem[:min(len(stem), 120)])
	name := stem + ".svg"
	for n := 2; d.files[name] != ""; n++ {
		name = fmt.Sprintf("%s.%d.svg", stem, n)
	}
	d.files[name] = svg
	return illustration{svg, caption, name}
}

// admit takes the room that some figures and other markup need, if there is so
// much. Otherwise the figures lose their files.
func (d *document) admit(room *int, figures []illustration, markup int) bool {
	for _, figure := range figures {
		markup += len(figure.SVG) + len(figure.Caption)
	}
	if markup <= *room {
		*room -= markup
		return true
	}
	for _, figure := range figures {
		delete(d.files, figure.File)
	}
	return false
}

// sampleNote tells of a chart that has fewer cells than there are.
func sampleNote(shown, all int) string {
	if shown == all {
		return ""
	}
	return fmt.Sprintf(" An even sample of the %d cells.", all)
}

func (d *document) addOverview(a *Report) {
	var samples [][]*cells.Cell
	for _, profile := range a.Conditions {
		samples = append(samples, list.Spread(a.On(profile), mostOverview))
	}
	room, sampled := overviewRoom, slices.Concat(samples...)
	for _, q := range []quantity{wireDown, wireBoth} {
		for _, group := range list.Filter(samples, func(group []*cells.Cell) bool { return len(group) > 1 }) {
			profile := group[0].Condition
			caption := "Means, with 95% intervals." + sampleNote(len(group), len(a.On(profile)))
			figure := d.illustrate(a.overviewChart(group, sampled, q).SVG(), caption, "overview", profile, q.key)
			if !d.admit(&room, []illustration{figure}, 0) {
				d.Omissions = append(d.Omissions, fmt.Sprintf("The overview has room for only %s.", sheet.Count(len(d.Overview), "chart")))
				return
			}
			d.Overview = append(d.Overview, figure)
		}
	}
}

func (d *document) addSweeps(a *Report) {
	shown := []quantity{wireDown, wireBoth}
	if d.Findings != nil {
		shown = []quantity{thesisCount, wireDown}
	}
	room, sweeps := sweepsRoom, cells.Sweeps(a.Cells)
	for i, s := range sweeps {
		all := len(s.Cells)
		s.Cells = list.Spread(s.Cells, mostSwept)
		var figures []illustration
		for _, by := range shown {
			figure, crossovers := a.sweepChart(s, by)
			caption := "No two curves change places by more than their noise."
			if len(crossovers) > 0 {
				caption = "Ringed: " + strings.Join(crossovers, "; ") + ". Crossings within the noise are not ringed."
			} else if len(figure.Series) < 2 {
				caption = ""
			}
			caption += sampleNote(len(s.Cells), all)
			figures = append(figures, d.illustrate(figure.SVG(), caption, "sweep", figure.Subtitle, s.Quantity(), by.key))
		}
		if !d.admit(&room, figures, 0) {
			d.Omissions = append(d.Omissions, fmt.Sprintf("The page has room for %d of the %d sweeps.", i, len(sweeps)))
			return
		}
		d.Sweeps = append(d.Sweeps, figures...)
	}
}

func (d *document) addCases(a *Report) {
	room, cases := casesRoom, a.Cases()
	d.Several = len(cases) > 1
	for _, group := range cases {
		section, markup := d.caseSection(a, group), 0
		for _, t := range section.Tables {
			markup += len(t.HTML())
		}
		if !d.admit(&room, section.Figures, markup) {
			d.Omissions = append(d.Omissions, fmt.Sprintf("The page has room for %d of the %d cases. results.csv has every run.", len(d.Cases), len(cases)))
			return
		}
		d.Cases = append(d.Cases, section)
	}
}

// caseSection orders its figures so that each kind's profiles are neighbours.
func (d *document) caseSection(a *Report, group []*cells.Cell) caseSection {
	s := caseSection{Label: group[0].Label, Tables: a.cellTables(group, true)}
	group = list.Filter(group, func(c *cells.Cell) bool { return len(a.Pooled([]*cells.Cell{c})) > 0 })
	if len(group) == 0 {
		return s
	}
	add := func(svg template.HTML, caption string, words ...string) {
		s.Figures = append(s.Figures, d.illustrate(svg, caption, append([]string{s.Label}, words...)...))
	}
	// Charts of a kind share their axes.
	sideBySide := func(groups [][]*cells.Cell, draw func([]*cells.Cell) chart.XY, caption, name string) {
		figures := make([]chart.XY, len(groups))
		for i, group := range groups {
			figures[i] = draw(group)
		}
		chart.ShareAxes(figures)
		for i, figure := range figures {
			if len(figure.Series) > 0 {
				add(figure.SVG(), caption, groups[i][0].Condition, name)
			}
		}
	}
	var links [][]*cells.Cell
	for i, c := range group {
		if i == 0 || c.Profile != group[i-1].Profile || c.Transport != group[i-1].Transport {
			links = append(links, nil)
		}
		links[len(links)-1] = append(links[len(links)-1], c)
	}
	sideBySide(links, a.tradeChart, "Lower and further left is better. A line joins a protocol's tolerances and send rates.", "error")
	sideBySide(slices.Collect(slices.Chunk(group, 1)), func(one []*cells.Cell) chart.XY { return a.rateChart(one[0]) }, "All players together, as the mean of the repeats.", "rate")
	for _, c := range group {
		add(a.splitChart(c, group).SVG(), "Up is as it reached the server. What a protocol over UDP acknowledges or repeats is payload.", c.Condition, "split")
	}
	const repeats = "Means with 95% intervals; each small dot is a repeat."
	add(a.repeatsChart(group, wireDown).SVG(), repeats, "down")
	add(a.repeatsChart(group, wireUp).SVG(), repeats, "up")
	return s
}
