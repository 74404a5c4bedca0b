// Command tickbench times each protocol on one core, in virtual time. It plays
// three scenarios at a usual size, at ten times the units and for ten times as
// long, and then the large battles that docs/figures.md quotes.
//
// Times are in microseconds, and the columns are:
//
//	server   simulation, sight, encoding and receiving for both players, in one tick
//	         interval: mean and p99
//	sent     p99 of the time from a tick's start to its last packet
//	decode   all but drawing that one client does in a tick
//	draw     its Draw, called once a tick. A client that draws has less left to
//	         decode, so the two are compared with the first size as a sum
//	longest  a client's longest call, other than Draw
//	MB       what the world and all four ends hold at the end, without the logs
//	alloc    the server's steady ticks that allocate, and how many there are. A
//	         steady tick applies no order, and is in the second half of the match
package main

import (
	"flag"
	"fmt"
	"log"
	"runtime"
	"strings"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/catalogue"
	"github.com/rtsmeasure/rtsmeasure/scenarios"
)

type size struct {
	scenario string
	params   map[string]int
	duration time.Duration
}

// series are sizes that are compared with the first of them.
var series = [][]size{
	{
		{"rapid-in-out", map[string]int{"movers": 2, "guards": 2}, time.Minute},
		{"rapid-in-out", map[string]int{"movers": 20, "guards": 20}, time.Minute},
		{"rapid-in-out", map[string]int{"movers": 2, "guards": 2}, 10 * time.Minute},
	},
	{
		{"random", map[string]int{"units": 40}, 20 * time.Second},
		{"random", map[string]int{"units": 400}, 20 * time.Second},
		{"random", map[string]int{"units": 40}, 200 * time.Second},
	},
	{
		{"battle", map[string]int{"units": 200}, 30 * time.Second},
		{"battle", map[string]int{"units": 2000}, 30 * time.Second},
		{"battle", map[string]int{"units": 200}, 5 * time.Minute},
	},
	{
		{"battle", map[string]int{"units": 500, "size": 512}, 2 * time.Minute},
		{"battle", map[string]int{"units": 5000, "size": 512}, 2 * time.Minute},
	},
}

func main() {
	seed := flag.Uint64("seed", 4242, "the seed of every match")
	flag.Usage = func() { log.Print("usage: tickbench [-seed N] [protocol ...]") }
	log.SetFlags(0)
	flag.Parse()
	protocols, err := catalogue.Choose(flag.Args())
	if err != nil {
		log.Fatal(err)
	}
	runtime.GOMAXPROCS(1)
	for _, sizes := range series {
		if err := compare(protocols, sizes, *seed); err != nil {
			log.Fatal(err)
		}
	}
}

func compare(protocols []catalogue.Entry, sizes []size, seed uint64) error {
	var setups []*rts.Setup
	for _, s := range sizes {
		setup, err := s.build(seed)
		if err != nil {
			return err
		}
		setups = append(setups, setup)
	}
	terrain := setups[0].Rules.Map
	fmt.Printf("\n%s on %d × %d tiles\n", sizes[0].scenario, terrain.Width(), terrain.Height())
	fmt.Println("protocol   units  lasts   server  × first      p99     sent   decode     draw  × first  longest      MB  alloc")
	for _, entry := range protocols {
		var first timings
		for i, setup := range setups {
			t, err := measure(entry.Protocol, setup)
			if err != nil {
				return fmt.Errorf("%s: %w", entry.Name, err)
			}
			if i == 0 {
				first = t
			}
			fmt.Printf("%-9s %6d %6s %8.1f %8.1f %8.0f %8.0f %8.1f %8.1f %8.1f %8d %7.2f  %d of %d\n",
				entry.Name, len(setup.Units[rts.Red])+len(setup.Units[rts.Blue]), strings.Replace(setup.Duration.String(), "m0s", "m", 1),
				t.perTick(t.server), t.perTick(t.server)/first.perTick(first.server),
				1000*score.PercentileMS(t.ticks, 99), 1000*score.PercentileMS(t.sent, 99),
				t.perClient(t.decode), t.perClient(t.draw), t.perClient(t.decode+t.draw)/first.perClient(first.decode+first.draw), t.longest.Microseconds(),
				float64(t.held)/1e6, t.allocating, t.steady)
		}
	}
	return nil
}

func (s size) build(seed uint64) (*rts.Setup, error) {
	source, err := scenarios.Load(s.scenario)
	if err != nil {
		return nil, err
	}
	scenario, err := scenarios.Parse(source)
	if err != nil {
		return nil, err
	}
	return scenario.Build(scenarios.Settings{Params: s.params, Duration: s.duration}, seed)
}
