// Package node is the child processes of a run: the server, the clients,
// and the scorer that follows them.
//
// The parent talks to each in lines of JSON, over pipes that are no part of the
// measured wire. It sends a [Spec] first, with [Spec.Send], and then:
//
//	                   ← Loaded   the match is loaded, and a server listens
//	Connect, with an epoch →
//	                   ← Ready    set-up is sent and acknowledged
//	Start, with tick 0 →
//	                   ← Drained  the match is over and, if it could be, delivered
//	HangUp →
//	                   ← Closed   the log, on descriptor 3, is complete
//	end of input →                the process exits
//
// The time of tick 0 is on the machine's clock. It paces the players' scripts
// and lines up the logs; no protocol is ever told it.
//
// A scorer may be started before its match. It says Loaded, is told Played and
// perhaps MatchesOver, and says Scored.
//
// A live match has no script or length of its own. Between Start and Drained:
//
//	Give →                        a client is to make these clicks, at their times
//	Stop →                        the match has this length; no more clicks follow
//	Draw →             ← Drawn    what the node holds now, unless it is not playing
package node

import (
	"bufio"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/catalogue"
	"github.com/rtsmeasure/rtsmeasure/rts/transport"
	"github.com/rtsmeasure/rtsmeasure/scenarios"
)

// Command is the first argument with which rtsmeasure runs itself as a node.
const Command = "__node"

// Role is what a node does.
type Role string

// The roles.
const (
	Server Role = "server"
	Client Role = "client"
	Scorer Role = "scorer"
)

// Spec is everything that a node needs.
type Spec struct {
	Role     Role
	Player   rts.Player // of a client
	Protocol string
	// Match has no script but a client's own.
	Match   scenarios.Match
	Options match.Options
	// Live takes the clicks and the length from the parent, as the match goes.
	Live bool
	// Phase is how long before each of the server's ticks a client's clock passes a
	// whole number of ticks.
	Phase     time.Duration
	Server    netip.Addr
	Nagle     bool
	Transport transport.Kind
	// Identity is set if the transport encrypts.
	Identity Identity
	// Drain bounds the wait for late data, and Linger the wait for the close.
	Drain, Linger time.Duration
	Scoring       *Scoring
}

// As returns the spec for a role, with the scripts of only some players.
func (s Spec) As(role Role, scripted ...rts.Player) Spec {
	s.Role = role
	if whole := s.Match.Setup; whole != nil {
		s.Match.Setup = &rts.Setup{Rules: whole.Rules, Duration: whole.Duration, Units: whole.Units}
		for _, p := range scripted {
			s.Match.Setup.Scripts[p] = whole.Scripts[p]
		}
	}
	return s
}

// Send writes the spec as a node expects it.
func (s Spec) Send(w io.Writer) error { return gob.NewEncoder(w).Encode(s) }

// Stage is a point in a node's life.
type Stage string

// The stages, in turn. The parent announces some, and the node the others.
const (
	Loaded  Stage = "loaded"
	Connect Stage = "connect"
	Ready   Stage = "ready"
	Start   Stage = "start"
	Drained Stage = "drained"
	HangUp  Stage = "hang up"
	Closed  Stage = "closed"
	Scored  Stage = "scored"
	Failed  Stage = "failed"
)

// What a scorer is told, in turn.
const (
	// Played says that the capture and the logs are complete.
	Played Stage = "played"
	// MatchesOver says that it may use every core.
	MatchesOver Stage = "matches over"
)

// What is said during a live match.
const (
	Give  Stage = "give"
	Stop  Stage = "stop"
	Draw  Stage = "draw"
	Drawn Stage = "drawn"
)

