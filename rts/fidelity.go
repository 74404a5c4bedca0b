package rts

// MaxTolerance is the widest tolerance of a position.
const MaxTolerance = 16 * TileSize

// Fidelity is how closely a client must follow the server. The zero value asks
// for every tick, exactly.
type Fidelity struct {
	// Tolerance is how far a position that the client holds for a tick may be from
	// the truth, in 1/[TileSize] of a tile. Above zero, each field's own tolerance applies too.
	Tolerance int32
	// SendRate is the most updates a second. Zero means the tick rate.
	SendRate int
}

// Updates reports whether the send rate allows an update on a tick. The tolerance
// is promised on these ticks. Tick 0 is always one.
func (f Fidelity) Updates(rules *Rules, tick Tick) bool {
	if f.SendRate <= 0 || f.SendRate >= rules.TickRate {
		return true
	}
	return int64(tick)*int64(f.SendRate)%int64(rules.TickRate) < int64(f.SendRate)
}

// FieldTolerance returns how many steps a field may be off.
func (f Fidelity) FieldTolerance(field *Field) int32 {
	if f.Tolerance == 0 {
		return 0
	}
	return field.Tolerance
}

// Near reports whether a held position is within the tolerance of the truth.
func (f Fidelity) Near(held, truth Vec) bool {
	x, y, limit := int64(held.X)-int64(truth.X), int64(held.Y)-int64(truth.Y), int64(f.Tolerance)
	return max(x, -x, y, -y) <= limit && x*x+y*y <= limit*limit
}

// Accepts reports whether a held unit is as good as the true one. With a
// tolerance, velocities are not compared.
func (f Fidelity) Accepts(rules *Rules, held, truth *Unit) bool {
	if f.Tolerance == 0 {
		return *held == *truth
	}
	if held.ID != truth.ID || held.Kind != truth.Kind || held.Owner != truth.Owner || !f.Near(held.Pos, truth.Pos) {
		return false
	}
	for i := range rules.Fields {
		field := &rules.Fields[i]
		if off := field.Difference(held.Fields.Get(i), truth.Fields.Get(i)); max(off, -off) > int64(field.Tolerance) {
			return false
		}
	}
	return true
}
