package veil

import (
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/motion"
	"github.com/rtsmeasure/rtsmeasure/rts/sight"
)

// walker predicts units that move by package motion. It knows the routes of the
// player's own. An enemy's route it guesses one tile at a time.
type walker struct {
	rules  *rts.Rules
	finder *grid.Finder
	army   *motion.Army
	field  sight.Watch
	trails [1 << trailBits]trail

	// The rest serves votes, and changes none of them.
	voteCache [256]voteResult
	from, to  []grid.Tile
}

// walk is a walker's plan for one unit.
type walk struct {
	// The route is known of an own unit that has had an order. The fields after
	// these are for the others.
	known bool
	route motion.Route

	// target is the tile that the unit is heading for, by a step in direction way.
	target grid.Tile
	way    grid.Direction
	// came is the direction of the step before, or NoDirection if that is not known.
	came grid.Direction
	// origin is the earliest tile known to be on this journey.
	origin grid.Tile
	// final says that the journey ends at target.
	final     bool
	situation uint8
}

// Situations of a unit that has just been stepped.
const (
	resting = iota
	routed
	cruising
	// passing is over the centre of a tile, where it might have stopped.
	passing
	arriving
	// turning and those above it are at the point of a turn; see [walker.choose].
	turning
)

// Labels of alternatives.
const (
	stopped = iota
	reordered
	reorderedAtRest
	reorderedAtStop
	lastTile
	// turned and those above it are turns; see [walker.turns].
	turned
)

func newWalker(cfg rts.Config) Predictor[walk] {
	return &walker{
		rules: cfg.Rules, finder: cfg.Finder, army: motion.NewArmy(cfg.Rules, cfg.Finder),
		from: make([]grid.Tile, 0, voterTiles/voterSpacing), to: make([]grid.Tile, 0, voterTiles),
	}
}

func (w *walker) Look(own []rts.Unit) Sight {
	w.field.Reset(w.rules, own)
	return &w.field
}

func (w *walker) Obey(own Army[walk], order rts.Order) {
	// Apply touches only the units of the order, so only their routes are lent.
	w.army.Units, w.army.Routes = own.Units, slices.Grow(w.army.Routes[:0], len(own.Units))[:len(own.Units)]
	for _, id := range order.Units {
		if i, found := rts.Find(own.Units, id); found {
			w.army.Routes[i] = own.Plans[i].route
		}
	}
	w.army.Apply(order)
	for _, id := range order.Units {
		if i, found := rts.Find(own.Units, id); found {
			own.Plans[i].known, own.Plans[i].route = true, w.army.Routes[i]
		}
	}
}

func (w *walker) Adopt(u rts.Unit, old walk) walk {
	if u.Vel.IsZero() {
		return walk{}
	}
	aim := aimedTile(u)
	p := walk{known: len(old.route) > 0, route: old.route, target: grid.Tile{X: int16(aim.X), Y: int16(aim.Y)}, way: directionOf(u.Vel), came: grid.NoDirection}
	p.origin, p.final = p.target.StepBack(p.way), motion.Turns(&u, p.target)
	return p
}

func (w *walker) Step(tick rts.Tick, own, enemies Army[walk]) {
	// With many enemies in sight some record goes on every tick anyway.
	mayVote := len(enemies.Units) <= fewEnemies
	for _, army := range [...]Army[walk]{own, enemies} {
		for i := range army.Units {
			switch u, p := &army.Units[i], &army.Plans[i]; {
			case u.Vel.IsZero():
			case p.known:
				p.route = p.route.Advance(w.rules, u)
			default:
				w.guess(tick, u, p, mayVote)
			}
		}
	}
}

func (w *walker) guess(tick rts.Tick, u *rts.Unit, p *walk, mayVote bool) {
	if p.final && motion.Lands(u, p.target) && u.Pos.Tile() == p.target {
		u.Pos, u.Vel = rts.Centre(p.target), rts.Vec{}
		return
	}
	switch {
	case p.final:
		p.situation = arriving
	case mayLand(u):
		p.situation = passing
	default:
		p.situation = cruising
	}
	u.Pos = u.Pos.Add(u.Vel)
	if !turnsNow(u, p) {
		return
	}
	var way grid.Direction
	way, p.situation = w.choose(tick, p, mayVote)
	if way == grid.NoDirection {
		p.final = true
		return
	}
	w.turn(u, p, way)
}

// turnsNow reports whether a unit that has just moved is at the point of a turn.
// One that covers half a tile a tick is taken to go straight on.
func turnsNow(u *rts.Unit, p *walk) bool {
	return !p.final && u.Vel.Dot(u.Vel) <= rts.TileSize*rts.TileSize/4 && motion.Turns(u, p.target)
}

// mayLand reports whether a unit's next step reaches the centre of its tile.
func mayLand(u *rts.Unit) bool {
	d := rts.Centre(u.Pos.Tile()).Sub(u.Pos)
	return d.Dot(u.Vel) > 0 && d.Dot(d) <= 2*u.Vel.Dot(u.Vel) && motion.Lands(u, u.Pos.Tile())
}

func (w *walker) turn(u *rts.Unit, p *walk, way grid.Direction) {
	p.target, p.came, p.way = p.target.Step(way), p.way, way
	u.Vel = motion.Heading(w.rules, u.Kind, u.Pos, p.target)
}

func (w *walker) Situation(u *rts.Unit, p *walk) uint8 {
	switch {
	case u.Vel.IsZero():
		return resting
	case p.known:
		return routed
	}
	return p.situation
}

func (w *walker) Alternatives(dst []Guess[walk], was rts.Unit, p walk) []Guess[walk] {
	if was.Vel.IsZero() {
		return w.reorders(dst, was, reorderedAtRest)
	}
	moved := was
	moved.Pos, p.known, p.route = was.Pos.Add(was.Vel), false, nil
	if turnsNow(&moved, &p) {
		dst = w.turns(dst, moved, p)
	}
	if !mayLand(&was) {
		return w.reorders(dst, moved, reordered)
	}
	was.Pos, was.Vel = rts.Centre(was.Pos.Tile()), rts.Vec{}
	dst = append(dst, Guess[walk]{Unit: was, Label: stopped})
	return w.reorders(w.reorders(dst, moved, reordered), was, reorderedAtStop)
}

// reorders appends the ways in which a new order might send a unit off.
func (w *walker) reorders(dst []Guess[walk], u rts.Unit, label uint8) []Guess[walk] {
	here := u.Pos.Tile()
	for way := range grid.NoDirection + 1 {
		p := walk{target: here.Step(way), way: way, came: grid.NoDirection, origin: here, final: way == grid.NoDirection}
		if p.final || w.rules.Map.CanStep(here, p.target) {
			u.Vel = motion.Heading(w.rules, u.Kind, u.Pos, p.target)
			dst = append(dst, Guess[walk]{u, p, label})
		}
	}
	return dst
}
