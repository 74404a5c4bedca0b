// Package results is the results directory: what its files hold, and how they
// are written and read. A figure that was not measured is absent, never zero.
package results

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/netns/link"
)

// Format is the version of the files in a results directory.
const Format = 1

// Results is results.json.
type Results struct {
	Header
	Runs []Run `json:"runs"`
}

// Header says how a set of runs was made.
type Header struct {
	Format  int       `json:"format"`
	Version string    `json:"version"`
	Command []string  `json:"command"`
	Started time.Time `json:"started"`
	Host    Host      `json:"host"`
	TCP     TCP       `json:"tcp"`
	Suite   string    `json:"suite,omitempty"`
	// Catalogue is the protocols of the tool that makes the reports, whichever were
	// run. It fixes their order and colours there, and is not stored.
	Catalogue []string `json:"-"`
	// Planned is the number of runs in the plan, without reruns.
	Planned  int           `json:"planned"`
	Profiles link.Profiles `json:"profiles"`
	// Protocols describes the built-in protocols that were run.
	Protocols []Protocol `json:"protocols,omitempty"`
	// LeftOut lists the protocols that cannot carry a case, and so have no runs of it.
	LeftOut []LeftOut `json:"left_out,omitempty"`
}

// Protocol says in a few words what a protocol is.
type Protocol struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

// LeftOut is a protocol that was not run on a case.
type LeftOut struct {
	Case     string `json:"case"` // as [Case.Name] gives it
	Protocol string `json:"protocol"`
	// Reason follows the protocol's name in a sentence: "needs the built-in game".
	Reason string `json:"reason"`
}

// Host is the machine.
type Host struct {
	Kernel string `json:"kernel"`
	Arch   string `json:"arch"`
	CPUs   int    `json:"cpus"`
}

// TCP is the settings of TCP that change what it costs.
type TCP struct {
	Congestion string `json:"congestion"`
	// Nagle is absent where the measured program chooses.
	Nagle       *bool `json:"nagle,omitempty"`
	Autocorking bool  `json:"autocorking"`
}

// Case is what is played. Runs of one case and profile differ only in their
// protocol and seed.
type Case struct {
	// Scenario is "exec" for a user's own programs.
	Scenario string `json:"scenario"`
	// Digest changes with the text of the scenario's file and map, and Meaning only
	// with the match that they describe. Older results have no Meaning.
	Digest   string         `json:"scenario_digest,omitempty"`
	Meaning  string         `json:"scenario_meaning,omitempty"`
	Map      string         `json:"map,omitempty"` // the name of a map given by --map
	Params   map[string]int `json:"params"`
	TickRate int            `json:"tick_rate,omitempty"`
	// Duration is the planned length in seconds, if there is one.
	Duration float64 `json:"duration,omitempty"`
	Settings
}

// Settings trade accuracy or privacy for bytes, so bytes are compared only where
// they are equal. The zero value is the default: exact, every tick, unencrypted.
type Settings struct {
	// Tolerance is how many tiles a client's positions may be from the truth.
	Tolerance float64 `json:"tolerance,omitempty"`
	// SendRate is the most updates a second. Zero is the tick rate.
	SendRate int `json:"send_rate,omitempty"`
	// Transport is "plain", "tls" or "quic". Empty is plain.
	Transport string `json:"transport,omitempty"`
}

