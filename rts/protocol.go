package rts

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

// Channel is a way to reach the other end.
type Channel uint8

const (
	// Stream is TCP: reliable and in order, but split and joined anywhere.
	Stream Channel = 1 << iota
	// Datagram is UDP: whole packets, which may be lost, repeated or reordered.
	Datagram
)

// MaxDatagram is the largest UDP payload that fits a 1,500-byte MTU.
const MaxDatagram = 1472

// Direction is the way that a packet travels.
type Direction uint8

const (
	// Down is from the server to a client.
	Down Direction = iota
	// Up is from a client to the server.
	Up
)

// Never is the deadline of an end that waits for nothing.
const Never = time.Duration(math.MaxInt64)

// Privileges are what a protocol asks to know beyond its player's entitlement.
type Privileges struct {
	// StableIDs numbers enemies as their owner does, at every sighting. Outside a
	// [GridGame], both lists of a view then have match-wide IDs.
	StableIDs bool
	// AllOrders fills in [View.All] and [View.Opponent].
	AllOrders bool
}

// Abilities are what a protocol can do beyond carrying a [GridGame] exactly.
type Abilities struct {
	// AnyGame says that it carries fields, births, deaths and any number of players.
	AnyGame bool
	// Tolerance and SendRate say that it honours those parts of a [Fidelity].
	Tolerance, SendRate bool
}

// Protocol describes a protocol and makes its ends.
type Protocol struct {
	Name, Summary string
	// Channels is the set of channels that it uses.
	Channels Channel
	Needs    Privileges
	Can      Abilities

	NewServer func(Config, ServerPort) Server
	// NewServers replaces NewServer in a protocol whose server ends share what they
	// know. Its lists are by player. It requires [Privileges.AllOrders].
	NewServers func([]Config, []ServerPort) []Server
	NewClient  func(Config, ClientPort) Client
	// NewDecoder is optional. It is needed to read captures.
	NewDecoder func(Config) Decoder
}

// Check says why the protocol cannot carry a match, or not at that fidelity.
func (p Protocol) Check(rules *Rules, f Fidelity) error {
	switch {
	case rules.Game != GridGame && !p.Can.AnyGame:
		return fmt.Errorf("%s works only for units that move as in the thesis's game", p.Name)
	case f.Tolerance > 0 && !p.Can.Tolerance:
		return fmt.Errorf("%s has no tolerance: it sends exact values", p.Name)
	case f.SendRate > 0 && f.SendRate < rules.TickRate && !p.Can.SendRate:
		return fmt.Errorf("%s cannot send at a lower rate", p.Name)
	}
	return nil
}

// HasView reports whether a client can draw a match. One that is sent only orders
// cannot, unless it can simulate the game.
func (p Protocol) HasView(rules *Rules) bool { return !p.Needs.AllOrders || rules.Game != ExternalGame }

// Config is what an end is built with.
type Config struct {
	Rules  *Rules
	Player Player
	Fidelity
	// DatagramLimit is the largest datagram that the transport carries. Zero means
	// [MaxDatagram].
	DatagramLimit int
	// Timeout is how long a [Session] waits for a silent peer. Zero means [DefaultTimeout].
	Timeout time.Duration
	// Finder searches the rules' map. Whatever runs on one goroutine may share
	// one, and then no path is searched for twice.
	Finder *grid.Finder
	// RoundTrip is what the TCP handshake measured, for a client that has a
	// Stream. Otherwise it is zero.
	RoundTrip time.Duration
}

// DatagramSize returns the most bytes that an end may send in a datagram.
func (c Config) DatagramSize() int { return cmp.Or(c.DatagramLimit, MaxDatagram) }

// Sender takes an end's packets. Each call is one write or one datagram, and
// the data may be reused as soon as it returns.
type Sender interface {
	Send(ch Channel, data []byte)
}

// ServerPort is a server end's way out.
type ServerPort interface {
	Sender
	// Submit hands the game an order from the client, for the next tick. The
	// game keeps the order, and checks it.
	Submit(Order)
}

// ClientPort is a client end's way out.
type ClientPort interface {
	Sender
	// Sighted tells the game that the client has learnt of an enemy that it did
	// not hold, even if the enemy has since left sight.
	Sighted(UnitID)
}

// End is what both ends of a protocol do. Its methods are called from one
// goroutine at a time. Each now is on the end's own clock, which never runs
// backwards and says nothing of the other end's.
type End interface {
	// Receive takes a datagram or the next bytes of the stream, and does not
	// keep data. After an error a datagram is ignored, and a stream is over.
	Receive(now time.Duration, ch Channel, data []byte) error
	// Deadline is when the end next wants Wake, or [Never].
	Deadline() time.Duration
	// Wake does what was waiting for the deadline, and moves the deadline on.
	Wake(now time.Duration)
	// Settled reports that the end has nothing more to deliver or acknowledge.
	// What it has written to a Stream counts as delivered.
	Settled() bool
	// Finish says that the match is over: no more views or orders will come.
	// The end starts nothing new, and goes on until it is settled.
	Finish(now time.Duration)
}

// Server is the server's end of the connection to one player.
type Server interface {
	End
	// Show gives the view of each tick in turn, valid only during the call.
	// Tick 0 comes first, when the client is first heard from and before any
	// Receive. Tick 1 follows at some later time, once all ends are settled.
	// An end that is a [Session] may be shown any tick first, so a client can join late.
	Show(now time.Duration, view *View)
}

// Client is a player's end. With no Stream it must speak first, from Wake.
type Client interface {
	End
	// Order sends an order that the player has just given.
	Order(now time.Duration, order Order)
	// Draw fills in Own and Enemies with the best estimate of the server's
	// world at this instant. In a game without velocities, that world stands still
	// between ticks. Draw changes nothing that the client later does.
	Draw(now time.Duration, into *View)
}

// Exact is a client that rebuilds the server's views tick for tick.
type Exact interface {
	// ViewAt fills in Tick, Own and Enemies as they are on a tick, if nothing
	// more was sent up to then. The tick is not before the newest one received.
	// Like Draw, it changes nothing.
	ViewAt(tick Tick, into *View)
}

// Dated is a client that knows how new its information is.
type Dated interface {
	// Newest returns the latest tick whose update the client has applied, or −1.
	Newest() Tick
}

// Itemizer is a server end that accounts for its payload.
type Itemizer interface {
	// Spent returns the payload bytes sent after tick 0, by what they carried. A key
	// is a field's name or one of the Spent constants.
	Spent() map[string]float64
}

// What payload carries, beside fields.
const (
	SpentPositions = "positions"
	SpentSightings = "sightings" // units that appear, go, or change kind or owner
	SpentControl   = "control"   // headers, acknowledgements, checks and resends
)

// Adaptive is a server end that gives up some fidelity when its link is full.
type Adaptive interface {
	// Degraded reports whether the client was left outside the [Fidelity] asked for
	// on the tick last shown.
	Degraded() bool
}

// Leaky is a client that knows more than it draws.
type Leaky interface {
	// Maphack is Draw with every enemy that the client knows of.
	Maphack(now time.Duration, into *View)
}

// Pacer is a server end that can stall the world.
type Pacer interface {
	// Ready is asked when a tick is due, and may Submit that tick's orders. If
	// any end is not ready, the same tick is due again one interval later.
	Ready(now time.Duration, tick Tick) bool
}

// Looper is a server end that can disagree with its client about sight, and
// then has to announce an enemy again that never left.
type Looper interface {
	// RemovalLoops lists those announcements by their places, from 0, among the
	// messages that the end has sent.
	RemovalLoops() []int
}
