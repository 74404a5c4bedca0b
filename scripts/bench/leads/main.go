// Leads prints the tables of docs/figures.md that set veil against the other protocols,
// as Markdown. Several results directories are read as one.
//
//	go run ./scripts/bench/leads DIR...
//
// A lead is how many times fewer bytes veil needs in one case, over the seeds on which both
// protocols have a valid run. The best is the cheapest protocol of each case that keeps the
// fog, by the count in question.
package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/results"
)

const subject = "veil"

// run is a valid run, with the bytes that Ethernet would add to its short frames.
type run struct {
	results.Run
	padding padding
}

// cell holds one case's runs under one condition, by protocol.
type cell struct {
	name string
	runs map[string][]run
}

// condition is a profile, with any settings that are not the default.
type condition struct {
	name             string
	cells            []*cell
	protocols        []string
	attempts, valids int
}

type conditions []*condition

func (cs *conditions) of(r results.Run) *condition {
	name := r.Profile
	if settings := r.Chosen().Words(); settings != "" {
		name += " with " + settings
	}
	i := slices.IndexFunc(*cs, func(c *condition) bool { return c.name == name })
	if i < 0 {
		i, *cs = len(*cs), append(*cs, &condition{name: name})
	}
	return (*cs)[i]
}

func (c *condition) add(r run) {
	name := fmt.Sprintf("%s, %d Hz, %g s", r.Name(), r.TickRate, r.Duration)
	i := slices.IndexFunc(c.cells, func(c *cell) bool { return c.name == name })
	if i < 0 {
		i, c.cells = len(c.cells), append(c.cells, &cell{name, map[string][]run{}})
	}
	c.cells[i].runs[r.Protocol] = append(c.cells[i].runs[r.Protocol], r)
	if !slices.Contains(c.protocols, r.Protocol) {
		c.protocols = append(c.protocols, r.Protocol)
	}
	c.valids++
}

func (cs *conditions) load(path string) error {
	source, err := results.OpenSource(path)
	if err != nil {
		return err
	}
	defer source.Dir.Close()
	for _, r := range source.Runs {
		c := cs.of(r)
		c.attempts++
		if !r.Valid {
			continue
		}
		// A user's build leaves no log that says when its match began and ended.
		added := padding{math.NaN(), math.NaN()}
		if !r.Build {
			added, err = paddingOf(source.Dir, r)
			if err != nil {
				return fmt.Errorf("%s: %w", r.Pcap, err)
			}
		}
		c.add(run{r, added})
	}
	return nil
}

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: leads DIR...")
	}
	var all conditions
	for _, path := range os.Args[1:] {
		if err := all.load(path); err != nil {
			log.Fatal(err)
		}
	}
	var tables []sheet.Table
	for _, c := range all {
		tables = append(tables, c.leadTable(), c.caseTable())
	}
	if err := sheet.Markdown(os.Stdout, append(tables, viewTable(all))...); err != nil {
		log.Fatal(err)
	}
}
