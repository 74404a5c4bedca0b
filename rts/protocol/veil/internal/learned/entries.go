package learned

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/fixed"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/neural"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/spending"
)

// Nodes of the entry network.
const (
	moreNode = iota
	sameNode
	movesNode
	rankNodes   = 8
	offsetNodes = rankNodes + neural.NumberNodes
	otherNodes  = offsetNodes + neural.NumberNodes
	valueNodes  = otherNodes + neural.NumberNodes // for each type of field
)

// What a decision of the entry network is about.
const (
	aboutCount = iota
	aboutID
	aboutRank
	aboutOwner
	aboutKind
	aboutX
	aboutY
	aboutVelocity
	aboutField // and those after it
)

// maxRecent is how many units that came or went lately are remembered.
const maxRecent = 256

const entryFeatures = 5

// recent is a unit as it was when it came or went.
type recent struct {
	rts.Unit
	tick              rts.Tick
	gone, everChanged bool
}

// entries is what is known of where units appear.
type entries struct {
	recent [Sides][]recent // the latest last
	nextID [Sides]rts.UnitID
	last   [Sides]rts.Tick
}

func (e *entries) remember(t *track, tick rts.Tick) {
	list := e.recent[t.side]
	if len(list) == maxRecent {
		list = slices.Delete(list, 0, 1)
	}
	e.recent[t.side] = append(list, recent{t.Unit, tick, t.gone, t.everChanged})
}

// describeEntry prepares a decision about a new unit.
func (m *Model) describeEntry(about int, features [4]int, contexts ...int64) {
	c := m.coder
	c.Begin(&m.nets.of[entryNet], true)
	c.Features(min(about, aboutField), features[0], features[1], features[2], features[3])
	c.Context(neural.Hash(entrySeed, int64(about), int64(features[0])))
	for i, context := range contexts {
		c.Context(neural.Hash(entrySeed+1+uint32(i), int64(about), context))
	}
	c.Evaluate()
}

// codeEntries codes a side's new units, which are given only when encoding.
func (m *Model) codeEntries(side Side, entered []rts.Unit) {
	c, e, held := m.coder, &m.entries, len(m.tracks[side])
	for n := 0; m.stream.Err() == nil; n++ {
		since := m.age(e.last[side])
		m.describeEntry(aboutCount, [4]int{int(side) | min(n, 7)<<1 | flag(held == 0)<<4, since})
		more := c.Bit(moreNode, n < len(entered))
		c.End()
		if !more {
			break
		}
		var is *rts.Unit
		if n < len(entered) {
			is = &entered[n]
		}
		t := m.codeEntry(side, is, n)
		m.stream.Checkpoint(n + 1)
		m.tracks[side], e.last[side] = append(m.tracks[side], t), m.tick
		e.remember(t, m.tick)
		if side == Enemies {
			m.entered = append(m.entered, t.Unit)
		}
		if len(m.tracks[side]) > rts.MaxUnits {
			m.stream.Fail(errUnit)
		}
	}
	m.ledger.Charge(spending.Sightings)
	if tracks := m.tracks[side]; len(tracks) > held {
		slices.SortStableFunc(tracks, func(a, b *track) int { return cmp.Compare(a.ID, b.ID) })
		for i := 1; i < len(tracks); i++ {
			if tracks[i].ID == tracks[i-1].ID {
				m.stream.Fail(errUnit)
			}
		}
	}
}

// mostSimilar returns how many places from the end of the list is the unit that a new one is
// cheapest to code against.
func (m *Model) mostSimilar(list []recent, is *rts.Unit) (rank int) {
	least := 1 << 30
	for i := range list {
		r := &list[len(list)-1-i]
		// The costs are estimates, in quarters of a bit.
		off := fine(is.Pos).Sub(fine(r.Pos)).Scale(1, fixed.Shift)
		cost := bits.Len(uint(i))*4 + 4*bits.Len64(uint64(fixed.Abs(off.X))) + 4*bits.Len64(uint64(fixed.Abs(off.Y)))
		cost += 28*flag(r.Kind != is.Kind) + 6*flag(r.Owner != is.Owner)
		if cost >= least {
			continue
		}
		for j := range m.rules.Fields {
			off := m.rules.Fields[j].Difference(is.Fields.Get(j), r.Fields.Get(j))
			cost += flag(off != 0) * (4 + 3*bits.Len64(uint64(fixed.Abs(off))))
		}
		if cost < least {
			rank, least = i, cost
		}
	}
	return rank
}

