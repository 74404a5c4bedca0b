package testbed

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/internal/schedule"
	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// Addresses are those of a testbed's hosts.
type Addresses struct {
	Server  netip.Addr
	Clients []netip.Addr
}

// Addresses returns those of the server and the clients.
func (b *Testbed) Addresses() Addresses {
	a := Addresses{Server: b.Server().Addr}
	for i := range b.uplinks {
		a.Clients = append(a.Clients, b.Client(i).Addr)
	}
	return a
}

// Capture is what is left of a testbed once it has been stopped.
type Capture struct {
	Addresses
	// Counted is what the server's interface counted.
	Counted capture.Totals

	uplinks []uplink
}

// Notes say what the capture is of, for someone who has only the file.
func (a Addresses) Notes(r *schedule.Run, clientName func(i int) string) capture.Notes {
	scenario := r.Name()
	if r.TickRate > 0 {
		scenario += fmt.Sprintf(", %d ticks a second", r.TickRate)
	}
	notes := capture.Notes{
		Application: "rtsmeasure " + r.Plan.Version,
		Comment: fmt.Sprintf("scenario %s; protocol %s; profile %s (%s) by %s; seed %d; captured on the server's interface",
			scenario, r.Protocol, r.Profile.Name, r.Profile, r.Backend, r.Seed),
		Hosts: []capture.Host{{Addr: a.Server, Name: "server"}},
	}
	for i, addr := range a.Clients {
		notes.Hosts = append(notes.Hosts, capture.Host{Addr: addr, Name: clientName(i)})
	}
	return notes
}

// Record fills in a run's traffic from its ledger, and says whether a link was over
// its capacity in a match of some length.
func (c Capture) Record(r *schedule.Run, traffic results.Traffic, clients []score.Client, length time.Duration) {
	record := &r.Record
	record.Traffic, record.UpSent = &traffic, &results.Sent{}
	for i, client := range clients {
		sent := c.uplinks[i].sent
		record.UpSent.Packets += sent.Packets
		record.UpSent.Bytes += sent.Bytes
		record.Players = append(record.Players, results.Player{Player: i + 1, Down: client.Down, Up: client.Up, UpSent: &sent, PeakDown: client.PeakDown})
	}
	record.Overload = worstOverload(r, clients, c.uplinks, length)
	record.Saturated = record.Overload != nil
	// Data that is undelivered for want of capacity has that as its cause.
	record.Stalled = record.Stalled && !record.Saturated
}

// Judge holds a run's figures to the interface's own count, and its links to
// their profile.
func (c Capture) Judge(record *results.Run) error {
	sum := record.Setup
	sum.Add(record.Down)
	sum.Add(record.Up)
	if sum.Packets != c.Counted.Packets || sum.Bytes != c.Counted.Bytes {
		return schedule.Invalidf("the figures add up to %d frames and %d bytes, but the interface counted %d and %d",
			sum.Packets, sum.Bytes, c.Counted.Packets, c.Counted.Bytes)
	}
	if reason := record.Achieved.Fault(); reason != "" {
		return schedule.Invalidf("%s", reason)
	}
	return nil
}
