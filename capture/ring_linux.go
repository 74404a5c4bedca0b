package capture

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/gopacket/gopacket/endian"
	"golang.org/x/sys/unix"
)

const (
	minBlockBytes = 32 << 10
	maxBlockBytes = 256 << 10
	minBlocks     = 16
	// blockTimeout is when the kernel hands over a block that is not full.
	blockTimeout = 250 * time.Millisecond

	blockHeaderAt = unsafe.Offsetof(unix.TpacketBlockDesc{}.Hdr)
	// firstFrameAt is where a block's frames start, given no private area.
	firstFrameAt = int(unsafe.Sizeof(unix.TpacketBlockDesc{}))
)

// ring is a packet socket with a TPACKET_V3 receive ring: the kernel packs
// frames into blocks of shared memory, and wakes the reader once a block.
//
// gopacket's afpacket has the same ring, but waits in poll(2), which costs a
// thread for each capture, and cannot read a block that is still open. A socket
// without a ring would start sooner, but only root may enlarge its buffer.
type ring struct {
	socket     *os.File
	fd         int
	memory     []byte
	blockBytes int

	block int    // offset in memory of the block being read
	taken uint32 // frames already read from it
	next  int    // offset in the block of the next
}

// frameHeader is what the kernel puts before each frame.
type frameHeader struct {
	unix.Tpacket3Hdr
	source unix.RawSockaddrLinklayer
}

// frame points into the ring, and is valid only until the callback returns.
type frame struct {
	time   time.Time
	length int
	data   []byte
	sent   bool
}

func openRing(name string, bufferBytes int) (*ring, error) {
	// With protocol 0 the socket hears nothing until it is bound.
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("open packet socket: %w", err)
	}
	r := &ring{socket: os.NewFile(uintptr(fd), "packet socket"), fd: fd, blockBytes: minBlockBytes, next: firstFrameAt}
	for r.blockBytes < maxBlockBytes && 2*r.blockBytes*minBlocks <= bufferBytes {
		r.blockBytes *= 2
	}
	if err := r.attach(name, (bufferBytes+r.blockBytes-1)/r.blockBytes); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *ring) attach(name string, blocks int) error {
	request, err := unix.NewIfreq(name)
	if err == nil {
		err = unix.IoctlIfreq(r.fd, unix.SIOCGIFINDEX, request)
	}
	if err != nil {
		return fmt.Errorf("find the interface: %w", err)
	}
	if err := unix.SetsockoptInt(r.fd, unix.SOL_PACKET, unix.PACKET_VERSION, unix.TPACKET_V3); err != nil {
		return fmt.Errorf("choose TPACKET_V3: %w", err)
	}
	if err := unix.SetsockoptTpacketReq3(r.fd, unix.SOL_PACKET, unix.PACKET_RX_RING, &unix.TpacketReq3{
		Block_size: uint32(r.blockBytes), Block_nr: uint32(blocks),
		Frame_size: uint32(r.blockBytes), Frame_nr: uint32(blocks),
		Retire_blk_tov: uint32(blockTimeout.Milliseconds()),
	}); err != nil {
		return fmt.Errorf("make the ring: %w", err)
	}
	if r.memory, err = unix.Mmap(r.fd, 0, blocks*r.blockBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err != nil {
		return fmt.Errorf("map the ring: %w", err)
	}
	if err := unix.Bind(r.fd, &unix.SockaddrLinklayer{Protocol: endian.Htons(unix.ETH_P_ALL), Ifindex: int(request.Uint32())}); err != nil {
		return fmt.Errorf("bind: %w", err)
	}
	// Binding to an interface that is down succeeds, and leaves this error.
	if pending, _ := unix.GetsockoptInt(r.fd, unix.SOL_SOCKET, unix.SO_ERROR); pending != 0 {
		return fmt.Errorf("bind: %w", unix.Errno(pending))
	}
	return nil
}

// follow passes on the frames of each block that the kernel hands over, until
// interrupt is called or handle fails. It waits in Go's poller.
func (r *ring) follow(handle func(frame) error) error {
	raw, err := r.socket.SyscallConn()
	if err != nil {
		return err
	}
	for {
		if err := raw.Read(func(uintptr) bool { return r.handedOver() }); errors.Is(err, os.ErrDeadlineExceeded) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%w: the interface went away: %w", ErrIncomplete, err)
		}
		if err := r.take(r.header().Num_pkts-r.taken, handle); err != nil {
			return err
		}
		r.release()
	}
}

