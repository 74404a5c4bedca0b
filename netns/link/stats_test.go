package link

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMeterTotals(t *testing.T) {
	var m Meter
	for _, fate := range []Fate{{Held: 2}, {Held: 1, Lost: 1}, {Overflowed: 1}, {Lost: 1}, {Held: 1}} {
		m.Offered(fate)
	}
	m.Delivered(Packet{Arrived: 0, Due: 20 * ms}, 20*ms+50*time.Microsecond)
	m.Delivered(Packet{Arrived: ms, Due: 31 * ms}, 32*ms)
	m.Failed()
	got, _ := json.Marshal(m.Totals())
	const want = `{"offered":5,"delivered":2,"lost":2,"overflowed":1,"duplicated":2,"dropped":1,"held":1,` +
		`"delay_ms":{"min":20.05,"mean":25.525,"max":31},"delay_error_ms":{"p50":0.05,"p99":1,"max":1}}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if idle := new(Meter).Totals(); idle.Delay != nil || idle.DelayError != nil {
		t.Error("a meter that saw no packet reports a delay")
	}
}

func TestPercentilesAreCloseAndNeverLow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		late := rapid.SliceOfN(rapid.Int64Range(0, int64(2*time.Minute)), 1, 300).Draw(t, "late")
		var m Meter
		for _, ns := range late {
			m.Offered(Fate{Held: 1})
			m.Delivered(Packet{}, time.Duration(ns))
		}
		slices.Sort(late)
		for _, percent := range []int{50, 99} {
			exact := time.Duration(late[(len(late)*percent+99)/100-1])
			if got := m.percentile(uint64(percent)); got < exact || got > exact+exact/64+2*time.Microsecond {
				t.Fatalf("p%d is %v, want %v", percent, got, exact)
			}
		}
	})
}

func TestFault(t *testing.T) {
	asked := Totals{Offered: 9, Lost: new(uint64(3)), Overflowed: new(uint64(4)), DelayError: &Percentiles{P99: 5, Max: 80}}
	if fault := (Stats{Down: asked}).Fault(); fault != "" {
		t.Errorf("loss and overflow gave the fault %q", fault)
	}
	for want, s := range map[string]Stats{
		"dropped 1 of 9 packets up": {Up: Totals{Offered: 9, Dropped: 1}},
		"error down was 5.01 ms":    {Down: Totals{DelayError: &Percentiles{P99: 5.01}}},
	} {
		if !strings.Contains(s.Fault(), want) {
			t.Errorf("got %q, want %q", s.Fault(), want)
		}
	}
}
