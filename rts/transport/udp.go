package transport

import (
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

const (
	// udpKernelBuffer holds several ticks of the largest state. It is a limit, and costs
	// nothing while the reader keeps up.
	udpKernelBuffer = 8 << 20
	// udpReadSize fits any datagram. Windows reports one that does not fit as an error of
	// the socket.
	udpReadSize = 1 << 16
	// peerQueue is how many datagrams of one client may wait to be read.
	peerQueue = 256
	// acceptQueue is how many new clients may wait to be accepted.
	acceptQueue = 256
)

func listenUDP(local netip.AddrPort) (*net.UDPConn, error) {
	udp, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(local))
	if err != nil {
		return nil, err
	}
	if err := growReadBuffer(udp, udpKernelBuffer); err != nil {
		udp.Close()
		return nil, err
	}
	return udp, nil
}

// udpClient is not connected, so that an ICMP error cannot end it.
type udpClient struct {
	udp    *net.UDPConn
	server netip.AddrPort
	buffer []byte
}

func (c *udpClient) send(data []byte) error {
	_, err := c.udp.WriteToUDPAddrPort(data, c.server)
	return err
}

func (c *udpClient) receive() ([]byte, error) {
	for {
		n, from, err := c.udp.ReadFromUDPAddrPort(c.buffer)
		if err != nil || unmapped(from) == c.server {
			return c.buffer[:max(n, 0)], err
		}
	}
}

func (c *udpClient) dropped() int { return dropped(c.udp) }

// udpServer shares a socket among clients, by their addresses.
type udpServer struct {
	socket *net.UDPConn
	// connects says whether a datagram from an unknown address makes it a client.
	connects   func([]byte) bool
	unaccepted chan *udpPeer
	// failed is closed when the socket can be read no more, for the reason in err.
	failed chan struct{}
	err    error

	mu    sync.Mutex
	peers map[netip.AddrPort]*udpPeer
}

type udpPeer struct {
	server   *udpServer
	address  netip.AddrPort
	queue    chan []byte
	overflow atomic.Int64
	closed   chan struct{}
	close    func()
}

func newUDPServer(socket *net.UDPConn, connects func([]byte) bool) *udpServer {
	s := &udpServer{
		socket: socket, connects: connects, unaccepted: make(chan *udpPeer, acceptQueue),
		failed: make(chan struct{}), peers: map[netip.AddrPort]*udpPeer{},
	}
	go s.read()
	return s
}

func (s *udpServer) read() {
	defer close(s.failed)
	buffer := make([]byte, udpReadSize)
	for {
		n, from, err := s.socket.ReadFromUDPAddrPort(buffer)
		if err != nil {
			s.err = err
			return
		}
		if n > rts.MaxDatagram {
			continue
		}
		if peer := s.find(unmapped(from), buffer[:n]); peer != nil {
			select {
			case peer.queue <- slices.Clone(buffer[:n]):
			default:
				peer.overflow.Add(1)
			}
		}
	}
}

func (s *udpServer) find(address netip.AddrPort, datagram []byte) *udpPeer {
	s.mu.Lock()
	peer := s.peers[address]
	s.mu.Unlock()
	// Nothing else sends on the channel, so room in it cannot be taken meanwhile.
	if peer == nil && s.connects(datagram) && len(s.unaccepted) < cap(s.unaccepted) {
		peer = s.expect(address)
		s.unaccepted <- peer
	}
	return peer
}

// expect starts keeping the datagrams from an address.
func (s *udpServer) expect(address netip.AddrPort) *udpPeer {
	peer := &udpPeer{server: s, address: address, queue: make(chan []byte, peerQueue), closed: make(chan struct{})}
	peer.close = sync.OnceFunc(func() {
		close(peer.closed)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.peers[address] == peer {
			delete(s.peers, address)
		}
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peers[address] = peer
	return peer
}

func (s *udpServer) accept() (*udpPeer, error) {
	select {
	case peer := <-s.unaccepted:
		return peer, nil
	case <-s.failed:
		return nil, s.err
	}
}

func (p *udpPeer) send(data []byte) error {
	_, err := p.server.socket.WriteToUDPAddrPort(data, p.address)
	return err
}

func (p *udpPeer) receive() ([]byte, error) {
	select {
	case data := <-p.queue:
		return data, nil
	case <-p.closed:
		return nil, net.ErrClosed
	case <-p.server.failed:
		return nil, p.server.err
	}
}

func (p *udpPeer) dropped() int { return dropped(p.server.socket) + int(p.overflow.Load()) }