func (m *Model) codeEntry(side Side, is *rts.Unit, n int) *track {
	c, e := m.coder, &m.entries
	truth := rts.Unit{}
	if is != nil {
		truth = *is
	}
	t := &track{side: side, fields: make([]field, len(m.rules.Fields)), born: m.tick, changed: m.tick, history: 1}
	m.describeEntry(aboutID, [4]int{int(side)})
	t.ID = e.nextID[side] + rts.UnitID(c.Number(otherNodes, int64(int32(truth.ID-e.nextID[side]))))
	e.nextID[side] = t.ID + 1
	c.End()

	var like recent
	if list := e.recent[side]; len(list) > 0 {
		rank := 0
		if is != nil {
			rank = m.mostSimilar(list, is)
		}
		m.describeEntry(aboutRank, [4]int{int(side) | min(n, 3)<<1, neural.Size(int64(len(list)))})
		at := len(list) - 1 - int(min(fixed.Abs(c.Number(rankNodes, int64(rank))), int64(len(list)-1)))
		c.End()
		like = list[at]
		if like.gone {
			e.recent[side] = slices.Delete(list, at, at+1)
		}
	}
	age := m.age(like.tick)
	sort := int(side) | flag(like.gone)<<1 | flag(like.everChanged)<<2
	t.Owner = rts.Owner(m.codeName(aboutOwner, [4]int{sort, age}, int64(like.Owner), int64(truth.Owner), 8, 0))
	sort |= flag(t.Owner == like.Owner) << 3
	t.Kind = m.codeKind([4]int{sort, age}, like.Kind, truth.Kind, t.Owner)
	sort |= flag(t.Kind == like.Kind) << 4
	t.kind = m.kind(t.Kind)

	off := fine(truth.Pos).Sub(fine(like.Pos)).Over(fixed.One)
	// Many units never move, and would be drawn in the wrong place for good.
	spacing := max(m.spacing/16, 1)
	unit := neural.Size(spacing)
	m.describeEntry(aboutX, [4]int{sort, age, 0, unit}, int64(t.Kind), int64(like.Pos.X&255)*spacing)
	x := c.Number(offsetNodes, rts.DivideRounded(off.X, spacing))
	c.End()
	m.describeEntry(aboutY, [4]int{sort, age, 1 + neural.Size(fixed.Abs(x)), unit}, int64(t.Kind), int64(like.Pos.Y&255)*spacing)
	y := c.Number(offsetNodes, rts.DivideRounded(off.Y, spacing))
	c.End()
	t.Pos = rts.Vec{X: saturate(int64(like.Pos.X) + x*spacing), Y: saturate(int64(like.Pos.Y) + y*spacing)}
	t.Vel = m.codeVelocity(truth.Vel)

	m.codeFirstFields(t, is, &like, [4]int{sort, age, neural.Size(max(fixed.Abs(x), fixed.Abs(y)) * spacing)})
	t.start(m, truth.Pos)
	return t
}

