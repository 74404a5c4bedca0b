package capture

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
)

const (
	// settleTimeout is how long Stop waits for capture and counters to agree.
	settleTimeout = 2 * time.Second
	settlePause   = time.Millisecond
)

// Live is a running capture. It costs a goroutine, which wakes when a block of
// the kernel's buffer has filled or has held a frame for a quarter of a second.
// Its methods must not be called concurrently.
type Live struct {
	ring   *ring // nil once closed
	writer *pcapgo.NgWriter
	tap    func(at time.Time, length int, sent bool)
	pumped chan error
	totals Totals
	cut    uint64 // frames too long for a block of the ring
}

// Start captures both directions of an interface to w, as pcapng with whole
// frames and the kernel's wall-clock time in nanoseconds. Every frame after it
// returns is captured. The capture stays in the calling thread's network
// namespace, where it needs CAP_NET_RAW; the thread is free to leave.
//
// End the capture with [Live.Stop] or [Live.Close]. Until then w is written to
// from another goroutine.
func Start(options LiveOptions, w io.Writer) (*Live, error) {
	if options.BufferBytes > MaxBufferBytes {
		return nil, fmt.Errorf("capture on %s: a buffer of %d bytes is over the limit of %d", options.Interface, options.BufferBytes, MaxBufferBytes)
	}
	iface := pcapgo.NgInterface{Name: options.Interface, LinkType: layers.LinkTypeEthernet}
	writer, err := pcapgo.NewNgWriterInterface(bufio.NewWriterSize(w, writeBufferBytes), iface, pcapgo.NgWriterOptions{})
	if err != nil {
		return nil, err
	}
	ring, err := openRing(options.Interface, max(options.BufferBytes, DefaultBufferBytes))
	if err != nil {
		return nil, fmt.Errorf("capture on %s: %w", options.Interface, err)
	}
	l := &Live{ring: ring, writer: writer, tap: options.Tap, pumped: make(chan error, 1)}
	go func() { l.pumped <- ring.follow(l.write) }()
	return l, nil
}

func (l *Live) write(f frame) error {
	l.totals.Packets++
	l.totals.Bytes += uint64(f.length)
	if len(f.data) < f.length {
		l.cut++
	}
	if l.tap != nil {
		l.tap(f.time, f.length, f.sent)
	}
	return l.writer.WritePacket(gopacket.CaptureInfo{Timestamp: f.time, CaptureLength: len(f.data), Length: f.length}, f.data)
}

// Stop ends the capture at a moment when it holds exactly what the interface
// has counted, and returns those totals. counters must give the interface's
// sent plus received frames and bytes since Start; it may be called many times.
//
// The error wraps [ErrIncomplete] if the kernel dropped a frame, or if the
// totals do not agree within two seconds. An error of the writer or of counters
// is returned as it is. In every case the capture is over, and flushed.
func (l *Live) Stop(counters func() (Totals, error)) (Totals, error) {
	err := l.end(func() error { return l.settle(counters) })
	return l.totals, err
}

// Close ends the capture with the frames so far, unchecked. After Stop it does
// nothing, so it can be deferred.
func (l *Live) Close() error {
	if l.ring == nil {
		return nil
	}
	return l.end(func() error { return l.ring.drain(math.MaxUint64, l.write) })
}

func (l *Live) end(finish func() error) error {
	if l.ring == nil {
		return fmt.Errorf("stop capture: %w", os.ErrClosed)
	}
	l.ring.interrupt()
	err := <-l.pumped
	if err == nil {
		err = finish()
	}
	// Closing a packet socket waits for the kernel's readers, for 10 ms or more.
	go l.ring.close()
	l.ring = nil
	if flushErr := l.writer.Flush(); flushErr != nil && (err == nil || errors.Is(err, ErrIncomplete)) {
		return flushErr
	}
	return err
}

// settle writes as many frames as the interface has counted and no more, so
// frames that keep arriving cannot keep the two apart.
func (l *Live) settle(counters func() (Totals, error)) error {
	for deadline := time.Now().Add(settleTimeout); ; time.Sleep(settlePause) {
		lastTry := time.Now().After(deadline)
		counted, err := counters()
		if err != nil {
			return err
		}
		if counted.Packets > l.totals.Packets {
			if err := l.ring.drain(counted.Packets-l.totals.Packets, l.write); err != nil {
				return err
			}
		}
		dropped, err := l.ring.dropped()
		switch {
		case err != nil:
			return err
		case dropped > 0:
			return fmt.Errorf("%w: the kernel dropped %d frames from a full buffer of %d KiB", ErrIncomplete, dropped, len(l.ring.memory)>>10)
		case l.cut > 0:
			return fmt.Errorf("%w: %d frames were too long to keep whole; is segmentation offload on?", ErrIncomplete, l.cut)
		case counted == l.totals:
			return nil
		case lastTry:
			return fmt.Errorf("%w: it holds %d frames and %d bytes, but the interface counted %d and %d",
				ErrIncomplete, l.totals.Packets, l.totals.Bytes, counted.Packets, counted.Bytes)
		}
	}
}
