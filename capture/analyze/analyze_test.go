package analyze

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/gopacket/gopacket/layers"
	"pgregory.net/rapid"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/capture/internal/frames"
	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
)

// checkSums checks that flows add up to the total, and each split to its bytes.
func checkSums(t *testing.T, analysis *Analysis) {
	t.Helper()
	var sum capture.Split
	for _, flow := range analysis.Flows {
		for _, s := range []capture.Split{flow.AToB.Split, flow.BToA.Split} {
			if parts := []uint64{s.Payload, s.Headers, s.Acks, s.Retransmitted}; slices.Max(parts) > s.Bytes ||
				parts[0]+parts[1]+parts[2]+parts[3] != s.Bytes {
				t.Errorf("%+v does not add up", s)
			}
			sum.Add(s)
		}
	}
	if sum != analysis.Split {
		t.Errorf("flows add up to %+v, but the total is %+v", sum, analysis.Split)
	}
}

func TestFiguresOfAFlow(t *testing.T) {
	var records []frames.Record
	send := func(from, to byte, length, ms int) {
		data := frames.IPv4(from, to, 17, frames.UDP(int(from), int(to), frames.Text(length-28)))
		records = append(records, frames.Record{Link: layers.LinkTypeRaw, Data: data, At: time.Duration(ms) * time.Millisecond})
	}
	send(2, 1, 100, 0)
	send(2, 1, 200, 1000)
	send(2, 1, 1000, 1250)
	send(1, 2, 50, 1300)
	send(2, 1, 300, 4000)
	analysis := analyzed(t, records)
	flow := analysis.Flows[0]
	if got := fmt.Sprint(len(analysis.Flows), flow.A, flow.B, flow.Packets, flow.Bytes, flow.Seconds); got != "1 10.0.0.2:2 10.0.0.1:1 5 1650 4" {
		t.Errorf("flow: %s", got)
	}
	want := Traffic{
		Split:    capture.Split{Packets: 4, Bytes: 1600, Payload: 1488, Headers: 112},
		MeanKbps: new(3.2), PeakKbps: new(9.6),
		Sizes:     &Sizes{Min: 100, Mean: 400, Max: 1000, Classes: [9]uint64{2: 1, 4: 1, 5: 1, 6: 1}},
		Intervals: &Intervals{Min: 250, Mean: 4e9 / 3 / 1e6, P50: 1000, P99: 2750, Max: 2750},
	}
	if diff := cmp.Diff(want, flow.AToB, cmp.Comparer(func(a, b float64) bool { return max(a-b, b-a) < 1e-9 })); diff != "" {
		t.Error(diff)
	}
	if flow.BToA.Intervals != nil {
		t.Errorf("one frame has intervals %+v", flow.BToA.Intervals)
	}
	if one := analyzed(t, records[:1]); one.MeanKbps != nil || one.PeakKbps != nil || one.Flows[0].BToA.Sizes != nil {
		t.Errorf("one frame has a rate, or no frame a size: %+v", one)
	}
}

func TestAFrameWithoutATimeLeavesRatesAbsent(t *testing.T) {
	records := frames.ThreePackets()
	records[2].At = 2 * time.Second
	data := frames.IPv4(1, 2, 17, frames.UDP(1, 2, frames.Text(4)))
	le32 := func(v int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(v)) }
	simplePacketBlock := slices.Concat(le32(3), le32(16+len(data)), le32(len(data)), data, le32(16+len(data)))
	analysis, err := Read(bytes.NewReader(append(frames.Pcapng(t, records), simplePacketBlock...)), Filter{})
	testenv.Must(t, err)
	if flow := analysis.Flows[0]; flow.Packets != 3 || flow.AToB.MeanKbps != nil || analysis.PeakKbps != nil || analysis.Intervals != nil {
		t.Errorf("got %+v", analysis)
	}
}

