package score

import (
	"slices"

	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
)

// What the thesis adds to each message for its transport header.
const (
	thesisTCPHeader = 20
	thesisUDPHeader = 8
)

// ThesisCounter counts a server's messages as the thesis does. The zero ThesisCounter has none.
type ThesisCounter struct {
	// sizes are by player, in the order of sending.
	sizes [rts.MaxPlayers][]uint32
}

// Add takes the next message that was sent to a player.
func (c *ThesisCounter) Add(p rts.Player, ch rts.Channel, message rts.Message) {
	header := thesisTCPHeader
	if ch == rts.Datagram {
		header = thesisUDPHeader
	}
	c.sizes[p] = append(c.sizes[p], uint32(message.Size+header))
}

// Count returns the totals, given which of each player's messages were in removal
// loops. Those are nil for a protocol that cannot have any.
func (c *ThesisCounter) Count(loops [][]int) (count results.Thesis) {
	if loops != nil {
		count.RemovalLoops = new(len(slices.Concat(loops...)))
	}
	for p, sizes := range c.sizes {
		for n, size := range sizes {
			count.Messages++
			count.Bytes += uint64(size)
			inLoop := false
			if loops != nil {
				_, inLoop = slices.BinarySearch(loops[p], n)
			}
			if !inLoop {
				count.BytesWithoutLoops += uint64(size)
			}
		}
	}
	return count
}
