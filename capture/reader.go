package capture

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
	"github.com/klauspost/compress/gzip"
)

var (
	// ErrNotCapture means that the input is neither pcap nor pcapng.
	ErrNotCapture = errors.New("not a pcap or pcapng capture")
	// ErrCutOff means that the input ends inside a header or a packet.
	ErrCutOff = errors.New("the capture is cut off")
	// ErrDamaged means that the input stops making sense part of the way in.
	ErrDamaged = errors.New("the capture is damaged")
)

const (
	readBufferBytes = 128 << 10
	// maxRecordBytes bounds what is read on the way to one packet, and so what
	// a false length field can cost. The usual largest snap length is 256 KiB.
	maxRecordBytes = 3 << 20

	pcapngMagic          = 0x0a0d0d0a
	pcapMicrosecondMagic = 0xa1b2c3d4
	pcapNanosecondMagic  = 0xa1b23c4d
)

var gzipMagic = []byte{0x1f, 0x8b}

// Reader streams the packets of a capture file, in constant memory.
type Reader struct {
	input   *meteredInput
	buffer  *bufio.Reader
	pcap    *pcapgo.Reader   // nil for pcapng
	pcapng  *pcapgo.NgReader // nil for pcap
	plain   []plainInterface // of the current pcapng section
	decoder decoder
	packet  Packet
	count   uint64
	err     error

	// dropped sums the capturing tool's losses in finished sections.
	dropped uint64
}

// NewReader reads the file header of a pcap or pcapng stream, which may be
// gzipped. Its errors wrap [ErrNotCapture], [ErrCutOff] or [ErrDamaged], unless
// reading itself failed.
func NewReader(src io.Reader) (*Reader, error) {
	r := &Reader{}
	r.readFrom(src)
	magic, err := r.buffer.Peek(4)
	if bytes.HasPrefix(magic, gzipMagic) {
		var unzipped *gzip.Reader
		r.input.limit = math.MaxInt64 // the limit applies to what comes out
		if unzipped, err = gzip.NewReader(r.buffer); err != nil {
			return nil, r.explain(err)
		}
		r.readFrom(unzipped)
		magic, err = r.buffer.Peek(4)
	}
	switch {
	case errors.Is(err, io.EOF) && len(magic) == 0:
		return nil, fmt.Errorf("%w: it is empty", ErrNotCapture)
	case errors.Is(err, io.EOF):
		return nil, ErrNotCapture
	case err != nil:
	case hasMagic(magic, pcapngMagic):
		r.pcapng, err = pcapgo.NewNgReader(r.buffer, pcapgo.NgReaderOptions{
			WantMixedLinkType: true,
			SectionEndCallback: func(interfaces []pcapgo.NgInterface, _ pcapgo.NgSectionInfo) {
				r.plain = r.plain[:0]
				for _, iface := range interfaces {
					r.dropped += droppedOn(iface)
				}
			},
		})
	case hasMagic(magic, pcapMicrosecondMagic), hasMagic(magic, pcapNanosecondMagic):
		if r.pcap, err = pcapgo.NewReader(r.buffer); err == nil {
			// Files do hold packets longer than the snap length they state.
			r.pcap.SetSnaplen(maxRecordBytes)
		}
	default:
		return nil, fmt.Errorf("%w (Wireshark's editcap converts other capture formats)", ErrNotCapture)
	}
	if err != nil {
		return nil, r.explain(err)
	}
	return r, nil
}

func (r *Reader) readFrom(src io.Reader) {
	r.input = &meteredInput{src: src, limit: maxRecordBytes}
	// pcapgo adopts a bufio.Reader as its own, so this is the only buffer.
	r.buffer = bufio.NewReaderSize(r.input, readBufferBytes)
}

func hasMagic(head []byte, magic uint32) bool {
	return binary.LittleEndian.Uint32(head) == magic || binary.BigEndian.Uint32(head) == magic
}

// Next returns the next packet, or [io.EOF] after the last. The same Packet is
// filled on every call. An error wrapping [ErrCutOff] or [ErrDamaged] leaves the
// packets before it good.
func (r *Reader) Next() (*Packet, error) {
	if err := r.read(&r.packet); err != nil {
		return nil, err
	}
	return &r.packet, nil
}

