package transport

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/qlogwriter"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

const (
	// quicPacketSize is quic-go's default, which every path carries. Probing for more
	// would put the probes among a match's bytes.
	quicPacketSize = 1280
	// quicDatagramLimit leaves room in a packet for the longest header, the tag and an ACK.
	quicDatagramLimit = 1200
	// quicSendQueue is how many datagrams may wait for QUIC's congestion control. More are
	// dropped, as a full link would drop them.
	quicSendQueue = 1024
	// quicIdleTimeout outlasts any match, since a protocol may be silent for all of one.
	// A Listener has a timeout of its own.
	quicIdleTimeout = 2 * rts.MaxDuration
)

type quicCarrier struct{}

// bareSocket hides a socket's type from quic-go. It would otherwise hand the kernel many
// packets in one buffer, which a capture shows as one.
type bareSocket struct{ net.PacketConn }

// The buffers have been sized already.
func (bareSocket) SetReadBuffer(int) error  { return nil }
func (bareSocket) SetWriteBuffer(int) error { return nil }

type peerKey struct{}

// quicEndpoint is a UDP socket that speaks QUIC.
type quicEndpoint struct {
	channels  rts.Channel
	options   *Options
	udp       *net.UDPConn
	transport *quic.Transport
	listener  *quic.Listener
}

func newQUICEndpoint(local netip.AddrPort, channels rts.Channel, options *Options) (*quicEndpoint, error) {
	udp, err := listenUDP(local)
	if err != nil {
		return nil, err
	}
	transport := &quic.Transport{Conn: bareSocket{udp}, ConnContext: func(ctx context.Context, client *quic.ClientInfo) (context.Context, error) {
		return context.WithValue(ctx, peerKey{}, addressOf(client.RemoteAddr)), nil
	}}
	return &quicEndpoint{channels: channels, options: options, udp: udp, transport: transport}, nil
}

func (e *quicEndpoint) config() *quic.Config {
	config := &quic.Config{
		HandshakeIdleTimeout: handshakeTimeout / 2, MaxIdleTimeout: quicIdleTimeout,
		InitialPacketSize: quicPacketSize, DisablePathMTUDiscovery: true,
		EnableDatagrams: e.channels&rts.Datagram != 0, MaxIncomingStreams: -1, MaxIncomingUniStreams: -1,
	}
	if e.channels&rts.Stream != 0 {
		config.MaxIncomingUniStreams = 1
	}
	if e.channels&rts.Stream != 0 || e.options.Trace != nil {
		config.Tracer = func(ctx context.Context, isClient bool, _ quic.ConnectionID) qlogwriter.Trace {
			events := newQUICEvents()
			if !isClient && e.options.Trace != nil {
				events.trace = e.options.Trace.of(ctx.Value(peerKey{}).(netip.AddrPort))
			}
			return events
		}
	}
	return config
}

func (quicCarrier) dial(ctx context.Context, server netip.AddrPort, channels rts.Channel, options *Options) (*path, error) {
	e, err := newQUICEndpoint(netip.AddrPort{}, channels, options)
	if err != nil {
		return nil, err
	}
	conn, err := e.transport.Dial(ctx, net.UDPAddrFromAddrPort(server), options.tlsConfig(server, rts.Up), e.config())
	if err != nil {
		e.close()
		return nil, err
	}
	p := e.path(conn)
	p.closers = slices.Insert(p.closers, 0, e.close)
	return p, nil
}

func (quicCarrier) listen(address netip.AddrPort, channels rts.Channel, options *Options) (acceptor, error) {
	e, err := newQUICEndpoint(address, channels, options)
	if err != nil {
		return nil, err
	}
	e.listener, err = e.transport.Listen(options.tlsConfig(netip.AddrPort{}, rts.Down), e.config())
	if err != nil {
		e.close()
		return nil, err
	}
	return e, nil
}

func (e *quicEndpoint) address() netip.AddrPort { return addressOf(e.udp.LocalAddr()) }

