// Gate measures how often the gate of compare is wrong, on the noise of real runs.
//
//	go run ./scripts/bench/gate DIR DIR...
//
// The directories hold the same plan, made again by the same build. A trial picks some
// seeds, and for each one two different runs of every cell: one for OLD and one for NEW.
// It then raises NEW's bytes down by a known share, and asks the gate.
package main

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/reports/compare"
	"github.com/rtsmeasure/rtsmeasure/results"
)

const (
	trials = 400
	limit  = 0.05
)

type row struct{ id, profile, protocol string }

// pool holds the valid runs of each row and seed.
type pool struct {
	header results.Header
	rows   []row
	runs   map[row]map[uint64][]results.Run
	seeds  []uint64
}

func load(paths []string) (*pool, error) {
	p := &pool{runs: map[row]map[uint64][]results.Run{}}
	seeds := map[uint64]bool{}
	for _, path := range paths {
		loaded, err := results.OpenSource(path)
		if err != nil {
			return nil, err
		}
		loaded.Dir.Close()
		p.header = loaded.Header
		for _, run := range loaded.Runs {
			r := row{run.ID(), run.Profile, run.Protocol}
			if p.runs[r] == nil {
				p.rows, p.runs[r] = append(p.rows, r), map[uint64][]results.Run{}
			}
			if run.Valid {
				p.runs[r][run.Seed], seeds[run.Seed] = append(p.runs[r][run.Seed], run), true
			}
		}
	}
	p.seeds = slices.DeleteFunc(slices.Sorted(maps.Keys(seeds)), func(seed uint64) bool {
		return slices.ContainsFunc(p.rows, func(r row) bool { return len(p.runs[r][seed]) < 2 })
	})
	return p, nil
}

// gate makes one trial on some rows.
func (p *pool) gate(random *rand.Rand, rows []row, repeats int, rise float64) error {
	old, fresh := &results.Results{Header: p.header}, &results.Results{Header: p.header}
	for _, i := range random.Perm(len(p.seeds))[:repeats] {
		for _, r := range rows {
			runs := p.runs[r][p.seeds[i]]
			order := random.Perm(len(runs))
			raised := runs[order[1]]
			raised.Traffic = new(*raised.Traffic)
			raised.Down.Bytes = uint64(float64(raised.Down.Bytes) * (1 + rise))
			old.Runs, fresh.Runs = append(old.Runs, runs[order[0]]), append(fresh.Runs, raised)
		}
	}
	c, err := compare.New(old, fresh, compare.Options{MaxIncrease: new(limit)})
	if err != nil {
		log.Fatal(err)
	}
	return c.Gate()
}

func passed(err error) bool    { return err == nil }
func undecided(err error) bool { return errors.Is(err, compare.ErrUndecided) }
func failed(err error) bool    { return !passed(err) && !undecided(err) }

func main() {
	p, err := load(os.Args[1:])
	if err != nil {
		log.Fatal(err)
	}
	if len(p.seeds) == 0 {
		log.Fatal("give two or more results directories of the same plan")
	}
	random := rand.New(rand.NewPCG(1, 1))
	// A false alarm may come from any row, and a regression must be found in just one.
	share := func(outcome func(error) bool, repeats int, rise float64, rows func() []row) float64 {
		count := 0
		for range trials {
			if outcome(p.gate(random, rows(), repeats, rise)) {
				count++
			}
		}
		return 100 * float64(count) / trials
	}
	all := func() []row { return p.rows }
	one := func() []row { return []row{p.rows[random.IntN(len(p.rows))]} }
	fmt.Printf("%d rows, %d seeds, a limit of %g%%, %d trials for each figure\n", len(p.rows), len(p.seeds), 100*limit, trials)
	fmt.Println("repeats  same build fails: all rows  one row  undecided   a rise in one row passes: +7%   +10%   +20%")
	for _, repeats := range []int{1, 3, 5, 10} {
		if repeats <= len(p.seeds) {
			fmt.Printf("%7d %26.1f%% %7.1f%% %9.1f%% %30.1f%% %5.1f%% %5.1f%%\n", repeats,
				share(failed, repeats, 0, all), share(failed, repeats, 0, one), share(undecided, repeats, 0, all),
				share(passed, repeats, 0.07, one), share(passed, repeats, 0.1, one), share(passed, repeats, 0.2, one))
		}
	}
}
