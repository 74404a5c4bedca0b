// Package match joins a protocol's ends to the game, and logs what happens so
// that a match can be replayed and scored afterwards. It does no I/O of its
// own: sockets and virtual time drive the same [Host] and [Guest].
//
// On the server, [Host.Join] shows tick 0 to each player, [Host.Tick] is called
// once in every tick interval, and [Host.Finish] ends the match. [Host.Log] then
// holds enough to rebuild the world.
//
// On a client, a Guest stands in for the protocol's end and logs each call. A
// [Replay] takes a new client through that log, and [Replay.Until] stops it at
// any instant to be asked what it would draw.
package match

import (
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/sim"
)

// Slot is one tick interval on the server. Slot n, from 0, is due n+1 intervals
// after tick 0, and holds tick n+1 unless there have been stalls.
type Slot struct {
	Stalled bool                     `json:"stalled,omitzero"`
	Orders  [rts.Players][]rts.Order `json:"orders,omitzero"`
}

// HostLog is enough to rebuild the server's world from a Setup.
type HostLog struct {
	Slots []Slot `json:"slots"`
	// Rejected counts orders that the game refused.
	Rejected int `json:"rejected"`
	// RemovalLoops is what [rts.Looper] ends report, and nil for others.
	RemovalLoops *[rts.Players][]int `json:"removal_loops,omitempty"`
}

// Host is the server's side of a match: the world and an end for each player.
type Host struct {
	World *sim.World
	Ends  [rts.Players]rts.Server

	observers [rts.Players]*sim.Observer
	views     [rts.Players]*rts.View
	log       HostLog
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

// NewHost returns a host at tick 0. It does not read the setup's scripts.
func NewHost(protocol rts.Protocol, setup *rts.Setup, senders [rts.Players]rts.Sender) *Host {
	finder := grid.NewFinder(setup.Rules.Map)
	h := &Host{World: sim.New(&setup.Rules, finder, setup.Units)}
	h.log.Slots = make([]Slot, 0, setup.Rules.TickAt(setup.Duration))
	var configs [rts.Players]rts.Config
	var ports [rts.Players]rts.ServerPort
	for p := range rts.Players {
		h.observers[p] = h.World.Observer(p, protocol.Needs)
		h.views[p] = h.observers[p].Look()
		configs[p] = rts.Config{Rules: &setup.Rules, Player: p, Finder: finder}
		ports[p] = serverPort{senders[p], h, p}
	}
	if protocol.NewServers != nil && protocol.Needs.AllOrders {
		h.Ends = protocol.NewServers(configs, ports)
		return h
	}
	for p := range rts.Players {
		h.Ends[p] = protocol.NewServer(configs[p], ports[p])
	}
	return h
}

// Join shows tick 0 to a player's end, when its client is first heard from.
func (h *Host) Join(now time.Duration, p rts.Player) { h.Ends[p].Show(now, h.views[p]) }

// View returns what a player is entitled to on the present tick.
func (h *Host) View(p rts.Player) *rts.View { return h.views[p] }

// Tick fills the next slot: it steps the world and shows it to both ends,
// unless one of them stalls it.
func (h *Host) Tick(now time.Duration) {
	var slot Slot
	for _, end := range h.Ends {
		if pacer, ok := end.(rts.Pacer); ok && !pacer.Ready(now, h.World.Tick()+1) {
			slot.Stalled = true
		}
	}
	if !slot.Stalled {
		h.World.Step()
		for p := range rts.Players {
			if applied := h.World.Applied(p); len(applied) > 0 {
				slot.Orders[p] = slices.Clone(applied)
			}
			h.views[p] = h.observers[p].Look()
			h.Ends[p].Show(now, h.views[p])
		}
	}
	h.log.Slots = append(h.log.Slots, slot)
}

// Finish tells both ends that the match is over.
func (h *Host) Finish(now time.Duration) {
	for _, end := range h.Ends {
		end.Finish(now)
	}
}

// Log returns the log so far.
func (h *Host) Log() HostLog {
	log := h.log
	for p, end := range h.Ends {
		if looper, ok := end.(rts.Looper); ok {
			if log.RemovalLoops == nil {
				log.RemovalLoops = new([rts.Players][]int)
			}
			log.RemovalLoops[p] = looper.RemovalLoops()
		}
	}
	return log
}
