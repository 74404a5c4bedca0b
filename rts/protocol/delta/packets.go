// Package delta is the industry's way, as in Quake III: bit-packed snapshots over
// UDP, each a difference from the last one that the client has acknowledged, with
// velocity as the predictor.
//
// The codes are those of [wire.Bits]. Read as a little-endian 16-bit number, the
// start of every packet has its type in bits 0–1 and a number in bits 2–13.
//
//	down  0 snapshot  its sequence number, from 1, modulo 4,096
//	                    flag        a receipt follows: Golomb(7), as below
//	                    Golomb(0)   how many snapshots lie between it and its base
//	                    Golomb(0)   the window, less 1
//	                    the difference from the base ([wire.Difference]); snapshot 0
//	                    is empty and on tick 0
//	      1 fragment  the sequence number of a snapshot too large for a datagram
//	                    Golomb(0)   the number of fragments
//	                    Below       which this is
//	                    from the next byte, that part of the snapshot's packet
//	      2 receipt   0
//	                    Golomb(7)   how many bytes of orders have come
//	      3 welcome   the number of the hello that it answers
//	up    0 ack       the sequence number of the newest snapshot that the client keeps
//	                    bits 14–15  how long it held the ack back, in halves of the
//	                                longest hold; 3 if it has sent this ack before
//	      1 orders    the same as an ack, and then
//	                    Golomb(7)   an offset into a [wire.OrderStream]
//	                    from the next byte, the stream from there
//	      2 hello     a count of attempts, modulo 64
//
// The server sends a snapshot on each tick that the one before does not predict.
// Each holds all the news since its base, so it repairs any loss before it. If
// there is no more news and no ack comes in time, the server sends another. Once
// an unchanging view is acknowledged, both ends are silent.
//
// If round trips grow, the link is saturated, and the server skips ticks so as to
// keep only as many bytes on their way as the link has been carrying. If acks stop,
// it makes no more snapshots and repeats its last, whose fragments the client can
// collect over several tries. The next ack brings a fresh one. This bounds the
// memory of both ends and the queue on the link.
//
// The client simulates nothing, and any sequence of views is reproduced exactly.
package delta

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// Protocol returns the protocol.
func Protocol() rts.Protocol {
	return rts.Protocol{
		Name:       "delta",
		Summary:    "The industry's way: bit-packed UDP snapshots against the last acknowledged one",
		Channels:   rts.Datagram,
		NewServer:  newServer,
		NewClient:  newClient,
		NewDecoder: newDecoder,
	}
}

type packetType uint32

const (
	snapshotPacket packetType = iota
	fragmentPacket
	receiptPacket
	welcomePacket
)

const (
	ackPacket packetType = iota
	ordersPacket
	helloPacket
)

const (
	typeBits   = 2
	numberBits = 12
	holdBits   = 2
	// offsetOrder is the Golomb order of a place in the stream of orders.
	offsetOrder = 7

	// maxInFlight is the most unacknowledged snapshots. It is far enough below
	// 2^numberBits that a late packet is not taken for a new one.
	maxInFlight = 512
	// maxWindow is the most ticks back that a change of course is dated.
	maxWindow    = 32
	fragmentSize = rts.MaxDatagram - 8
	maxFragments = wire.MaxFrame / fragmentSize

	// longestHold is how long a client waits for another snapshot to share an ack.
	longestHold = 70 * time.Millisecond
	holdUnit    = longestHold / 2
	repeatedAck = 1<<holdBits - 1
)

// head starts every packet.
type head struct {
	packetType
	number int
}

func (h head) code(b *wire.Bits) head {
	return head{packetType(b.Fixed(uint32(h.packetType), typeBits)), int(b.Fixed(uint32(h.number), numberBits))}
}

// sequence returns the sequence number with the head's low bits that is nearest
// to a known one.
func (h head) sequence(near int) int {
	const unused = 32 - numberBits
	return near + int(int32(h.number-near)<<unused>>unused)
}

// preamble is what a snapshot has between its head and its difference.
type preamble struct {
	hasReceipt bool
	receipt    uint32
	skipped    int
	window     int
}

func (p preamble) code(b *wire.Bits) preamble {
	if p.hasReceipt = b.Flag(p.hasReceipt); p.hasReceipt {
		p.receipt = b.Golomb(p.receipt, offsetOrder)
	}
	p.skipped = b.Count(p.skipped, 0, maxInFlight)
	p.window = 1 + b.Count(p.window-1, 0, maxWindow-1)
	return p
}

type fragment struct {
	index, count int
	data         []byte
}

func (f fragment) code(b *wire.Bits) fragment {
	f.count = b.Count(f.count, 0, maxFragments)
	f.index = b.Below(f.index, max(f.count, 1))
	f.data = b.Rest(f.data)
	return f
}

// upPacket is any packet from a client.
type upPacket struct {
	head
	hold   int
	offset uint32
	orders []byte
}

func (p upPacket) code(b *wire.Bits) upPacket {
	p.head = p.head.code(b)
	p.hold = int(b.Fixed(uint32(p.hold), holdBits))
	switch p.packetType {
	case ordersPacket:
		p.offset = b.Golomb(p.offset, offsetOrder)
		p.orders = b.Rest(p.orders)
	case ackPacket, helloPacket:
	default:
		b.Fail(errUnknownType)
	}
	return p
}
