package rts

import (
	"cmp"
	"slices"
	"time"
)

// Click is an order that a player gives at a time after tick 0.
//
// Where units are made and die, a script cannot name them in advance. A click may
// therefore leave its units or its target to be chosen from what the player's
// client shows at that time, as a person would.
type Click struct {
	At    time.Duration
	Order Order
	// Select chooses the order's units, if it is not nil.
	Select *Selection
	Target TargetChoice
}

// Selection picks one of a player's units, and with it those that stand nearest.
type Selection struct {
	// Kinds are the kinds to choose among. With none, they are all that can move.
	Kinds []KindID
	// Count is the most units to choose. Zero means all.
	Count int
	// Pick is the place of the first unit among the candidates, from 0 to below [Picks].
	Pick uint32
}

// Picks is the number of values of [Selection.Pick].
const Picks = 1_000_000

// TargetChoice says how a click finds the enemy that it is aimed at.
type TargetChoice uint8

const (
	// AsOrdered leaves the order's aim as it is.
	AsOrdered TargetChoice = iota
	// NearestToUnits is the enemy nearest to the order's first living unit.
	NearestToUnits
	// NearestToPlace is the enemy nearest to [Order.Place].
	NearestToPlace
)

// NeedsView reports whether the click's order depends on what the player sees.
func (c Click) NeedsView() bool { return c.Select != nil || c.Target != AsOrdered }

// Resolve returns the order that the click gives when its player sees a view. There
// is none if the view has no unit to select, or no enemy to attack.
func (c Click) Resolve(rules *Rules, player Player, view *View) (order Order, ok bool) {
	order = c.Order
	if c.Select != nil {
		order.Units = c.Select.choose(rules, view.Own)
		if len(order.Units) == 0 {
			return Order{}, false
		}
	}
	switch c.Target {
	case NearestToPlace:
		return attackNearest(rules, player, view, order, order.Place())
	case NearestToUnits:
		for _, id := range order.Units {
			if i, found := Find(view.Own, id); found {
				return attackNearest(rules, player, view, order, view.Own[i].Pos)
			}
		}
		return Order{}, false
	}
	return order, true
}

// choose returns the selected IDs in ascending order.
func (s *Selection) choose(rules *Rules, own []Unit) []UnitID {
	units := slices.DeleteFunc(slices.Clone(own), func(u Unit) bool {
		if len(s.Kinds) == 0 {
			return rules.Kinds[u.Kind].Speed == 0
		}
		return !slices.Contains(s.Kinds, u.Kind)
	})
	if s.Count > 0 && s.Count < len(units) {
		slices.SortStableFunc(units, byDistanceFrom(units[uint64(s.Pick)*uint64(len(units))/Picks].Pos))
		units = units[:s.Count]
	}
	ids := make([]UnitID, len(units))
	for i := range units {
		ids[i] = units[i].ID
	}
	slices.Sort(ids)
	return ids
}

func attackNearest(rules *Rules, player Player, view *View, order Order, place Vec) (Order, bool) {
	targets := slices.DeleteFunc(slices.Clone(view.Enemies), func(u Unit) bool {
		return u.Owner == Nobody || rules.Allied(player, u.Owner.Player()) || rules.Kinds[u.Kind].Health == 0
	})
	if len(targets) == 0 {
		return Order{}, false
	}
	return Order{Units: order.Units, Type: order.Type, Aim: AtEnemy, Target: slices.MinFunc(targets, byDistanceFrom(place)).ID}, true
}

// byDistanceFrom breaks ties by position, since protocols number enemies differently.
func byDistanceFrom(place Vec) func(a, b Unit) int {
	return func(a, b Unit) int {
		toA, toB := a.Pos.Sub(place), b.Pos.Sub(place)
		return cmp.Or(cmp.Compare(toA.Dot(toA), toB.Dot(toB)), cmp.Compare(a.Pos.Y, b.Pos.Y), cmp.Compare(a.Pos.X, b.Pos.X))
	}
}
