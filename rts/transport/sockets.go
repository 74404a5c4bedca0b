package transport

import (
	"context"
	"net"
	"net/netip"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// sockets carries the stream over TCP and datagrams over UDP. With both, the two have
// the same port numbers, which is how a server knows that they are one client's.
type sockets struct{ encrypted bool }

type tcpSocket struct{ *net.TCPConn }

func (s tcpSocket) unacknowledged() int      { return unacknowledged(s.TCPConn) }
func (s tcpSocket) roundTrip() time.Duration { return roundTrip(s.TCPConn) }

func tcpPath(tcp *net.TCPConn, options *Options) *path {
	// This fails only if the connection is gone already, which its first read reports.
	_ = tcp.SetNoDelay(!options.Nagle)
	return &path{peer: addressOf(tcp.RemoteAddr()), stream: tcpSocket{tcp}, closers: []func(){func() { tcp.Close() }}}
}

func (s sockets) dial(ctx context.Context, server netip.AddrPort, channels rts.Channel, options *Options) (*path, error) {
	p := &path{peer: server}
	var local netip.AddrPort
	if channels&rts.Stream != 0 {
		dialer := net.Dialer{KeepAlive: -1}
		tcp, err := dialer.DialTCP(ctx, "tcp", netip.AddrPort{}, server)
		if err != nil {
			return nil, err
		}
		p, local = tcpPath(tcp, options), addressOf(tcp.LocalAddr())
	}
	if channels&rts.Datagram != 0 {
		udp, err := listenUDP(local)
		if err != nil {
			p.close()
			return nil, err
		}
		p.datagrams = &udpClient{udp: udp, server: p.peer, buffer: make([]byte, udpReadSize)}
		p.closers = append(p.closers, func() { udp.Close() })
	}
	if s.encrypted {
		p.handshake = func(ctx context.Context) error { return encrypt(ctx, p, options, rts.Up) }
	}
	return p, nil
}

// encrypt puts TLS and DTLS over a path that sends in some direction.
func encrypt(ctx context.Context, p *path, options *Options, sends rts.Direction) error {
	// Closing the sockets is the only way to interrupt a read from them.
	stop := context.AfterFunc(ctx, (&path{closers: p.closers}).close)
	var err error
	if p.stream != nil {
		p.stream, err = newTLSSocket(p.stream.(tcpSocket), p.peer, options, sends)
	}
	if err == nil && p.datagrams != nil {
		err = addDTLS(p, options, sends)
	}
	if !stop() {
		return context.Cause(ctx)
	}
	return err
}

type socketAcceptor struct {
	sockets
	options *Options
	tcp     *net.TCPListener
	udp     *udpServer
}

func (s sockets) listen(address netip.AddrPort, channels rts.Channel, options *Options) (acceptor, error) {
	a := &socketAcceptor{sockets: s, options: options}
	if channels&rts.Stream != 0 {
		// Go's defaults would add keep-alive probes and offer Multipath TCP.
		config := net.ListenConfig{KeepAlive: -1}
		config.SetMultipathTCP(false)
		listener, err := config.Listen(context.Background(), "tcp", address.String())
		if err != nil {
			return nil, err
		}
		a.tcp = listener.(*net.TCPListener)
		address = netip.AddrPortFrom(address.Addr(), addressOf(listener.Addr()).Port())
	}
	if channels&rts.Datagram != 0 {
		udp, err := listenUDP(address)
		if err != nil {
			a.close()
			return nil, err
		}
		a.udp = newUDPServer(udp, func(first []byte) bool { return a.tcp == nil && (!s.encrypted || startsDTLS(first)) })
	}
	return a, nil
}

func (a *socketAcceptor) address() netip.AddrPort {
	if a.tcp != nil {
		return addressOf(a.tcp.Addr())
	}
	return addressOf(a.udp.socket.LocalAddr())
}

func (a *socketAcceptor) accept() (*path, error) {
	var p *path
	var peer *udpPeer
	if a.tcp != nil {
		tcp, err := a.tcp.AcceptTCP()
		if err != nil {
			return nil, err
		}
		p = tcpPath(tcp, a.options)
		if a.udp != nil {
			peer = a.udp.expect(p.peer)
		}
	} else {
		var err error
		peer, err = a.udp.accept()
		if err != nil {
			return nil, err
		}
		p = &path{peer: peer.address}
	}
	if peer != nil {
		p.datagrams, p.closers = peer, append(p.closers, peer.close)
	}
	if a.encrypted {
		p.handshake = func(ctx context.Context) error { return encrypt(ctx, p, a.options, rts.Down) }
	}
	return p, nil
}

func (a *socketAcceptor) close() {
	if a.tcp != nil {
		a.tcp.Close()
	}
	if a.udp != nil {
		a.udp.socket.Close()
	}
}
