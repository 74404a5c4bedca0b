// Package batched is the thesis's future work: split commands, gathered into one
// tick-stamped message, with the server deciding sight and a new ID at each
// sighting.
//
// Everything goes by TCP, each message after its length as a varint.
//
//	up    the orders given at one instant ([wire.OrderBatches])
//	down  a tick on which there is news: the ticks since the message before, what
//	      became of the client's orders, and what units did (package snapshot)
//
// Own units are sent on tick 0. From then on the client moves them itself, by the
// game's rule, from the tick on which each order was applied. So the protocol suits
// only the thesis's game. An enemy keeps its velocity until a message says otherwise.
package batched

import (
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/snapshot"
)

// Protocol returns the protocol.
func Protocol() rts.Protocol {
	stream := snapshot.Stream{Options: snapshot.Options{Orders: true}}
	return rts.Protocol{
		Name:       "batched",
		Summary:    "The thesis's future work: a tick's turns and stops in one compact TCP message",
		Channels:   rts.Stream,
		Can:        rts.Abilities{Tolerance: true, SendRate: true},
		NewServer:  stream.NewServer,
		NewClient:  stream.NewClient,
		NewDecoder: stream.NewDecoder,
	}
}
