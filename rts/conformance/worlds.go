package conformance

import (
	"math/rand/v2"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
)

// The kinds of every world.
const (
	soldier rts.KindID = iota
	tower
	snail
	rocket
	mole
	kindCount
)

// restTime is enough for any unit on a small map to end its journey.
const restTime = 25 * time.Second

// world is a match in the making.
type world struct {
	*rand.Rand
	rts.Setup
}

// newWorld returns a world with no units, and some share of its tiles blocked.
func newWorld(seed uint64, tickRate, width, height int, blocked float64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, uint64(tickRate)))}
	terrain, err := grid.New(width, height, func(grid.Tile) bool { return w.Float64() < blocked })
	if err != nil {
		panic(err) // the sizes are this package's own
	}
	w.Rules = rts.Rules{Map: terrain, TickRate: tickRate, Kinds: []rts.Kind{
		soldier: {Name: "soldier", Speed: rts.DefaultSpeed, Sight: rts.DefaultSight},
		tower:   {Name: "tower", Sight: 5*rts.TileSize + 77},
		snail:   {Name: "snail", Speed: 2 * rts.TileSize, Sight: 2 * rts.TileSize},
		rocket:  {Name: "rocket", Speed: 40 * rts.TileSize, Sight: 3 * rts.TileSize},
		mole:    {Name: "mole", Speed: 5*rts.TileSize + 31},
	}}
	return w
}

// skirmish returns a small world of every kind. Both players give random orders
// for some time, and then it comes to rest.
func skirmish(seed uint64, tickRate int, busy time.Duration) *world {
	w := newWorld(seed, tickRate, 23, 17, 0.1)
	for p := range rts.Players {
		for i := range int(kindCount) + w.IntN(6) {
			w.place(p, rts.KindID(i)%kindCount, w.mainlandTile())
		}
		var selection []rts.UnitID
		for at := w.upTo(time.Second); at < busy; at += w.upTo(time.Second) * time.Duration(min(w.IntN(5), 1)) {
			if selection == nil || w.IntN(3) > 0 {
				selection = w.shuffled(p)[:1+w.IntN(len(w.Units[p]))]
			}
			w.click(p, at, w.anyTile(), selection...)
		}
	}
	w.Duration = busy + restTime
	return w
}

func (w *world) source() match.Source { return match.Simulate(&w.Setup) }

func (w *world) upTo(d time.Duration) time.Duration { return time.Duration(w.Int64N(int64(d))) }

func tile(x, y int) grid.Tile { return grid.Tile{X: int16(x), Y: int16(y)} }

func (w *world) anyTile() grid.Tile {
	return tile(w.IntN(w.Rules.Map.Width()), w.IntN(w.Rules.Map.Height()))
}

func (w *world) mainlandTile() grid.Tile {
	mainland, _ := w.Rules.Map.Mainland()
	return w.Rules.Map.Nearest(mainland, w.anyTile())
}

func (w *world) place(p rts.Player, kind rts.KindID, at grid.Tile) rts.UnitID {
	w.Units[p] = append(w.Units[p], rts.Placement{Kind: kind, Tile: at})
	return rts.UnitID(len(w.Units[p]) - 1)
}

func (w *world) click(p rts.Player, at time.Duration, to grid.Tile, units ...rts.UnitID) {
	w.Scripts[p] = append(w.Scripts[p], rts.Click{At: at, Order: rts.Order{Units: units, To: to}})
}

// shuffled returns all of a player's units, in no sequence.
func (w *world) shuffled(p rts.Player) []rts.UnitID {
	ids := make([]rts.UnitID, len(w.Units[p]))
	for i, id := range w.Perm(len(ids)) {
		ids[i] = rts.UnitID(id)
	}
	return ids
}
