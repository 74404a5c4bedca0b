package recording

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/fog"
)

// Writer writes frames as a recording with every column. Positions are in tiles,
// and seen_by names every player who is entitled to the unit.
type Writer struct {
	// Framed ends each tick with an empty line, as in a feed.
	Framed bool

	out    *csv.Writer
	rules  *rts.Rules
	before fog.Frame
	// whole writes a row for every unit, changed or not.
	whole bool
	cells []string
	teams [rts.MaxPlayers]rts.PlayerSet
}

// NewWriter returns a Writer that has buffered the header.
func NewWriter(w io.Writer, rules *rts.Rules) *Writer {
	writer := &Writer{out: csv.NewWriter(w), rules: rules, cells: slices.Clone(fixedColumns)}
	for _, field := range rules.Fields {
		writer.cells = append(writer.cells, field.Name)
	}
	for p := range rules.Players() {
		writer.teams[p] = fog.Team(rules, p)
	}
	writer.write(writer.cells)
	return writer
}

// write leaves any error with the buffer, which keeps the first for Flush.
func (w *Writer) write(cells []string) { _ = w.out.Write(cells) }

// Write buffers a row for each unit that has changed, come or gone since the frame
// before.
func (w *Writer) Write(frame *fog.Frame) {
	tick, old := strconv.Itoa(int(frame.Tick)), 0
	before := w.before.Units
	for i := range frame.Units {
		u := &frame.Units[i]
		for ; old < len(before) && before[old].ID < u.ID; old++ {
			w.writeGone(tick, before[old].ID)
		}
		known := old < len(before) && before[old].ID == u.ID
		if w.whole || !known || !sameRow(&before[old], u) || w.before.SeenBy[old] != frame.SeenBy[i] {
			w.writeUnit(tick, u, frame.SeenBy[i])
		}
		if known {
			old++
		}
	}
	for _, u := range before[old:] {
		w.writeGone(tick, u.ID)
	}
	if w.Framed {
		w.write(nil)
	}
	w.before.Units, w.before.SeenBy = append(before[:0], frame.Units...), append(w.before.SeenBy[:0], frame.SeenBy...)
}

// Flush writes what is buffered, and returns the first error of any write.
func (w *Writer) Flush() error {
	w.out.Flush()
	return w.out.Error()
}

func sameRow(a, b *rts.Unit) bool {
	return a.Pos == b.Pos && a.Kind == b.Kind && a.Owner == b.Owner && a.Fields == b.Fields
}

func (w *Writer) writeGone(tick string, id rts.UnitID) {
	clear(w.cells)
	w.cells[0], w.cells[1], w.cells[len(fixedColumns)-1] = tick, strconv.Itoa(int(id)), "1"
	w.write(w.cells)
}

func (w *Writer) writeUnit(tick string, u *rts.Unit, seenBy rts.PlayerSet) {
	w.cells = append(w.cells[:0], tick, strconv.Itoa(int(u.ID)), strconv.Itoa(int(u.Owner)), w.rules.Kinds[u.Kind].Name,
		inTiles(u.Pos.X), inTiles(u.Pos.Y), w.players(u.Owner, seenBy), "")
	for i := range w.rules.Fields {
		w.cells = append(w.cells, w.rules.Fields[i].Format(u.Fields.Get(i)))
	}
	w.write(w.cells)
}

// fractions has the decimals of each part of a tile. Three are enough to tell them apart.
var fractions = func() (texts [rts.TileSize]string) {
	for i := range texts {
		texts[i] = strings.TrimRight(fmt.Sprintf(".%03d", (i*1000+rts.TileSize/2)/rts.TileSize), ".0")
	}
	return texts
}()

func inTiles(length int32) string {
	sign, size := "", int(length)
	if size < 0 {
		sign, size = "-", -size
	}
	return sign + strconv.Itoa(size/rts.TileSize) + fractions[size%rts.TileSize]
}

func (w *Writer) players(owner rts.Owner, seenBy rts.PlayerSet) string {
	if owner != rts.Nobody {
		seenBy = seenBy.With(owner.Player())
	}
	list := make([]byte, 0, 3*rts.MaxPlayers)
	for p := range w.rules.Players() {
		if seenBy&w.teams[p] != 0 {
			list = strconv.AppendInt(append(list, '|'), int64(p.Number()), 10)
		}
	}
	return string(list[min(1, len(list)):])
}
