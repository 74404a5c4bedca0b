package snapshot

import (
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/motion"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// A step is what a unit did instead of carrying on. Every one is sent: nothing
// here foresees when a unit will turn, or which way.
//
// A list's changes start with their window, less 1, in Golomb(0) if the base is older
// than a tick. Each is then:
//
//	Unary, Below   the step's class in one of the tables below, and its place there
//	Below(window)  unless it leaves or jumps: how many ticks ago it happened
//	then a steer has its velocity, and a jump its kind, its velocity, and Signed(4)
//	x and y from where carrying on would have led
type step uint8

const (
	// Steps 0 to 7 aim at the centre of a neighbouring tile, that many eighths of
	// a circle clockwise from the unit's old heading. Steps 8 to 15 land first.
	aimHere step = iota + 2*octants // aims at the centre of its own tile
	land                            // stands on the centre of its tile
	steer                           // takes any velocity
	jump                            // becomes anything
	leave                           // is out of the view
)

// maxWindow is the most ticks back that a step is dated.
const maxWindow = 32

// The steps by how common they are. Each table has them all.
var (
	anyAim      = []step{0, 1, 2, 3, 4, 5, 6, 7}
	rareSteps   = []step{8, 9, 10, 11, 13, 14, 15, aimHere, steer}
	movingSteps = [lists][][]step{
		ownList:   {{0}, {1, 7}, {land, 2, 6}, {3, 4, 5, 12}, {jump}, {leave}, rareSteps},
		enemyList: {{0}, {1, 7}, {leave}, {land, 2, 6}, {3, 4, 5, 12}, {jump}, rareSteps},
	}
	standingSteps = [lists][][]step{
		ownList:   {anyAim, {jump, leave}, {land, 12}, rareSteps},
		enemyList: {{leave}, anyAim, {jump}, {land, 12}, rareSteps},
	}
)

// explain finds the cheapest change whose outcome is exactly the unit. A tolerance
// only delays an update, since a step costs less than a rough position would.
func (g *gridModel) explain(l *listDifference, c *change, was *entry) bool {
	is, window := c.to.Unit, min(max(l.age, 1), maxWindow)
	try := func(s step) bool {
		c.step = s
		return g.outcome(c, was.Unit, l.age) == is
	}
	// The tile aimed at is in the octant of the new heading, or the next.
	eighths := int(octant(is.Vel)) - int(octant(was.Vel)) + octants
	aim := func(off int) step { return step((eighths + off) % octants) }

	// One change of velocity leaves a unit off its old course by that change for
	// every tick since.
	off, turn := is.Pos.Sub(carry(was.Pos, was.Vel, l.age)), is.Vel.Sub(was.Vel)
	steered := false
	if square := turn.Dot(turn); square > 0 {
		c.ago = int32(off.Dot(turn) / square)
		steered = c.ago >= 0 && c.ago < window && try(steer)
	}
	if steered {
		if !try(aim(0)) && !try(aim(1)) && !try(aim(-1)) && !try(land) && !try(aimHere) {
			c.step = steer
		}
		return true
	}
	for c.ago = 0; c.ago < window; c.ago++ {
		if from := carry(is.Pos, is.Vel, -c.ago); from == rts.Centre(from.Tile()) && (try(land) || try(octants+aim(0))) {
			return true
		}
	}
	c.step, c.ago = jump, 0
	return true
}

// outcome returns a unit as it is after a change other than leaving.
func (g *gridModel) outcome(c *change, u rts.Unit, age int32) rts.Unit {
	if c.step == jump {
		return rts.Unit{ID: u.ID, Kind: c.to.Kind, Pos: c.to.Pos, Vel: c.to.Vel}
	}
	u.Pos = carry(u.Pos, u.Vel, age-c.ago)
	switch tile := u.Pos.Tile(); c.step {
	case land:
		u.Pos, u.Vel = rts.Centre(tile), rts.Vec{}
	case steer:
		u.Vel = c.to.Vel
	case aimHere:
		u.Vel = motion.Heading(g.rules, u.Kind, u.Pos, tile)
	default:
		if c.step >= octants {
			u.Pos = rts.Centre(tile)
		}
		u.Vel = motion.Heading(g.rules, u.Kind, u.Pos, tile.Step(octant(u.Vel).Turned(int(c.step))))
	}
	u.Pos = carry(u.Pos, u.Vel, c.ago)
	return u
}

func (g *gridModel) codeChanges(b *wire.Bits, l *listDifference) {
	window := 1
	if l.age > 1 {
		for i := range l.changes {
			window = max(window, int(l.changes[i].ago)+1)
		}
		window = 1 + b.Count(window-1, 0, maxWindow-1)
	}
	for i, place := range l.places {
		g.codeChange(b, l, &l.changes[i], &l.before[place], window)
	}
}

func (g *gridModel) codeChange(b *wire.Bits, l *listDifference, c *change, was *entry, window int) {
	classes := movingSteps[l.list]
	if !was.moves() {
		classes = standingSteps[l.list]
	}
	if c.gone {
		c.step = leave
	}
	class := slices.IndexFunc(classes, func(steps []step) bool { return slices.Contains(steps, c.step) })
	steps := classes[b.Unary(class, len(classes)-1)]
	c.step = steps[b.Below(slices.Index(steps, c.step), len(steps))]
	switch c.step {
	case leave:
		c.gone = true
		l.costs.chargeChange(b, sightingsItem)
		return
	case jump:
		c.to.Kind = codeKind(b, g.rules, c.to.Kind, was.Kind)
		c.to.Vel = g.codeVelocity(b, c.to.Vel, c.to.Kind)
		c.to.Pos = codeNear(b, c.to.Pos, carry(was.Pos, was.Vel, l.age), 4)
	case steer:
		c.to.Vel = g.codeVelocity(b, c.to.Vel, was.Kind)
		fallthrough
	default:
		c.ago = int32(b.Below(int(c.ago), window))
	}
	c.to.Unit = g.outcome(c, was.Unit, l.age)
	l.costs.chargeChange(b, positionsItem)
}
