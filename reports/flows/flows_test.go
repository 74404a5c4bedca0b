package flows

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"net"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/rtsmeasure/rtsmeasure/capture/analyze"
	"github.com/rtsmeasure/rtsmeasure/reports"
)

// captureOf has UDP flows in which port n sends two frames of 100+n bytes,
// two seconds apart.
func captureOf(t testing.TB, count int) *bytes.Buffer {
	t.Helper()
	var file bytes.Buffer
	writer := pcapgo.NewWriter(&file)
	if err := writer.WriteFileHeader(65535, layers.LinkTypeRaw); err != nil {
		t.Fatal(err)
	}
	for i := range 2 * count {
		port, buffer := 1+i%count, gopacket.NewSerializeBuffer()
		if err := gopacket.SerializeLayers(buffer, gopacket.SerializeOptions{FixLengths: true},
			&layers.IPv4{Version: 4, Protocol: layers.IPProtocolUDP, SrcIP: net.IP{10, 0, 0, 1}, DstIP: net.IP{10, 0, 0, 2}},
			&layers.UDP{SrcPort: layers.UDPPort(port), DstPort: 9000}, gopacket.Payload(make([]byte, 72+port)),
		); err != nil {
			t.Fatal(err)
		}
		info := gopacket.CaptureInfo{Timestamp: time.Unix(1e9+int64(i/count*2), 0), CaptureLength: 100 + port, Length: 100 + port}
		if err := writer.WritePacket(info, buffer.Bytes()); err != nil {
			t.Fatal(err)
		}
	}
	return &file
}

func flowsOf(t *testing.T, count int) Report {
	t.Helper()
	analysis, err := analyze.Read(captureOf(t, count), analyze.Filter{})
	if err != nil {
		t.Fatal(err)
	}
	return Report{Name: "game.pcap", Analysis: analysis, Top: 1}
}

func printedFlows(t *testing.T, r Report, f reports.Format) string {
	t.Helper()
	var out strings.Builder
	if err := r.Print(&out, f); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFlowTableSumsWhatItDoesNotList(t *testing.T) {
	got := regexp.MustCompile(` +`).ReplaceAllString(printedFlows(t, flowsOf(t, 3), reports.Table), " ")
	for _, want := range []string{
		"6 packets and 612 bytes in 3 flows, over 2.000000 s from 2001-09-09 01:46:40 UTC.",
		"1 udp 10.0.0.1:3 2 206 150 56 0 0 0.82 0.82\n 10.0.0.2:9000 0 0",
		"2 more flows 4 406 294 112 0 0 – –",
		"Total 6 612 444 168 0 0 2.45 2.45",
		"1 udp 10.0.0.1:3 103 103.0 103 2,000 2,000",
		"not Ethernet (raw IP)",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestFlowJSONAndCSVHoldEveryFlow(t *testing.T) {
	for _, count := range []int{0, 1, 600} {
		report := flowsOf(t, count)
		var decoded struct {
			Packets, Bytes uint64
			Flows          []struct{ A string }
		}
		if err := json.Unmarshal([]byte(printedFlows(t, report, reports.JSON)), &decoded); err != nil {
			t.Fatal(err)
		}
		if decoded.Flows == nil || len(decoded.Flows) != count || decoded.Packets != uint64(2*count) ||
			count > 0 && decoded.Flows[count-1].A != "10.0.0.1:1" {
			t.Errorf("%d flows decode as %+v", count, decoded)
		}

		rows, err := csv.NewReader(strings.NewReader(printedFlows(t, report, reports.CSV))).ReadAll()
		if err != nil || len(rows) != 1+count {
			t.Fatalf("%d flows make %d rows: %v", count, len(rows), err)
		}
		sum := 0
		for _, row := range rows[1:] {
			bytes, _ := strconv.Atoi(row[11])
			sum += bytes
		}
		if rows[0][11] != "bytes" || uint64(sum) != decoded.Bytes {
			t.Errorf("column %s adds up to %d, but the JSON has %d bytes", rows[0][11], sum, decoded.Bytes)
		}
	}
}

func TestFlowPageKeepsANameAsText(t *testing.T) {
	for count, figures := range map[int]int{0: 0, 8: 3} {
		report := flowsOf(t, count)
		report.Name = "<script>alert(1)</script>"
		var out strings.Builder
		if err := report.WriteHTML(&out); err != nil {
			t.Fatal(err)
		}
		got := out.String()
		if strings.Contains(got, "<script>") || !strings.Contains(got, "&lt;script&gt;") || strings.Contains(got, "NaN") || strings.Count(got, "<svg") != figures {
			t.Errorf("with %d flows:\n%s", count, got)
		}
	}
}

// FuzzReport holds that whatever can be read of a capture can be shown, with no NaN in it.
func FuzzReport(f *testing.F) {
	f.Add(captureOf(f, 2).Bytes())
	f.Fuzz(func(t *testing.T, file []byte) {
		analysis, _ := analyze.Read(bytes.NewReader(file), analyze.Filter{})
		if analysis == nil {
			return
		}
		r := Report{Name: "game.pcap", Analysis: analysis, Top: 1}
		var shown strings.Builder
		if err := r.WriteHTML(&shown); err != nil {
			t.Fatal(err)
		}
		for _, format := range []reports.Format{reports.Table, reports.CSV, reports.JSON} {
			shown.WriteString(printedFlows(t, r, format))
		}
		if before, _, found := strings.Cut(shown.String(), "NaN"); found {
			t.Errorf("NaN after %s", before[max(len(before)-200, 0):])
		}
	})
}
