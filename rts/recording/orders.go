package recording

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// An order is a block of its own, whose one record has orderSlot for its slot:
//
//	player, type, count, the units' slots, mask, x and y, the target's slot, kind
//
// Each of the last three is there only if the mask has it.
const orderSlot = maxSlots

const (
	hasPlace = 1 << iota
	hasTarget
	hasKind
)

// orderLoader reads the file of orders in step with the units, which is how it
// knows what their IDs stand for at the time.
type orderLoader struct {
	*table
	units *loader
	types *dictionary
	// The index of each column, or −1.
	tick, player, orderType, ids, x, y, target int

	// written is the tick of the row in the table's cells, as the file has it.
	written int64
	ended   bool
	// outside counts orders before the first tick or after the last.
	outside int
}

func newOrderLoader(file File, units *loader) (*orderLoader, error) {
	t, err := newTable(file.Name, file, ColumnTick, "player")
	if err != nil {
		return nil, err
	}
	o := &orderLoader{
		table: t, units: units, types: newDictionary("types of order", rts.MaxOrderTypes), written: math.MinInt64,
		tick: t.column(ColumnTick), player: t.column("player"), orderType: t.column("type"), ids: t.column("units"),
		x: t.column(ColumnX), y: t.column(ColumnY), target: t.column("target"),
	}
	if (o.x < 0) != (o.y < 0) {
		err = t.errorf("the header has only one of the columns x and y")
	} else {
		err = o.nextRow()
	}
	if err != nil {
		t.release()
		return nil, err
	}
	return o, nil
}

func (o *orderLoader) nextRow() error {
	for o.cells = nil; len(o.cells) == 0; {
		if err := o.next(); errors.Is(err, io.EOF) {
			o.ended = true
			return nil
		} else if err != nil {
			return err
		}
	}
	if err := o.checkWhole(); err != nil {
		return err
	}
	tick, err := o.whole(o.tick)
	if err == nil && tick < o.written {
		return o.errorf("the tick goes back from %d to %d; rows must be in order of tick", o.written, tick)
	}
	o.written = tick
	return err
}

// writeUpTo writes the orders before a tick. If that is the recording's end, it
// checks the rest too.
func (o *orderLoader) writeUpTo(next rts.Tick) error {
	for !o.ended {
		tick := o.written - o.units.firstTick
		if tick >= int64(next) && next != o.units.match.Ticks {
			break
		}
		record, err := o.record()
		if err != nil {
			return err
		}
		if tick >= 0 && tick < int64(next) {
			o.units.out.writeBlock(rts.Tick(tick), record)
		} else {
			o.outside++
		}
		if err := o.nextRow(); err != nil {
			return err
		}
	}
	return nil
}

func (o *orderLoader) record() ([]byte, error) {
	owner, err := o.owner(o.player, o.cell(o.player))
	if err != nil {
		return nil, err
	} else if owner == rts.Nobody {
		return nil, o.errorf("the order has no player; players are numbered from 1")
	}
	player := owner.Player()
	o.units.players = o.units.players.With(player)
	name := o.cell(o.orderType)
	if len(name) == 0 {
		name = []byte("move")
	}
	orderType, err := o.types.number(o.table, name, 0)
	if err != nil {
		return nil, err
	}
	var slots []int
	listed := map[int]bool{}
	for id := range bytes.SplitSeq(o.cell(o.ids), []byte("|")) {
		switch u, alive := o.units.named[string(plainID(bytes.TrimSpace(id)))]; {
		case alive && !listed[u.slot]:
			listed[u.slot], slots = true, append(slots, u.slot)
		case !alive && o.isOtherList(id):
			return nil, o.errorf("units has %.40q; join the IDs with | alone, as in 151|152", id)
		}
	}
	var record []byte
	for _, number := range append([]int{orderSlot, int(player), int(orderType), len(slots)}, slots...) {
		record = binary.AppendUvarint(record, uint64(number))
	}
	return o.appendAim(record)
}

// isOtherList reports whether text that is no unit's ID is living units' IDs, listed as in
// "151 152" or "[151, 152]". It would otherwise pass for one unit that has gone.
func (o *orderLoader) isOtherList(text []byte) bool {
	ids := bytes.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(` ,;[](){}'"`, r) })
	return len(ids) > 0 && !slices.ContainsFunc(ids, func(id []byte) bool { return o.units.named[string(plainID(id))] == nil })
}

func (o *orderLoader) appendAim(record []byte) ([]byte, error) {
	mask := len(record)
	record = append(record, 0)
	if len(o.cell(o.x))+len(o.cell(o.y)) > 0 {
		record[mask] |= hasPlace
		for _, column := range [...]int{o.x, o.y} {
			value, err := o.coordinate(column, o.units.match.format.Tile)
			if err != nil {
				return nil, err
			}
			record = binary.AppendVarint(record, value)
		}
	}
	target := plainID(o.cell(o.target))
	if u, alive := o.units.named[string(target)]; alive {
		record[mask] |= hasTarget
		record = binary.AppendUvarint(record, uint64(u.slot))
	} else if kind, known := o.units.kinds.index[string(target)]; known && len(target) > 0 {
		record[mask] |= hasKind
		record = binary.AppendUvarint(record, uint64(kind))
	}
	return record, nil
}
