package capture

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"runtime"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
)

func gzipped(tb testing.TB, data []byte) []byte {
	var file bytes.Buffer
	writer := gzip.NewWriter(&file)
	_, err := writer.Write(data)
	testenv.Must(tb, errors.Join(err, writer.Close()))
	return file.Bytes()
}

// countPackets returns a nil error at a clean end.
func countPackets(src io.Reader) (int, error) {
	reader, err := NewReader(src)
	for count := 0; ; count++ {
		if err == nil {
			_, err = reader.Next()
		}
		if errors.Is(err, io.EOF) {
			return count, nil
		} else if err != nil {
			return count, err
		}
	}
}

func threePackets() []record {
	records := rawIP(ipv4(1, 2, 17, udp(1, 2, text(5))), ipv6(1, 2, 17, udp(1, 2, text(6))), ipv4(2, 1, 17, udp(2, 1, text(7))))
	records[1].at = 1001 * time.Nanosecond
	return records
}

// bigEndian swaps a little-endian pcap.
func bigEndian(file []byte) []byte {
	file = slices.Clone(file)
	for _, field := range [][2]int{{0, 4}, {4, 6}, {6, 8}, {16, 20}, {20, 24}} {
		slices.Reverse(file[field[0]:field[1]])
	}
	for at := 24; at < len(file); at += 16 + int(binary.BigEndian.Uint32(file[at+8:])) {
		for field := range slices.Chunk(file[at:at+16], 4) {
			slices.Reverse(field)
		}
	}
	return file
}

func TestEveryFileFormatGivesTheSamePackets(t *testing.T) {
	records := threePackets()
	for name, file := range map[string][]byte{
		"pcap":             pcapOf(t, records),
		"pcap, big-endian": bigEndian(pcapOf(t, records)),
		"pcap, gzipped":    gzipped(t, pcapOf(t, records)),
		"pcapng":           pcapngOf(t, records),
		"pcapng, gzipped":  gzipped(t, pcapngOf(t, records)),
		"two sections":     slices.Concat(pcapngOf(t, records[:1]), pcapngOf(t, records[1:])),
		"two gzip members": slices.Concat(gzipped(t, pcapngOf(t, records[:1])), gzipped(t, pcapngOf(t, records[1:]))),
	} {
		reader, err := NewReader(iotest.DataErrReader(iotest.OneByteReader(bytes.NewReader(file))))
		testenv.Must(t, err)
		for i, want := range records {
			p, err := reader.Next()
			if err != nil || !p.Time.Equal(epoch.Add(want.at)) || !bytes.Equal(p.Data, want.data) || p.PayloadLength != 5+i {
				t.Fatalf("%s, packet %d: %+v, %v", name, i, p, err)
			}
		}
		if _, err := reader.Next(); !errors.Is(err, io.EOF) {
			t.Errorf("%s, at the end: %v", name, err)
		}
	}
}

