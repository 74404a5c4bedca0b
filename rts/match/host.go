// Package match joins a protocol's ends to a game, and logs what happens so that a
// match can be replayed and scored afterwards. It does no I/O of its own: sockets
// and virtual time drive the same [Host] and [RecordingClient].
//
// A match comes from a [Source]. On the server, [Host.Join] shows tick 0 to each
// player, [Host.Tick] is called once in every tick interval, and [Host.Finish] ends
// the match. [Host.Log] then holds enough to rebuild the [World].
//
// On a client, a RecordingClient stands in for the protocol's end and logs each
// call. A [Replay] takes a new client through that log, and [Replay.Until] stops it
// at any instant to be asked what it would draw.
package match

import (
	"fmt"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

// Slot is one tick interval on the server. Slot n, from 0, is due n+1 intervals
// after tick 0, and holds tick n+1 unless there have been stalls.
type Slot struct {
	Stalled bool `json:"stalled,omitzero"`
	// Orders are by player, as they were given. They are nil if nobody gave any.
	Orders [][]rts.Order `json:"orders,omitzero"`
	// Degraded has the players whose [rts.Adaptive] ends left them outside the
	// fidelity asked for.
	Degraded rts.PlayerSet `json:"degraded,omitzero"`
}

// OrdersOf returns the orders of one player.
func (s Slot) OrdersOf(p rts.Player) []rts.Order {
	if int(p) >= len(s.Orders) {
		return nil
	}
	return s.Orders[p]
}

// HostLog is enough to rebuild the server's world from a Source.
type HostLog struct {
	Slots []Slot `json:"slots"`
	// Rejected counts orders that the game refused.
	Rejected int `json:"rejected"`
	// RemovalLoops and Spent are by player: what [rts.Looper] and [rts.Itemizer] ends
	// report. They are nil for other ends.
	RemovalLoops [][]int              `json:"removal_loops,omitempty"`
	Spent        []map[string]float64 `json:"spent,omitempty"`
}

// Options are the settings of a match that both ends must agree on.
type Options struct {
	rts.Fidelity
	// DatagramLimit is as in [rts.Config].
	DatagramLimit int
}

// Config returns what a player's ends are built with.
func (o Options) Config(rules *rts.Rules, p rts.Player, finder *grid.Finder) rts.Config {
	return rts.Config{Rules: rules, Player: p, Fidelity: o.Fidelity, DatagramLimit: o.DatagramLimit, Finder: finder}
}

// Host is the server's side of a match: the world and an end for each player.
type Host struct {
	World *World
	Ends  []rts.Server

	log HostLog
}

type serverPort struct {
	rts.Sender
	host   *Host
	player rts.Player
}

func (p serverPort) Submit(order rts.Order) {
	if p.host.World.Submit(p.player, order) != nil {
		p.host.log.Rejected++
	}
}

// NewHost returns a host at tick 0, given a sender for each player. It refuses a
// match that the protocol cannot carry. The caller closes its World.
func NewHost(protocol rts.Protocol, source Source, options Options, senders []rts.Sender) (*Host, error) {
	rules := source.Rules()
	if len(senders) != int(rules.Players()) {
		return nil, fmt.Errorf("%d connections for %d players", len(senders), rules.Players())
	}
	if err := protocol.Check(rules, options.Fidelity); err != nil {
		return nil, err
	}
	world, err := NewWorld(source, protocol.Needs)
	if err != nil {
		return nil, err
	}
	h := &Host{World: world}
	h.log.Slots = make([]Slot, 0, rules.TickAt(source.Duration()))
	finder := grid.NewFinder(rules.Map)
	var configs []rts.Config
	var ports []rts.ServerPort
	for p := range rules.Players() {
		configs = append(configs, options.Config(rules, p, finder))
		ports = append(ports, serverPort{senders[p], h, p})
	}
	if protocol.NewServers != nil && protocol.Needs.AllOrders {
		h.Ends = protocol.NewServers(configs, ports)
		return h, nil
	}
	for p := range configs {
		h.Ends = append(h.Ends, protocol.NewServer(configs[p], ports[p]))
	}
	return h, nil
}

// Join shows tick 0 to a player's end, when its client is first heard from.
func (h *Host) Join(now time.Duration, p rts.Player) { h.Ends[p].Show(now, h.View(p)) }

// View returns what a player is entitled to on the present tick.
func (h *Host) View(p rts.Player) *rts.View { return h.World.View(p) }

// Tick fills the next slot: it steps the world and shows it to every end, unless
// one of them stalls it. An error is the source's, and ends the match.
func (h *Host) Tick(now time.Duration) error {
	var slot Slot
	for _, end := range h.Ends {
		if pacer, ok := end.(rts.Pacer); ok && !pacer.Ready(now, h.World.Tick()+1) {
			slot.Stalled = true
		}
	}
	if !slot.Stalled {
		if err := h.World.Step(); err != nil {
			return err
		}
		for p := range rts.Player(len(h.Ends)) {
			h.show(now, p, &slot)
		}
	}
	h.log.Slots = append(h.log.Slots, slot)
	return nil
}

func (h *Host) show(now time.Duration, p rts.Player, slot *Slot) {
	if applied := h.World.Applied(p); len(applied) > 0 {
		if slot.Orders == nil {
			slot.Orders = make([][]rts.Order, len(h.Ends))
		}
		slot.Orders[p] = slices.Clone(applied)
	}
	h.Ends[p].Show(now, h.View(p))
	if adaptive, ok := h.Ends[p].(rts.Adaptive); ok && adaptive.Degraded() {
		slot.Degraded = slot.Degraded.With(p)
	}
}

// Finish tells every end that the match is over.
func (h *Host) Finish(now time.Duration) {
	for _, end := range h.Ends {
		end.Finish(now)
	}
}

// LastSlot returns the slot that was filled last, or the zero Slot before the first.
func (h *Host) LastSlot() Slot {
	if len(h.log.Slots) == 0 {
		return Slot{}
	}
	return h.log.Slots[len(h.log.Slots)-1]
}

// Log returns the log so far.
func (h *Host) Log() HostLog {
	log := h.log
	for _, end := range h.Ends {
		if looper, ok := end.(rts.Looper); ok {
			log.RemovalLoops = append(log.RemovalLoops, looper.RemovalLoops())
		}
		if itemizer, ok := end.(rts.Itemizer); ok {
			log.Spent = append(log.Spent, itemizer.Spent())
		}
	}
	return log
}
