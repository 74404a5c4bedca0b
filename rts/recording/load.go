package recording

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"math"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

// keySpacing is how many times its own size lies between two key blocks, so that
// keys add little to the file and a window has little to skip.
const keySpacing = 32

// loadedUnit is a unit alive, or one that went on the present tick.
type loadedUnit struct {
	name   string
	slot   int
	values []int64
	listed rts.Tick // when it last had a row
	line   int      // that row's
	gone   bool
	// follower is the unit whose row came after this one's the last time.
	follower *loadedUnit
}

// span is the least and the greatest of some coordinates.
type span struct{ low, high int64 }

var emptySpan = span{math.MaxInt64, math.MinInt64}

func (s *span) add(value int64) { s.low, s.high = min(s.low, value), max(s.high, value) }

func (s span) length() float64 { return max(float64(s.high)-float64(s.low), 0) }

// loader checks a recording's rows and turns them into blocks.
type loader struct {
	match  *Match
	rows   *Reader
	orders *orderLoader // nil if there are none
	out    tapeWriter

	kinds  *dictionary
	fields []fieldColumn
	extent [2]span
	// z is the index of a column of that name, or −1. It may be an axis of the ground.
	z       int
	zExtent span
	// players has each that owns, sees or orders anything.
	players    rts.PlayerSet
	anyUnowned bool

	started   bool
	firstTick int64
	tick      rts.Tick
	records   []byte
	values    []int64 // of the present row

	named     map[string]*loadedUnit
	alive     []*loadedUnit // in order of birth
	previous  *loadedUnit   // of the last row
	deaths    int           // on this tick
	freeSlots []int
	excess    error // where this tick's units passed the limit
}

func (m *Match) load(units File, orders *File) error {
	rows, err := NewReader(units.Name, units, m.format.Tile, ColumnTick)
	if err != nil {
		return err
	}
	defer rows.Close()
	sum := sha256.New()
	l := &loader{
		match: m, rows: rows, out: tapeWriter{Writer: bufio.NewWriterSize(io.MultiWriter(m.tape, sum), 64<<10)},
		kinds: newDictionary("kinds", rts.MaxKinds), named: map[string]*loadedUnit{}, previous: &loadedUnit{},
		extent: [2]span{emptySpan, emptySpan}, z: rows.Column("z"), zExtent: emptySpan,
	}
	l.fields, err = rows.fieldColumns(m.format)
	if err != nil {
		return err
	}
	l.values = make([]int64, valueFields+len(l.fields))
	if orders != nil {
		l.orders, err = newOrderLoader(*orders, l)
		if err != nil {
			return err
		}
		defer l.orders.release()
	}
	if err := l.readAll(); err != nil {
		return err
	}
	if err := l.out.Flush(); err != nil {
		return fmt.Errorf("cannot keep the binary form of %s: %w", units.Name, err)
	}
	if err := l.describe(); err != nil {
		return err
	}
	m.finishDigest(sum)
	return nil
}

// finishDigest adds what the blocks do not say to a hash of them. Stored results
// are compared by the digest, so it must stay the same from version to version.
func (m *Match) finishDigest(h hash.Hash) {
	fmt.Fprintf(h, "%d %d %d %d %v\n", m.Ticks, m.format.TickRate, m.format.Sight, m.rules.Teams, m.rules.OrderTypes)
	fmt.Fprintln(h, m.layout.Kinds, m.layout.OrderTypes, m.layout.Words, m.layout.Fog)
	for _, kind := range m.rules.Kinds {
		fmt.Fprintln(h, kind.Name)
	}
	for _, f := range m.rules.Fields {
		fmt.Fprintln(h, f.Name, f.Type, f.StepSize(), f.Tolerance, f.Private, f.Words)
	}
	m.Digest = fmt.Sprintf("%.6x", h.Sum(nil))
}

func (l *loader) readAll() error {
	var row Row
	for {
		err := l.rows.Read(&row)
		switch {
		case errors.Is(err, io.EOF) && len(l.kinds.words) == 0:
			return l.rows.Errorf("the recording has a header but no units")
		case errors.Is(err, io.EOF):
			l.match.Ticks = l.tick + 1
			return l.endTick(l.tick + 1)
		case err != nil:
			return err
		case row.Blank:
			continue
		}
		if err := l.advance(row.Tick); err != nil {
			return err
		}
		if err := l.add(&row); err != nil {
			return err
		}
	}
}

// advance moves on to the tick of a row.
func (l *loader) advance(written int64) error {
	if !l.started {
		l.started, l.firstTick = true, written
	}
	tick, rate := written-l.firstTick, int64(l.match.format.TickRate)
	switch {
	case tick == int64(l.tick):
		return nil
	case tick < int64(l.tick):
		return l.rows.Errorf("the tick goes back from %d to %d; rows must be in order of tick", l.firstTick+int64(l.tick), written)
	case tick > rate*int64(rts.MaxDuration.Seconds()):
		return l.rows.Errorf("tick %d is more than the limit of %g hours after the first, tick %d, at %d ticks a second",
			written, rts.MaxDuration.Hours(), l.firstTick, rate)
	}
	err := l.endTick(rts.Tick(tick))
	l.tick = rts.Tick(tick)
	return err
}