func TestPercentilesAreTheTrueOnesToTwoFigures(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		gaps := rapid.SliceOfN(rapid.Int64Range(0, 1e13), 1, 300).Draw(t, "gaps")
		var h gapHistogram
		for _, gap := range gaps {
			h.add(time.Duration(gap))
		}
		slices.Sort(gaps)
		for _, percent := range []int{50, 99} {
			exact := float64(gaps[(len(gaps)*percent+99)/100-1])
			want, _ := strconv.ParseFloat(strconv.FormatFloat(exact*(1+1e-15), 'e', 1, 64), 64) // halves round up
			want = min(max(want, float64(gaps[0])), float64(gaps[len(gaps)-1]))
			if got := h.percentile(uint64(percent)); got != want {
				t.Fatalf("p%d is %v, want %v from %v", percent, got, want, exact)
			}
		}
	})
}

func TestPercentilesOfManyEqualIntervals(t *testing.T) {
	var h gapHistogram
	for range 1 << 17 {
		h.add(33 * time.Millisecond)
	}
	h.add(time.Millisecond)
	h.add(time.Second)
	if got := h.intervals(); got.P50 != 33 || got.P99 != 33 {
		t.Errorf("got %+v", got)
	}
}

func TestTimelineKeepsEachByteInItsStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := rapid.SliceOfN(rapid.Int64Range(0, 1e14), 1, 100).Draw(t, "times")
		var line timeline
		for _, at := range times {
			line.add(1, time.Duration(at))
		}
		got := line.result()
		step := int64(got.StepSeconds * 1e9)
		want := make([]uint64, slices.Max(times)/step+1)
		for _, at := range times {
			want[at/step]++
		}
		if !slices.Equal(got.Bytes, want) || len(want) > maxTimelineSteps {
			t.Fatalf("got %v, want %v", got.Bytes, want)
		}
	})
}

func TestFragmentsKeepTheirBytesBesideTheirFlow(t *testing.T) {
	datagram := frames.UDP(50000, 40000, frames.Text(2992))
	analysis := analyzed(t, frames.RawIP(frames.Fragment4(1, 17, datagram, 0, 1480), frames.Fragment4(1, 17, datagram, 1480, 2960), frames.Fragment4(1, 17, datagram, 2960, 3000)))
	var got []string
	for _, f := range analysis.Flows {
		got = append(got, fmt.Sprint(f.A, f.Part, f.Packets, f.Bytes))
	}
	if want := []string{"10.0.0.1:50000 fragments 2 3000", "10.0.0.1:50000  1 60"}; !slices.Equal(got, want) || analysis.Payload != 2992 {
		t.Errorf("got %q with %d bytes of payload, want %q with 2992", got, analysis.Payload, want)
	}
}

