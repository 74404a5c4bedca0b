package grid

import (
	"strings"
	"testing"
)

const sampleMap = "type octile\nheight 2\nwidth 4\nmap\n.GS@\nOTW.\n"

func TestParseMovingAI(t *testing.T) {
	for name, text := range map[string]string{
		"clean":            sampleMap,
		"Windows":          "\ufeff" + strings.ReplaceAll(sampleMap, "\n", "\r\n"),
		"old Mac":          strings.ReplaceAll(sampleMap, "\n", "\r"),
		"upper case":       strings.ToUpper(sampleMap),
		"lower case":       strings.ToLower(sampleMap),
		"blank and padded": strings.ReplaceAll("\n"+sampleMap, "\n", " \n\n\t"),
		"width first":      "width\t4\nheight  2\nmap\n...#\n###.",
	} {
		m, err := ParseMovingAI("a.map", []byte(text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if m.Width() != 4 || m.Height() != 2 || m.OpenTiles() != 4 || !m.Connected(Tile{0, 0}, Tile{2, 0}) || !m.Open(Tile{3, 1}) {
			t.Errorf("%s: misread", name)
		}
	}
}

func TestParseMovingAIErrors(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{sampleMap, "", "a.map:1: not a Moving AI map"},
		{"type octile", "version 1", `a.map:1: not a Moving AI map: expected "type octile"`},
		{"octile", "hex", `a.map:1: the map's type is "hex"`},
		{"height 2", "height 4097", `a.map:2: the height is "4097"; it must be a whole number from 1 to the limit of 4096`},
		{"width 4", "height 4", "a.map:3: the height is given twice"},
		{"width 4\n", "", `a.map:3: "map" must come after`},
		{"OTW.", "\nOTW", "a.map:7: ragged map: this row has 3 tiles, but the map is 4 wide"},
		{"OTW.", "OTé.", `a.map:6: unknown terrain 'é' at x = 2`},
		{"OTW.\n", "", "a.map:5: the map ends after 1 of its 2 rows"},
		{"OTW.", "OTW.\n....", "a.map:7: more rows than the height, 2"},
	} {
		_, err := ParseMovingAI("a.map", []byte(strings.Replace(sampleMap, c.old, c.new, 1)))
		if err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func FuzzParseMovingAI(f *testing.F) {
	f.Add([]byte(sampleMap), int16(3), int16(1))
	f.Add([]byte("height 3\nwidth 3\nmap\n.@.\n.@.\n...\n"), int16(2), int16(-32768))
	f.Fuzz(func(t *testing.T, data []byte, x, y int16) {
		m, err := ParseMovingAI("a.map", data)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "a.map:") {
				t.Fatalf("no place in %q", err)
			}
			return
		}
		start, _ := m.Mainland()
		at := start
		for _, next := range pathsOf(NewFinder(m), []Tile{start}, []Tile{{x, y}})[0] {
			if !legal(m, at, next) {
				t.Fatalf("illegal step from %v to %v", at, next)
			}
			at = next
		}
		if want := m.Nearest(start, Tile{x, y}); at != want {
			t.Fatalf("the path ends on %v, not %v", at, want)
		}
	})
}
