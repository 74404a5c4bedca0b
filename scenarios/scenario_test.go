package scenarios

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/sim"
)

// sample is line for line what TestErrors expects.
const sample = `format: 1
duration: 4s
params:
  scouts: {default: 2, min: 0, max: 30000}
map:
  rows: |
    ......#.
    .##...#.
    ......#.
types:
  scout: {speed: 4.5, sight: 2}
  tower: {speed: 0}
groups:
  - {name: wall, player: red, type: tower, tiles: [[0, 0]]}
  - {name: pair, player: red, tiles: [[3, 0], [3, 1]]}
  - {name: scouts, player: blue, count: scouts, area: [[0, 2], [5, 2]]}
orders:
  - {group: pair, at: 1s, every: 500ms, until: 2.5s, loop: [[7, 1], home, {by: [-7, 1]}]}
  - {player: red, units: [2], at: 3s, to: [7, 2]}
  - {group: scouts, send: any unit, every: 1s / 3, timing: random, to: {area: [[5, 0], [4, 1]]}}
`

func parsed(t testing.TB, text string) *Scenario {
	t.Helper()
	s, err := Parse(Source{Name: "my.yaml", Text: text})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func written(t *testing.T, folder, name, text string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSample(t *testing.T) {
	s := parsed(t, sample)
	setup := build(t, s, Settings{}, 1)
	if s.Name != "my" || setup.Duration != 4*time.Second || setup.Rules.TickRate != 30 {
		t.Errorf("%s lasts %v at %d ticks a second", s.Name, setup.Duration, setup.Rules.TickRate)
	}
	if want := []rts.Kind{{Name: "scout", Speed: 1152, Sight: 512}, {Name: "tower", Sight: rts.DefaultSight}}; !slices.Equal(setup.Rules.Kinds, want) {
		t.Errorf("types %v", setup.Rules.Kinds)
	}
	want := "[{1 {0 0}} {0 {3 0}} {0 {3 1}}] [{1s {[1 2] {7 1}}} {1.5s {[1 2] {3 0}}} {2s {[1 2] {0 1}}} {3s {[2] {7 2}}}]"
	var clicks []string
	for _, click := range setup.Scripts[rts.Red] {
		clicks = append(clicks, fmt.Sprintf("{%v {%v %v}}", click.At, click.Order.Units, click.Order.To))
	}
	if got := fmt.Sprint(setup.Units[rts.Red], clicks); got != want {
		t.Errorf("red has %s\nwant %s", got, want)
	}
	if len(setup.Scripts[rts.Blue]) < 4 {
		t.Errorf("blue has %v", setup.Scripts[rts.Blue])
	}
	for _, click := range setup.Scripts[rts.Blue] {
		if to := click.Order.To; len(click.Order.Units) != 1 || to.X < 4 || to.X > 5 || to.Y > 1 {
			t.Errorf("blue's click %v", click)
		}
	}
	var last grid.Tile
	play(t, build(t, s, Settings{Duration: 6 * time.Second}, 1), func(w *sim.World) { last = w.Units(rts.Red)[2].Pos.Tile() })
	if last != (grid.Tile{X: 5, Y: 2}) {
		t.Errorf("sent beyond the wall, the unit ends on %v", last)
	}
}

func TestErrors(t *testing.T) {
	bomb := "format: 1\na0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct{ old, new, want string }{
		{sample, "# nothing\n", "1: the file is empty"},
		{sample, "type octile\nheight 2\n", "1: expected a scenario as keys with values"},
		{sample, sample + "---\n" + sample, "21: a second YAML document"},
		{sample, bomb, "19: aliases stand for more than the limit"},
		{"duration: 4s", "duration: &a [*a]", "2: the alias *a is inside its own anchor"},
		{"  tower", "\ttower", "12: bad YAML here or below: found character that cannot start any token: indent with spaces"},
		{"format: 1\n", "", `1: a scenario needs "format"`},
		{"format: 1", "format: 2\nnovel: 1", `1: format "2" is unknown`},
		{"duration", "length", `2: unknown key "length" in a scenario; the keys are format, name,`},
		{"duration: 4s", "duration: 4s\nDuration: 5s", `3: "Duration" is given twice`},
		{"duration: 4s", "duration: 4", `2: the duration is "4", which is not a time; give a unit`},
		{"duration: 4s", "duration: 3h", "2: the duration is 3h; it must be from 1ns to 2h0m0s"},
		{"duration: 4s", "tick_rate: 241", "2: the tick rate is 241; it must be from 1 to 240"},
		{"duration: 4s", `name: "a\nb"`, `2: "a\nb" is not a name`},
		{"default: 2", "default: -2", "4: the default of scouts is -2; it must be from 0 to 30000"},
		{"default: 2", "default: 19998", "16: this group brings the units to 20001, more than the limit of 20000"},
		{"default: 2", "default: 7", "16: no room: the group needs 7 tiles, and its area has 6"},
		{"default: 2", "default: 17", "16: no room: the scenario has 20 units, and the map has tiles for 19"},
		{"[[0, 2], [5, 2]]", "[[0, 1], [2, 1]]", "16: no room: with seed 1 only 1 of the group's 2 units"},
		{"rows: |", "rows: >", `6: draw the map under "rows: |"`},
		{"rows: |", "size: [8, 3]\n  rows: |", `7: the map cannot have both "size" and "rows"`},
		{".##...#.", ".##...#", "8: ragged map: this row has 7 tiles, but the map is 8 wide"},
		{".##...#.", "\n    .##.x.#.", "9: unknown terrain 'x' at x = 4"},
		{"rows: |\n    ......#.\n    .##...#.\n    ......#.", "size: [4097, 3]", "6: the map's width is 4097; it must be from 1 to 4096"},
		{"rows: |\n    ......#.\n    .##...#.\n    ......#.", "size: [8, 3]\n  blocked: 10", "7: the blocked share is 10; it must be from 0% to 90%"},
		{"speed: 4.5", `speed: "4,5"`, `11: cannot read "4,5": "," is out of place`},
		{"speed: 4.5", "speed: 4,5", `11: unknown key "5"`},
		{"speed: 4.5", "speed: 65", "11: the speed, in tiles a second, is 65; it must be from 0 to 64"},
		{"speed: 4.5", "speed: 0.001", "11: the speed, in tiles a second, is 0.001; the least above zero"},
		{"speed: 4.5", "speed: 0.1", `11: unit type "scout": at 30 ticks a second the lowest speed`},
		{"type: tower", "type: tank", `14: unknown unit type "tank"; the choices are scout, tower`},
		{"[[0, 0]]", "[[1, 1]]", "14: a unit is in a wall: tile [1, 1] is blocked"},
		{"[[0, 0]]", "[[8, 0]]", "14: x is 8; it must be from 0 to 7"},
		{"[[0, 0]]", "[0, 0]", `14: expected [x, y], found "0"`},
		{"[[0, 0]]", "[[3, 1]]", "15: two units start on tile [3, 1]"},
		{"name: pair", "name: Wall", `15: there is already a group named "Wall"`},
		{"player: blue", "player: green", `16: unknown player "green"; the choices are red, blue`},
		{"count: scouts", "count: scout", `16: cannot read "scout": unknown parameter "scout"; the parameters are scouts`},
		{"count: scouts", "count: 2.5", "16: the count of units is 2.5; it must be a whole number"},
		{"count: scouts", "count: 1.000", `16: the count of units is 1.000; it must be a whole number`},
		{"count: scouts", "count: scouts - 3", "16: the count of units is scouts - 3 = -1; it must be from 0"},
		{"group: pair", "group: trio", `18: unknown group "trio"; the groups before this are pair, scouts, wall`},
		{"every: 500ms, until: 2.5s, ", "", `18: "loop" needs "every" beside it`},
		{"until: 2.5s", "until: 0.5s", `18: "until" is 0.5s; it must be from 1s`},
		{"home", "across", `18: only a group placed on an "edge" can go across`},
		{"units: [2]", "units: [3]", "19: the ID of a red unit is 3; it must be from 0 to 2"},
		{"units: [2]", "units: [2, 2]", "19: the order names unit 2 twice"},
		{"to: [7, 2]", `to: "7, 2"`, "19: write a tile in brackets"},
		{", to: [7, 2]", "", `19: an order needs "to" or "loop"`},
		{"1s / 3", "1s / (scouts - 2)", `20: cannot read "1s / (scouts - 2)": it divides by zero`},
		{"1s / 3", "1s + 3", `20: cannot read "1s + 3": it adds a time to a plain number`},
		{"[[5, 0], [4, 1]]", "[[1, 1], [2, 1]]", "20: with seed 1 the destination's area has no open tile"},
	} {
		s, err := Parse(Source{Name: "my.yaml", Text: strings.Replace(sample, c.old, c.new, 1)})
		if err == nil {
			_, err = s.Build(Settings{}, 1)
		}
		testenv.WantError(t, err, "my.yaml:"+c.want)
	}
}

func TestFormulas(t *testing.T) {
	for text, want := range map[string]int{
		"010": 10, "2 + 3 * n": 23, "(2 + 3) * N": 35, "10 - 3 - 2": 5, "10 - 2 * 3": 4, "n / 2": 3, "n / 2 * 2": 7,
		"-n + 10": 3, "12 / 2 / 3": 2, "50% * 10": 5, "1m30s / 500ms": 180, "1.5 * 4": 6, "1 - -1": 2, "5.0": 5,
	} {
		s := parsed(t, "format: 1\nparams: {n: 7}\nmap: {size: [20, 20]}\ngroups:\n  - player: red\n    count: "+text)
		if got := len(build(t, s, Settings{}, 1).Units[rts.Red]); got != want {
			t.Errorf("%s = %d, want %d", text, got, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	var utf16 strings.Builder
	for _, c := range "\ufeff" + sample {
		utf16.Write([]byte{byte(c), byte(c >> 8)})
	}
	want := build(t, parsed(t, sample), Settings{}, 1)
	for name, c := range map[string]struct {
		text       string
		sameDigest bool
	}{
		"Windows":     {"\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"), true},
		"UTF-16":      {utf16.String(), true},
		"web page":    {strings.ReplaceAll(sample, " ", "\u00a0"), false},
		"Latin-1":     {"# caf\xe9\n" + sample, false},
		"upper case":  {strings.NewReplacer("SCOUT:", "scout:", "TOWER:", "tower:").Replace(strings.ToUpper(sample)), false},
		"blank lines": {"---\n" + strings.ReplaceAll(sample, "\n", "  \n\n") + "---\n", false},
		"anchors":     {strings.NewReplacer("{name: wall,", "&wall {name: wall,", "name: pair, player: red", "<<: *wall, name: pair, type: scout").Replace(sample), false},
	} {
		source, err := Load(written(t, t.TempDir(), "my.yaml", c.text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if same := source.Digest() == (Source{Text: sample}).Digest(); same != c.sameDigest {
			t.Errorf("%s: same digest: %t", name, same)
		}
		if !reflect.DeepEqual(build(t, parsed(t, source.Text), Settings{}, 1), want) {
			t.Errorf("%s: another match", name)
		}
	}
}

func TestLoadErrors(t *testing.T) {
	_, err := Load("batle")
	testenv.WantError(t, err, "pass-by, narrow-diagonal, rapid-in-out, random, battle")
	if !errors.Is(err, ErrUnknown) {
		t.Errorf("%v is not ErrUnknown", err)
	}
	_, err = Load(written(t, t.TempDir(), "big.yaml", strings.Repeat("#", MaxFileSize+1)))
	testenv.WantError(t, err, "big.yaml: the file is larger than the limit of 16 MiB")
	_, err = Load(written(t, t.TempDir(), "my.yaml", "format: 1\nmap: {file: lost.map}"))
	testenv.WantError(t, err, "my.yaml:2: open ")
}

// islands has a mainland of 12 tiles on the right.
const islands = "type octile\nheight 3\nwidth 7\nmap\n..T....\n..T....\n@.W....\n"

func TestMapFiles(t *testing.T) {
	folder := t.TempDir()
	mapFile := written(t, folder, "islands.map", islands)
	named, err := Load(written(t, folder, "my.yaml", "format: 1\nparams: {units: 1}\nmap: {file: islands.map}\ngroups: [{player: red, count: 2 * units}]"))
	if err != nil {
		t.Fatal(err)
	}
	sources := []Source{named}
	for i, source := range Builtin()[:5] { // skirmish needs more room
		moved, _, err := Open(source.Name, mapFile)
		if i < 3 {
			testenv.WantError(t, err, "the scenario names tiles of its own map")
		} else if sources = append(sources, moved); err != nil || moved.Digest() == source.Digest() {
			t.Fatalf("%s: %v, digest %s", source.Name, err, moved.Digest())
		}
	}
	_, _, err = Open(named.Name, written(t, folder, "islands.map", islands+"......."))
	testenv.WantError(t, err, "islands.map:8: more rows")

	for _, source := range sources {
		var sent Source
		if data, _ := json.Marshal(source); json.Unmarshal(data, &sent) != nil || sent != source {
			t.Fatalf("%s changed in JSON", source.Name)
		}
		s, err := Parse(sent)
		if err != nil {
			t.Fatal(err)
		}
		setup := build(t, s, Settings{Params: map[string]int{"units": 6}}, 1)
		for _, unit := range slices.Concat(setup.Units[:]...) {
			if unit.Tile.X < 3 {
				t.Errorf("%s: a unit is stranded on %v", s.Name, unit.Tile)
			}
		}
		_, _, err = s.Resolve(Settings{Params: map[string]int{"units": 7}})
		testenv.WantError(t, err, "no room: the scenario has 14 units, and the map has tiles for 12")
		_, _, err = s.Resolve(Settings{Params: map[string]int{"size": 64}})
		testenv.WantError(t, err, `unknown parameter "size"`)
	}
}

func TestResolve(t *testing.T) {
	battle := builtin(t, "battle")
	got, _, err := battle.Resolve(Settings{Params: map[string]int{"units": 10000, "size": 512}, Duration: rts.MaxDuration})
	want := Settings{Params: map[string]int{"units": 10000, "size": 512, "group": 25, "orders": 120}, TickRate: 30, Duration: rts.MaxDuration}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for want, settings := range map[string]Settings{
		`battle: unknown parameter "unit"; the parameters are group, orders, size, units`: {Params: map[string]int{"unit": 1}},
		"units is 0; it must be from 1 to 10000":                                          {Params: map[string]int{"units": 0}},
		"no room: the scenario has 20000 units":                                           {Params: map[string]int{"units": 10000}},
		"the tick rate is 241":                                                            {TickRate: 241},
		"the tick rate is -1":                                                             {TickRate: -1},
		"the duration is 2h0m1s":                                                          {Duration: rts.MaxDuration + time.Second},
		"the duration is 1ms":                                                             {Duration: time.Millisecond},
	} {
		_, _, err := battle.Resolve(settings)
		testenv.WantError(t, err, want)
	}
	_, _, err = builtin(t, "random").Resolve(Settings{Params: map[string]int{"units": 450}, Duration: rts.MaxDuration})
	testenv.WantError(t, err, "2160000 clicks, more than the limit of 2000000")
}

func TestOnlyTheSeedChangesTheOpening(t *testing.T) {
	for _, source := range Builtin() {
		s := builtin(t, source.Name)
		short := build(t, s, Settings{}, 5)
		long := build(t, s, Settings{TickRate: 144, Duration: 5 * time.Minute}, 5)
		if last := long.Scripts[rts.Red][len(long.Scripts[rts.Red])-1]; len(short.Scripts[rts.Red]) > 1 && last.At < 290*time.Second {
			t.Errorf("%s: the orders stop at %v", s.Name, last.At)
		}
		long.Rules.TickRate, long.Duration = short.Rules.TickRate, short.Duration
		for player, script := range long.Scripts[:rts.Players] {
			long.Scripts[player] = slices.DeleteFunc(script, func(c rts.Click) bool { return c.At >= short.Duration })
		}
		if !reflect.DeepEqual(short, long) {
			t.Errorf("%s opens differently when longer and at another tick rate", s.Name)
		}

		const tick = time.Second / 30
		phases, starts := map[time.Duration]bool{}, map[grid.Tile]bool{}
		for seed := range uint64(60) {
			setup := build(t, s, Settings{}, seed)
			phases[setup.Scripts[rts.Red][0].At%tick*8/tick], starts[setup.Units[rts.Red][0].Tile] = true, true
		}
		if len(phases) < 8 || len(starts) < 15 {
			t.Errorf("%s: over 60 seeds, the first click falls in %d eighths of a tick, and the first unit on %d tiles", s.Name, len(phases), len(starts))
		}
	}
}

func TestRecordBuildsTheSameMatch(t *testing.T) {
	odd := build(t, parsed(t, sample), Settings{Params: map[string]int{"scouts": 0}, TickRate: 7}, 1)
	odd.Rules.Kinds = []rts.Kind{{Name: `a: "b" #é`, Speed: 257, Sight: 1}, {Name: "null"}}
	odd.Scripts[rts.Red][0].At = 1500 // written with a µ
	setups := []*rts.Setup{odd}
	for _, source := range Builtin() {
		setups = append(setups, build(t, builtin(t, source.Name), Settings{}, 3))
	}
	for i, setup := range setups {
		text, err := Record("played: {1}", setup)
		if err != nil {
			t.Fatal(err)
		}
		s := parsed(t, string(text))
		if s.Name != "played: {1}" || !reflect.DeepEqual(build(t, s, Settings{}, uint64(i)), setup) {
			t.Errorf("another match from:\n%.2000s", text)
		}
	}
	odd.Units[rts.Red][1].Tile = odd.Units[rts.Red][0].Tile
	_, err := Record("played", odd)
	testenv.WantError(t, err, "two units start on tile")
}

func TestParseSet(t *testing.T) {
	for text, want := range map[string]string{
		"movers=1,10":           "movers [1 10] <nil>",
		" Guards = 3 .. 5, 4,1": "guards [3 4 5 1] <nil>",
		"x=-1..1":               "x [-1 0 1] <nil>",
		"movers":                "does not set a parameter",
		"=1":                    "does not set a parameter",
		"movers=":               `movers: "" is not a whole number`,
		"movers=1-10":           `"1-10" is not a whole number or a range such as 1..10`,
		"movers=5..1":           "runs backward",
		"units=1,000":           "write 1000 without one",
		"units=99999999999":     "out of range",
		"units=1..2000000000":   "more than the limit of 100000 values",
	} {
		if name, values, err := ParseSet(text); !strings.Contains(fmt.Sprintln(name, values, err), want) {
			t.Errorf("%q: got %s %v %v, want %s", text, name, values, err, want)
		}
	}
}

func TestSuites(t *testing.T) {
	for _, suite := range Suites() {
		distinct := map[string]bool{}
		for _, cell := range suite.Cells {
			s := builtin(t, cell.Scenario)
			if !s.Recorded() {
				build(t, s, cell.Settings, 1)
			}
			settings, _, _ := s.Resolve(cell.Settings)
			distinct[fmt.Sprint(cell.Scenario, settings)] = true
		}
		if want := map[string]int{"study": 52, "bandwidth": 17, "real": 3}[suite.Name]; len(suite.Cells) != want || len(distinct) != want {
			t.Errorf("%s has %d cells, %d distinct; want %d", suite.Name, len(suite.Cells), len(distinct), want)
		}
	}
}

func TestTheManualsExample(t *testing.T) {
	page, err := os.ReadFile("../docs/scenarios.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(plain(string(page)), "```yaml\n")
	example, _, _ := strings.Cut(rest, "```")
	if setup := build(t, parsed(t, example), Settings{}, 1); len(setup.Scripts[rts.Red]) == 0 || len(setup.Scripts[rts.Blue]) == 0 {
		t.Error("a player has no orders")
	}
}

func BenchmarkParseAndBuild(b *testing.B) {
	for _, source := range Builtin() {
		b.Run(source.Name, func(b *testing.B) {
			for b.Loop() {
				if _, err := builtin(b, source.Name).Build(Settings{}, 1); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
