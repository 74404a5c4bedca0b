package transport

import (
	"fmt"
	"net"
	"sync"
)

// maxBacklog bounds what waits for a peer that has stopped reading.
const maxBacklog = 256 << 20

// stream is a TCP connection whose writes are queued, so that a slow link
// cannot hold up a tick. Each is still a write of its own.
type stream struct {
	tcp *net.TCPConn

	mu       sync.Mutex
	changed  sync.Cond
	waiting  writes
	queued   int // bytes not yet given to the kernel
	finished bool
	err      error
}

type writes struct {
	data  []byte
	sizes []int
}

func newStream(tcp *net.TCPConn, options Options) (*stream, error) {
	if err := tcp.SetNoDelay(!options.Nagle); err != nil {
		tcp.Close()
		return nil, err
	}
	s := &stream{tcp: tcp}
	s.changed.L = &s.mu
	go s.run()
	return s, nil
}

func (s *stream) write(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil && s.queued+len(data) > maxBacklog {
		s.err = fmt.Errorf("more than %d MiB are waiting to be sent", maxBacklog>>20)
	}
	if s.err == nil {
		s.waiting = writes{append(s.waiting.data, data...), append(s.waiting.sizes, len(data))}
		s.queued += len(data)
		s.changed.Signal()
	}
}

// finish ends the stream after what is queued.
func (s *stream) finish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finished = true
	s.changed.Signal()
}

// backlog returns the bytes that the peer has not acknowledged.
func (s *stream) backlog() (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.queued + unacknowledged(s.tcp), s.err
}

func (s *stream) run() {
	var batch writes
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil {
		switch {
		case len(s.waiting.sizes) > 0:
			batch, s.waiting = s.waiting, writes{batch.data[:0], batch.sizes[:0]}
			s.send(batch)
		case s.finished:
			// This fails only if the connection is gone already.
			_ = s.tcp.CloseWrite()
			return
		default:
			s.changed.Wait()
		}
	}
}

// send is called with the lock held, and lets go of it while it writes.
func (s *stream) send(batch writes) {
	for _, size := range batch.sizes {
		s.mu.Unlock()
		_, err := s.tcp.Write(batch.data[:size])
		s.mu.Lock()
		if err != nil {
			s.err = err
			return
		}
		batch.data = batch.data[size:]
		s.queued -= size
	}
}
