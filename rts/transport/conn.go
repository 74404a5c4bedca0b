package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// datagramBuffer holds several ticks of the largest state. It is a limit, and
// costs nothing while the reader keeps up.
const datagramBuffer = 8 << 20

// Options are the settings of a connection.
type Options struct {
	// Nagle lets TCP hold a small write back until the last is acknowledged.
	Nagle bool
}

// Conn is the connection between the server and one player, on the channels
// that a protocol uses. With both, TCP and UDP have the same port numbers.
type Conn struct {
	loop     *Loop
	options  Options
	listener *net.TCPListener
	udp      *net.UDPConn
	ended    chan struct{} // closed when the peer's stream has ended

	// The loop's lock guards the rest.
	stream   *stream
	peer     netip.AddrPort
	end      rts.End
	join     func(time.Duration)
	stopped  bool
	err      error
	rejected int
}

// Listen returns a server's connection, which waits for its player.
func (l *Loop) Listen(address netip.AddrPort, channels rts.Channel, options Options) (*Conn, error) {
	c := &Conn{loop: l, options: options, ended: make(chan struct{})}
	if channels&rts.Stream != 0 {
		// Go's defaults would add keep-alive probes and offer Multipath TCP.
		config := net.ListenConfig{KeepAlive: -1}
		config.SetMultipathTCP(false)
		listener, err := config.Listen(context.Background(), "tcp", address.String())
		if err != nil {
			return nil, err
		}
		c.listener = listener.(*net.TCPListener)
		address = addressOf(listener.Addr())
	}
	return c.withDatagrams(channels, address)
}

// Dial returns a client's connection.
func (l *Loop) Dial(ctx context.Context, server netip.AddrPort, channels rts.Channel, options Options) (*Conn, error) {
	c := &Conn{loop: l, options: options, ended: make(chan struct{}), peer: server}
	var local netip.AddrPort
	if channels&rts.Stream != 0 {
		dialer := net.Dialer{KeepAlive: -1}
		tcp, err := dialer.DialTCP(ctx, "tcp", netip.AddrPort{}, server)
		if err != nil {
			return nil, err
		}
		if c.stream, err = newStream(tcp, options); err != nil {
			return nil, err
		}
		local = addressOf(tcp.LocalAddr())
	}
	return c.withDatagrams(channels, local)
}