func (r *ring) interrupt() {
	_ = r.socket.SetReadDeadline(time.Unix(0, 1)) // fails only once closed
}

// drain passes on the frames that are in the ring now, up to limit. It reads
// into the kernel's open block too, to spare the wait for blockTimeout.
func (r *ring) drain(limit uint64, handle func(frame) error) error {
	for range len(r.memory)/r.blockBytes + 1 {
		if !r.handedOver() {
			return r.take(uint32(min(uint64(r.finishedFrames()), limit)), handle)
		}
		left := uint64(r.header().Num_pkts - r.taken)
		if err := r.take(uint32(min(left, limit)), handle); err != nil || left > limit {
			return err
		}
		limit -= left
		r.release()
	}
	return nil
}

// finishedFrames counts the unread frames of the open block that the kernel
// has finished copying. The interface index is the last thing that its
// tpacket_rcv writes, before a memory barrier, and release zeroes old ones.
func (r *ring) finishedFrames() (count uint32) {
	reserved := atomic.LoadUint32(&r.header().Num_pkts)
	for at := r.next; r.taken+count < reserved; count++ {
		header := r.frameAt(at)
		if atomic.LoadInt32(&header.source.Ifindex) == 0 {
			break
		}
		at += header.size()
	}
	return count
}

func (r *ring) take(count uint32, handle func(frame) error) error {
	for range count {
		header := r.frameAt(r.next)
		data := r.memory[r.block+r.next+int(header.Mac):][:header.Snaplen]
		r.taken++
		r.next += header.size()
		at, sent := time.Unix(int64(header.Sec), int64(header.Nsec)), header.source.Pkttype == unix.PACKET_OUTGOING
		if err := handle(frame{at, int(header.Len), data, sent}); err != nil {
			return err
		}
	}
	return nil
}

// release gives a block that has been read back to the kernel.
func (r *ring) release() {
	clear(r.memory[r.block+firstFrameAt : r.block+r.next])
	atomic.StoreUint32(&r.header().Num_pkts, 0)
	atomic.StoreUint32(&r.header().Block_status, unix.TP_STATUS_KERNEL)
	r.block, r.taken, r.next = (r.block+r.blockBytes)%len(r.memory), 0, firstFrameAt
}

func (r *ring) header() *unix.TpacketHdrV1 {
	return (*unix.TpacketHdrV1)(unsafe.Pointer(&r.memory[r.block+int(blockHeaderAt)]))
}

func (r *ring) handedOver() bool {
	return atomic.LoadUint32(&r.header().Block_status)&unix.TP_STATUS_USER != 0
}

func (r *ring) frameAt(at int) *frameHeader {
	return (*frameHeader)(unsafe.Pointer(&r.memory[r.block+at]))
}

// size is the room that a frame takes in its block. Next_offset says the same,
// but the kernel zeroes it in a block's last frame.
func (h *frameHeader) size() int { return (int(h.Mac) + int(h.Snaplen) + 7) &^ 7 }

// dropped returns the frames lost to a full ring since it was last called.
func (r *ring) dropped() (uint32, error) {
	stats, err := unix.GetsockoptTpacketStatsV3(r.fd, unix.SOL_PACKET, unix.PACKET_STATISTICS)
	if err != nil {
		return 0, fmt.Errorf("read the capture's drop count: %w", err)
	}
	return stats.Drops, nil
}

func (r *ring) close() {
	if r.memory != nil {
		_ = unix.Munmap(r.memory) // fails only for memory that was never mapped
	}
	r.socket.Close()
}
