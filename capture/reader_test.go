package capture

import (
	"bytes"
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
	"github.com/klauspost/compress/zstd"

	"github.com/rtsmeasure/rtsmeasure/capture/internal/frames"
	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
)

func zstdOf(tb testing.TB, data []byte) []byte {
	encoder, err := zstd.NewWriter(nil)
	testenv.Must(tb, err)
	return encoder.EncodeAll(data, nil)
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
	records := frames.ThreePackets()
	for name, file := range map[string][]byte{
		"pcap":                    frames.Pcap(t, records),
		"pcap, big-endian":        bigEndian(frames.Pcap(t, records)),
		"pcap, gzipped":           frames.Gzipped(t, frames.Pcap(t, records)),
		"pcapng":                  frames.Pcapng(t, records),
		"pcapng, gzipped":         frames.Gzipped(t, frames.Pcapng(t, records)),
		"pcap, zstd":              zstdOf(t, frames.Pcap(t, records)),
		"pcapng, two zstd frames": slices.Concat(zstdOf(t, frames.Pcapng(t, records[:1])), zstdOf(t, frames.Pcapng(t, records[1:]))),
		"pcap 2.1":                frames.Patched(frames.Pcap(t, records), 6, 1),
		"pcapng 1.2":              frames.Patched(frames.Pcapng(t, records), 14, 2),
		"two sections":            slices.Concat(frames.Pcapng(t, records[:1]), frames.Pcapng(t, records[1:])),
		"two gzip members":        slices.Concat(frames.Gzipped(t, frames.Pcapng(t, records[:1])), frames.Gzipped(t, frames.Pcapng(t, records[1:]))),
	} {
		reader, err := NewReader(iotest.DataErrReader(iotest.OneByteReader(bytes.NewReader(file))))
		testenv.Must(t, err)
		for i, want := range records {
			p, err := reader.Next()
			if err != nil || !p.Time.Equal(frames.Epoch.Add(want.At)) || !bytes.Equal(p.Data, want.Data) || p.PayloadLength != 5+i {
				t.Fatalf("%s, packet %d: %+v, %v", name, i, p, err)
			}
		}
		if _, err := reader.Next(); !errors.Is(err, io.EOF) {
			t.Errorf("%s, at the end: %v", name, err)
		}
	}
}