func TestWarnings(t *testing.T) {
	framed := frames.Framings(50000)
	plain := framed["ethernet"]
	late, snapped := plain, plain
	late.At, snapped.Snap = time.Second, 50
	frame := func(kind int, body []byte) []frames.Record {
		return frames.OnLink(layers.LinkTypeEthernet, frames.Ethernet(kind, body))
	}
	for want, records := range map[string][]frames.Record{
		"[]":                  append(frame(0x0800, frames.IPv4(1, 2, 17, frames.UDP(1, 2, frames.Text(1472)))), framed["qinq"], late),
		"[offload]":           frame(0x0800, frames.IPv4(1, 2, 17, frames.UDP(1, 2, frames.Text(1473)))),
		"[cooked]":            {framed["sll2"]},
		"[no-ethernet]":       {framed["null"]},
		"[cooked interfaces]": {plain, framed["sll"]},
		"[snap-length]":       {snapped},
		"[bad-headers]":       frame(0x0800, frames.IPv4(1, 2, 6, frames.Zeros(20))),
		"[fragments]":         frame(0x0800, frames.Fragment4(1, 17, frames.UDP(1, 2, frames.Text(40)), 0, 16)),
		"[tunnels]":           {framed["gre"]},
		"[other]":             frame(0x0806, frames.Zeros(28)),
		"[duplicates]":        {plain, framed["vlan"], plain},
		"[truncated]":         frame(0x0800, frames.IPv4(1, 2, 17, frames.UDP(1, 2, frames.Text(1000)))[:114]),
		"[pktap]":             {framed["pktap"]},
		"[disorder]":          {late, plain},
	} {
		var kinds []string
		for _, w := range analyzed(t, records).Warnings {
			kinds = append(kinds, w.Kind)
		}
		if got := fmt.Sprint(kinds); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzAnalyze(f *testing.F) {
	records := frames.RawIP(frames.IPv4(1, 2, 6, frames.TCP(1, 2, 9, 0, capture.SYN, nil)), frames.IPv4(1, 2, 6, frames.TCP(1, 2, 14, 1, capture.ACK, frames.Text(4))),
		frames.IPv4(1, 2, 6, frames.TCP(1, 2, 10, 1, capture.ACK, frames.Text(6))), frames.Fragment4(1, 6, frames.TCP(1, 2, 18, 1, capture.ACK, frames.Text(20)), 0, 24))
	f.Add(frames.Pcap(f, records))
	f.Add(frames.Pcapng(f, append(records, frames.Framings(1)["vxlan"])))
	f.Add(frames.Gzipped(f, frames.Pcap(f, records)))
	for _, record := range frames.Framings(1) {
		f.Add(frames.Pcap(f, []frames.Record{record}))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		analysis, err := Read(bytes.NewReader(file), Filter{})
		if analysis == nil {
			return
		}
		checkSums(t, analysis)
		testenv.Must(t, json.NewEncoder(io.Discard).Encode(analysis))

		var accountant capture.Accountant
		var reassembler capture.Reassembler
		var sum capture.Split
		copyErr := capture.Annotate(io.Discard, bytes.NewReader(file), capture.Notes{}, func(p *capture.Packet) string {
			reassembler.Feed(p)
			sum.Add(accountant.Account(p))
			return ""
		})
		if sum != analysis.Split || (copyErr == nil) != (err == nil) {
			t.Fatalf("an capture.Accountant gives %+v and %v; Analyze %+v and %v", sum, copyErr, analysis.Split, err)
		}
	})
}

func TestPiecesSeenInsideAndOutsideATunnelStayApart(t *testing.T) {
	datagram := frames.UDP(50000, 40000, frames.Text(400))
	var records []frames.Record
	for _, piece := range [][]byte{frames.Fragment4(1, 17, datagram, 0, 240), frames.Fragment4(1, 17, datagram, 240, 408)} {
		records = append(records, frames.RawIP(frames.IPv4(8, 9, 17, frames.UDP(50001, portVXLAN, []byte{8}, frames.Zeros(7), frames.Ethernet(0x0800, piece))), piece)...)
	}
	var got []string
	for _, f := range analyzed(t, records).Flows {
		got = append(got, fmt.Sprint(f.A, f.Part, f.Packets, f.Bytes))
	}
	if want := []string{"10.0.0.8:50001  2 548", "10.0.0.1:50000 fragments 1 260", "10.0.0.1:50000  1 188"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFramesALittleOutOfOrderKeepTheirIntervals(t *testing.T) {
	var records []frames.Record
	for tick := range 100 {
		for _, offset := range []int{20, 10, 0} { // as if stamped on three CPUs
			at := time.Duration(tick*30_000+offset) * time.Microsecond
			records = append(records, frames.Record{Link: layers.LinkTypeRaw, Data: frames.IPv4(1, 2, 17, frames.UDP(1, 2)), At: at})
		}
	}
	if got := analyzed(t, records).Flows[0].AToB.Intervals; got.Mean < 9.9 || got.Mean > 10 || got.P50 > 0.01 || got.Max > 30 {
		t.Errorf("three frames every 30 ms have intervals %+v", got)
	}
}

func analyzed(tb testing.TB, records []frames.Record) *Analysis {
	tb.Helper()
	analysis, err := Read(bytes.NewReader(frames.Pcapng(tb, records)), Filter{})
	testenv.Must(tb, err)
	return analysis
}
