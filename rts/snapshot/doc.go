// Package snapshot codes a player's view as a difference from an earlier one, in
// bits. It is what the protocols batched, orts and delta share.
//
// A [Snapshot] is what both ends hold. An [Encoder] leads from any snapshot to the
// server's present view, and a [Decoder] follows it. A [Stream] is a whole protocol
// over TCP that is made of the two.
//
// Until it is corrected, every unit keeps its velocity and its fields, and so costs
// nothing. The layout, in the codes of [wire.Bits]:
//
//	Golomb(1)    the age: ticks since the base
//	             with [Options.Orders], what became of the client's orders (orders.go)
//	then for own units, and again for enemies:
//	  Subset     which of the base's moving units changed or left
//	  Subset     and which of its standing ones
//	             what each of those did, by ID
//	  Golomb(0)  how many are new
//	             each of them: Signed(0) its ID less the one expected, and the unit
//
// The first ID expected is one past the highest that the list has held, and each
// after that is one past the one before.
//
// How a unit and its changes are coded depends on the game. The thesis's game has a
// model that knows how its units walk (gridstep.go and gridunit.go). Any other has
// dead reckoning with quantised corrections (reckoning.go).
package snapshot