func (c *Conn) withDatagrams(channels rts.Channel, local netip.AddrPort) (_ *Conn, err error) {
	if channels&rts.Datagram == 0 {
		return c, nil
	}
	if c.udp, err = net.ListenUDP("udp", net.UDPAddrFromAddrPort(local)); err == nil {
		err = growReadBuffer(c.udp, datagramBuffer)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func addressOf(addr net.Addr) netip.AddrPort {
	return unmapped(addr.(interface{ AddrPort() netip.AddrPort }).AddrPort())
}

func unmapped(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }

// Address returns the address on which a server's connection listens.
func (c *Conn) Address() netip.AddrPort {
	if c.listener != nil {
		return addressOf(c.listener.Addr())
	}
	return addressOf(c.udp.LocalAddr())
}

// RoundTrip returns what a client's TCP handshake measured, for
// [rts.Config.RoundTrip]. It is zero where the system does not say.
func (c *Conn) RoundTrip() time.Duration {
	if c.stream == nil {
		return 0
	}
	return roundTrip(c.stream.tcp)
}

// Drive starts passing packets and time to an end. A server gives join, which
// must show its end tick 0, and is called when the client is first heard from.
func (c *Conn) Drive(end rts.End, join func(now time.Duration)) {
	c.loop.Do(func(time.Duration) {
		c.end, c.join = end, join
		c.loop.conns = append(c.loop.conns, c)
	})
	if c.listener != nil {
		go c.accept()
	} else if c.stream != nil {
		go c.readStream(c.stream.tcp)
	}
	if c.udp != nil {
		go c.readDatagrams()
	}
}

func (c *Conn) driven() bool { return c.join == nil && !c.stopped }

func (c *Conn) heard(now time.Duration, peer netip.AddrPort) {
	join := c.join
	c.peer, c.join = peer, nil
	if join != nil {
		join(now)
	}
}

func (c *Conn) accept() {
	tcp, err := c.listener.AcceptTCP()
	c.loop.Do(func(now time.Duration) {
		if err == nil {
			c.stream, err = newStream(tcp, c.options)
		}
		if err != nil {
			c.fail(err)
			return
		}
		c.heard(now, addressOf(tcp.RemoteAddr()))
	})
	if err == nil {
		c.readStream(tcp)
	}
}

func (c *Conn) readStream(tcp *net.TCPConn) {
	defer close(c.ended)
	buffer := make([]byte, 16<<10)
	for {
		n, err := tcp.Read(buffer)
		c.loop.Do(func(now time.Duration) {
			switch {
			case errors.Is(err, io.EOF):
				c.stopped = true
			case err != nil:
				c.fail(err)
			case !c.stopped:
				c.fail(c.end.Receive(now, rts.Stream, buffer[:n]))
			}
		})
		if err != nil {
			return
		}
	}
}

func (c *Conn) readDatagrams() {
	// Windows reports a datagram that does not fit as an error of the socket.
	buffer := make([]byte, 1<<16)
	for {
		n, from, err := c.udp.ReadFromUDPAddrPort(buffer)
		c.loop.Do(func(now time.Duration) {
			if err != nil {
				c.fail(err)
				return
			}
			if c.listener == nil && !c.peer.IsValid() {
				c.heard(now, unmapped(from))
			}
			if c.driven() && unmapped(from) == c.peer && c.end.Receive(now, rts.Datagram, buffer[:n]) != nil {
				c.rejected++
			}
		})
		if err != nil {
			return
		}
	}
}

// Send implements [rts.Sender]. It never waits for the network.
func (c *Conn) Send(ch rts.Channel, data []byte) {
	switch {
	case !c.driven():
	case ch == rts.Stream:
		c.stream.write(data)
	default:
		_, err := c.udp.WriteToUDPAddrPort(data, c.peer)
		c.fail(err)
	}
}

func (c *Conn) fail(err error) {
	if err != nil && !c.stopped {
		c.err, c.stopped = fmt.Errorf("connection with %v: %w", c.peer, err), true
	}
}

// Status is the state of a connection.
type Status struct {
	// Settled says that the end is, and that the peer has acknowledged the
	// whole stream.
	Settled bool
	// Unacknowledged is the stream's bytes that the peer is not known to have.
	Unacknowledged int
	// Rejected counts datagrams that the end could not read, and Dropped those
	// that this machine lost for want of room, where the system says.
	Rejected, Dropped int
	// Ended says that the end is no longer driven: one side has hung up, or
	// there has been an error.
	Ended bool
	Err   error
}

// Status returns the connection's state. It must not be called under the lock.
func (c *Conn) Status() (s Status) {
	c.loop.Do(func(time.Duration) {
		if c.stream != nil {
			queued, err := c.stream.backlog()
			s.Unacknowledged = queued
			c.fail(err)
		}
		if c.udp != nil {
			s.Dropped = dropped(c.udp)
		}
		s.Settled = c.join == nil && c.end.Settled() && s.Unacknowledged == 0
		s.Rejected, s.Ended, s.Err = c.rejected, c.stopped, c.err
	})
	return s
}

// HangUp stops driving the end, ends any stream in good order, and waits for
// the peer to do the same or the context to end. The ports stay open, so that
// late packets provoke no ICMP.
func (c *Conn) HangUp(ctx context.Context) {
	var s *stream
	c.loop.Do(func(time.Duration) { c.stopped, s = true, c.stream })
	if s == nil {
		return
	}
	s.finish()
	select {
	case <-c.ended:
	case <-ctx.Done():
	}
}

// Close closes the sockets, and the loop lets go of the end.
func (c *Conn) Close() {
	c.loop.Do(func(time.Duration) {
		c.stopped = true
		c.loop.conns = slices.DeleteFunc(c.loop.conns, func(other *Conn) bool { return other == c })
		if c.stream != nil {
			c.stream.finish()
			c.stream.tcp.Close()
		}
	})
	if c.listener != nil {
		c.listener.Close()
	}
	if c.udp != nil {
		c.udp.Close()
	}
}