// Signal is one line of the conversation.
type Signal struct {
	Stage Stage
	// Epoch goes with Connect, Zero with Start, and End with HangUp. Zero is a whole
	// number of ticks after Epoch.
	Epoch time.Time `json:",omitzero"`
	Zero  time.Time `json:",omitzero"`
	End   time.Time `json:",omitzero"`
	// Clicks go with Give, and Length with Stop.
	Clicks []rts.Click   `json:",omitzero"`
	Length time.Duration `json:",omitzero"`
	// World goes with a server's Drawn, and Client with a client's.
	World  []results.Dots       `json:",omitzero"`
	Client *results.ClientFrame `json:",omitzero"`
	// Unsettled and Undelivered go with Drained.
	Unsettled   bool `json:",omitzero"`
	Undelivered int  `json:",omitzero"`
	// Delays goes with Closed.
	Delays Delays `json:",omitzero"`
	// Scores goes with Scored.
	Scores *Scores `json:",omitzero"`
	// Error and NoSpace go with Failed.
	Error   string `json:",omitzero"`
	NoSpace bool   `json:",omitzero"`
}

// IsNoSpace reports whether an error means that the disk is full.
func IsNoSpace(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// node is what every role starts from.
type node struct {
	spec     Spec
	protocol catalogue.Entry
	source   match.Source
	log      io.Writer

	watchdog *watchdog
	alarm    *alarm
	signals  chan Signal
	// draw is set while a match is under way.
	draw atomic.Pointer[func() Signal]

	telling sync.Mutex
	out     *json.Encoder
}

// Main runs a node on the process's standard streams, and returns its exit
// status.
func Main() int {
	// A node has one processor, which a blocking read or write would keep from
	// the match until the runtime noticed. These fail only for a closed stream.
	_, _ = syscall.SetNonblock(syscall.Stdin, true), syscall.SetNonblock(syscall.Stdout, true)
	in, out := os.NewFile(uintptr(syscall.Stdin), "input"), os.NewFile(uintptr(syscall.Stdout), "output")
	n := &node{log: os.NewFile(3, "log"), signals: make(chan Signal), out: json.NewEncoder(out)}
	if err := n.run(in); err != nil {
		n.tell(Signal{Stage: Failed, Error: err.Error(), NoSpace: IsNoSpace(err)})
		return 1
	}
	return 0
}

func (n *node) run(input io.Reader) error {
	// Given a buffered reader, gob reads no further than its value.
	buffered := bufio.NewReader(input)
	if err := gob.NewDecoder(buffered).Decode(&n.spec); err != nil {
		return fmt.Errorf("reading the node's task: %w", err)
	}
	if err := n.load(); err != nil {
		return err
	}
	in := json.NewDecoder(buffered)
	// The context ends when the parent stops talking.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		defer cancel()
		for {
			var s Signal
			if in.Decode(&s) != nil {
				return
			}
			if s.Stage != Draw {
				n.signals <- s
			} else if draw := n.draw.Load(); draw != nil {
				n.tell((*draw)())
			}
		}
	}()
	switch n.spec.Role {
	case Server:
		return n.serve(ctx)
	case Client:
		return n.play(ctx)
	case Scorer:
		return n.score(ctx)
	}
	return fmt.Errorf("unknown role %q", n.spec.Role)
}

func (n *node) load() (err error) {
	n.source = n.spec.Match.Source()
	n.protocol, err = catalogue.Find(n.spec.Protocol)
	if err != nil {
		return err
	}
	n.alarm, err = newAlarm()
	return err
}

// tell writes to the parent. If that fails the parent is gone, and the end of
// input says so.
func (n *node) tell(s Signal) {
	n.telling.Lock()
	defer n.telling.Unlock()
	_ = n.out.Encode(s)
}

func (n *node) await(ctx context.Context, stage Stage) (Signal, error) {
	select {
	case s := <-n.signals:
		if s.Stage != stage {
			return s, fmt.Errorf("told %q in place of %q", s.Stage, stage)
		}
		return s, nil
	case <-ctx.Done():
		return Signal{}, ctx.Err()
	}
}