// codeFirstFields codes a new unit's fields, against those of a unit that it is like.
func (m *Model) codeFirstFields(t *track, is *rts.Unit, like *recent, features [4]int) {
	c, alike, truth := m.coder, 0, cmp.Or(is, &noTrack.Unit)
	for _, i := range m.fieldOrder {
		declared, f := &m.rules.Fields[i], &t.fields[i]
		features[3] = 1 + int(declared.Type) | alike&3<<2
		was, value := like.Fields.Get(i), truth.Fields.Get(i)
		usual := was
		if t.kind.fields != nil {
			usual = t.kind.fields[i]
		}
		m.describeEntry(aboutField+i, features, int64(t.Kind), int64(was), int64(t.Kind)<<16^int64(was), int64(t.state)<<12|int64(t.Kind))
		nodes := valueNodes + int(declared.Type)*neural.NumberNodes
		switch {
		case declared.Type == rts.Angle:
			step := m.stepOf(declared)
			c.Hint(0, 4*declared.Difference(usual, was)/step, 1)
			f.value = m.changed(declared, was, step*c.Number(nodes, m.stepsTo(declared, was, value)))
		case c.Bit(sameNode, value == was):
			f.value = was
		default:
			c.Hint(0, 4*int64(usual), 2*flag(t.kind.fields != nil))
			c.Hint(1, 4*int64(t.kind.highest[i]), flag(t.kind.fields != nil))
			c.Hint(2, 4*int64(was), flag(t.Kind == like.Kind))
			f.value = int32(c.Number(nodes, int64(value)))
		}
		c.End()
		alike, f.before, f.last = alike<<1|flag(f.value == was), f.value, m.tick
		t.kind.highest[i], t.state = max(t.kind.highest[i], f.value), m.stateOf(t)
	}
	t.pack(is)
	t.kind.fields = t.Fields.Unpack(slices.Grow(t.kind.fields[:0], len(t.fields))[:len(t.fields)])
}

// start gives a new unit a past in which nothing happened.
func (t *track) start(m *Model, truth rts.Vec) {
	t.words.last, t.numbers.last, t.turns.last, t.stateBefore = m.tick, m.tick, m.tick, t.state
	t.estimate, t.anchor, t.anchored, t.turnSide = fine(t.Pos), fine(t.Pos), m.tick, 1
	t.truth = observation{pos: truth, tick: m.tick}
	if m.heading.trusted() {
		t.way = m.heading.angle(t.fields[m.heading.field].value)
	}
}

// codeName codes a number of some bits that only names something.
func (m *Model) codeName(about int, features [4]int, likely, truth int64, width int, context int64) int64 {
	c := m.coder
	m.describeEntry(about, features, likely)
	same := c.Bit(sameNode, truth == likely)
	c.End()
	if same {
		return likely
	}
	name := int64(1)
	for place := width - 1; place >= 0; place-- {
		c.Begin(&m.nets.of[plainNet], true)
		c.Context(neural.Hash(entrySeed+16, int64(about), name))
		c.Context(neural.Hash(entrySeed+17, likely<<8|int64(about), name))
		c.Context(neural.Hash(entrySeed+18, context<<8|int64(about), name))
		name = 2*name + int64(flag(c.Bit(0, truth>>place&1 == 1)))
	}
	return name - 1<<width
}

func (m *Model) codeKind(features [4]int, likely, truth rts.KindID, owner rts.Owner) rts.KindID {
	kind := m.codeName(aboutKind, features, int64(likely), int64(truth), bits.Len(uint(len(m.rules.Kinds)-1)), int64(owner))
	if kind >= int64(len(m.rules.Kinds)) {
		m.stream.Fail(errUnit)
		return 0
	}
	return rts.KindID(kind)
}

// codeVelocity codes the velocity that a view states, which in most games is zero.
func (m *Model) codeVelocity(truth rts.Vec) (v rts.Vec) {
	c := m.coder
	m.describeEntry(aboutVelocity, [4]int{})
	if c.Bit(movesNode, !truth.IsZero()) {
		v.X = int32(c.Number(otherNodes, int64(truth.X)))
		v.Y = int32(c.Number(otherNodes, int64(truth.Y)))
	}
	c.End()
	return v
}

// codeIdentity codes a change of owner, kind or stated velocity.
func (m *Model) codeIdentity(t *track, is *rts.Unit) {
	truth, features := rts.Unit{}, [4]int{neural.Levels - 1}
	if is != nil {
		truth = *is
	}
	t.Owner = rts.Owner(m.codeName(aboutOwner, features, int64(t.Owner), int64(truth.Owner), 8, 0))
	t.Kind = m.codeKind(features, t.Kind, truth.Kind, t.Owner)
	t.Vel, t.kind = m.codeVelocity(truth.Vel), m.kind(t.Kind)
}
