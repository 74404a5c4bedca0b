// Package audit finds out what a protocol tells a player beyond what the player
// is entitled to: its own units and orders, and the type, owner, position, velocity
// and public fields of each unit that its team sees.
//
// [Run] plays pairs of twin matches in virtual time, through the real
// simulation and from the handshake on. The twins are the same in all that one
// player is entitled to, and differ in one [Kind] of hidden thing. Whatever the
// server sends that player must then be the same in bytes, sizes and send
// times. A difference is a leak, whether or not the protocol's own client makes
// use of it.
//
// The audit makes its own worlds and needs nothing but the protocol:
//
//	report, err := audit.Run(ctx, myProtocol, audit.Options{})
//	if err != nil {
//		t.Fatal(err)
//	}
//	if leaks := report.Unexplained(); len(leaks) > 0 {
//		t.Errorf("leaks %v: %v", leaks, report.Findings)
//	}
//
// The protocol must do the same when it is given the same, so fix any random
// keys or nonces for the audit. A leak that is found is certain. A clean report
// is evidence and not proof: it covers the worlds that were played.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// Kind is a kind of hidden thing.
type Kind string

const (
	// Position is where hidden units are, and what they do.
	Position Kind = "position"
	// Count is how many units of each type exist.
	Count Kind = "count"
	// Destination is where an enemy in sight is going, until its movement shows it.
	Destination Kind = "destination"
	// Identity is whether a unit was seen before, or its place in creation order.
	Identity Kind = "identity"
	// Births is which units are made out of sight, and when.
	Births Kind = "births"
	// Deaths is which units die out of sight.
	Deaths Kind = "deaths"
	// Damage is how much health hidden units have lost.
	Damage Kind = "damage"
	// Private is the private fields of other players' units in sight.
	Private Kind = "private"
)

// Kinds returns the kinds, in the order of a report's findings.
func Kinds() []Kind {
	return []Kind{Position, Count, Destination, Identity, Births, Deaths, Damage, Private}
}

// ExplainedBy reports whether a protocol's privileges openly ask to know this kind of
// thing. Stable IDs count up, so where units are made they also show how many there are.
func (k Kind) ExplainedBy(protocol rts.Protocol) bool {
	byIDs := k == Identity || protocol.Can.AnyGame && (k == Births || k == Count)
	return protocol.Needs.AllOrders || protocol.Needs.StableIDs && byIDs
}

// Numbers of pairs for each kind.
const (
	// MinTwins plays each of a kind's cases once.
	MinTwins = casesPerKind
	// DefaultTwins plays each kind twice on every link, in both games and at both fidelities.
	DefaultTwins = 2 * combinations
	MaxTwins     = 100_000
)

// attempts is how many worlds are tried for one pair before the audit gives up.
const attempts = 8

// ErrInconclusive is wrapped by the error of an audit that can say neither that
// a protocol leaks nor that it does not.
var ErrInconclusive = errors.New("the audit is inconclusive")

// Options set the size of an audit. The zero value is a full one.
type Options struct {
	// Seed chooses the worlds and the links' losses, alike for every protocol.
	Seed uint64
	// Twins is the number of pairs for each kind; zero means [DefaultTwins].
	Twins int
	// Parallel is how many kinds are audited at once. The report is the same, but the
	// protocol must be able to play several matches at a time. Below 2, every match is
	// played on the calling goroutine.
	Parallel int
}

// Report is what an audit found out about one protocol.
type Report struct {
	Name string `json:"name"`
	// Leaks are the kinds that some pair gave away.
	Leaks []Kind `json:"leaks"`
	// Findings has an entry for each of [Kinds].
	Findings []Finding `json:"findings"`
}

// Finding is the outcome for one kind.
type Finding struct {
	Kind Kind `json:"kind"`
	// Declared says that the protocol's privileges would explain a leak.
	Declared bool `json:"declared"`
	// Pairs were compared, and Leaked of them were told apart. There are none if the
	// protocol cannot carry a game that has this kind of thing.
	Pairs  int `json:"pairs"`
	Leaked int `json:"leaked"`
	// Discarded pairs turned out not to be twins, and others took their place.
	Discarded int `json:"discarded"`
	// Packets is how many were found equal, counting one twin of each pair.
	Packets int `json:"packets"`
	// Evidence is from the first pair that leaked, if any did.
	Evidence *Evidence `json:"evidence,omitempty"`
}

