package transport_test

import (
	"bytes"
	"errors"
	"net"
	"net/netip"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/transport"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// recorder keeps what it receives, and may do one thing when woken.
type recorder struct {
	wire.Passive
	got    map[rts.Channel][]byte
	due    time.Duration
	onWake func()
}

func newRecorder() *recorder { return &recorder{got: map[rts.Channel][]byte{}, due: rts.Never} }

func (r *recorder) Receive(_ time.Duration, ch rts.Channel, data []byte) error {
	if string(data) == "bad" {
		return errors.New("bad")
	}
	r.got[ch] = append(r.got[ch], data...)
	return nil
}

func (r *recorder) Deadline() time.Duration { return r.due }

func (r *recorder) Wake(time.Duration) {
	r.due = rts.Never
	r.onWake()
}

type pair struct {
	t              *testing.T
	loop           *transport.Loop
	server, client *transport.Conn
	ends           [2]*recorder
}

// connect returns two ends, of which the server greets on each channel when it
// hears from the client, and the client speaks after a short sleep.
func connect(t *testing.T, channels rts.Channel) *pair {
	t.Helper()
	p := &pair{t: t, loop: transport.NewLoop(), ends: [2]*recorder{newRecorder(), newRecorder()}}
	var err error
	if p.server, err = p.loop.Listen(netip.MustParseAddrPort("127.0.0.1:0"), channels, transport.Options{}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.server.Close)
	if p.client, err = p.loop.Dial(t.Context(), p.server.Address(), channels, transport.Options{}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.client.Close)
	greet := func(from *transport.Conn, word string) {
		for _, ch := range []rts.Channel{rts.Stream, rts.Datagram} {
			if channels&ch != 0 {
				from.Send(ch, []byte(word))
			}
		}
	}
	p.client.Drive(p.ends[1], nil)
	p.server.Drive(p.ends[0], func(time.Duration) { greet(p.server, "welcome") })
	if channels&rts.Stream != 0 {
		p.await("the welcome", func() bool { return len(p.ends[1].got[rts.Stream]) > 0 })
	}
	p.loop.Do(func(now time.Duration) {
		p.ends[1].due, p.ends[1].onWake = now+5*time.Millisecond, func() { greet(p.client, "hello") }
	})
	p.await("both greetings", func() bool {
		for _, ch := range []rts.Channel{rts.Stream, rts.Datagram} {
			if channels&ch != 0 && (string(p.ends[0].got[ch]) != "hello" || string(p.ends[1].got[ch]) != "welcome") {
				return false
			}
		}
		return true
	})
	return p
}

func (p *pair) await(what string, underLock func() bool) {
	p.t.Helper()
	p.poll(what, func() (done bool) {
		p.loop.Do(func(time.Duration) { done = underLock() })
		return done
	})
}

func (p *pair) poll(what string, condition func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("waited in vain for %s", what)
		}
	}
}

func TestStreamTakesMoreThanTheKernelHolds(t *testing.T) {
	p := connect(t, rts.Stream|rts.Datagram)
	large := bytes.Repeat([]byte("0123456789"), 2<<20)
	// The reader needs the lock, so a Send that waited would never return.
	p.loop.Do(func(time.Duration) { p.server.Send(rts.Stream, large) })
	p.await("all of it", func() bool { return len(p.ends[1].got[rts.Stream]) == len("welcome")+len(large) })
	p.poll("the acknowledgement", func() bool { return p.server.Status().Settled })

	go p.client.HangUp(t.Context())
	p.server.HangUp(t.Context())
	if s := p.server.Status(); !s.Ended || s.Err != nil || !bytes.HasSuffix(p.ends[1].got[rts.Stream], large) {
		t.Errorf("the server ended as %+v", s)
	}
}

func TestBadStreamEndsTheConnection(t *testing.T) {
	p := connect(t, rts.Stream)
	p.loop.Do(func(time.Duration) { p.client.Send(rts.Stream, []byte("bad")) })
	p.poll("the error", func() bool { return p.server.Status().Err != nil })
}

func TestBadAndStrayDatagramsAreIgnored(t *testing.T) {
	p := connect(t, rts.Datagram)
	stranger, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(p.server.Address()))
	if err == nil {
		defer stranger.Close()
		_, err = stranger.Write([]byte("stray"))
	}
	if err != nil {
		t.Fatal(err)
	}
	p.loop.Do(func(time.Duration) {
		p.client.Send(rts.Datagram, []byte("bad"))
		p.client.Send(rts.Datagram, []byte(" again"))
	})
	p.await("the last datagram alone", func() bool { return string(p.ends[0].got[rts.Datagram]) == "hello again" })
	if s := p.server.Status(); s.Rejected != 1 || s.Ended {
		t.Errorf("got %+v", s)
	}
}

func TestALoopLetsGoOfAClosedConnection(t *testing.T) {
	p := &pair{t: t, loop: transport.NewLoop()}
	conn, err := p.loop.Listen(netip.MustParseAddrPort("127.0.0.1:0"), rts.Datagram, transport.Options{})
	if err != nil {
		t.Fatal(err)
	}
	end := newRecorder()
	held := weak.Make(end)
	conn.Drive(end, func(time.Duration) {})
	conn.Close()
	p.await("the end to be freed", func() bool {
		runtime.GC()
		return held.Value() == nil
	})
}
