package transport

import "time"

// Status is the state of a connection.
type Status struct {
	// Settled says that the end is, and that the peer has acknowledged the
	// whole stream.
	Settled bool
	// Unacknowledged is the stream's bytes that the peer is not known to have, and those
	// of datagrams that QUIC's congestion control is holding back.
	Unacknowledged int
	// Discarded counts datagrams that were never sent, because too many were held back.
	Discarded int
	// Rejected counts datagrams that the end could not read, and Dropped those
	// that this machine lost for want of room, where the system says.
	Rejected, Dropped int
	// Divergences counts the times that the end reported [rts.ErrDiverged].
	Divergences int
	// Ended says that the connection is Done. Err is why, unless a side just hung up. For
	// an [rts.Session] it wraps the session's error, which may be [rts.ErrClosed].
	Ended bool
	Err   error
}

// Status returns the connection's state.
func (c *Conn) Status() (s Status) {
	c.loop.Do(func(time.Duration) {
		if c.stream != nil {
			var err error
			c.status.Unacknowledged, err = c.stream.backlog()
			c.stopOn(err)
		}
		s = c.status
		if c.path != nil && c.path.datagrams != nil {
			s.Dropped = c.path.datagrams.dropped()
			if socket, ok := c.path.datagrams.(queueingSocket); ok {
				waiting, discarded := socket.unsent()
				s.Unacknowledged, s.Discarded = s.Unacknowledged+waiting, discarded
			}
		}
		s.Settled, s.Ended = c.end != nil && c.join == nil && c.end.Settled() && s.Unacknowledged == 0, c.stopped
	})
	return s
}
