package recording

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

// describe makes the rules and the layout, once every row has been read.
func (l *loader) describe() (err error) {
	m, t := l.match, l.rows.table
	m.rules = rts.Rules{Game: rts.ExternalGame, TickRate: m.format.TickRate}
	var kinds []string
	kinds, m.layout.Kinds = l.kinds.sorted()
	for _, name := range kinds {
		m.rules.Kinds = append(m.rules.Kinds, rts.Kind{Name: name})
	}
	if len(kinds) == 1 && kinds[0] == "" {
		m.rules.Kinds[0].Name = "unit"
	}
	m.layout.Words = make([][]int32, len(l.fields))
	for i := range l.fields {
		field := &l.fields[i]
		if err := field.checkInferred(t); err != nil {
			return err
		}
		if field.Type == rts.Word {
			field.Words, m.layout.Words[i] = field.words.sorted()
		}
		if field.inferred && field.rounded {
			m.note("%s has fractions, which are rounded to whole numbers; a scenario file can give it a finer `step`", field.Name)
		}
		m.rules.Fields = append(m.rules.Fields, field.Field)
	}
	if unsent := l.rows.Fields(); len(l.fields) == 0 && len(unsent) > 0 {
		m.note("no field is sent, because the scenario lists none of %s under `fields`", strings.Join(unsent, ", "))
	}
	if l.orders != nil {
		m.rules.OrderTypes, m.layout.OrderTypes = l.orders.types.sorted()
		if l.orders.outside > 0 {
			m.note("%d orders are left out, because their ticks are outside the recording's", l.orders.outside)
		}
	}
	if err := l.describePlayers(); err != nil {
		return err
	}
	if err := l.checkConventions(); err != nil {
		return err
	}
	var sides [2]int
	for axis, e := range l.extent {
		low, high := e.low>>rts.TileShift, e.high>>rts.TileShift
		if low >= 0 && high < min(grid.MaxSide, 2*(high-low)+256) {
			low = 0 // the game's own corner is near enough to keep
		}
		m.layout.Origin[axis], sides[axis] = low<<rts.TileShift, int(high-low+1)
	}
	m.rules.Map, err = grid.New(sides[0], sides[1], nil)
	if err != nil {
		return err
	}
	return m.rules.Validate()
}

// checkConventions looks for an engine's conventions that this format reads otherwise.
func (l *loader) checkConventions() error {
	// Hills make a height vary, but by far less than a map is wide.
	if y := l.extent[valueY].length(); y < l.extent[valueX].length()/4 && y < l.zExtent.length()/4 {
		return fmt.Errorf("%s: x and y must be the axes of the ground, but y changes far less than z; "+
			"if y is the height, as in Unity and Godot, swap the names y and z in the header, and otherwise rename z", l.match.name)
	}
	switch {
	case l.rows.table.zeroListed:
		l.match.note("0 in seen_by is read as nobody; if your players count from 0, add 1 to each, in owner too")
	case l.anyUnowned && l.rows.owner >= 0 && l.match.rules.Players() == 1:
		l.match.note("there is one player, since an owner of 0 is nobody; if your players count from 0, add 1 to each")
	}
	return nil
}

func (l *loader) describePlayers() error {
	m := l.match
	players := max(1, m.format.Players, bits.Len16(uint16(l.players)))
	m.rules.Teams = m.format.Teams
	if given := len(m.rules.Teams); given > 0 && given < players {
		return fmt.Errorf("%s: player %d is in none of the scenario's teams", m.name, players)
	}
	for p := len(m.rules.Teams); p < players; p++ {
		m.rules.Teams = append(m.rules.Teams, rts.Team(p))
	}
	switch hasColumn := l.rows.seenBy >= 0; {
	case hasColumn && m.format.Sight > 0:
		return fmt.Errorf("%s: the recording has its own fog in seen_by, so the scenario cannot give a `sight`", m.name)
	case m.format.Sight > 0:
		m.layout.Fog = fogBySight
		for i := range m.rules.Kinds {
			m.rules.Kinds[i].Sight = m.format.Sight
		}
	case !hasColumn:
		m.layout.Fog = noFog
		m.note("everyone sees everything, because there is no seen_by column and no `sight`")
	}
	return nil
}