func (r *Reader) read(p *Packet) error {
	if r.err != nil {
		return r.err
	}
	if r.pcapng == nil || !r.readPlainBlock(p) {
		if r.err = r.readRecord(p); r.err != nil {
			return r.err
		}
	}
	r.count++
	r.decoder.decode(p)
	return nil
}

func (r *Reader) readRecord(p *Packet) error {
	r.input.limit = r.input.read + maxRecordBytes
	var info gopacket.CaptureInfo
	var err error
	if r.pcap != nil {
		p.Link = r.pcap.LinkType()
		p.Data, info, err = r.pcap.ZeroCopyReadPacketData()
		if err != nil && info.CaptureLength > 0 {
			p.Data, err = r.finishPcapRecord(info, err)
		}
	} else if p.Data, info, _, err = r.pcapng.ZeroCopyReadPacketDataWithOptions(); err == nil {
		p.Link = info.AncillaryData[0].(layers.LinkType)
		r.noteInterfaces()
		info.Timestamp = r.plain[info.InterfaceIndex].corrected(info.Timestamp)
	}
	// pcapgo takes a gzip stream cut between two blocks for a clean end.
	if errors.Is(err, io.EOF) && errors.Is(r.input.err, io.EOF) {
		return io.EOF
	} else if err != nil {
		return r.explain(err)
	}
	p.Time, p.Length, p.Interface = info.Timestamp, max(info.Length, 0), info.InterfaceIndex // an int may have 32 bits
	return nil
}

// finishPcapRecord handles a failure after a record's header was read. pcapgo
// takes an end of file there for a clean one, and refuses a record that holds
// more than its wire length, which some drivers write and Wireshark accepts.
func (r *Reader) finishPcapRecord(info gopacket.CaptureInfo, err error) ([]byte, error) {
	var data []byte
	switch {
	case info.CaptureLength > maxRecordBytes:
		return nil, errRecordTooLong
	case info.CaptureLength > info.Length && info.CaptureLength <= readBufferBytes:
		data, err = r.buffer.Peek(info.CaptureLength)
		_, _ = r.buffer.Discard(len(data)) // buffered, so it cannot fail
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return data, err
}

// explain sorts an error into this package's kinds. pcapgo does not always
// wrap the input's errors, so the input is asked.
func (r *Reader) explain(err error) error {
	var failure readFailure
	where := fmt.Sprintf("after packet %d", r.count)
	if r.count == 0 {
		where = "before its first packet"
	}
	if r.input.err != nil && r.buffer.Buffered() == 0 && !errors.Is(err, errRecordTooLong) {
		err = r.input.err
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w %s", ErrCutOff, where)
	case errors.As(err, &failure):
		return failure.error
	}
	return fmt.Errorf("%w %s: %w", ErrDamaged, where, err)
}

// Dropped returns how many packets the capturing tool says that it lost, in
// the part read so far. Only pcapng records this, usually at its end.
func (r *Reader) Dropped() uint64 {
	dropped := r.dropped
	for i := 0; r.pcapng != nil && i < r.pcapng.NInterfaces(); i++ {
		iface, _ := r.pcapng.Interface(i)
		dropped += droppedOn(iface)
	}
	return dropped
}

func droppedOn(iface pcapgo.NgInterface) uint64 {
	if iface.Statistics.PacketsDropped == pcapgo.NgNoValue64 {
		return 0
	}
	return iface.Statistics.PacketsDropped
}

var errRecordTooLong = fmt.Errorf("a record claims more than %d MiB", maxRecordBytes>>20)

// readFailure is an error of the underlying file or pipe, not of its contents.
type readFailure struct{ error }

func (f readFailure) Unwrap() error { return f.error }

// meteredInput refuses to read past limit, and remembers why reading ended.
type meteredInput struct {
	src         io.Reader
	read, limit int64
	err         error
}

func (m *meteredInput) Read(p []byte) (n int, err error) {
	if m.err == nil && m.read >= m.limit {
		m.err = errRecordTooLong
	}
	if m.err != nil {
		return 0, m.err
	}
	n, m.err = m.src.Read(p)
	m.read += int64(n)
	if _, unzipping := m.src.(*gzip.Reader); m.err != nil && !unzipping && !errors.Is(m.err, io.EOF) {
		m.err = readFailure{m.err}
	}
	if n > 0 {
		return n, nil // pcapgo discards bytes that come with an error
	}
	return 0, m.err
}
