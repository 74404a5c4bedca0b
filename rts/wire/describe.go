package wire

import (
	"fmt"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// listed is how many items of a list a description spells out.
const listed = 4

// DescribePos writes a position in tiles, for an [rts.Message].
func DescribePos(pos rts.Vec) string {
	return fmt.Sprintf("(%.2f, %.2f)", float64(pos.X)/rts.TileSize, float64(pos.Y)/rts.TileSize)
}

// DescribeUnit writes a unit's ID, position and any step per tick.
func DescribeUnit(u rts.Unit) string {
	text := fmt.Sprintf("%d at %s", u.ID, DescribePos(u.Pos))
	if !u.Vel.IsZero() {
		text += fmt.Sprintf(" heading %+d,%+d", u.Vel.X, u.Vel.Y)
	}
	return text
}

// DescribeOrder writes an order.
func DescribeOrder(order rts.Order) string {
	units := DescribeList(order.Units, func(id rts.UnitID) string { return fmt.Sprint(id) })
	return fmt.Sprintf("move %s to tile %d,%d", units, order.To.X, order.To.Y)
}

// DescribeList writes the first few items, and how many more there are.
func DescribeList[T any](items []T, describe func(T) string) string {
	var parts []string
	for _, item := range items[:min(len(items), listed)] {
		parts = append(parts, describe(item))
	}
	text := strings.Join(parts, ", ")
	if len(items) > listed {
		text += fmt.Sprintf(" and %d more", len(items)-listed)
	}
	return text
}