func TestACutAtAnyByteKeepsThePacketsBeforeIt(t *testing.T) {
	records := threePackets()
	for _, format := range []func(testing.TB, []record) []byte{pcapOf, pcapngOf} {
		file := format(t, records)
		ends := []int{len(format(t, records[:1])), len(format(t, records[:2])), len(file)}
		for cut := ends[0]; cut <= len(file); cut++ {
			before, clean := slices.BinarySearch(ends, cut)
			want := ErrCutOff
			if clean {
				before, want = before+1, nil
			}
			if count, err := countPackets(bytes.NewReader(file[:cut])); count != before || !errors.Is(err, want) {
				t.Fatalf("cut at %d of %v: %d packets and %v", cut, ends, count, err)
			}
		}
		zipped := gzipped(t, file)
		for cut := 2; cut < len(zipped); cut++ {
			if _, err := countPackets(bytes.NewReader(zipped[:cut])); !errors.Is(err, ErrCutOff) {
				t.Fatalf("gzip cut at %d of %d: %v", cut, len(zipped), err)
			}
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	pcap, pcapng := pcapOf(t, threePackets()), pcapngOf(t, threePackets())
	zipped := gzipped(t, pcap)
	second := len(pcapngOf(t, threePackets()[:1]))
	huge := []byte{0xf0, 0xff, 0xff, 0x7f}
	for name, test := range map[string]struct {
		file []byte
		want error
	}{
		"empty":                 {nil, ErrNotCapture},
		"short":                 {[]byte("hi"), ErrNotCapture},
		"text":                  {text(100), ErrNotCapture},
		"gzipped text":          {gzipped(t, text(100)), ErrNotCapture},
		"half a header":         {pcap[:10], ErrCutOff},
		"only a header":         {pcap[:24], nil},
		"gzip checksum":         {patched(zipped, len(zipped)-8, 1, 2, 3, 4), ErrDamaged},
		"unknown interface":     {patched(pcapng, second+8, 9), ErrDamaged},
		"huge pcap record":      {patched(patched(pcap, 16, huge...), 32, slices.Concat(huge, huge)...), ErrDamaged},
		"huge pcapng packet":    {append(patched(pcapng, second+20, huge...), zeros(48<<20)...), ErrDamaged},
		"longer than it was":    {patched(pcap, 36, 30), nil},
		"beyond its snap limit": {patched(pcap, 16, 10, 0), nil},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := countPackets(bytes.NewReader(test.file))
		runtime.ReadMemStats(&after)
		if !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 48<<20 {
			t.Errorf("%s: a length field caused %d bytes of allocation", name, allocated)
		}
	}
	_, err := countPackets(io.MultiReader(bytes.NewReader(pcap[:90]), iotest.ErrReader(io.ErrClosedPipe)))
	if !errors.Is(err, io.ErrClosedPipe) || errors.Is(err, ErrDamaged) {
		t.Errorf("a failed read gave %v", err)
	}
}

// A reader fed byte by byte never has a whole block buffered, and so leaves
// every one to pcapgo.
func FuzzPlainBlocksReadAsPcapgoReadsThem(f *testing.F) {
	mixed := pcapngOf(f, append(threePackets(), wrappings(1)["sll"], wrappings(1)["sll"], threePackets()[1]))
	nanoseconds := []byte{9, 0, 1, 0, 9}
	f.Add(slices.Concat(mixed, bytes.Replace(pcapngOf(f, onLink(layers.LinkTypeNull, text(9), text(10))), nanoseconds, []byte{9, 0, 1, 0, 6}, 1)))
	f.Add(bytes.Replace(mixed, nanoseconds, []byte{9, 0, 1, 0, 0x8a}, 1))
	f.Fuzz(func(t *testing.T, file []byte) {
		slow, err := NewReader(iotest.OneByteReader(bytes.NewReader(file)))
		if err != nil {
			return
		}
		fast, err := NewReader(bytes.NewReader(file))
		testenv.Must(t, err)
		for {
			want, err := slow.Next()
			if err != nil {
				return
			}
			got, err := fast.Next()
			if err != nil || !got.Time.Equal(want.Time) || got.Length != want.Length || got.Link != want.Link ||
				got.Interface != want.Interface || !bytes.Equal(got.Data, want.Data) {
				t.Fatalf("got %+v, %v; want %+v", got, err, want)
			}
		}
	})
}

func TestDropsAreSummedOverSections(t *testing.T) {
	var file bytes.Buffer
	for _, dropped := range []uint64{3, pcapgo.NgNoValue64, 4} {
		writer, err := pcapgo.NewNgWriter(&file, layers.LinkTypeEthernet)
		testenv.Must(t, err)
		testenv.Must(t, errors.Join(writer.WriteInterfaceStats(0, pcapgo.NgInterfaceStatistics{PacketsDropped: dropped}), writer.Flush()))
	}
	analysis, err := Analyze(&file)
	testenv.Must(t, err)
	if w := analysis.Warnings; len(w) != 1 || w[0].Kind != "dropped" || w[0].Frames != 7 {
		t.Errorf("warnings: %+v", w)
	}
}

func TestClocksThatCountInPowersOfTwo(t *testing.T) {
	for _, bits := range []byte{0, 10, 20, 29, 30, 32} {
		// The writer takes the ticks for nanoseconds: these are 5.75 s of them.
		file := pcapngOf(t, []record{{link: layers.LinkTypeRaw, data: text(20), at: time.Unix(0, 23<<bits/4).Sub(epoch)}})
		reader, err := NewReader(bytes.NewReader(bytes.Replace(file, []byte{9, 0, 1, 0, 9}, []byte{9, 0, 1, 0, 0x80 | bits}, 1)))
		testenv.Must(t, err)
		want := time.UnixMilli(5750)
		if bits == 0 {
			want = time.Unix(5, 0)
		} else if bits >= 30 {
			want = time.Time{}
		}
		if p, err := reader.Next(); err != nil || !p.Time.Equal(want) {
			t.Errorf("2^-%d s: got %+v, %v; want %v", bits, p, err, want)
		}
	}
}