func (f Finding) String() string {
	if f.Pairs == 0 {
		return fmt.Sprintf("%s: does not apply", f.Kind)
	}
	if f.Evidence == nil {
		return fmt.Sprintf("%s: no leak in %d pairs", f.Kind, f.Pairs)
	}
	return fmt.Sprintf("%s: leaked in %d of %d pairs; %s", f.Kind, f.Leaked, f.Pairs, f.Evidence)
}

// Unexplained returns the leaks that the protocol's privileges do not explain.
func (r Report) Unexplained() []Kind {
	var kinds []Kind
	for _, f := range r.Findings {
		if f.Leaked > 0 && !f.Declared {
			kinds = append(kinds, f.Kind)
		}
	}
	return kinds
}

// Run audits a protocol. It fails if a match does, and with [ErrInconclusive] if it
// cannot get every pair that was asked for.
func Run(ctx context.Context, protocol rts.Protocol, o Options) (Report, error) {
	o.Twins = cmp.Or(o.Twins, DefaultTwins)
	if o.Twins < MinTwins || o.Twins > MaxTwins {
		return Report{}, fmt.Errorf("%d pairs of twins is outside %d to %d", o.Twins, MinTwins, MaxTwins)
	}
	if protocol.NewClient == nil || protocol.NewServer == nil && (protocol.NewServers == nil || !protocol.Needs.AllOrders) {
		return Report{}, fmt.Errorf("protocol %q needs NewClient, and NewServer or else NewServers with AllOrders", protocol.Name)
	}
	findings, err := auditKinds(ctx, protocol, o)
	if err != nil {
		return Report{}, err
	}
	report := Report{Name: protocol.Name, Leaks: []Kind{}, Findings: findings}
	for _, f := range findings {
		if f.Leaked > 0 {
			report.Leaks = append(report.Leaks, f.Kind)
		}
	}
	return report, nil
}

// auditKinds returns a finding for each kind. A kind that fails stops only those after
// it, so that the error does not depend on which goroutine is quickest.
func auditKinds(ctx context.Context, protocol rts.Protocol, o Options) ([]Finding, error) {
	findings, errs := make([]Finding, len(Kinds())), make([]error, len(Kinds()))
	var group sync.WaitGroup
	running := make(chan struct{}, max(o.Parallel, 1))
	for k := range Kinds() {
		own := ctx
		later, stopLater := context.WithCancel(own)
		defer stopLater()
		ctx = later
		running <- struct{}{}
		work := func() {
			defer func() { <-running }()
			findings[k], errs[k] = auditKind(own, protocol, k, o)
			if errs[k] != nil {
				stopLater()
			}
		}
		if o.Parallel > 1 {
			group.Go(work)
		} else {
			work()
		}
	}
	group.Wait()
	return findings, cmp.Or(errs...)
}

// auditKind plays the pairs of the kth kind.
func auditKind(ctx context.Context, protocol rts.Protocol, k int, o Options) (Finding, error) {
	kind := Kinds()[k]
	finding := Finding{Kind: kind, Declared: kind.ExplainedBy(protocol)}
	applies := protocol.Can.AnyGame || leakCases[kind][0].games != combatOnly
	for n := 0; applies && n < o.Twins; n++ {
		if err := context.Cause(ctx); err != nil {
			return Finding{}, err
		}
		random := rand.New(rand.NewPCG(o.Seed, uint64(k*MaxTwins+n)))
		if err := finding.addPair(protocol, n, random); err != nil {
			return Finding{}, fmt.Errorf("%s, %s pair %d: %w", protocol.Name, kind, n+1, err)
		}
	}
	return finding, nil
}

// addPair plays worlds until it has one that serves as a kind's nth pair.
func (f *Finding) addPair(protocol rts.Protocol, n int, random *rand.Rand) error {
	var flaw string
	for range attempts {
		pair := newPair(f.Kind, n, protocol.Can, random)
		twins, err := pair.playBoth(protocol)
		if err != nil {
			return err
		}
		v := judge(f.Kind, twins)
		flaw = v.flaw
		if flaw != "" {
			f.Discarded++
			continue
		}
		f.Pairs++
		f.Packets += v.same
		if !v.leaked {
			return nil
		}
		f.Leaked++
		if f.Evidence != nil {
			return nil
		}
		f.Evidence = pair.evidence(protocol, twins, v)
		return pair.confirm(protocol, twins)
	}
	return fmt.Errorf("%w: none of %d worlds gave usable twins (in the last, %s)", ErrInconclusive, attempts, flaw)
}
