package run

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/results"
)

const (
	// leastReplayRoom is what a small match needs, in bytes of the page. It bounds
	// how many replays are tried.
	leastReplayRoom = 20_000
	// leastFrames is the fewest that are still worth playing.
	leastFrames = 15
	// replayOverhead allows for the names and the JSON round a replay.
	replayOverhead = 150
)

// cellReplays is a cell's replays as the page holds them.
type cellReplays struct {
	Case      string         `json:"case"`
	Condition string         `json:"condition"`
	Replays   []packedReplay `json:"replays"`
	// Activity lets the page open on the cell with most to see.
	Activity uint64 `json:"activity"`
}

// A packedReplay is one protocol's replay.
type packedReplay struct {
	Protocol string `json:"protocol"`
	// About says which run it is, and how it was sampled.
	About string `json:"about"`
	// Packed is a results.Replay whose dots are differences, as gzipped JSON.
	Packed []byte `json:"packed"`

	run    *results.Run
	replay *results.Replay
	err    error // from reading the replay
}

// packReplays packs as many replays as fit in room bytes of the page, and says what
// it left out. Small cells go first, and leave what they do not use to the rest.
func (a *Report) packReplays(dir *results.Dir, room int) (kept []cellReplays, notes []string) {
	group := list.Filter(a.Cells, func(c *cells.Cell) bool { return len(replaysOf(c)) > 0 })
	all := len(group)
	group = list.Spread(group, room/leastReplayRoom/max(len(a.Names), 1))
	bySize := slices.Clone(group)
	slices.SortStableFunc(bySize, func(x, y *cells.Cell) int { return cmp.Compare(activity(x), activity(y)) })

	packed := map[*cells.Cell]cellReplays{}
	var unread []error
	for i, c := range bySize {
		replays := replaysOf(c)
		inParallel(replays, func(p *packedReplay) {
			p.replay, p.err = dir.LoadReplay(*p.run)
			if p.err == nil {
				p.err = checkReplay(p.replay)
			}
		})
		for _, p := range replays {
			if p.err != nil {
				unread = append(unread, p.err)
			}
		}
		replays = list.Filter(replays, func(p packedReplay) bool { return p.err == nil })
		if size, fits := fit(replays, room/(len(bySize)-i)); fits {
			packed[c] = cellReplays{c.Label, c.Condition, replays, activity(c)}
			room -= size
		}
	}
	for _, c := range group {
		if r, ok := packed[c]; ok {
			kept = append(kept, r)
		}
	}
	if len(unread) > 0 {
		cause := "is damaged"
		if errors.Is(unread[0], fs.ErrNotExist) {
			cause = "is missing"
		}
		notes = append(notes, fmt.Sprintf("%s could not be read; the first one's file %s.", sheet.Count(len(unread), "replay"), cause))
	}
	if len(kept) < all {
		notes = append(notes, fmt.Sprintf("The page, which stays under 10 MB, has replays of %d of the %d cells.", len(kept), all))
	}
	return kept, notes
}

func inParallel(replays []packedReplay, work func(*packedReplay)) {
	var group sync.WaitGroup
	for i := range replays {
		group.Go(func() { work(&replays[i]) })
	}
	group.Wait()
}

func replaysOf(c *cells.Cell) []packedReplay {
	var replays []packedReplay
	for _, row := range c.Rows {
		if sampled := list.Filter(row.Valid, func(r *results.Run) bool { return r.Replay != "" }); len(sampled) > 0 {
			run := slices.MinFunc(sampled, func(x, y *results.Run) int { return cmp.Compare(x.Seed, y.Seed) })
			replays = append(replays, packedReplay{Protocol: row.Name, run: run})
		}
	}
	return replays
}

// activity ranks cells by how much their replays hold, without reading them.
func activity(c *cells.Cell) (most uint64) {
	for _, p := range replaysOf(c) {
		most = max(most, p.run.Down.Bytes)
	}
	return most
}

func checkReplay(r *results.Replay) error {
	if r.Width < 1 || r.Height < 1 || len(r.Frames) == 0 {
		return errors.New("a replay lacks its map or its frames")
	}
	return nil
}

// fit packs a cell's replays, and drops the same frames from each until they
// fit.
func fit(replays []packedReplay, room int) (size int, fits bool) {
	if len(replays) == 0 {
		return 0, false
	}
	frames := 0
	for _, p := range replays {
		frames = max(frames, len(p.replay.Frames))
	}
	for {
		size = 0
		inParallel(replays, func(p *packedReplay) { p.pack(frames) })
		for _, p := range replays {
			size += base64.StdEncoding.EncodedLen(len(p.Packed)) + len(p.About) + replayOverhead
		}
		if size <= room || frames <= leastFrames {
			break
		}
		// Frames that are further apart cost more each.
		frames = max(int(float64(frames)*math.Pow(float64(room)/float64(size), 1.3)*0.95), leastFrames)
	}
	for i := range replays {
		replays[i].replay = nil
	}
	return size, size <= room
}

func (p *packedReplay) pack(frames int) {
	sampled := *p.replay
	sampled.Frames = slices.Clone(list.Spread(sampled.Frames, frames))
	last := map[[2]int]map[int32][]int32{}
	code := func(pane, part int, dots results.Dots) results.Dots {
		if last[[2]int{pane, part}] == nil {
			last[[2]int{pane, part}] = map[int32][]int32{}
		}
		return asDifferences(dots, sampled.DotSize(), last[[2]int{pane, part}])
	}
	for i := range sampled.Frames {
		f := &sampled.Frames[i]
		f.World, f.Clients = slices.Clone(f.World), slices.Clone(f.Clients)
		for n := range f.World {
			f.World[n] = code(0, n, f.World[n])
		}
		for n, c := range f.Clients {
			f.Clients[n] = results.ClientFrame{Own: code(n+1, 0, c.Own), Enemies: code(n+1, 1, c.Enemies), Hidden: code(n+1, 2, c.Hidden)}
		}
	}
	var b bytes.Buffer
	packer := gzip.NewWriter(&b)
	// Memory takes every write, and numbers that were read from JSON can be written.
	_ = json.NewEncoder(packer).Encode(sampled)
	_ = packer.Close()
	p.Packed = b.Bytes()

	p.About = fmt.Sprintf("Seed %d, sampled in %s, with movement between them filled in.", p.run.Seed, sheet.Count(len(sampled.Frames), "frame"))
	if sampled.UnitStride > 1 {
		p.About += fmt.Sprintf(" To keep the page small, only 1 unit in %d is drawn and counted, so an enemy may be seen by a unit that is not shown."+
			" The byte counters are of the whole match.", sampled.UnitStride)
	}
}

// asDifferences gives each ID from the one before it, and the rest from the unit's
// last entry in this list, which makes most numbers small and alike.
func asDifferences(dots results.Dots, size int, last map[int32][]int32) results.Dots {
	coded := slices.Clone(dots[:len(dots)/size*size])
	previous := int32(0)
	for i := 0; i < len(coded); i += size {
		id := dots[i]
		coded[i] -= previous
		for n, before := range last[id] {
			coded[i+1+n] -= before
		}
		previous, last[id] = id, dots[i+1:i+size]
	}
	return coded
}
