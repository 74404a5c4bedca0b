package capture

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
)

// The builders here wrap a body in one header each. Checksums stay 0.

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func be16(v int) []byte    { return binary.BigEndian.AppendUint16(nil, uint16(v)) }
func be32(v uint32) []byte { return binary.BigEndian.AppendUint32(nil, v) }
func zeros(n int) []byte   { return make([]byte, n) }
func text(n int) []byte    { return bytes.Repeat([]byte{'x'}, n) }

func addr(s string) []byte { return netip.MustParseAddr(s).AsSlice() }

func ethernet(kind int, body ...[]byte) []byte {
	return slices.Concat([]byte{2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 2}, be16(kind), slices.Concat(body...))
}

// ipv4 goes from 10.0.0.from to 10.0.0.to.
func ipv4(from, to, protocol byte, body ...[]byte) []byte {
	all := slices.Concat(body...)
	return slices.Concat([]byte{0x45, 0}, be16(20+len(all)), zeros(4), []byte{64, protocol, 0, 0, 10, 0, 0, from, 10, 0, 0, to}, all)
}

// ipv6 goes from 2001:db8::from to 2001:db8::to.
func ipv6(from, to, protocol byte, body ...[]byte) []byte {
	all, prefix := slices.Concat(body...), addr("2001:db8::")[:15]
	return slices.Concat([]byte{0x60, 0, 0, 0}, be16(len(all)), []byte{protocol, 64}, prefix, []byte{from}, prefix, []byte{to}, all)
}

func udp(from, to int, body ...[]byte) []byte {
	all := slices.Concat(body...)
	return slices.Concat(be16(from), be16(to), be16(8+len(all)), zeros(2), all)
}

func tcp(from, to int, seq, ack uint32, flags TCPFlags, payload []byte) []byte {
	return slices.Concat(be16(from), be16(to), be32(seq), be32(ack), []byte{0x50, byte(flags), 0xff, 0xff}, zeros(4), payload)
}

// patched returns data with some bytes replaced.
func patched(data []byte, at int, with ...byte) []byte {
	data = slices.Clone(data)
	copy(data[at:], with)
	return data
}

// fragment4 is the piece [from, to) of an IPv4 datagram's body.
func fragment4(id int, protocol byte, body []byte, from, to int) []byte {
	field := from / 8
	if to < len(body) {
		field |= 0x2000
	}
	return patched(ipv4(1, 2, protocol, body[from:to]), 4, slices.Concat(be16(id), be16(field))...)
}

func fragment6(id uint32, protocol byte, body []byte, from, to int) []byte {
	field := from
	if to < len(body) {
		field |= 1
	}
	return ipv6(1, 2, 44, []byte{protocol, 0}, be16(field), be32(id), body[from:to])
}

// record is a frame of a test capture.
type record struct {
	link layers.LinkType
	data []byte
	snap int           // 0 keeps it whole
	at   time.Duration // from epoch
}

func rawIP(packets ...[]byte) []record { return onLink(layers.LinkTypeRaw, packets...) }

func onLink(link layers.LinkType, frames ...[]byte) (records []record) {
	for _, data := range frames {
		records = append(records, record{link: link, data: data})
	}
	return records
}

func (r record) captured() (gopacket.CaptureInfo, []byte) {
	data := r.data
	if r.snap > 0 {
		data = data[:min(r.snap, len(data))]
	}
	return gopacket.CaptureInfo{Timestamp: epoch.Add(r.at), CaptureLength: len(data), Length: len(r.data)}, data
}

func pcapngOf(tb testing.TB, records []record) []byte {
	var file bytes.Buffer
	writer, err := pcapgo.NewNgWriter(&file, records[0].link)
	testenv.Must(tb, err)
	interfaces := map[layers.LinkType]int{records[0].link: 0}
	for _, r := range records {
		if _, known := interfaces[r.link]; !known {
			interfaces[r.link], err = writer.AddInterface(pcapgo.NgInterface{LinkType: r.link})
			testenv.Must(tb, err)
		}
		info, data := r.captured()
		info.InterfaceIndex = interfaces[r.link]
		testenv.Must(tb, writer.WritePacket(info, data))
	}
	testenv.Must(tb, writer.Flush())
	return file.Bytes()
}

func pcapOf(tb testing.TB, records []record) []byte {
	var file bytes.Buffer
	writer := pcapgo.NewWriterNanos(&file)
	testenv.Must(tb, writer.WriteFileHeader(65535, records[0].link))
	for _, r := range records {
		testenv.Must(tb, writer.WritePacket(r.captured()))
	}
	return file.Bytes()
}

func analyzed(tb testing.TB, records []record) *Analysis {
	tb.Helper()
	analysis, err := Analyze(bytes.NewReader(pcapngOf(tb, records)))
	testenv.Must(tb, err)
	return analysis
}

func decoded(link layers.LinkType, data []byte) *Packet {
	p := &Packet{Link: link, Data: data, Length: len(data)}
	new(decoder).decode(p)
	return p
}
