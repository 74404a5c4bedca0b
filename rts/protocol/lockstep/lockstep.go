// Package lockstep is the method of Age of Empires: every client holds the whole
// world and simulates it, and only orders are sent. It is cheap however many units
// there are, and it hides nothing from a cheater. A recording cannot be simulated, so
// there it relays the orders alone and its clients have no view.
//
// The server is the relay and keeps time. It opens a turn every 200 ms of game
// time, from tick 1. Each client answers at once with the orders given since its
// last answer, and a checksum of its world on the turn's tick. Some turns later
// (the delay) the server passes each player's orders to the others as it opens a
// turn, and some ticks after that (the lead) everyone applies them. Both numbers
// are chosen from the longest round trip. If an answer has not come by then, the
// world stalls. A wrong checksum ends the connection.
//
// Everything goes by TCP, each message after its length as a varint. The codes are
// those of [wire.Bits]. The type is in the lowest 2 bits of the first byte.
//
//	down  0 start   for each player, Golomb(0) how many units it has. For each unit, a
//	                flag for the kind of the one before or else Below, and Signed(1) x
//	                and y from that one's tile. A recording's players have none
//	      1 orders  4 bits for another player, and from the next byte some of its orders
//	                ([wire.OrderBatches]), for the turn that follows
//	      2 turn    Golomb(0) the tick intervals lost to stalls since the last turn.
//	                An empty message is a turn with none
//	      3 pace    before the first turn: Golomb(0) the delay, Golomb(0) the lead
//	up    0 start   Golomb(6) the round trip in milliseconds
//	      1 orders  as above, the player's own, for the answer that follows
//	      2 turn    the answer: 30 bits of checksum
package lockstep

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// Protocol returns the protocol.
func Protocol() rts.Protocol {
	return rts.Protocol{
		Name:       "lockstep",
		Summary:    "Age of Empires: all orders to all, in turns, with input delay and stalls; hides nothing",
		Channels:   rts.Stream,
		Needs:      rts.Privileges{StableIDs: true, AllOrders: true},
		Can:        rts.Abilities{AnyGame: true},
		NewServers: newServers,
		NewClient:  newClient,
		NewDecoder: newDecoder,
	}
}

// simulates reports whether clients can run the game.
func simulates(rules *rts.Rules) bool { return rules.Game != rts.ExternalGame }

// pace is how far ahead orders are scheduled.
type pace struct {
	delay int      // turns from opening one to needing its answers
	lead  rts.Tick // from opening a turn to applying the orders passed on with it
}

// paceFor allows for a round trip that grows by a quarter and 20 ms.
func paceFor(rules *rts.Rules, roundTrip time.Duration) pace {
	allowed := roundTrip*5/4 + 20*time.Millisecond
	return pace{int(allowed/rules.Time(turnTicks(rules))) + 1, rules.TickAt(allowed/2) + 1}
}

func turnTicks(rules *rts.Rules) rts.Tick { return max(rules.TickAt(turnTime), 1) }

// turnTick returns the tick on which a turn, counted from 0, is opened.
func turnTick(rules *rts.Rules, turn int) rts.Tick { return 1 + rts.Tick(turn)*turnTicks(rules) }