// Run is one attempt at one match.
type Run struct {
	Case
	// Protocol is the build's --name for a user's own programs.
	Protocol string `json:"protocol"`
	// Build marks a user's own programs, whatever scenario they were given.
	Build bool `json:"build,omitempty"`
	// Privileges are what the protocol asked to know beyond what a player may.
	Privileges []string `json:"privileges,omitempty"`

	Profile string       `json:"profile"`
	Link    link.Backend `json:"link"`
	Repeat  int          `json:"repeat"`  // from 1
	Attempt int          `json:"attempt"` // from 1; above that, the rerun of an invalid run
	Seed    uint64       `json:"seed"`
	Valid   bool         `json:"valid"`
	// Reason says why the run is invalid.
	Reason string `json:"reason,omitempty"`
	// Seconds is the length of the match, without the drain.
	Seconds float64 `json:"seconds,omitempty"`
	// Absent is how many of those seconds a user's client was out of the match, on
	// average: it had not yet sent anything, or had left before the others.
	Absent float64 `json:"absent_seconds,omitempty"`
	// Pcap and Replay are relative to the directory, with forward slashes.
	Pcap   string `json:"pcap,omitempty"`
	Replay string `json:"replay,omitempty"`
	// Recording is the scenario file of the match that a user's server logged.
	Recording string `json:"recording,omitempty"`
	// Notes say what was assumed in reading that log.
	Notes []string `json:"notes,omitempty"`

	// Traffic is nil only in a run that failed.
	*Traffic
	// UpSent is what the clients sent in the match, before the link lost, held or
	// duplicated any of it. Up is what reached the server.
	UpSent *Sent `json:"up_sent,omitempty"`
	// Players has each player's share of the traffic, and its own view.
	Players []Player `json:"players,omitempty"`
	// Spent is the payload down, in bytes, by what it carries: each field,
	// "positions", "sightings" and "control".
	Spent map[string]float64 `json:"spent,omitempty"`
	// Saturated says that a link was offered more than it could carry, even if the
	// backlog cleared in the drain. Overload says where.
	Saturated bool      `json:"saturated,omitempty"`
	Overload  *Overload `json:"overload,omitempty"`
	// Stalled says that data was still undelivered after the drain, although the
	// links had room for it. The run's bytes are then fewer than it needs.
	Stalled bool `json:"stalled,omitempty"`
	// Undelivered is the bytes that TCP still held after the drain.
	Undelivered uint64      `json:"undelivered_bytes,omitempty"`
	Thesis      *Thesis     `json:"thesis,omitempty"`
	View        *View       `json:"view,omitempty"`
	Timing      *Timing     `json:"timing,omitempty"`
	Achieved    *link.Stats `json:"achieved,omitempty"`
}

// PlayedSeconds is how long the average client played. Rates are over it.
func (r *Run) PlayedSeconds() float64 { return r.Seconds - r.Absent }

// LastLines comes between a command's failure and the end of its output, in a
// run's Reason.
const LastLines = "; its last lines were:\n"

// The privileges of a protocol.
const (
	StableIDs = "stable-ids"
	AllOrders = "all-orders"
)

// Traffic is the capture's frames. Down, Up and Setup add up to it exactly.
type Traffic struct {
	Down  capture.Split `json:"down"`
	Up    capture.Split `json:"up"`
	Setup capture.Split `json:"setup"`
	Rate  Rate          `json:"rate"`
}

// Sent counts frames as they left their sender.
type Sent struct {
	Packets uint64 `json:"packets"`
	Bytes   uint64 `json:"bytes"`
}

// Overload is the link that was furthest over its capacity.
type Overload struct {
	Direction string `json:"direction"` // "down" or "up"
	Player    int    `json:"player"`    // from 1
	// Offered is the bytes that were sent into the link, and Capacity those that it
	// could carry during the match. Capacity is absent where only a queue was full.
	Offered  uint64 `json:"offered"`
	Capacity uint64 `json:"capacity,omitempty"`
}

// Player is one client's part of a run.
type Player struct {
	Player int           `json:"player"` // from 1
	Down   capture.Split `json:"down"`
	Up     capture.Split `json:"up"`
	UpSent *Sent         `json:"up_sent,omitempty"`
	// PeakDown is the wire bytes sent to the player in its busiest second.
	PeakDown uint64 `json:"peak_down,omitempty"`
	View     *View  `json:"view,omitempty"`
}

// Rate is the match's wire bytes in steps of time from its start, through the
// drain.
type Rate struct {
	StepSeconds float64  `json:"step_seconds"`
	Down        []uint64 `json:"down"`
	Up          []uint64 `json:"up"`
}

