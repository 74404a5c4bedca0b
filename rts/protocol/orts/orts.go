// Package orts is the method of Buro's ORTS: each tick's view as a difference
// from the last, through one running deflate stream.
//
// Everything goes by TCP, each message after its length as a varint. The codes
// are those of [wire.Bits], so bit 0 is the lowest of the first byte.
//
//	up    the orders given at one instant ([wire.OrderBatches])
//	down  a tick on which there is news, in whichever form is shorter:
//	        bit 0 is 1  plain: after that bit, the difference from the message before
//	                    (package snapshot), which starts with the ticks since then
//	        bit 0 is 0  the plain message deflated, up to a sync flush, less the
//	                    00 00 ff ff that always ends one
//
// Every plain message enters deflate's history, whichever form was sent. A flush
// costs about two bytes and the difference is already tight, so deflate wins only
// where the game repeats itself.
//
// The client simulates nothing: every unit, own or enemy, keeps its velocity until
// a message says otherwise. Any sequence of views is reproduced exactly.
package orts

import (
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/snapshot"
)

// Protocol returns the protocol.
func Protocol() rts.Protocol {
	stream := snapshot.Stream{NewCompressor: func() snapshot.Compressor { return &compressor{} }}
	return rts.Protocol{
		Name:       "orts",
		Summary:    "ORTS: each tick's view as a difference from the last, deflated, over TCP",
		Channels:   rts.Stream,
		Can:        rts.Abilities{AnyGame: true, Tolerance: true, SendRate: true},
		NewServer:  stream.NewServer,
		NewClient:  stream.NewClient,
		NewDecoder: stream.NewDecoder,
	}
}
