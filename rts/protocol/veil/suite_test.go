package veil

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/internal/score/scoretest"
	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/batched"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/delta"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/orts"
	"github.com/rtsmeasure/rtsmeasure/rts/virtual"
	"github.com/rtsmeasure/rtsmeasure/scenarios"
)

// Virtual time has no headers, so these stand in for them. They are estimates
// for comparing designs: the wire has the figures.
const (
	datagramHeaders = 42
	segmentHeaders  = 66
)

// tuningSeeds are the seeds, from 1, that the benchmarks play.
const tuningSeeds = 5

type namedLink struct {
	name string
	virtual.Link
}

var (
	clean = namedLink{"clean", virtual.Link{Delay: 50 * time.Microsecond}}
	lossy = namedLink{"lossy", virtual.Link{Delay: 50 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.02}}
)

func build(tb testing.TB, cell scenarios.Cell, seed uint64) *rts.Setup {
	tb.Helper()
	source, err := scenarios.Load(cell.Scenario)
	if err != nil {
		tb.Fatal(err)
	}
	scenario, err := scenarios.Parse(source)
	if err != nil {
		tb.Fatal(err)
	}
	setup, err := scenario.Build(cell.Settings, seed)
	if err != nil {
		tb.Fatal(err)
	}
	return setup
}

func bandwidthCells() []scenarios.Cell {
	suites := scenarios.Suites()
	return suites[slices.IndexFunc(suites, func(s scenarios.Suite) bool { return s.Name == "bandwidth" })].Cells
}

// outcome is one match's wire bytes, by direction, its payload to red, and its view figures.
type outcome struct {
	bytes   [2]float64
	payload float64
	view    *results.View
	match   *virtual.Match
}

func play(tb testing.TB, protocol rts.Protocol, setup *rts.Setup, link virtual.Link, seed uint64) outcome {
	tb.Helper()
	return playWith(tb, virtual.Options{Protocol: protocol, Source: match.Simulate(setup), Link: link, Seed: seed})
}

// playWith plays a match, and scores it unless the options keep no logs.
func playWith(tb testing.TB, options virtual.Options) (o outcome) {
	tb.Helper()
	tap := options.Tap
	options.Tap = func(m *virtual.Match, p virtual.Packet) {
		if tap != nil {
			tap(m, p)
		}
		switch {
		case m.Zero == rts.Never:
			return
		case p.Channel == rts.Datagram:
			o.bytes[p.Direction] += float64(datagramHeaders + len(p.Data))
		default:
			o.bytes[p.Direction] += float64(segmentHeaders + len(p.Data))
			o.bytes[p.Direction^1] += segmentHeaders
		}
		if p.Player == rts.Red && p.Direction == rts.Down {
			o.payload += float64(len(p.Data))
		}
	}
	m, err := virtual.Play(options)
	if err != nil || !m.Drained {
		tb.Fatalf("%s, seed %d: drained %t: %v", options.Protocol.Name, options.Seed, m.Drained, err)
	}
	o.match = m
	if options.NoLogs {
		return o
	}
	views, err := score.CompareViews(scoretest.Played(options, m), nil)
	o.view = views.All
	if err != nil || o.view.ExactAtEnd != nil && !*o.view.ExactAtEnd {
		tb.Fatalf("%s, seed %d: the view is not exact at the end: %v", options.Protocol.Name, options.Seed, err)
	}
	return o
}

// standing is a protocol's mean bytes in each cell of the suite, and its view
// figures over them all.
type standing struct {
	down, both []float64
	figures    map[string][]float64
}

func playSuite(b *testing.B, protocol rts.Protocol, link virtual.Link) standing {
	s := standing{figures: map[string][]float64{}}
	for n, cell := range bandwidthCells() {
		var down, up float64
		for seed := uint64(1); seed <= tuningSeeds; seed++ {
			// Each cell has its own luck, or a few early losses would decide the suite.
			o := play(b, protocol, build(b, cell, seed), link, seed+uint64(n)*tuningSeeds)
			down, up = down+o.bytes[rts.Down]/tuningSeeds, up+o.bytes[rts.Up]/tuningSeeds
			for name, figure := range map[string]*float64{
				"error-tiles": o.view.ErrorMean, "missing-%": new(100 * o.view.Missing), "ghost-%": new(100 * o.view.Ghost),
				"reveal-p50-ms": o.view.RevealP50, "reveal-p99-ms": o.view.RevealP99, "order-p50-ms": o.view.OrderP50, "order-p99-ms": o.view.OrderP99,
			} {
				if figure != nil {
					s.figures[name] = append(s.figures[name], *figure)
				}
			}
		}
		s.down, s.both = append(s.down, down), append(s.both, down+up)
	}
	return s
}

func (s standing) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(geometricMean(s.down), "down-B")
	b.ReportMetric(geometricMean(s.both), "both-B")
	for name, values := range s.figures {
		sum := 0.0
		for _, v := range values {
			sum += v
		}
		b.ReportMetric(sum/float64(len(values)), name)
	}
}

func geometricMean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}

// BenchmarkSuite compares veil with the strong baselines over the bandwidth suite,
// in virtual time. With -v it lists the cells.
func BenchmarkSuite(b *testing.B) {
	for _, link := range []namedLink{clean, lossy} {
		var bestDown []float64
		for _, protocol := range []rts.Protocol{batched.Protocol(), orts.Protocol(), delta.Protocol(), Protocol()} {
			b.Run(link.name+"/"+protocol.Name, func(b *testing.B) {
				var s standing
				for b.Loop() {
					s = playSuite(b, protocol, link.Link)
				}
				s.report(b)
				if protocol.Name != "veil" {
					bestDown = least(bestDown, s.down)
				} else if bestDown != nil {
					b.ReportMetric(geometricMean(bestDown)/geometricMean(s.down), "times-fewer")
					if testing.Verbose() {
						b.Log(listCells(s.down, bestDown))
					}
				}
			})
		}
	}
}

func least(a, b []float64) []float64 {
	b = slices.Clone(b)
	for i := range a {
		b[i] = min(a[i], b[i])
	}
	return b
}

func listCells(ours, best []float64) string {
	var text strings.Builder
	for i, cell := range bandwidthCells() {
		fmt.Fprintf(&text, "\n%8.0f B down, best baseline %8.0f, %4.1f times fewer: %s %v", ours[i], best[i], best[i]/ours[i], cell.Scenario, cell.Settings.Params)
	}
	return text.String()
}
