package scenarios

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/sim"
)

// frozen holds, for each cell of the bandwidth suite over seeds 1 to 3, a hash of
// the matches and a hash of every unit's position on every tick. Published figures
// rest on these worlds. A change to one is a new benchmark, not a fix to this test.
const frozen = `
47932d74f18f 5aff985c014f pass-by guards:1 movers:1
cd059ce24019 f0cc88498d93 pass-by guards:1 movers:10
d8734edf2838 587538a471ad pass-by guards:10 movers:1
9e894830b279 59f886185228 pass-by guards:10 movers:10
111924089513 478467851ce5 narrow-diagonal guards:1 movers:1
7fc7ee4a1778 26fd6c9179fd narrow-diagonal guards:1 movers:10
7be95e55cd84 8c48cc1dd054 narrow-diagonal guards:10 movers:1
60ed1e1fa31c adef83238ba5 narrow-diagonal guards:10 movers:10
7527fe46afe7 8e38fd96c7cc rapid-in-out guards:1 movers:1
1b2ebc67428d e4a1ccf10067 rapid-in-out guards:1 movers:10
d610a949b9c9 bccd72dcb88a rapid-in-out guards:10 movers:1
75b98cee2f2a eb832f214b52 rapid-in-out guards:10 movers:10
1ab48a3d9556 5939e3ce7092 random units:1
f82dbeceb0cd 70ddce04e010 random units:10
308a6e1e064c 8a5e8d543284 random units:50
66cc2d7fd809 0b6b8fed1380 battle units:200
f24d00d0b709 2b1af9cabbdf battle units:750
`

func describeSetup(w io.Writer, setup *rts.Setup) {
	m := setup.Rules.Map
	fmt.Fprintln(w, m.Width(), m.Height(), setup.Rules.TickRate, int64(setup.Duration))
	for y := range int16(m.Height()) {
		for x := range int16(m.Width()) {
			if !m.Open(grid.Tile{X: x, Y: y}) {
				fmt.Fprintln(w, "blocked", x, y)
			}
		}
	}
	for _, kind := range setup.Rules.Kinds {
		fmt.Fprintln(w, "type", kind.Name, kind.Speed, kind.Sight)
	}
	for player := range rts.Players {
		for _, unit := range setup.Units[player] {
			fmt.Fprintln(w, player, "unit", unit.Kind, unit.Tile.X, unit.Tile.Y)
		}
		for _, click := range setup.Scripts[player] {
			fmt.Fprintln(w, player, "click", int64(click.At), click.Order.Units, click.Order.To.X, click.Order.To.Y)
		}
	}
}

func TestBandwidthSuiteIsFrozen(t *testing.T) {
	var got strings.Builder
	for _, cell := range Suites()[1].Cells {
		matches, positions := sha256.New(), sha256.New()
		var tick []byte
		for seed := range uint64(3) {
			setup := build(t, builtin(t, cell.Scenario), cell.Settings, seed+1)
			describeSetup(matches, setup)
			play(t, setup, func(world *sim.World) {
				tick = tick[:0]
				for player := range rts.Players {
					for _, unit := range world.Units(player) {
						tick = binary.BigEndian.AppendUint64(tick, uint64(unit.Pos.X)<<32|uint64(unit.Pos.Y))
					}
				}
				positions.Write(tick)
			})
		}
		params := strings.Trim(fmt.Sprint(cell.Settings.Params)[len("map"):], "[]")
		fmt.Fprintf(&got, "%.6x %.6x %s %s\n", matches.Sum(nil), positions.Sum(nil), cell.Scenario, params)
	}
	if diff := cmp.Diff(frozen[1:], got.String()); diff != "" {
		t.Errorf("the benchmark's worlds have changed (-frozen +now):\n%s", diff)
	}
}
