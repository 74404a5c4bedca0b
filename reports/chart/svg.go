// Package chart draws figures as SVG that stands alone in a file or sits inline
// in a page. Text stays text, and nothing in a figure has an ID, so that any
// number of them can share a page. Values that are NaN are left out.
//
// There are three kinds of figure: [XY] for curves and scatters, [Dots] for rows
// of values on one axis, and [Bars] for the parts of totals. Fill one in, with
// styles from [Palette], and call its SVG method.
//
// The SVG is written directly, because every process of a run is the same binary
// and would pay for a plotting library's start-up.
package chart

import (
	"fmt"
	"html"
	"html/template"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
)

// Sizes are in the figure's own pixels.
const (
	width     = 400.0
	edge      = 8.0
	charWidth = 6.8 // of the usual letter at the usual size
	ink       = "#1c2128"
	faintInk  = "#59636e"
	gridInk   = "#e4e7eb"
)

// Style is how a series looks wherever it appears. The shape tells series apart
// where colour cannot, as in grey print.
type Style struct {
	Name  string
	Color string
	shape int
}

// Palette returns the i-th style. The colours are Okabe and Ito's, which stay
// distinct under the common kinds of colour blindness, without their yellow,
// which is too pale on white.
func Palette(i int, name string) Style {
	colors := [...]string{"#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#0072b2", "#4d4d4d", "#d55e00"}
	// Once the colours come round again, they come with other shapes.
	return Style{name, colors[i%len(colors)], (i + i/len(colors)) % len(shapes)}
}

var shapes = [...]string{
	"m-3.6-3.6h7.2v7.2h-7.2z",
	"m0-4.9l4.7 8.2h-9.4z",
	"m0-5l5 5-5 5-5-5z",
	"m0 4.9l4.7-8.2h-9.4z",
	"m-1.7-4.7h3.4v3h3v3.4h-3v3h-3.4v-3h-3v-3.4h3z",
	"m0-2.4l2.5-2.5 2.4 2.4-2.5 2.5 2.5 2.5-2.4 2.4-2.5-2.5-2.5 2.5-2.4-2.4 2.5-2.5-2.5-2.5 2.4-2.4z",
	"m-4.2 0a4.2 4.2 0 1 0 8.4 0a4.2 4.2 0 1 0-8.4 0z",
}

type anchor string

const (
	start  anchor = "start"
	middle anchor = "middle"
	end    anchor = "end"
)

// A canvas is a figure being drawn from the top down.
type canvas struct {
	strings.Builder
	title string
	// top is where the part that is still free begins.
	top float64
}

func escape(s string) string { return html.EscapeString(sheet.Printable(s)) }

// textWidth is an estimate, since the viewer chooses the font.
func textWidth(s string) float64 {
	total := 0.0
	for _, r := range s {
		switch {
		case strings.ContainsRune("ijlrtf .,-", r):
			total += 0.55 * charWidth
		case strings.ContainsRune("mwMW", r) || r >= firstWideScript:
			total += 1.6 * charWidth
		default:
			total += charWidth
		}
	}
	return total
}

// firstWideScript is where the characters of East Asia begin.
const firstWideScript = 0x2E80

// shorten cuts text that would be wider than room.
func shorten(s string, room float64) string {
	if textWidth(s) <= room {
		return s
	}
	used := textWidth("…")
	for i, r := range s {
		used += textWidth(string(r))
		if used > room {
			return s[:i] + "…"
		}
	}
	return s
}

func newCanvas(title, subtitle string) *canvas {
	c := &canvas{title: title, top: 26}
	c.text(edge, 17, start, `font-size="14" font-weight="600"`, shorten(title, width*0.85))
	if subtitle != "" {
		c.title += ": " + subtitle
		c.faint(edge, 34, start, shorten(subtitle, width-2*edge))
		c.top += 17
	}
	return c
}

func (c *canvas) finish(height float64) template.HTML {
	return template.HTML(fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %g %.0f" width="%[1]g" height="%.0[2]f" role="img" aria-label="%s"`+
		` font-family="Helvetica, Arial, sans-serif" font-size="12" fill="%s"><rect width="100%%" height="100%%" fill="#fff"/>%s</svg>`,
		width, height, escape(c.title), ink, c.String()))
}

func (c *canvas) text(x, y float64, a anchor, attributes, s string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" text-anchor="%s" %s>%s</text>`, x, y, a, attributes, escape(s))
}

func (c *canvas) faint(x, y float64, a anchor, s string) { c.text(x, y, a, `fill="`+faintInk+`"`, s) }

func (c *canvas) line(x1, y1, x2, y2 float64, color string, thickness float64) {
	fmt.Fprintf(c, `<path d="M%.1f %.1fL%.1f %.1f" stroke="%s" stroke-width="%g"/>`, x1, y1, x2, y2, escape(color), thickness)
}

func (c *canvas) marker(x, y float64, s Style, hollow bool, tip string) {
	fill, stroke, thickness := s.Color, "#fff", 0.6
	if hollow {
		fill, stroke, thickness = "#fff", s.Color, 1.4
	}
	fmt.Fprintf(c, `<path d="M%.1f %.1f%s" fill="%s" stroke="%s" stroke-width="%g"><title>%s</title></path>`,
		x, y, shapes[s.shape], escape(fill), escape(stroke), thickness, escape(tip))
}

// repeats draws n repeats. In a crowd, one that would lie on another is left out,
// which bounds the markup and keeps every outlier.
func (c *canvas) repeats(n int, color string, place func(i int) (x, y float64)) {
	const crowd, spot = 100, 3
	taken := map[[2]int]bool{}
	for i := range n {
		x, y := place(i)
		if at := [2]int{int(x / spot), int(y / spot)}; n <= crowd || !taken[at] {
			taken[at] = true
			fmt.Fprintf(c, `<circle cx="%.1f" cy="%.1f" r="1.8" fill="%s" opacity=".5"/>`, x, y, escape(color))
		}
	}
}

// key lays out names in rows, each after a symbol that the caller draws.
func (c *canvas) key(names []string, symbol func(i int, x, y float64)) {
	if len(names) == 0 {
		return
	}
	x := edge
	for i, name := range names {
		name = shorten(name, width*0.9)
		if x+16+textWidth(name) > width {
			x, c.top = edge, c.top+17
		}
		symbol(i, x+5, c.top+8)
		c.text(x+14, c.top+12, start, "", name)
		x += 25 + textWidth(name)
	}
	c.top += 20
}

func (c *canvas) legend(styles []Style) {
	names := make([]string, len(styles))
	for i, s := range styles {
		names[i] = s.Name
	}
	c.key(names, func(i int, x, y float64) { c.marker(x, y, styles[i], false, names[i]) })
}
