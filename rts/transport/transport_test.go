package transport_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/netip"
	"runtime"
	"strings"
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

var anyPort = netip.MustParseAddrPort("127.0.0.1:0")

// options returns those of a server with a name, and of a client that trusts it.
func options(t *testing.T, kind transport.Kind, name string) (server, client transport.Options) {
	t.Helper()
	server.Transport, client.Transport = kind, kind
	if kind == transport.Plain {
		return server, client
	}
	certificatePEM, keyPEM, err := transport.SelfSigned(name)
	if err != nil {
		t.Fatal(err)
	}
	certificate, err := tls.X509KeyPair(certificatePEM, keyPEM)
	if err != nil {
		t.Fatal(err)
	}
	server.Certificate, client.Roots = &certificate, x509.NewCertPool()
	client.Roots.AddCert(certificate.Leaf)
	return server, client
}

func eachKind(t *testing.T, test func(*testing.T, transport.Kind)) {
	for _, kind := range transport.Kinds() {
		t.Run(kind.String(), func(t *testing.T) { test(t, kind) })
	}
}

type pair struct {
	t              *testing.T
	loop           *transport.Loop
	server, client *transport.Conn
	ends           [2]*recorder
}

// connect returns two ends, which have greeted each other on each channel.
func connect(t *testing.T, kind transport.Kind, channels rts.Channel) *pair {
	t.Helper()
	server, client := options(t, kind, "127.0.0.1")
	p := &pair{t: t, loop: transport.NewLoop(), ends: [2]*recorder{newRecorder(), newRecorder()}}
	var err error
	if p.server, err = p.loop.Listen(anyPort, channels, server); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.server.Close)
	greet := func(from *transport.Conn, word string) {
		for _, ch := range []rts.Channel{rts.Stream, rts.Datagram} {
			if channels&ch != 0 {
				from.Send(ch, []byte(word))
			}
		}
	}
	joined := false
	p.server.Drive(p.ends[0], func(time.Duration) { joined = true })
	if p.client, err = p.loop.Dial(t.Context(), p.server.Address(), channels, client); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.client.Close)
	p.client.Drive(p.ends[1], nil)
	if channels&rts.Stream != 0 {
		p.await("the join", func() bool { return joined })
	}
	p.loop.Do(func(now time.Duration) {
		p.ends[1].due, p.ends[1].onWake = now+5*time.Millisecond, func() { greet(p.client, "hello") }
	})
	p.await("the join", func() bool { return joined })
	p.loop.Do(func(time.Duration) { greet(p.server, "welcome") })
	p.await("both greetings", func() bool {
		for _, ch := range []rts.Channel{rts.Stream, rts.Datagram} {
			if channels&ch != 0 && (string(p.ends[0].got[ch]) != "hello" || string(p.ends[1].got[ch]) != "welcome") {
				return false
			}
		}
		return true
	})
	if got, want := p.client.Peer(), p.server.Address(); got != want {
		t.Errorf("the client's peer is %v, want %v", got, want)
	}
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

func TestStreamTakesMoreThanTheKernelHolds(t *testing.T) { eachKind(t, testLargeStream) }

func testLargeStream(t *testing.T, kind transport.Kind) {
	p := connect(t, kind, rts.Stream|rts.Datagram)
	large := bytes.Repeat([]byte("0123456789"), 1<<20)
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
	p := connect(t, transport.Plain, rts.Stream)
	p.loop.Do(func(time.Duration) { p.client.Send(rts.Stream, []byte("bad")) })
	p.poll("the error", func() bool { return p.server.Status().Err != nil })
}

func TestBadAndStrayDatagramsAreIgnored(t *testing.T) { eachKind(t, testStrayDatagrams) }

func testStrayDatagrams(t *testing.T, kind transport.Kind) {
	p := connect(t, kind, rts.Datagram)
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
	conn, err := p.loop.Listen(anyPort, rts.Datagram, transport.Options{})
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

func TestDatagramsUpToTheLimit(t *testing.T) {
	eachKind(t, func(t *testing.T, kind transport.Kind) {
		p := connect(t, kind, rts.Datagram)
		largest := make([]byte, p.client.DatagramLimit())
		p.loop.Do(func(time.Duration) { p.client.Send(rts.Datagram, largest) })
		p.await("the largest datagram", func() bool { return len(p.ends[0].got[rts.Datagram]) == len("hello")+len(largest) })
		p.loop.Do(func(time.Duration) { p.client.Send(rts.Datagram, append(largest, 0)) })
		if err := p.client.Status().Err; err == nil || !strings.Contains(err.Error(), "over the transport's limit") {
			t.Errorf("one byte more gave %v", err)
		}
	})
}

func TestAClientChecksTheServersIdentity(t *testing.T) {
	for _, kind := range []transport.Kind{transport.TLS, transport.QUIC} {
		for _, channels := range []rts.Channel{rts.Stream, rts.Datagram} {
			server, trusting := options(t, kind, "game.test")
			_, other := options(t, kind, "game.test")
			loop := transport.NewLoop()
			listener, err := loop.Serve(anyPort, channels, server, func(c *transport.Conn) { c.Drive(newRecorder(), func(time.Duration) {}) })
			if err != nil {
				t.Fatal(err)
			}
			for _, c := range []struct {
				roots      *x509.CertPool
				name, want string
			}{
				{trusting.Roots, "game.test", ""},
				{trusting.Roots, "other.test", "not other.test"},
				{trusting.Roots, "", "127.0.0.1"},
				{other.Roots, "game.test", "unknown authority"},
			} {
				ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
				conn, err := loop.Dial(ctx, listener.Address(), channels, transport.Options{Transport: kind, Roots: c.roots, ServerName: c.name})
				cancel()
				if err == nil {
					conn.Close()
				}
				if refused := err != nil && strings.Contains(err.Error(), "x509") && strings.Contains(err.Error(), c.want); refused != (c.want != "") || err != nil && !refused {
					t.Errorf("%s, channel %d, name %q: got %v, want %q", kind, channels, c.name, err, c.want)
				}
			}
			listener.Close()
		}
	}
}

func TestOptionsThatWouldMislead(t *testing.T) {
	encrypted, _ := options(t, transport.TLS, "game.test")
	for want, o := range map[string]transport.Options{
		"does not encrypt":          {Certificate: encrypted.Certificate},
		"needs Options.Certificate": {Transport: transport.QUIC},
		"no transport 9":            {Transport: 9},
	} {
		if _, err := transport.NewLoop().Listen(anyPort, rts.Datagram, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
