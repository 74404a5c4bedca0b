package calibrate

import (
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rtsmeasure/rtsmeasure/netns/link"
)

// through is the traffic as a perfect link would deliver it.
func through(m link.Impairment, traffic Traffic, seed int) Flow {
	flow := Flow{FrameBytes: traffic.FrameBytes}
	for i := range traffic.Packets {
		flow.Sent = append(flow.Sent, time.Duration(i/traffic.Burst)*traffic.Gap+time.Duration(i)*5*time.Microsecond)
	}
	model := judge{flow: flow}.simulate(m, seed, slices.Repeat([]int{1}, traffic.Packets))
	flow.Arrivals = model.Arrivals
	return flow
}

func failures(asked link.Impairment, flow Flow) (properties []string) {
	var r Result
	r.judge("down", asked, flow)
	for _, check := range r.Failed() {
		properties = append(properties, check.Property)
	}
	return properties
}

func TestPerfectLinksPass(t *testing.T) {
	for _, c := range Suite() {
		for seed := 1000; seed < 1003; seed++ {
			if failed := failures(c.Profile.Down, through(c.Profile.Down, c.Traffic, seed)); failed != nil {
				t.Errorf("%s, seed %d: %v failed", c.Profile.Name, seed, failed)
			}
		}
	}
}

func TestOneStallAtTheHeadOfAQueuePasses(t *testing.T) {
	m := link.Impairment{Rate: link.Mbit}
	flow := through(m, flood, 0)
	flow.Sent[0] -= 3 * ms // It left this long before the link saw it.
	if failed := failures(m, flow); failed != nil {
		t.Errorf("%v failed", failed)
	}
}

func TestWrongLinksFail(t *testing.T) {
	type imp = link.Impairment
	for _, c := range []struct {
		name, property string
		spoil          func(m *imp)
	}{
		{"delay", "earliest", func(m *imp) { *m = imp{} }},
		{"delay", "earliest", func(m *imp) { m.Delay -= 10 * time.Microsecond }},
		{"delay", "median delay", func(m *imp) { m.Delay += 1100 * time.Microsecond }},
		{"delay and rate", "median delay", func(m *imp) { m.Delay += 1100 * time.Microsecond }},
		{"clean", "lost", func(m *imp) { m.Loss = 0.001 }},
		{"clean", "duplicated", func(m *imp) { m.Duplicate = 0.001 }},
		{"jitter", "reordered", func(m *imp) { m.Reorder = true }},
		{"jitter", "upper quartile", func(m *imp) { m.Jitter /= 2 }},
		{"reorder", "reordered", func(m *imp) { m.Reorder = false }},
		{"loss", "lost", func(m *imp) { m.Loss = 0.14 }},
		{"loss", "burst length", func(m *imp) { *m = imp{Burst: link.GilbertElliott{P: 0.05, R: 0.45}} }},
		{"burst", "burst length", func(m *imp) { *m = imp{Loss: m.MeanLoss()} }},
		{"burst", "gap length", func(m *imp) { m.Burst.P /= 2 }},
		{"partial burst", "lost", func(m *imp) { m.Burst.PassBad = 1 - m.Burst.PassBad }},
		{"partial burst", "lost", func(m *imp) { m.Burst.LossGood = 0 }},
		{"duplicate", "duplicated", func(m *imp) { m.Duplicate /= 2 }},
		{"rate", "rate", func(m *imp) { m.Rate -= m.Rate / 50 }},
		{"rate", "undelivered", func(m *imp) { m.Queue *= 2 }},
		{"long pipe", "lost", func(m *imp) { m.Rate = link.Gbit }},
		{"trace", "earliest", func(m *imp) { m.Trace = nil }},
	} {
		suite := Suite()
		asked := suite[slices.IndexFunc(suite, func(s Case) bool { return s.Profile.Name == c.name })]
		actual := asked.Profile.Down
		c.spoil(&actual)
		if failed := failures(asked.Profile.Down, through(actual, asked.Traffic, 1000)); !slices.Contains(failed, c.property) {
			t.Errorf("%v in place of %v failed %q, want %q", actual, asked.Profile.Down, failed, c.property)
		}
	}
}

func TestWrongCountersFail(t *testing.T) {
	flows := []Flow{{Sent: make([]time.Duration, 5), Arrivals: make([]Arrival, 3)}}
	count := func(n uint64) *uint64 { return &n }
	for i, totals := range []link.Totals{
		{Offered: 5, Delivered: 3, Lost: count(1), Overflowed: count(1), Duplicated: count(0)},
		{Offered: 5, Delivered: 3, Lost: count(1), Duplicated: count(0)},
		{Offered: 5, Delivered: 3, Dropped: 2},
		{Offered: 5, Delivered: 4},
		{Offered: 4, Delivered: 3},
	} {
		if check := judgeAccount("down", totals, flows); check.OK != (i == 0) {
			t.Errorf("case %d: %v", i, check)
		}
	}
}

func TestShareBoundsAreSoundAndTight(t *testing.T) {
	for _, d := range []distuv.Binomial{{N: 6000, P: 0.1}, {N: 200, P: 0.3}, {N: 600, P: 0.9}} {
		bounds := shareBounds(int(d.N), d.P)
		outside := d.CDF(math.Ceil(bounds.low*d.N)-1) + d.Survival(math.Floor(bounds.high*d.N))
		if outside > 1e-7 || outside < 1e-10 {
			t.Errorf("%v trials of %v fall outside %v with a chance of %g", d.N, d.P, bounds, outside)
		}
	}
}
