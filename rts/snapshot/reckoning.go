package snapshot

import (
	"math"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// reckoning is the model for any game. Each unit drifts on at a velocity that both
// ends estimate from its corrections, so none is sent. A position or field is
// corrected once it is outside its tolerance, in steps coarse enough to be cheap.
//
//	a list's changes  a flag for the position and for each field: some unit corrects it
//	each change       a flag for each of those parts. With none: a flag for gone, or
//	                  else the kind, the owner, and the flags again
//	  position        if it drifts, a flag for stopped; Signed x and y, in steps
//	  number, angle   Signed, in steps, less the code for 0
//	  word            Below the number of words
//	a new unit        kind and owner, Signed x and y, and each field, all against the
//	                  unit before it
type reckoning struct {
	rules *rts.Rules
	rts.Fidelity
}

// parts is a set of what a unit has: the position, and each field at its index.
type parts uint64

const (
	positionPart = rts.MaxFields
	// identityPart is the kind and owner.
	identityPart = positionPart + 1
	// stopPart goes with the position of a unit that did not move on this tick.
	stopPart = identityPart + 1
)

func (p parts) has(part int) bool { return p>>part&1 == 1 }

func (p parts) with(part int, set bool) parts {
	if set {
		return p | 1<<part
	}
	return p
}

func (r *reckoning) explain(l *listDifference, c *change, was *entry) bool {
	is := &c.to
	c.parts = parts(0).with(identityPart, is.Kind != was.Kind || is.Owner != was.Owner)
	if !r.Near(was.after(l.age).Pos, is.Pos) {
		i, found := rts.Find(l.tickBefore, is.ID)
		c.parts = c.parts.with(positionPart, true).with(stopPart, found && l.tickBefore[i].Pos == is.Pos)
	}
	for i := 0; i < len(r.rules.Fields) && is.Fields != was.Fields; i++ {
		field := &r.rules.Fields[i]
		off := field.Difference(is.Fields.Get(i), was.Fields.Get(i))
		c.parts = c.parts.with(i, max(off, -off) > int64(r.FieldTolerance(field)))
	}
	return c.parts != 0
}

func (r *reckoning) codeChanges(b *wire.Bits, l *listDifference) {
	var used parts
	for i := range l.changes {
		used |= l.changes[i].parts
	}
	used = r.codeParts(b, used, math.MaxUint64)
	for i, place := range l.places {
		r.codeChange(b, l, &l.changes[i], &l.before[place], used)
	}
}

// codeParts codes a flag for each of the position and fields that is possible.
func (r *reckoning) codeParts(b *wire.Bits, set, possible parts) parts {
	coded := parts(0).with(positionPart, possible.has(positionPart) && b.Flag(set.has(positionPart)))
	for i := range r.rules.Fields {
		coded = coded.with(i, possible.has(i) && b.Flag(set.has(i)))
	}
	return coded
}

func (r *reckoning) codeChange(b *wire.Bits, l *listDifference, c *change, was *entry, used parts) {
	truth, held := c.to.Unit, was.after(l.age)
	wanted := c.parts
	if wanted.has(identityPart) {
		wanted = 0
	}
	coded := r.codeParts(b, wanted, used)
	l.costs.charge(b, sharedItem)
	if coded == 0 {
		c.gone = b.Flag(c.gone)
		if !c.gone {
			held.Kind, held.Owner = r.codeIdentity(b, &truth, &was.Unit)
			coded = r.codeParts(b, c.parts, used)
		}
		l.costs.chargeChange(b, sightingsItem)
	}
	if coded.has(positionPart) {
		stopped := was.moves() && b.Flag(c.parts.has(stopPart))
		r.codePosition(b, l, &held, was, truth.Pos, stopped)
		l.costs.chargeChange(b, positionsItem)
	}
	if coded&^(1<<positionPart) != 0 {
		var scratch [rts.MaxFields]int32
		values := held.Fields.Unpack(scratch[:len(r.rules.Fields)])
		for i := range values {
			if coded.has(i) {
				values[i] = r.codeField(b, &l.codes.change[i], &r.rules.Fields[i], values[i], truth.Fields.Get(i))
				l.costs.chargeChange(b, firstFieldItem+i)
			}
		}
		held.Fields = rts.NewValues(values...)
	}
	c.to = held
}

func (r *reckoning) codePosition(b *wire.Bits, l *listDifference, held, was *entry, truth rts.Vec, stopped bool) {
	code, from := &l.codes.shift, held.Pos
	switch {
	case stopped:
		// It was within the tolerance a tick ago, unless that tick was never sent.
		code, from = &l.codes.stop, was.after(l.age-1).Pos
	case !was.moves():
		code = &l.codes.start
	}
	// Steps of up to 1.4 tolerances would do, but what they leave wrong spoils the
	// estimate of the velocity, and the next correction comes sooner.
	step := 2*(int64(r.Tolerance)*3/8) + 1
	held.Pos.X = addSteps(from.X, code.signed(b, stepsIn(int64(truth.X)-int64(from.X), step)), step)
	held.Pos.Y = addSteps(from.Y, code.signed(b, stepsIn(int64(truth.Y)-int64(from.Y), step)), step)
	held.fraction, held.corrected = [2]int8{}, l.tick
	switch {
	case stopped:
		held.drift = rts.Vec{}
	case r.Tolerance == 0:
		held.drift = addVelocity(rts.Vec{}, held.Pos.Sub(was.Pos), l.age)
	default:
		// The error has built up since the last correction.
		held.drift = addVelocity(held.drift, held.Pos.Sub(from), int32(l.tick-was.corrected))
	}
}

// addVelocity adds the velocity that covers a distance in some ticks to a drift, which
// it keeps far from overflowing.
func addVelocity(drift, distance rts.Vec, ticks int32) rts.Vec {
	const fastest = 1 << 24
	part := func(drift, distance int32) int32 {
		sum := int64(drift) + int64(distance)<<fineShift/int64(max(ticks, 1))
		return int32(min(max(sum, -fastest), fastest))
	}
	return rts.Vec{X: part(drift.X, distance.X), Y: part(drift.Y, distance.Y)}
}

// stepsIn returns the nearest number of steps, which are odd in size. With steps of
// 1 it may wrap round, and addSteps undoes that.
func stepsIn(distance, step int64) int32 { return int32(rts.DivideRounded(distance, step)) }

func addSteps(from, steps int32, step int64) int32 {
	if step == 1 {
		return from + steps
	}
	return int32(min(max(int64(from)+int64(steps)*step, math.MinInt32), math.MaxInt32))
}

func (r *reckoning) codeField(b *wire.Bits, code *golomb, field *rts.Field, held, truth int32) int32 {
	if field.Type == rts.Word {
		return int32(b.Below(int(truth), len(field.Words)))
	}
	step := 2*int64(r.FieldTolerance(field)) + 1
	value := addSteps(held, code.nonzero(b, stepsIn(field.Difference(truth, held), step)), step)
	if field.Type == rts.Angle {
		period := field.Period()
		return (value%period + period) % period
	}
	return value
}

func (r *reckoning) codeIdentity(b *wire.Bits, u, likely *rts.Unit) (rts.KindID, rts.Owner) {
	kind, owner := codeKind(b, r.rules, u.Kind, likely.Kind), likely.Owner
	if !b.Flag(u.Owner == owner) {
		owner = rts.Owner(b.Below(int(u.Owner), int(r.rules.Players())+1))
	}
	return kind, owner
}

func codeKind(b *wire.Bits, rules *rts.Rules, kind, likely rts.KindID) rts.KindID {
	if len(rules.Kinds) == 1 || b.Flag(kind == likely) {
		return likely
	}
	return rts.KindID(b.Below(int(kind), len(rules.Kinds)))
}

func (r *reckoning) codeUnit(b *wire.Bits, l *listDifference, u, neighbour *rts.Unit) {
	u.Kind, u.Owner = r.codeIdentity(b, u, neighbour)
	off := u.Pos.Sub(neighbour.Pos)
	u.Pos = neighbour.Pos.Add(rts.Vec{X: l.codes.near.signed(b, off.X), Y: l.codes.near.signed(b, off.Y)})
	u.Vel = rts.Vec{}

	var scratch [rts.MaxFields]int32
	values := u.Fields.Unpack(scratch[:len(r.rules.Fields)])
	for i, value := range values {
		switch field, likely := &r.rules.Fields[i], neighbour.Fields.Get(i); {
		case b.Flag(value == likely):
			values[i] = likely
		case field.Type == rts.Angle:
			values[i] = int32(b.Below(int(value), int(field.Period())))
		case field.Type == rts.Word:
			values[i] = int32(b.Below(int(value), len(field.Words)))
		default:
			values[i] = l.codes.value[i].signed(b, value)
		}
	}
	u.Fields = rts.NewValues(values...)
}
