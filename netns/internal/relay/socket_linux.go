package relay

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rtsmeasure/rtsmeasure/netns/link"
)

const (
	batchSize  = 32
	largeFrame = 1536
	// socketBuffer is a ceiling, not an allocation. It rides out bursts and
	// moments when the loop is not running.
	socketBuffer = 16 << 20
)

// ipv4 is the EtherType in the byte order that packet sockets want.
var ipv4 = binary.NativeEndian.Uint16([]byte{0x08, 0x00})

// Listen opens a socket for an Inlet, on an interface of the calling thread's
// network namespace.
func Listen(ifindex int) (socket int, err error) {
	// With no protocol the socket hears nothing until it is bound.
	socket, err = unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return -1, fmt.Errorf("open a packet socket: %w", err)
	}
	grow := func(forced, capped int) error {
		// Only real root may pass net.core.rmem_max and wmem_max.
		if unix.SetsockoptInt(socket, unix.SOL_SOCKET, forced, socketBuffer) == nil {
			return nil
		}
		return unix.SetsockoptInt(socket, unix.SOL_SOCKET, capped, socketBuffer)
	}
	err = errors.Join(
		grow(unix.SO_RCVBUFFORCE, unix.SO_RCVBUF),
		grow(unix.SO_SNDBUFFORCE, unix.SO_SNDBUF),
		unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1),
		unix.Bind(socket, &unix.SockaddrLinklayer{Protocol: ipv4, Ifindex: ifindex}),
	)
	if err != nil {
		unix.Close(socket)
		return -1, fmt.Errorf("set up a packet socket: %w", err)
	}
	return socket, nil
}

// mmsghdr is the kernel's struct of that name.
type mmsghdr struct {
	unix.Msghdr
	length uint32
}

// stamp is the control message that SO_TIMESTAMPNS adds.
type stamp struct {
	unix.Cmsghdr
	unix.Timespec
}

// batch holds the buffers for recvmmsg and sendmmsg.
type batch struct {
	in, out       [batchSize]mmsghdr
	inVec, outVec [batchSize]unix.Iovec
	frames        [batchSize][largeFrame]byte
	stamps        [batchSize]stamp
	packets       [batchSize]link.Packet
	outlet        unix.RawSockaddrLinklayer
	read          time.Time
}

func newBatch() *batch {
	b := &batch{outlet: unix.RawSockaddrLinklayer{Family: unix.AF_PACKET, Protocol: ipv4}}
	for i := range batchSize {
		b.inVec[i] = unix.Iovec{Base: &b.frames[i][0], Len: largeFrame}
		b.in[i].Msghdr = unix.Msghdr{Iov: &b.inVec[i], Iovlen: 1, Control: (*byte)(unsafe.Pointer(&b.stamps[i]))}
		b.out[i].Msghdr = unix.Msghdr{
			Iov: &b.outVec[i], Iovlen: 1, Name: (*byte)(unsafe.Pointer(&b.outlet)), Namelen: unix.SizeofSockaddrLinklayer,
		}
	}
	return b
}

// receive reads the frames that are waiting and returns their number.
func (b *batch) receive(socket int) int {
	for i := range b.in {
		b.in[i].SetControllen(int(unsafe.Sizeof(stamp{})))
	}
	count := transfer(unix.SYS_RECVMMSG, socket, b.in[:])
	b.read = time.Now()
	return count
}

// received returns frame i of the last receive, and when the kernel first saw
// it. Delay counts from then, so a late read costs no accuracy.
func (b *batch) received(i int) (frame []byte, arrived time.Duration, whole bool) {
	// The kernel stamps by the wall clock. Only the frame's age is taken from
	// that, so a step of the clock cannot move frames that are already held.
	age := max(time.Duration(b.read.UnixNano()-b.stamps[i].Nano()), 0)
	return b.frames[i][:b.in[i].length], max(b.read.Sub(epoch)-age, 0), b.in[i].Flags&unix.MSG_TRUNC == 0
}

// send returns how many of the packets were sent before one failed.
func (b *batch) send(socket, outlet int, packets []link.Packet) int {
	b.outlet.Ifindex = int32(outlet)
	for i, p := range packets {
		b.outVec[i].Base = &p.Frame[0]
		b.outVec[i].SetLen(len(p.Frame))
	}
	return transfer(unix.SYS_SENDMMSG, socket, b.out[:len(packets)])
}

func transfer(call uintptr, socket int, messages []mmsghdr) int {
	n, _, errno := unix.RawSyscall6(call, uintptr(socket), uintptr(unsafe.Pointer(&messages[0])), uintptr(len(messages)), unix.MSG_DONTWAIT, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(n)
}
