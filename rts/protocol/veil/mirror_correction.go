package veil

import (
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/veil/internal/spending"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// maxGuesses bounds the alternatives for one unit.
const maxGuesses = 256

// How long ago in this record the last wrong unit was. Units that came into sight
// together have neighbouring IDs, and are given orders together.
const (
	noneWrong = iota
	justWrong
	earlierWrong
	streaks

	justWrongUnits = 3
)

type sideModels struct {
	changed, anyWrong wire.Odds
	// wrong is by situation, and wrongLeaving for those predicted to leave sight.
	wrong            [256][streaks]wire.Odds
	wrongLeaving     wire.Odds
	gone, stays      wire.Odds
	label            [256][2]wire.Odds // by whether the last correction had the label
	likeLast         [2]wire.Odds      // the same
	changedKind      wire.Odds
	posOff, velocity wire.Magnitudes
	entries          entryModels
	// traits is whether a unit has another owner or fields than expected.
	traits, owner wire.Odds
	fields        []wire.Magnitudes
}

func (m *sideModels) reset() {
	rare := wire.OneIn(16, 2)
	m.wrongLeaving, m.gone, m.stays, m.changedKind = rare, rare, rare, rare
	for i := range m.wrong {
		m.wrong[i] = [streaks]wire.Odds{rare, rare, rare}
	}
	m.traits = wire.OneIn(64, 2)
	m.entries.reset()
}

// precedent is the last correction in a record that was one of the alternatives.
type precedent struct {
	exists bool
	label  uint8
	vel    rts.Vec
}

// codeSide turns a side's predicted units into the true ones, which are given
// only when encoding. It reports whether they were not as predicted.
func (m *mirror[Plan]) codeSide(s side, truth []rts.Unit) (changed bool) {
	c, army, models := &m.stream, &m.armies[s], &m.models.sides[s]
	if !c.Bit(&models.changed, !c.Decoding() && !m.foresaw(s, truth)) {
		army.drop(m.leaving[s])
		return false
	}
	anyWrong, i := false, 0
	if !c.Decoding() {
		for predicted, is := range wire.Pairs(army.Units, truth) {
			if predicted == nil {
				m.entered[s] = append(m.entered[s], *is)
				continue
			}
			anyWrong = anyWrong || isWrong(m.leaving[s][i], predicted, is)
			i++
		}
	}
	anyWrong = len(army.Units) > 0 && c.Bit(&models.anyWrong, anyWrong)
	if anyWrong {
		m.codeCorrections(s, truth)
	}
	m.ledger.Charge(spending.Positions)
	army.drop(m.leaving[s])
	m.codeEntries(s, !anyWrong)
	m.ledger.Charge(spending.Sightings)
	var none Plan
	if !army.merge(m.entered[s], func(u rts.Unit) Plan { return m.predictor.Adopt(u, none) }) {
		c.Fail(errUnit)
	}
	return true
}

// isWrong compares a prediction with the truth, which is nil if there is no unit.
func isWrong(leaving bool, predicted, truth *rts.Unit) bool {
	if leaving {
		return truth != nil
	}
	return truth == nil || *truth != *predicted
}

func (m *mirror[Plan]) codeCorrections(s side, truth []rts.Unit) {
	c, army, models := &m.stream, &m.armies[s], &m.models.sides[s]
	var last precedent
	streak, lastWrong := noneWrong, 0
	for i := range army.Units {
		u := &army.Units[i]
		for len(truth) > 0 && truth[0].ID < u.ID {
			truth = truth[1:]
		}
		var is *rts.Unit
		if len(truth) > 0 && truth[0].ID == u.ID {
			is = &truth[0]
		}
		if streak == justWrong && i-lastWrong > justWrongUnits {
			streak = earlierWrong
		}
		odds := &models.wrongLeaving
		if !m.leaving[s][i] {
			odds = &models.wrong[m.adviser.Situation(u, &army.Plans[i])][streak]
		}
		if !c.Bit(odds, isWrong(m.leaving[s][i], u, is)) {
			continue
		}
		streak, lastWrong = justWrong, i
		if !m.leaving[s][i] && c.Bit(&models.gone, is == nil) {
			m.leaving[s][i] = true
			continue
		}
		if is == nil {
			is = u // decoding
		}
		if !m.leaving[s][i] || !c.Bit(&models.stays, *is == *u) {
			m.codeUnit(s, i, *is, &last)
		}
		m.leaving[s][i] = false
	}
}

// codeUnit replaces a predicted unit by one of its alternatives, or else spells
// out how it differs.
func (m *mirror[Plan]) codeUnit(s side, i int, truth rts.Unit, last *precedent) {
	c, models := &m.stream, &m.models.sides[s]
	u, plan := &m.armies[s].Units[i], &m.armies[s].Plans[i]
	m.guesses = m.adviser.Alternatives(m.guesses[:0], m.before.armies[s].Units[i], m.before.armies[s].Plans[i])
	guesses := slices.DeleteFunc(m.guesses[:min(len(m.guesses), maxGuesses)], func(g Guess[Plan]) bool {
		return g.Unit == *u || g.Unit.ID != u.ID || g.Unit.Kind != u.Kind
	})
	for len(guesses) > 0 {
		label, size := guesses[0].Label, 1
		for size < len(guesses) && guesses[size].Label == label {
			size++
		}
		group, again := guesses[:size], 0
		guesses = guesses[size:]
		if last.exists && last.label == label {
			again = 1
		}
		choice := slices.IndexFunc(group, func(g Guess[Plan]) bool { return g.Unit == truth })
		if c.Bit(&models.label[label][again], choice >= 0) {
			came := group[m.codeChoice(group, choice, last, &models.likeLast[again])]
			*u, *plan, *last = came.Unit, came.Plan, precedent{true, label, came.Unit.Vel}
			m.cameTrue = append(m.cameTrue, came)
			return
		}
	}
	if c.Bit(&models.changedKind, truth.Kind != u.Kind) {
		u.Kind = rts.KindID(c.Uniform(len(m.rules.Kinds), int(truth.Kind)))
	}
	m.codeTraits(models, u, &truth)
	u.Pos = u.Pos.Add(codeVec(c, &models.posOff, truth.Pos.Sub(u.Pos)))
	u.Vel = codeVec(c, &models.velocity, truth.Vel)
	*plan = m.predictor.Adopt(*u, *plan)
}

// codeTraits gives a unit the owner and fields of the truth, which a predictor leaves alone.
func (m *mirror[Plan]) codeTraits(models *sideModels, u, truth *rts.Unit) {
	c := &m.stream
	if !c.Bit(&models.traits, u.Owner != truth.Owner || u.Fields != truth.Fields) {
		return
	}
	m.ledger.Charge(spending.Positions)
	if c.Bit(&models.owner, u.Owner != truth.Owner) {
		u.Owner = rts.Owner(c.Uniform(1<<8, int(truth.Owner)))
	}
	m.ledger.Charge(spending.Sightings)
	if models.fields == nil {
		models.fields = make([]wire.Magnitudes, len(m.rules.Fields))
	}
	values := u.Fields.Unpack(make([]int32, len(models.fields)))
	for i := range values {
		values[i] += c.Signed(&models.fields[i], truth.Fields.Get(i)-values[i])
		m.ledger.Charge(spending.Account(i))
	}
	u.Fields = rts.NewValues(values...)
}

// codeChoice picks among guesses with one label. Groups turn alike, so the one
// nearest in velocity to the last correction has odds of its own.
func (m *mirror[Plan]) codeChoice(group []Guess[Plan], choice int, last *precedent, likeLast *wire.Odds) int {
	c := &m.stream
	if !last.exists || len(group) == 1 {
		return c.Uniform(len(group), choice)
	}
	nearest := 0
	for i := range group {
		if apart(group[i].Unit.Vel, last.vel) < apart(group[nearest].Unit.Vel, last.vel) {
			nearest = i
		}
	}
	if c.Bit(likeLast, choice == nearest) {
		return nearest
	}
	return (nearest + 1 + c.Uniform(len(group)-1, (choice-nearest-1+len(group))%len(group))) % len(group)
}

func codeVec(c *wire.RangeCoder, m *wire.Magnitudes, v rts.Vec) rts.Vec {
	x := c.Signed(m, v.X)
	return rts.Vec{X: x, Y: c.Signed(m, v.Y)}
}

// apart is the distance between two vectors along the axes.
func apart(a, b rts.Vec) int64 { return abs(int64(a.X)-int64(b.X)) + abs(int64(a.Y)-int64(b.Y)) }

func abs[N int16 | int32 | int64](n N) N { return max(n, -n) }