func TestACutAtAnyByteKeepsThePacketsBeforeIt(t *testing.T) {
	records := frames.ThreePackets()
	for _, format := range []func(testing.TB, []frames.Record) []byte{frames.Pcap, frames.Pcapng} {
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
		for _, packed := range [][]byte{frames.Gzipped(t, file), zstdOf(t, file)} {
			for cut := 4; cut < len(packed); cut++ {
				if _, err := countPackets(bytes.NewReader(packed[:cut])); !errors.Is(err, ErrCutOff) {
					t.Fatalf("%x cut at %d of %d: %v", packed[:2], cut, len(packed), err)
				}
			}
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	pcap, pcapng := frames.Pcap(t, frames.ThreePackets()), frames.Pcapng(t, frames.ThreePackets())
	zipped := frames.Gzipped(t, pcap)
	second := len(frames.Pcapng(t, frames.ThreePackets()[:1]))
	huge := []byte{0xf0, 0xff, 0xff, 0x7f}
	for name, test := range map[string]struct {
		file []byte
		want error
	}{
		"empty":                 {nil, ErrNotCapture},
		"short":                 {[]byte("hi"), ErrNotCapture},
		"text":                  {frames.Text(100), ErrNotCapture},
		"gzipped text":          {frames.Gzipped(t, frames.Text(100)), ErrNotCapture},
		"pcapng 2.0":            {frames.Patched(pcapng, 12, 2), ErrNotCapture},
		"half a header":         {pcap[:10], ErrCutOff},
		"only a header":         {pcap[:24], nil},
		"gzip checksum":         {frames.Patched(zipped, len(zipped)-8, 1, 2, 3, 4), ErrDamaged},
		"unknown interface":     {frames.Patched(pcapng, second+8, 9), ErrDamaged},
		"huge pcap record":      {frames.Patched(frames.Patched(pcap, 16, huge...), 32, slices.Concat(huge, huge)...), ErrDamaged},
		"huge pcapng packet":    {append(frames.Patched(pcapng, second+20, huge...), frames.Zeros(48<<20)...), ErrDamaged},
		"longer than it was":    {frames.Patched(pcap, 36, 30), nil},
		"beyond its snap limit": {frames.Patched(pcap, 16, 10, 0), nil},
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

func TestOldPcapMayGiveItsLengthsInEitherOrder(t *testing.T) {
	file := frames.Pcap(t, []frames.Record{{Link: layers.LinkTypeRaw, Data: frames.Text(90), Snap: 40}})
	reader, err := NewReader(bytes.NewReader(frames.Patched(frames.Patched(file, 6, 2), 32, 90, 0, 0, 0, 40)))
	testenv.Must(t, err)
	if p, err := reader.Next(); err != nil || p.Length != 90 || len(p.Data) != 40 {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestPcapngReadsAsPcapgoReadsIt(t *testing.T) {
	mixed := frames.Pcapng(t, append(frames.ThreePackets(), frames.Framings(1)["sll"], frames.Record{Data: frames.Text(200_000), Snap: 150_001}))
	nanoseconds := []byte{9, 0, 1, 0, 9}
	file := slices.Concat(mixed, bytes.ReplaceAll(mixed, nanoseconds, []byte{9, 0, 1, 0, 6}), bytes.ReplaceAll(mixed, nanoseconds, []byte{9, 0, 1, 0, 12}))
	theirs, err := pcapgo.NewNgReader(bytes.NewReader(file), pcapgo.NgReaderOptions{WantMixedLinkType: true})
	testenv.Must(t, err)
	ours, err := NewReader(bytes.NewReader(file))
	testenv.Must(t, err)
	for i := range 15 {
		data, want, err := theirs.ReadPacketData()
		testenv.Must(t, err)
		got, err := ours.Next()
		testenv.Must(t, err)
		if !got.Time.Equal(want.Timestamp) || got.Length != want.Length || got.Link != want.AncillaryData[0] ||
			got.Interface != want.InterfaceIndex || !bytes.Equal(got.Data, data) {
			t.Errorf("packet %d: got %v, %d bytes on %d; want %+v", i, got.Time, got.Length, got.Interface, want)
		}
	}
}

// block is big-endian, which pcapgo cannot write.
func block(kind uint32, body ...[]byte) []byte {
	size := frames.Uint32(uint32(12 + len(slices.Concat(body...))))
	return slices.Concat(frames.Uint32(kind), size, slices.Concat(body...), size)
}

var section = slices.Concat(block(sectionBlock, frames.Uint32(0x1a2b3c4d), frames.Uint16(1), frames.Zeros(10)), block(interfaceBlock, frames.Zeros(8)))

func TestDropsAreTakenFromEveryCounter(t *testing.T) {
	counter := func(code int, value uint64) []byte {
		return binary.BigEndian.AppendUint64(slices.Concat(frames.Uint16(code), frames.Uint16(8)), value)
	}
	statistics := func(options ...[]byte) []byte {
		return block(statisticsBlock, frames.Zeros(12), slices.Concat(options...))
	}
	packet := block(packetBlock, frames.Zeros(20), counter(4, 2))
	for name, test := range map[string]struct {
		blocks [][]byte
		want   uint64
	}{
		"by the interface and the system": {[][]byte{statistics(counter(5, 3), counter(7, 500))}, 503},
		"running totals":                  {[][]byte{statistics(counter(7, 3)), statistics(counter(7, 5))}, 5},
		"unknown":                         {[][]byte{statistics(counter(5, pcapgo.NgNoValue64))}, 0},
		"between packets":                 {[][]byte{packet, packet}, 4},
		"in an obsolete block":            {[][]byte{block(obsoletePacketBlock, frames.Uint32(6), frames.Zeros(16))}, 6},
		"told twice":                      {[][]byte{packet, statistics(counter(7, 3))}, 3},
		"in two sections":                 {[][]byte{statistics(counter(5, 3)), section, packet}, 5},
	} {
		reader, err := NewReader(bytes.NewReader(slices.Concat(section, slices.Concat(test.blocks...))))
		for err == nil {
			_, err = reader.Next()
		}
		if !errors.Is(err, io.EOF) || reader.Dropped() != test.want {
			t.Errorf("%s: %d dropped and %v, want %d", name, reader.Dropped(), err, test.want)
		}
	}
}

func TestClocksThatCountInPowersOfTwo(t *testing.T) {
	for _, bits := range []byte{0, 10, 20, 29, 30, 32} {
		// The writer takes the ticks for nanoseconds: these are 5.75 s of them.
		file := frames.Pcapng(t, []frames.Record{{Link: layers.LinkTypeRaw, Data: frames.Text(20), At: time.Unix(0, 23<<bits/4).Sub(frames.Epoch)}})
		reader, err := NewReader(bytes.NewReader(bytes.Replace(file, []byte{9, 0, 1, 0, 9}, []byte{9, 0, 1, 0, 0x80 | bits}, 1)))
		testenv.Must(t, err)
		want := time.UnixMilli(5750)
		if bits == 0 {
			want = time.Unix(5, 0)
		}
		if p, err := reader.Next(); err != nil || !p.Time.Equal(want) {
			t.Errorf("2^-%d s: got %+v, %v; want %v", bits, p, err, want)
		}
	}
}

// FuzzReader wants packets up to the end, or up to an error of a known kind. A block's two
// lengths stop most mutations of a file, so the input is also tried as the body of each kind.
func FuzzReader(f *testing.F) {
	classic := frames.Pcap(f, frames.ThreePackets())
	for _, data := range [][]byte{
		classic, bigEndian(classic), zstdOf(f, classic), frames.Pcapng(f, frames.ThreePackets()),
		slices.Concat(frames.Zeros(8), frames.Uint16(9), frames.Uint16(1), frames.Zeros(4), frames.Uint16(14), frames.Uint16(8), frames.Zeros(8)),
	} {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		files := [][]byte{data}
		onSecondInterface := block(packetBlock, frames.Uint32(1), frames.Text(8), frames.Zeros(8))
		for kind := range uint32(packetBlock) {
			files = append(files, slices.Concat(section, block(kind+1, data[:len(data)&^3]), onSecondInterface))
		}
		for _, file := range files {
			count, err := countPackets(bytes.NewReader(file))
			if err != nil && !slices.ContainsFunc([]error{io.EOF, ErrNotCapture, ErrCutOff, ErrDamaged}, func(kind error) bool { return errors.Is(err, kind) }) {
				t.Errorf("after %d packets: %v", count, err)
			}
		}
	})
}
