// Package learned codes a player's views of any game, knowing only the declared
// fields. It predicts each unit from its past, its kind and its neighbours, and
// codes what happened by the odds that small neural networks give it.
//
// An encoder and a decoder each keep a [Model], and run the same code: a function
// that codes a value is given the truth when encoding, and returns what both ends
// now hold. A record goes through the own units and then the others:
//
//	for each unit held   wake    only if it has been at rest: has anything changed?
//	                     events  has it gone, or changed kind, owner or fields?
//	                     turn    the change of the angle field that follows movement
//	                     move    how far it is from the predicted position
//	                     course  with a tolerance: which of some velocities it now has
//	then                 entries the new units, each against one seen lately
//
// Between records a unit moves straight on, and its fields stay as they are.
package learned

import (
	"errors"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/fixed"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/neural"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/spending"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

var errUnit = errors.New("a record has an impossible unit")

// Side is one list of a view.
type Side int

// The sides.
const (
	Own Side = iota
	Enemies
	Sides
)

// Of returns the side's list in a view.
func (s Side) Of(view *rts.View) *[]rts.Unit {
	if s == Own {
		return &view.Own
	}
	return &view.Enemies
}

// learnedUnits is about the most units in a record that the networks learn from. With more
// they learn from a sample, which saves half the time and costs 2% in bytes.
const learnedUnits = 80

// crowdedUnits is how many units may be active before the evidence that takes longest to look
// up is left out.
const crowdedUnits = 350

// weightRecords is how many records the networks learn from before they go back to their priors.
// Nothing else holds their weights in range, and after some 10,000 they can code worse than new ones.
const weightRecords = 4096

// Model is what both ends of a connection know of its views.
type Model struct {
	rules  *rts.Rules
	stream *wire.RangeCoder
	ledger *spending.Ledger
	coder  *neural.Coder
	priors *Priors
	learnt [modes]networks
	// fieldOrder has the words first, since they say most about the other fields.
	fieldOrder []int
	trails     *trails
	neighbours neighbours

	state
	record
}

// state is what a model has met since it was last reset.
type state struct {
	tick    rts.Tick
	records uint32
	tracks  [Sides][]*track
	kinds   map[rts.KindID]*kind
	heading headingField
	entries entries
	// lastChange is the latest change of each field in any unit.
	lastChange [rts.MaxFields]int64
	entered    []rts.Unit
}

// record is what lasts for one record.
type record struct {
	nets     *networks
	gap      int64
	fidelity rts.Fidelity
	// spacing is the distance between the positions that a correction can name, and
	// perSpacing its reciprocal in 1/2^reciprocalShift.
	spacing, perSpacing int64
	// active counts the units that were not at rest, and previous is the last of them.
	active   uint32
	previous *track
	// The networks learn from one active unit in every stride, and learning says if from this one.
	stride   uint32
	learning bool
	crowded  bool
}

const reciprocalShift = 24

// noTrack stands in for a unit where there is none. It is never changed.
var noTrack = &track{}

// New returns a model that codes through a range coder. Call Reset before the first record.
func New(rules *rts.Rules, stream *wire.RangeCoder, ledger *spending.Ledger, priors *Priors) *Model {
	m := &Model{rules: rules, stream: stream, ledger: ledger, coder: neural.NewCoder(stream), priors: priors, trails: &trails{}}
	for i := range rules.Fields {
		m.fieldOrder = append(m.fieldOrder, i)
	}
	slices.SortStableFunc(m.fieldOrder, func(a, b int) int { return int(rules.Fields[b].Type) - int(rules.Fields[a].Type) })
	return m
}

// Reset forgets all units and all that has been learnt. The next record is of the given tick.
func (m *Model) Reset(tick rts.Tick) {
	m.state = state{tick: tick - 1, kinds: map[rts.KindID]*kind{}, heading: newHeadingField(m.rules)}
	m.record, m.neighbours, *m.trails = record{}, neighbours{}, trails{}
	m.forgetWeights()
}

func (m *Model) forgetWeights() {
	m.learnt[exact].ready, m.learnt[tolerant].ready = false, false
	m.coder.Reset()
}

// Code brings the model to a tick, within a tolerance of the view. The view is nil when
// decoding. After an error of the range coder the model must be reset.
func (m *Model) Code(tick rts.Tick, tolerance int32, view *rts.View) {
	if m.records%weightRecords == weightRecords-1 {
		m.forgetWeights()
	}
	mode := mode(min(tolerance, 1))
	if !m.learnt[mode].ready {
		m.learnt[mode].start(m.priors, mode)
	}
	// The corners of a square of this size are within the tolerance of its centre. It could be
	// a quarter larger, but the next correction would then come sooner.
	spacing := max(int64(tolerance)*9/8, 1)
	m.record = record{
		nets: &m.learnt[mode], gap: min(max(int64(tick)-int64(m.tick), 1), maxGap), fidelity: rts.Fidelity{Tolerance: tolerance},
		spacing: spacing, perSpacing: 1 << reciprocalShift / spacing, previous: noTrack, stride: 1 + m.active/learnedUnits,
		crowded: m.active > crowdedUnits,
	}
	if m.priors.shared {
		m.stride = 1
	}
	m.tick, m.coder.Rate = tick, m.priors.rate
	m.records++
	m.ClearEntered()
	m.neighbours.index(m)
	for side := range Sides {
		var truth []rts.Unit
		if view != nil {
			truth = *side.Of(view)
		}
		m.codeEntries(side, m.codeTracks(side, truth))
	}
	m.heading.settle()
}

// Entered returns the enemies that the last record brought.
func (m *Model) Entered() []rts.Unit { return m.entered }

// ClearEntered is for a record that the model had no part in.
func (m *Model) ClearEntered() { m.entered = m.entered[:0] }

// updates converts ticks to records like this one.
func (m *Model) updates(ticks int64) int64 {
	if m.gap == 1 {
		return ticks
	}
	return ticks / m.gap
}

// age is a feature: how many records ago a tick was.
func (m *Model) age(tick rts.Tick) int { return neural.Size(m.updates(int64(m.tick - tick))) }

// quarters converts a vector in 1/fixed.One of a step of position to quarters of the spacing.
func (m *Model) quarters(v fixed.Vec) fixed.Vec {
	return v.Scale(m.perSpacing, reciprocalShift+fixed.Shift-2)
}

// codeTracks codes the units that are held, and returns those of the truth that are not.
func (m *Model) codeTracks(side Side, truth []rts.Unit) (entered []rts.Unit) {
	kept := m.tracks[side][:0]
	for _, t := range m.tracks[side] {
		for len(truth) > 0 && truth[0].ID < t.ID {
			entered, truth = append(entered, truth[0]), truth[1:]
		}
		var is *rts.Unit
		if len(truth) > 0 && truth[0].ID == t.ID {
			is, truth = &truth[0], truth[1:]
		}
		if m.codeTrack(t, is) {
			kept = append(kept, t)
		} else {
			t.gone, t.neighbour = true, nil
			m.entries.remember(t, m.tick)
		}
	}
	clear(m.tracks[side][len(kept):])
	m.tracks[side] = kept
	return append(entered, truth...)
}

// codeTrack reports whether the unit is still there. is, the truth, is nil for one
// that is not, and when decoding.
func (m *Model) codeTrack(t *track, is *rts.Unit) (present bool) {
	t.news = 0
	resting := t.rests()
	if resting && !m.codeWake(t, is) {
		return true
	}
	m.active++
	m.learning = m.stride == 1 || (m.active+m.records)%m.stride == 0
	m.neighbours.refresh(m, t, resting)
	s := situation{trail: m.trails.find(m, t), woke: resting}
	m.locateNeighbour(t, &s)
	m.describeTurn(t, &s)
	if m.coder.Bit(eventNode, is == nil || m.hasEvent(t, is)) {
		m.coder.End()
		if !m.codeEvents(t, is) {
			return false
		}
		m.describeTurn(t, &s)
	} else {
		m.ledger.Charge(spending.Positions)
	}
	m.codeTurn(t, is, &s)
	from := t.Pos
	m.codeMove(t, is, &s)
	m.ledger.Charge(spending.Positions)
	m.trails.leave(m, t, from)
	t.finish(m, is)
	m.previous = t
	return true
}

// Foresaw reports whether the units, moved straight on, are within a tolerance of a view.
func (m *Model) Foresaw(view *rts.View, tolerance int32) bool {
	fidelity := rts.Fidelity{Tolerance: tolerance}
	for side := range Sides {
		truth := *side.Of(view)
		if len(truth) != len(m.tracks[side]) {
			return false
		}
		for i, t := range m.tracks[side] {
			if held := t.after(view.Tick - m.tick); !fidelity.Accepts(m.rules, &held, &truth[i]) {
				return false
			}
		}
	}
	return true
}

// ViewAt fills in the units of a tick that is not before the last one coded.
func (m *Model) ViewAt(tick rts.Tick, into *rts.View) {
	into.Tick = tick
	for side := range Sides {
		units := (*side.Of(into))[:0]
		for _, t := range m.tracks[side] {
			units = append(units, t.after(tick-m.tick))
		}
		*side.Of(into) = units
	}
}
