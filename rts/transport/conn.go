package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// settlePoll is how often Shutdown looks whether an end is settled.
const settlePoll = 5 * time.Millisecond

// Conn is the connection between the server and one player, on the channels that a
// protocol uses. Only Send may be called under the loop's lock.
type Conn struct {
	loop          *Loop
	datagramLimit int
	listener      *Listener     // of a connection from Listen
	done          chan struct{} // closed when stopped is set
	streamEnded   chan struct{} // closed when the peer's stream has ended
	closeOnce     sync.Once

	// The loop's lock guards the rest.
	path      *path
	stream    *stream
	end       rts.End
	session   rts.Session // the end, if it is one
	join      func(time.Duration)
	lastHeard time.Duration
	stopped   bool
	status    Status
}

func (l *Loop) newConn(options *Options) *Conn {
	return &Conn{loop: l, datagramLimit: options.Transport.DatagramLimit(), done: make(chan struct{}), streamEnded: make(chan struct{})}
}

// Dial returns a client's connection, once any handshake is done. It fails if the server
// of an encrypted one cannot prove its identity.
func (l *Loop) Dial(ctx context.Context, server netip.AddrPort, channels rts.Channel, options Options) (*Conn, error) {
	if err := options.validate(channels, false); err != nil {
		return nil, err
	}
	p, err := kinds[options.Transport].carrier.dial(ctx, unmapped(server), channels, &options)
	if err == nil {
		err = p.establish(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to %v over %s: %w", server, options.Transport, err)
	}
	c := l.newConn(&options)
	l.Do(func(now time.Duration) { c.attach(now, p, singleBacklog) })
	return c, nil
}

func (c *Conn) attach(now time.Duration, p *path, maxBacklog int) {
	c.path, c.lastHeard = p, now
	if p.stream != nil {
		c.stream = newStream(p.stream, maxBacklog)
	}
}

// Address returns the address on which a connection from Listen listens.
func (c *Conn) Address() netip.AddrPort { return c.listener.Address() }

// Peer returns the other side's address, once there is one.
func (c *Conn) Peer() (peer netip.AddrPort) {
	c.loop.Do(func(time.Duration) {
		if c.path != nil {
			peer = c.path.peer
		}
	})
	return peer
}

// DatagramLimit returns what the transport carries, for [rts.Config.DatagramLimit].
func (c *Conn) DatagramLimit() int { return c.datagramLimit }

// RoundTrip returns what a client's handshake measured, for [rts.Config.RoundTrip]. It
// is zero without a stream, and where the system does not say.
func (c *Conn) RoundTrip() time.Duration {
	if c.stream == nil {
		return 0
	}
	return c.stream.socket.roundTrip()
}

// Done returns a channel that is closed when the end is no longer driven: one side has
// hung up, its [rts.Session] is over, or there has been an error. Status says which.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Drive starts passing packets and time to an end. A server gives join, which must show
// its end the first view, and is called under the lock when the client is first heard from.
func (c *Conn) Drive(end rts.End, join func(now time.Duration)) {
	c.loop.Do(func(now time.Duration) {
		c.end, c.join = end, join
		c.session, _ = end.(rts.Session)
		if c.stopped {
			return
		}
		c.loop.conns = append(c.loop.conns, c)
		if c.listener == nil {
			c.startReading(now)
		} else {
			c.listener.start(c.serveOnlyClient)
		}
	})
}

func (c *Conn) serveOnlyClient(p *path) {
	defer p.close()
	c.loop.Do(func(now time.Duration) {
		if !c.stopped {
			c.attach(now, p, singleBacklog)
			c.startReading(now)
		}
	})
	<-c.listener.ctx.Done()
}

func (c *Conn) startReading(now time.Duration) {
	if c.stream != nil {
		c.heard(now)
		go c.readStream(c.path.stream)
	}
	if c.path.datagrams != nil {
		go c.readDatagrams(c.path.datagrams)
	}
}

func (c *Conn) driven() bool { return c.end != nil && c.join == nil && !c.stopped }

func (c *Conn) heard(now time.Duration) {
	join := c.join
	c.lastHeard, c.join = now, nil
	if join != nil {
		join(now)
	}
}

func (c *Conn) readStream(socket streamSocket) {
	defer close(c.streamEnded)
	buffer := make([]byte, 16<<10)
	for {
		n, err := socket.Read(buffer)
		c.loop.Do(func(now time.Duration) {
			if n > 0 && !c.stopped {
				c.heard(now)
				c.stopOn(c.end.Receive(now, rts.Stream, buffer[:n]))
			}
			c.stopOn(err)
		})
		if err != nil {
			return
		}
	}
}

func (c *Conn) readDatagrams(socket datagramSocket) {
	for {
		data, err := socket.receive()
		c.loop.Do(func(now time.Duration) {
			c.stopOn(err)
			if !c.stopped {
				c.heard(now)
				c.receiveDatagram(now, data)
			}
		})
		if err != nil {
			return
		}
	}
}

func (c *Conn) receiveDatagram(now time.Duration, data []byte) {
	switch err := c.end.Receive(now, rts.Datagram, data); {
	case errors.Is(err, rts.ErrDiverged):
		c.status.Divergences++
	case err != nil && (c.session == nil || c.session.Err() == nil):
		c.status.Rejected++
	}
}

// Send implements [rts.Sender]. It never waits for the network.
func (c *Conn) Send(ch rts.Channel, data []byte) {
	switch {
	case !c.driven():
	case ch == rts.Stream:
		c.stopOn(c.stream.write(data))
	case len(data) > c.datagramLimit:
		c.stop(fmt.Errorf("a datagram of %d bytes is over the transport's limit of %d: set rts.Config.DatagramLimit", len(data), c.datagramLimit))
	default:
		c.stopOn(c.path.datagrams.send(data))
	}
}

func (c *Conn) stopOn(err error) {
	switch {
	case errors.Is(err, io.EOF):
		c.stop(nil)
	case err != nil:
		c.stop(err)
	}
}

// stop ends the driving of the end. A session's own reason says more than a socket's.
func (c *Conn) stop(err error) {
	if c.stopped {
		return
	}
	if c.session != nil && c.session.Err() != nil {
		err = c.session.Err()
	}
	// A connection from Listen has no path until its client comes.
	if err != nil && c.path != nil {
		err = fmt.Errorf("connection with %v: %w", c.path.peer, err)
	}
	c.status.Err, c.stopped = err, true
	close(c.done)
}

// stopIfOver stops a session that has ended and has said all that it had to.
func (c *Conn) stopIfOver() {
	if c.session != nil && c.driven() && c.session.Err() != nil && c.end.Settled() {
		c.stop(nil)
	}
}

// HangUp stops driving the end, ends any stream in good order, and waits for
// the peer to do the same or the context to end. The ports stay open, so that
// late packets provoke no ICMP.
func (c *Conn) HangUp(ctx context.Context) {
	var s *stream
	c.loop.Do(func(time.Duration) {
		c.stop(nil)
		s = c.stream
	})
	if s == nil {
		return
	}
	s.finish()
	select {
	case <-c.streamEnded:
	case <-ctx.Done():
	}
}

// Shutdown closes the connection in good order: the end finishes and delivers what it has
// outstanding, and then an [rts.Session] tells its peer. It waits until the context ends.
func (c *Conn) Shutdown(ctx context.Context) {
	settleAfter := func(call func(now time.Duration)) {
		c.loop.Do(func(now time.Duration) {
			if c.driven() {
				call(now)
			}
		})
		for s := c.Status(); !s.Settled && !s.Ended && ctx.Err() == nil; s = c.Status() {
			time.Sleep(settlePoll)
		}
	}
	settleAfter(func(now time.Duration) { c.end.Finish(now) })
	settleAfter(func(now time.Duration) {
		if c.session != nil {
			c.session.Close(now)
		}
	})
	c.HangUp(ctx)
	c.Close()
}

// Close closes the connection at once, and the loop lets go of the end.
func (c *Conn) Close() {
	c.closeOnce.Do(func() {
		var p *path
		c.loop.Do(func(time.Duration) {
			c.stop(nil)
			c.loop.conns = slices.DeleteFunc(c.loop.conns, func(other *Conn) bool { return other == c })
			if c.stream != nil {
				c.stream.finish()
			}
			p = c.path
		})
		if c.listener != nil {
			c.listener.Close()
		} else {
			p.close()
		}
	})
}