func (l *loader) add(row *Row) error {
	u, known := l.find(row.ID)
	switch {
	case known && u.listed == l.tick:
		return l.rows.Errorf("unit %.40q is listed twice on tick %d, here and on line %d", row.ID, row.Tick, u.line)
	case !known && row.Gone:
		// A recording that was started late may report the end of what it never listed.
		return nil
	case !known:
		if len(l.alive)-l.deaths == rts.MaxUnits || len(l.alive) == maxSlots {
			l.excess = l.rows.Errorf("tick %d has more than the limit of %d units at a time", row.Tick, rts.MaxUnits)
		}
		if len(l.alive) == maxSlots {
			return l.excess
		}
		u = l.newUnit(string(row.ID))
	}
	u.listed, u.line = l.tick, l.rows.table.number
	l.previous.follower, l.previous = u, u
	if row.Gone {
		u.gone = true
		l.deaths++
		return nil
	}
	if err := l.readValues(row, u.values); err != nil {
		return err
	}
	if !known || !slices.Equal(u.values, l.values) {
		l.records = appendRecord(l.records, u.slot, u.values, l.values)
		u.values, l.values = l.values, u.values
	}
	if !known {
		l.records = l.appendName(l.records, u)
	}
	return nil
}

// find looks a unit up. Most games list them in the same order on every tick, which
// saves hashing.
func (l *loader) find(id []byte) (u *loadedUnit, known bool) {
	u = l.previous.follower
	if u != nil && u.name == string(id) {
		return u, true
	}
	u, known = l.named[string(id)]
	return u, known
}

func (l *loader) newUnit(name string) *loadedUnit {
	u := &loadedUnit{name: name, slot: len(l.alive), values: make([]int64, len(l.values))}
	if last := len(l.freeSlots) - 1; last >= 0 {
		u.slot, l.freeSlots = l.freeSlots[last], l.freeSlots[:last]
	}
	l.named[name], l.alive = u, append(l.alive, u)
	return u
}

func (l *loader) appendName(records []byte, u *loadedUnit) []byte {
	if !l.match.format.KeepIDs {
		return records
	}
	for _, number := range [...]int{nameSlot, u.slot, len(u.name)} {
		records = binary.AppendUvarint(records, uint64(number))
	}
	return append(records, u.name...)
}

func (l *loader) readValues(row *Row, before []int64) (err error) {
	v, t := l.values, l.rows.table
	v[valueX], v[valueY], v[valueSeenBy], v[valueOwner] = row.X, row.Y, int64(row.SeenBy), int64(row.Owner)
	for axis := range l.extent {
		e := &l.extent[axis]
		e.add(v[axis])
		if e.high>>rts.TileShift-e.low>>rts.TileShift >= grid.MaxSide {
			return t.errorf("%c spans more than the limit of %d tiles; in a scenario file, set `tile` to the game's units of length in one tile",
				"xy"[axis], grid.MaxSide)
		}
	}
	// A column z need not hold numbers.
	if cell := t.cell(l.z); len(cell) > 0 {
		if z, ok := t.parseNumber(cell); ok && math.Abs(z/l.rows.tile) < math.MaxInt32 {
			l.zExtent.add(int64(z / l.rows.tile * rts.TileSize))
		}
	}
	l.players |= row.SeenBy
	if row.Owner == rts.Nobody {
		l.anyUnowned = true
	} else {
		l.players = l.players.With(row.Owner.Player())
	}
	v[valueKind], err = l.kinds.number(t, row.Kind, before[valueKind])
	if err != nil {
		return err
	}
	for i := range l.fields {
		v[valueFields+i], err = l.fields[i].read(t, before[valueFields+i])
		if err != nil {
			return err
		}
	}
	return nil
}

// endTick writes the present tick's block, and the orders that come before the next.
func (l *loader) endTick(next rts.Tick) error {
	if listsAll := l.rows.gone < 0; listsAll || l.deaths > 0 {
		l.alive = slices.DeleteFunc(l.alive, func(u *loadedUnit) bool {
			if !u.gone && (!listsAll || u.listed == l.tick) {
				return false
			}
			l.records, l.freeSlots = appendDeath(l.records, u.slot), append(l.freeSlots, u.slot)
			delete(l.named, u.name)
			*u = loadedUnit{} // another may still have it as its follower
			return true
		})
	}
	if len(l.alive) > rts.MaxUnits {
		return l.excess
	}
	if len(l.records) > 0 {
		l.out.writeBlock(l.tick, l.records)
	}
	l.records, l.deaths = l.records[:0], 0
	l.writeKeyIfDue()
	if l.orders == nil {
		return nil
	}
	return l.orders.writeUpTo(next)
}

func (l *loader) writeKeyIfDue() {
	if keys := l.match.keys; len(keys) > 0 &&
		l.out.size-keys[len(keys)-1].end < int64(keySpacing*len(l.values)*max(len(l.alive), 256)) {
		return
	}
	var records []byte
	zeros := make([]int64, len(l.values))
	for _, u := range l.alive {
		records = l.appendName(appendRecord(records, u.slot, zeros, u.values), u)
	}
	start := l.out.size
	l.out.writeBlock(l.tick, records)
	l.match.keys = append(l.match.keys, key{l.tick, start, l.out.size})
}