func (e *quicEndpoint) accept() (*path, error) {
	conn, err := e.listener.Accept(context.Background())
	if err != nil {
		return nil, err
	}
	return e.path(conn), nil
}

func (e *quicEndpoint) close() {
	e.transport.Close()
	e.udp.Close()
}

func (e *quicEndpoint) path(conn *quic.Conn) *path {
	s := &quicSocket{conn: conn, udp: e.udp}
	s.events, _ = conn.QlogTrace().(*quicEvents)
	p := &path{peer: addressOf(conn.RemoteAddr()), closers: []func(){func() { _ = conn.CloseWithError(0, "") }}}
	if e.channels&rts.Stream != 0 {
		p.stream = s
		p.handshake = func(context.Context) (err error) {
			s.out, err = conn.OpenUniStream()
			return err
		}
	}
	if e.channels&rts.Datagram != 0 {
		p.datagrams, s.queue = s, make(chan []byte, quicSendQueue)
		go s.sendQueued()
	}
	return p
}

// quicSocket is both channels of a connection. Each side opens the stream that it writes,
// because a peer learns of a stream only from its first bytes, and either may speak first.
type quicSocket struct {
	conn    *quic.Conn
	udp     *net.UDPConn
	events  *quicEvents // nil if there is no stream and no trace
	out     *quic.SendStream
	in      *quic.ReceiveStream
	written atomic.Int64

	queue              chan []byte
	waiting, discarded atomic.Int64
}

func (s *quicSocket) tracePlaintext(dir rts.Direction, ch rts.Channel, data []byte) {
	if s.events != nil && s.events.trace != nil {
		s.events.trace.plaintext(dir, ch, data)
	}
}

func (s *quicSocket) Read(into []byte) (n int, err error) {
	if s.in == nil {
		s.in, err = s.conn.AcceptUniStream(context.Background())
		if err != nil {
			return 0, endOfQUIC(err)
		}
	}
	n, err = s.in.Read(into)
	s.tracePlaintext(rts.Up, rts.Stream, into[:n])
	return n, endOfQUIC(err)
}

func (s *quicSocket) Write(data []byte) (int, error) {
	s.tracePlaintext(rts.Down, rts.Stream, data)
	s.written.Add(int64(len(data)))
	return s.out.Write(data)
}

func (s *quicSocket) CloseWrite() error { return s.out.Close() }
func (s *quicSocket) unacknowledged() int {
	return int(s.written.Load() - s.events.acknowledged.Load())
}
func (s *quicSocket) roundTrip() time.Duration { return s.conn.ConnectionStats().MinRTT }
func (s *quicSocket) dropped() int             { return dropped(s.udp) }

func (s *quicSocket) send(data []byte) error {
	select {
	case s.queue <- slices.Clone(data):
		s.waiting.Add(int64(len(data)))
	default:
		s.discarded.Add(1)
	}
	return nil
}

func (s *quicSocket) unsent() (waiting, discarded int) {
	return int(s.waiting.Load()), int(s.discarded.Load())
}

// sendQueued has a goroutine of its own, because SendDatagram waits while the congestion
// window is full.
func (s *quicSocket) sendQueued() {
	for {
		select {
		case data := <-s.queue:
			s.tracePlaintext(rts.Down, rts.Datagram, data)
			if err := s.conn.SendDatagram(data); err != nil {
				_ = s.conn.CloseWithError(1, err.Error()) // receive reports it
			}
			s.waiting.Add(-int64(len(data)))
		case <-s.conn.Context().Done():
			return
		}
	}
}

func (s *quicSocket) receive() ([]byte, error) {
	data, err := s.conn.ReceiveDatagram(context.Background())
	if err == nil {
		s.tracePlaintext(rts.Up, rts.Datagram, data)
	}
	return data, endOfQUIC(err)
}

// endOfQUIC turns an orderly close into io.EOF.
func endOfQUIC(err error) error {
	if closed, ok := errors.AsType[*quic.ApplicationError](err); ok && closed.ErrorCode == 0 {
		return io.EOF
	}
	return err
}