// Thesis is the thesis's way of counting: each message down, from the initial
// view on, plus 20 bytes for TCP or 8 for UDP.
type Thesis struct {
	Messages          uint64 `json:"messages"`
	Bytes             uint64 `json:"bytes"`
	BytesWithoutLoops uint64 `json:"bytes_without_loops"`
	// RemovalLoops counts the times that an enemy was announced again only
	// because the client reported it gone. It is absent for protocols in which
	// the server alone decides sight.
	RemovalLoops *int `json:"removal_loops,omitempty"`
}

// View compares what the clients drew with what they were entitled to. Shares
// are from 0 to 1.
type View struct {
	ErrorMean *float64 `json:"error_mean,omitempty"` // tiles
	Missing   float64  `json:"missing"`
	Ghost     float64  `json:"ghost"`

	// EnemyTicks counts the unit-ticks of others' units that players were entitled to.
	EnemyTicks int `json:"enemy_ticks,omitempty"`

	Sightings  int      `json:"sightings"`
	RevealP50  *float64 `json:"reveal_ms_p50,omitempty"`
	RevealP99  *float64 `json:"reveal_ms_p99,omitempty"`
	Unrevealed *float64 `json:"unrevealed,omitempty"` // the share of sightings that never arrived

	Orders    int      `json:"orders"`
	OrderP50  *float64 `json:"order_ms_p50,omitempty"`
	OrderP99  *float64 `json:"order_ms_p99,omitempty"`
	Unapplied int      `json:"orders_unapplied"` // given, but not applied by the last tick

	// ExactAtEnd says whether both clients held the last tick's view exactly
	// after the drain. It is absent for protocols that know nothing of ticks.
	ExactAtEnd *bool `json:"exact_at_end,omitempty"`
	// WithinTolerance says whether every tick that a client received was within the
	// run's tolerance, fields included.
	WithinTolerance *bool `json:"within_tolerance,omitempty"`
	// Degraded is the share of ticks on which a protocol chose to leave its client
	// outside the tolerance, to fit its link. WithinTolerance is then false if another
	// tick was outside too, and otherwise absent.
	Degraded float64 `json:"degraded,omitempty"`
	// StaleFields is the share of entitled field values that a client had wrong.
	StaleFields *float64 `json:"stale_fields,omitempty"`
	// LoggedFields names the fields that a user's clients logged. Only they are scored.
	LoggedFields []string `json:"logged_fields,omitempty"`
	// AgeP50 and AgeP99 are how old the newest server state that a client held was.
	AgeP50 *float64 `json:"age_ms_p50,omitempty"`
	AgeP99 *float64 `json:"age_ms_p99,omitempty"`
	// Hidden is the share of hidden unit-ticks that a client tracked, more than a
	// second after it last had a right to them. FirstLeak is the first of them.
	Hidden    *float64 `json:"hidden,omitempty"`
	FirstLeak *Leak    `json:"first_leak,omitempty"`
	// Recovery is the time from the end of the longest outage until the view was as
	// good as before it. Unrecovered says that it never was.
	Recovery    *float64 `json:"recovery_ms,omitempty"`
	Unrecovered bool     `json:"unrecovered,omitempty"`
}

// Leak is a hidden unit that a client tracked.
type Leak struct {
	Player int     `json:"player"` // from 1
	Unit   string  `json:"unit"`   // the match's ID
	At     float64 `json:"at"`     // seconds after tick 0
}

// Timing is how well the server kept time.
type Timing struct {
	TickLateP50 float64 `json:"tick_late_ms_p50"`
	TickLateP99 float64 `json:"tick_late_ms_p99"`
	TickLateMax float64 `json:"tick_late_ms_max"`
	// ClientLateP99 is how late the worst client was run, and PauseMax the longest
	// that the server or a client was not run at all.
	ClientLateP99 float64 `json:"client_late_ms_p99,omitempty"`
	PauseMax      float64 `json:"pause_ms_max,omitempty"`
	// Stalls counts tick intervals in which the protocol held the world still.
	Stalls int `json:"stalls"`
	// Jobs is the most runs that were allowed side by side with this one.
	Jobs int `json:"jobs"`
}
