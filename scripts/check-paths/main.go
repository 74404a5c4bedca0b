// Check-paths compares package grid's paths with the optimal lengths in the
// Moving AI Lab's benchmarks.
//
// It takes a folder of .scen files, each with its .map beside it. It exits with 1
// if a path is illegal or of the wrong length, or if no row matched.
//
// Some published rows do not fit their map: an end is blocked, or the length is
// shorter than any legal path. Each is listed and counted apart. The second kind is
// accepted only if an exhaustive search, independent of package grid, finds the
// same length as grid did.
package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: check-paths FOLDER")
		os.Exit(2)
	}
	if err := checkFolder(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "check-paths:", err)
		os.Exit(1)
	}
}

type tally struct{ matched, wrong, blocked, impossible int }

func checkFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	var matched, wrong int
	for _, entry := range entries {
		if !strings.EqualFold(filepath.Ext(entry.Name()), ".scen") {
			continue
		}
		t, err := checkFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return err
		}
		fmt.Printf("%s: %d rows match and %d are wrong; %d have a blocked end, and %d a length that no legal path has\n",
			entry.Name(), t.matched, t.wrong, t.blocked, t.impossible)
		matched, wrong = matched+t.matched, wrong+t.wrong
	}
	switch {
	case wrong > 0:
		return fmt.Errorf("%d rows do not match", wrong)
	case matched == 0:
		return fmt.Errorf("%s has no .scen file with a row that matches", folder)
	}
	return nil
}

func checkFile(name string) (t tally, err error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return t, err
	}
	var ref reference
	var finder *grid.Finder
	var mapName string
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		if fields := strings.Fields(line); len(fields) == 0 || strings.EqualFold(fields[0], "version") {
			continue
		}
		r, err := parseRow(line)
		if err == nil && r.mapName != mapName {
			mapName = r.mapName
			finder, ref, err = loadMap(filepath.Join(filepath.Dir(name), mapName))
		}
		if err != nil {
			return t, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
		if remark := t.check(r, finder, ref); remark != "" {
			fmt.Printf("%s:%d: %s\n", name, i+1, remark)
		}
	}
	return t, nil
}

// check counts a row, and returns a remark unless it matches.
func (t *tally) check(r row, finder *grid.Finder, ref reference) string {
	if !ref.open(r.from) || !ref.open(r.to) {
		t.blocked++
		return "an end is blocked"
	}
	at, length := r.from, 0.0
	finder.Paths([]grid.Tile{r.from}, []grid.Tile{r.to}, func(_ int, path []grid.Tile) {
		for _, next := range path {
			at, length = next, length+ref.step(at, next)
		}
	})
	switch {
	case at != r.to || math.IsInf(length, 1):
		t.wrong++
		return "WRONG: found no legal path"
	case math.Abs(length-r.length) <= r.tolerance:
		t.matched++
		return ""
	case length > r.length && math.Abs(length-ref.shortest(r.from, r.to)) < 1e-6:
		t.impossible++
		return fmt.Sprintf("the row says %v, but both searches find nothing shorter than %.5f", r.length, length)
	}
	t.wrong++
	return fmt.Sprintf("WRONG: the row says %v, and the path is %.5f long", r.length, length)
}

func loadMap(name string) (*grid.Finder, reference, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, nil, err
	}
	m, err := grid.ParseMovingAI(name, data)
	return grid.NewFinder(m), readReference(string(data)), err
}

type row struct {
	mapName           string
	from, to          grid.Tile
	length, tolerance float64
}

func parseRow(line string) (r row, err error) {
	var bucket, width, height int
	var length string
	_, err = fmt.Sscan(line, &bucket, &r.mapName, &width, &height, &r.from.X, &r.from.Y, &r.to.X, &r.to.Y, &length)
	if err == nil {
		r.length, err = strconv.ParseFloat(length, 64)
	}
	if err != nil {
		return r, errors.New("expected bucket, map, width, height, start x and y, goal x and y, and length")
	}
	r.mapName = path.Base(r.mapName)
	// A length is good to its last digit. Files drop trailing zeros, so take at
	// least two decimals; the rest allows for rounding in a long sum.
	_, decimals, _ := strings.Cut(length, ".")
	r.tolerance = 0.5*math.Pow10(-max(len(decimals), 2)) + r.length*1e-6
	return r, nil
}
