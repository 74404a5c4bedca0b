package transport_test

import (
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/transport"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// echo is a session that sends back what it gets, and ends when either side says "bye".
type echo struct {
	wire.Passive
	conn *transport.Conn
	mute bool // a client's does not answer
	got  string
	err  error
}

func (e *echo) Receive(_ time.Duration, ch rts.Channel, data []byte) error {
	e.got += string(data)
	switch {
	case string(data) == "bye":
		e.err = rts.ErrClosed
	case !e.mute:
		e.conn.Send(ch, data)
	}
	return nil
}

func (e *echo) Close(time.Duration) {
	e.conn.Send(rts.Datagram, []byte("bye"))
	e.err = rts.ErrClosed
}

func (e *echo) Err() error       { return e.err }
func (e *echo) Divergences() int { return 0 }

type echoServer struct {
	pair
	listener *transport.Listener
	dialing  transport.Options
	ended    chan error
}

func serveEcho(t *testing.T, kind transport.Kind, adjust func(*transport.Options)) *echoServer {
	serving, dialing := options(t, kind, "127.0.0.1")
	adjust(&serving)
	s := &echoServer{pair: pair{t: t, loop: transport.NewLoop()}, dialing: dialing, ended: make(chan error, 1000)}
	var err error
	s.listener, err = s.loop.Serve(anyPort, rts.Datagram, serving, func(conn *transport.Conn) {
		conn.Drive(&echo{conn: conn}, func(time.Duration) {})
		go func() {
			<-conn.Done()
			s.ended <- conn.Status().Err
		}()
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.listener.Close)
	return s
}

// dial returns a client that has said a word.
func (s *echoServer) dial(word string) *echo {
	s.t.Helper()
	conn, err := s.loop.Dial(s.t.Context(), s.listener.Address(), rts.Datagram, s.dialing)
	if err != nil {
		s.t.Fatal(err)
	}
	client := &echo{conn: conn, mute: true}
	conn.Drive(client, nil)
	s.loop.Do(func(time.Duration) { conn.Send(rts.Datagram, []byte(word)) })
	return client
}

func TestOnePortServesManyClients(t *testing.T) {
	eachKind(t, func(t *testing.T, kind transport.Kind) {
		s := serveEcho(t, kind, func(*transport.Options) {})
		var clients []*echo
		for i := range 20 {
			clients = append(clients, s.dial(fmt.Sprint("client ", i)))
		}
		for i, client := range clients {
			s.await("its own echo", func() bool { return client.got == fmt.Sprint("client ", i) })
			client.conn.Shutdown(t.Context())
			// QUIC's close may overtake the session's.
			if err := <-s.ended; !errors.Is(err, rts.ErrClosed) && (err != nil || kind != transport.QUIC) {
				t.Errorf("the server's side ended with %v", err)
			}
		}
		s.poll("the listener to empty", func() bool { return s.listener.Clients() == 0 })
	})
}

func TestAFullListenerHasRoomAgainWhenAClientTimesOut(t *testing.T) {
	const idle = 500 * time.Millisecond
	began := time.Now()
	s := serveEcho(t, transport.Plain, func(o *transport.Options) { o.MaxClients, o.IdleTimeout = 1, idle })
	first := s.dial("first")
	defer first.conn.Close()
	s.await("the first echo", func() bool { return first.got == "first" })
	second := s.dial("")
	defer second.conn.Close()
	s.await("the second to be let in", func() bool {
		second.conn.Send(rts.Datagram, []byte("."))
		return second.got != ""
	})
	if time.Since(began) < idle {
		t.Error("the second was let in beside the first")
	}
	if err := <-s.ended; !errors.Is(err, rts.ErrTimeout) {
		t.Errorf("the first ended with %v", err)
	}
}

func TestJoinsAndLeavesLeaveMemoryFlat(t *testing.T) {
	eachKind(t, func(t *testing.T, kind transport.Kind) {
		s := serveEcho(t, kind, func(*transport.Options) {})
		visit := func(times int) (heap int64, goroutines int) {
			for range times {
				client := s.dial("hello")
				s.await("the echo", func() bool { return client.got != "" })
				client.conn.Shutdown(t.Context())
				if err := <-s.ended; err != nil && !errors.Is(err, rts.ErrClosed) {
					t.Fatal(err)
				}
			}
			s.poll("the listener to empty", func() bool { return s.listener.Clients() == 0 })
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // the second empties the pools
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc), runtime.NumGoroutine()
		}
		heap, goroutines := visit(10)
		visit(100)
		// The least that a connection holds is its queue, of 6 kB.
		s.poll("the memory of 100 connections to be freed", func() bool {
			heapNow, goroutinesNow := visit(0)
			return heapNow-heap < 200<<10 && goroutinesNow <= goroutines+5
		})
	})
}

func TestASessionThatEndsBeforeAnyClientComesKeepsItsReason(t *testing.T) {
	loop := transport.NewLoop()
	conn, err := loop.Listen(anyPort, rts.Datagram, transport.Options{})
	if err != nil {
		t.Fatal(err)
	}
	end := &echo{conn: conn}
	conn.Drive(end, func(time.Duration) {})
	loop.Do(end.Close)
	conn.Close()
	if err := conn.Status().Err; !errors.Is(err, rts.ErrClosed) {
		t.Errorf("the connection ended with %v, want %v", err, rts.ErrClosed)
	}
}
