package scenarios

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// checkBinary wants a copy of the scenario to build each process's part of the
// match that it builds itself with seed 1.
func checkBinary(t *testing.T, s *Scenario, settings Settings, whole *rts.Setup) {
	t.Helper()
	data, err := s.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	var copied Scenario
	if err := copied.UnmarshalBinary(data); err != nil {
		t.Fatal(err)
	}
	for _, scripted := range [][]rts.Player{nil, {rts.Red}, {rts.Blue}} {
		want := *whole
		for p := range rts.Players {
			if !slices.Contains(scripted, p) {
				want.Scripts[p] = nil
			}
		}
		if got, err := copied.BuildFor(settings, 1, scripted...); err != nil || !reflect.DeepEqual(*got, want) {
			t.Fatalf("%s: the copy builds another match for %v: %v", s.Name, scripted, err)
		}
	}
}

func TestTheBinaryFormHasABitForEachTile(t *testing.T) {
	const side = 400
	row := strings.Repeat(".", side-1) + "#\n"
	folder, armies := t.TempDir(), "format: 1\ngroups: [{player: red, count: 9}]\n"
	mapFile := written(t, folder, "big.map", "height 400\nwidth 400\nmap\n"+strings.Repeat(row, side))
	for _, c := range []struct{ name, mapFile string }{
		{written(t, folder, "drawn.yaml", armies+"map:\n rows: |\n"+strings.Repeat("  "+row, side)), ""},
		{written(t, folder, "named.yaml", armies+"map: {file: big.map}"), ""},
		{"battle", mapFile},
	} {
		_, s, err := Open(c.name, c.mapFile)
		if err != nil {
			t.Fatal(err)
		}
		setup := build(t, s, Settings{}, 1)
		checkBinary(t, s, Settings{}, setup)
		if data, _ := s.MarshalBinary(); len(data) > side*side/8+2000 || setup.Rules.Map.OpenTiles() != side*(side-1) {
			t.Errorf("%s: %d bytes for %d open tiles", s.Name, len(data), setup.Rules.Map.OpenTiles())
		}
	}
}

func FuzzUnmarshalBinary(f *testing.F) {
	data, err := parsed(f, sample).MarshalBinary()
	if err != nil {
		f.Fatal(err)
	}
	f.Add(uint(0), byte(1))
	f.Add(uint(len(data)/2), byte(0x80))
	f.Fuzz(func(t *testing.T, at uint, flip byte) {
		damaged, i := slices.Clone(data), at%uint(len(data))
		damaged[i] ^= flip
		if new(Scenario).UnmarshalBinary(data[:i]) == nil || flip != 0 && new(Scenario).UnmarshalBinary(damaged) == nil {
			t.Fatalf("damage at byte %d was not noticed", i)
		}
	})
}

func FuzzTokens(f *testing.F) {
	grammar := regexp.MustCompile(`[0-9.][0-9.a-zµ]*%?|[a-z_][a-z0-9_]*|\S`)
	f.Add("-(1.5µs+a_1 )*\t10%%/ é\xff.x_")
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := tokens(text), grammar.FindAllString(text, -1); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
