//go:build !linux

package transport

import (
	"net"
	"time"
)

func unacknowledged(*net.TCPConn) int { return 0 }

func roundTrip(*net.TCPConn) time.Duration { return 0 }

func dropped(*net.UDPConn) int { return 0 }

func growReadBuffer(udp *net.UDPConn, size int) error {
	// macOS refuses a size past its limit, where Linux takes the limit.
	_ = udp.SetReadBuffer(size)
	return nil
}
