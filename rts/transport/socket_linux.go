package transport

import (
	"net"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// withFD calls f with a socket's descriptor. The result is zero if the socket is closed.
func withFD(conn syscall.Conn, f func(fd int) int) (result int) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { result = f(int(fd)) })
	}
	return result
}

func unacknowledged(tcp *net.TCPConn) int {
	return withFD(tcp, func(fd int) int {
		n, _ := unix.IoctlGetUint32(fd, unix.SIOCOUTQ)
		return int(n)
	})
}

func roundTrip(tcp *net.TCPConn) time.Duration {
	return time.Microsecond * time.Duration(withFD(tcp, func(fd int) int {
		info, _ := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
		return int(info.Rtt)
	}))
}

func dropped(udp *net.UDPConn) int {
	return withFD(udp, func(fd int) int {
		var info [unix.SK_MEMINFO_VARS]uint32
		size := uint32(unsafe.Sizeof(info))
		_, _, _ = unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(fd), unix.SOL_SOCKET, unix.SO_MEMINFO,
			uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
		return int(info[unix.SK_MEMINFO_DROPS])
	})
}

func growReadBuffer(udp *net.UDPConn, size int) error {
	err := udp.SetReadBuffer(size)
	withFD(udp, func(fd int) int {
		// Only root may go past net.core.rmem_max.
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, size)
		return 0
	})
	return err
}
