package recording

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/klauspost/compress/zstd"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

const sample = `tick,id,owner,kind,x,y,seen_by,gone,health,heading,action
0,151,1,spearman,308.5,144.5,1,,100,90,idle
0,wolf,0,animal|wolf,300,140,,,40,359.7,idle
7,151,1,spearman,310.25,144.5,1|2,,96,-90,attack
9,151,,,,,,1,,,
10,151,2,spearman,311,144.5,2,,96,0,attack
`

var sampleFormat = Format{TickRate: 10, Tile: 2, Fields: []rts.Field{
	{Name: "health"}, {Name: "heading", Type: rts.Angle}, {Name: "action", Type: rts.Word},
}}

var inferred = Format{TickRate: 10, InferFields: true}

func load(t testing.TB, units, orders string, format Format) (*Match, error) {
	var ordersFile *File
	if orders != "" {
		ordersFile = &File{"orders.csv", strings.NewReader(orders)}
	}
	m, err := Load(File{"m.csv", strings.NewReader(units)}, ordersFile, format)
	if err == nil {
		t.Cleanup(m.Close)
	}
	return m, err
}

func loaded(t testing.TB, units, orders string, format Format) *Match {
	t.Helper()
	m, err := load(t, units, orders, format)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// rewritten plays a whole match, and writes it again.
func rewritten(t testing.TB, m *Match) string {
	t.Helper()
	w, err := m.Window(0, m.Length())
	if err != nil {
		t.Fatal(err)
	}
	return writeWindow(t, w)
}

func writeWindow(t testing.TB, w *Window) string {
	t.Helper()
	game, err := w.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer game.Close()
	var text strings.Builder
	writer := NewWriter(&text, w.Rules())
	for range w.Rules().TickAt(w.Length) + 1 {
		writer.Write(game.Frame())
		if err := game.Step(nil); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Flush(); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestRowsHoldAndAnIDThatComesBackIsNew(t *testing.T) {
	m := loaded(t, sample, "", sampleFormat)
	want := `tick,id,owner,kind,x,y,seen_by,gone,health,heading,action
0,0,1,spearman,154.25,72.25,1,,100,90,idle
0,1,0,animal|wolf,150,70,,,40,0,idle
7,0,1,spearman,155.125,72.25,1|2,,96,270,attack
9,0,,,,,,1,,,
10,2,2,spearman,155.5,72.25,2,,96,0,attack
`
	if got := rewritten(t, m); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	r := m.Rules()
	if got := fmt.Sprint(int(r.Players()), []string{r.Kinds[0].Name, r.Kinds[1].Name}, r.Fields[2].Words, m.Length(), m.Notes); got != "2 [animal|wolf spearman] [attack idle] 1.1s []" {
		t.Errorf("players, sorted kinds and words, length and notes: %s", got)
	}
}

func TestWithoutGoneEachTickListsEveryUnit(t *testing.T) {
	m := loaded(t, "Y,X,ID,Tick,Ammo,Mood\n-3,-10.5,a,500,,\n2,4,b,500,0.4,calm\n2,4,b,502,7,calm\n-3,-10,a,503,1,angry\n", "", inferred)
	want := `tick,id,owner,kind,x,y,seen_by,gone,ammo,mood
0,0,0,unit,0.5,0,1,,0,
0,1,0,unit,15,5,1,,0,calm
2,0,,,,,,1,,
2,1,0,unit,15,5,1,,7,calm
3,1,,,,,,1,,
3,2,0,unit,1,0,1,,1,angry
`
	if got := rewritten(t, m); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if notes := strings.Join(m.Notes, "\n"); !strings.Contains(notes, "everyone sees everything") || !strings.Contains(notes, "ammo has fractions") {
		t.Errorf("notes: %s", notes)
	}
}

func TestAnEnginesOwnConventionsArePointedOut(t *testing.T) {
	for _, c := range []struct{ rows, fault, note string }{
		{rows: "Frame,UnitId,x,y\n0,a,0,0\n", fault: `no column "tick" or "id"`},
		{rows: "tick,id,x,y,VisibleTo\n0,a,0,0,1\n1,a,0,0,1|2\n", fault: "read as a field, because its name is none of tick, id, owner, kind, x, y, seen_by"},
		{rows: "tick,id,owner,x,y,seen_by\n0,a,0,0,0,1|0\n", fault: "players are numbered from 1"},
		{rows: "tick,id,owner,x,y,seen_by\n0,a,0,0,0,0\n", note: "0 in seen_by is read as nobody"},
		{rows: "tick,id,x,y,z,seen_by\n0,a,0,0,0,1\n1,a,50,2,40,1\n", fault: "swap the names y and z"},
		{rows: "tick,id,x,y,z,seen_by\n0,a,0,0,0,1\n1,a,50,2,1,1\n"},
		{rows: "tick,id,x,y,z,seen_by\n0,a,0,0,low,1\n1,a,50,0,high,1\n"},
		{rows: "tick,id,owner,x,y,seen_by\n0,a,0,0,0,\n0,b,1,0,0,\n", note: "an owner of 0 is nobody"},
		{rows: "tick,id,x,y,z,seen_by\n0,a,0,0,0,10|1|\n1,a,50,40,2,1\n"},
	} {
		m, err := load(t, c.rows, "", inferred)
		switch {
		case (err != nil) != (c.fault != "") || !strings.Contains(fmt.Sprint(err), c.fault):
			t.Errorf("%q: got %v, want %q", c.rows, err, c.fault)
		case err == nil && ((len(m.Notes) > 0) != (c.note != "") || !strings.Contains(fmt.Sprint(m.Notes), c.note)):
			t.Errorf("%q: got the notes %q, want %q", c.rows, m.Notes, c.note)
		}
	}
}

func TestSightMakesTheFog(t *testing.T) {
	format := Format{TickRate: 1, Sight: 5 * rts.TileSize, Teams: []rts.Team{0, 1, 1}}
	m := loaded(t, "tick,id,owner,x,y\n0,a,1,0,0\n0,b,2,6,0\n0,c,3,50,0\n1,a,1,1,0\n1,b,2,6,0\n1,c,3,50,0\n", "", format)
	want := "tick,id,owner,kind,x,y,seen_by,gone\n0,0,1,unit,0,0,1,\n0,1,2,unit,6,0,2|3,\n0,2,3,unit,50,0,2|3,\n" +
		"1,0,1,unit,1,0,1|2|3,\n1,1,2,unit,6,0,1|2|3,\n"
	if got := rewritten(t, m); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func gzipped(text string) string {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return data.String()
}

func zstdCompressed(text string) string {
	w, _ := zstd.NewWriter(nil)
	return string(w.EncodeAll([]byte(text), nil))
}

func TestHowAFileIsSavedDoesNotCount(t *testing.T) {
	wide := []byte("\xff\xfe")
	for _, c := range utf16.Encode([]rune(sample)) {
		wide = append(wide, byte(c), byte(c>>8))
	}
	header, rows, _ := strings.Cut(sample, "\n")
	want := loaded(t, sample, "", sampleFormat).Digest
	if want != "068c89c5f3a1" {
		t.Errorf("the digest is now %s, so stored results would no longer compare", want)
	}
	for name, text := range map[string]string{
		"gzip":            gzipped(sample),
		"zstd":            zstdCompressed(sample),
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(sample, "\n", "\r"),
		"UTF-16":          string(wide),
		"no last newline": strings.TrimSpace(sample),
		"empty lines":     strings.ReplaceAll(sample, "\n", "\n\n,,\n"),
		"decimal commas":  strings.NewReplacer(",", ";", ".", ",").Replace(sample),
		"tabs":            strings.ReplaceAll(sample, ",", "\t"),
		"spaces":          strings.ReplaceAll(sample, ",", " , "),
		"quotes":          `"` + strings.NewReplacer(",", `","`, "\n", "\"\n\"").Replace(sample) + `"`,
		"title, comment":  "My match\n\n" + strings.ToUpper(header) + "\n# the start\n" + rows,
		"header twice":    strings.Replace(sample, "\n7,", "\n"+header+"\n7,", 1),
		"data frame":      strings.NewReplacer("7,151,1,", "7.0,151.0,1.0,", ",1,,,", ",True,,,", "308.5", "3.085e2").Replace(sample),
		"short gone row":  strings.Replace(sample, ",1,,,", ",1", 1),
	} {
		if m, err := load(t, text, "", sampleFormat); err != nil || m.Digest != want {
			t.Errorf("%s: another match, or %v", name, err)
		}
	}
	if loaded(t, strings.Replace(sample, "96", "95", 1), "", sampleFormat).Digest == want {
		t.Error("other health has the same digest")
	}
}

func repeated(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestBadInputNamesTheLineAndTheCause(t *testing.T) {
	const head, orderHead = "tick,id,x,y\n", "tick,player,type,units,x,y,target\n"
	long := head + repeated(20000, "%[1]d,a,%[1]de-3,1\n")
	for _, c := range []struct{ units, orders, want string }{
		{"", "", "m.csv:1: the file is empty"},
		{head, "", "m.csv:1: the recording has a header but no units"},
		{"title\ntick,id,x,z\n0,1,2,3\n", "", `m.csv:2: the header has no column "y"`},
		{"tick,id,x,y,X\n", "", `m.csv:1: the header has the column "x" twice`},
		{head + "5,a,0,0\n4,a,0,0\n", "", "m.csv:3: the tick goes back from 5 to 4"},
		{head + "0,a,0,0\n0,b,0,0\n0,a,1,1\n", "", `m.csv:4: unit "a" is listed twice on tick 0, here and on line 2`},
		{head + "0,a,NaN,0\n", "", "m.csv:2: x is NaN, which is not a finite number"},
		{head + "0,a,1e999,0\n", "", "m.csv:2: x is 1e999, which is not a finite number"},
		{head + "0,a,0,north\n", "", `m.csv:2: y is "north", which is not a number`},
		{"tick;id;x;y\n0;a;1,5;3.301\n", "", "m.csv:2: y is 3.301, but the file's numbers have both points and commas"},
		{head + "0,a,,0\n", "", "m.csv:2: x is empty"},
		{head + "0.5,a,0,0\n", "", "m.csv:2: tick is 0.5; it must be a whole number"},
		{head + "0,,0,0\n", "", "m.csv:2: the id is 0 bytes long"},
		{head + "0,a,0,0\n1,a,0", "", "m.csv:3: the row has 3 values, and the header 4; is the file cut off?"},
		{head + "0,a,0,5,1,5\n", "", "m.csv:2: the row has 6 values"},
		{head + "0,\"a,0,0\n", "", "m.csv:2: a quotation mark is out of place"},
		{"tick,id,x,y,gone\n0,a,0,0,dead\n", "", `m.csv:2: gone is "dead"`},
		{"tick,id,x,y,hp\n0,a,0,0,5\n1,a,0,0,full\n", "", `m.csv:3: hp is "full", which is not a number`},
		{"tick,id,x,y,hp\n0,a,0,0,n/a\n1,a,0,0,5\n2,a,0,0,4\n", "", `m.csv:2: hp is "n/a", among numbers`},
		{"tick,id,x,y,hp\n0,a,0,0,nan\n", "", "m.csv:2: hp is nan, which is not a finite number"},
		{"tick,id,x,y,hp\n0,a,0,0,3e9\n", "", "m.csv:2: hp is 3e9, which is more than the limit"},
		{"tick,id,x,y,owner\n0,a,0,0,17\n", "", `m.csv:2: owner has "17"; players are numbered from 1 to the limit of 16`},
		{"tick,id,x,y,seen_by\n0,a,0,0,1 2\n", "", `m.csv:2: seen_by has "1 2"`},
		{head + "0,a,0,0\n72001,a,0,0\n", "", "m.csv:3: tick 72001 is more than the limit of 2 hours"},
		{head + "0,a,0,-96\n1,a,0,4000\n", "", "m.csv:3: y spans more than the limit of 4096 tiles"},
		{head + repeated(rts.MaxUnits+5, "0,%d,0,0\n"), "", "m.csv:20002: tick 0 has more than the limit of 20000 units"},
		{"tick,id,x,y,kind\n" + repeated(rts.MaxKinds+1, "0,%[1]d,0,0,k%[1]d\n"), "", `m.csv:4098: "k4096" makes more than the limit of 4096 kinds`},
		{"tick,id,x,y,say\n" + repeated(rts.MaxWords+1, "%[1]d,a,0,0,w%[1]d\n"), "", "more than the limit of 65536 words of say"},
		{"tick,id,x,y" + repeated(33, ",f%d") + "\n", "", "m.csv:1: 33 fields is more than the limit of 32"},
		{head + strings.Repeat("x", MaxLine+1), "", "m.csv:2: the line is longer than the limit of 1 MiB"},
		{gzipped(long)[:30000], "", "the archive is cut off here"},
		{zstdCompressed(long)[:len(zstdCompressed(long))-9], "", "the archive is cut off here"},
		{sample, "tick,type\n", `orders.csv:1: the header has no column "player"`},
		{sample, orderHead + "3,1,stop,,,,\n2,1,stop,,,,\n", "orders.csv:3: the tick goes back from 3 to 2"},
		{sample, orderHead + "3,0,stop,,,,\n", "orders.csv:2: the order has no player"},
		{sample, orderHead + "99,1,move,151,4,,\n", "orders.csv:2: y is empty"},
		{sample, orderHead + "3,1,stop,151 wolf,,,\n", `orders.csv:2: units has "151 wolf"; join the IDs with |`},
		{sample, orderHead + "3,1,stop,\"[151, 'wolf']\",,,\n", "orders.csv:2: units has"},
		{sample, orderHead + repeated(257, "0,1,t%d,,,,\n"), "more than the limit of 256 types of order"},
	} {
		_, err := load(t, c.units, c.orders, inferred)
		if _, located := errors.AsType[*Error](err); !located || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.50q: got %v, want %s", c.units, err, c.want)
		}
	}
}

func TestEveryUnitMayBeReplacedOnOneTick(t *testing.T) {
	m := loaded(t, "tick,id,x,y\n"+repeated(rts.MaxUnits, "0,a%d,0,0\n")+repeated(rts.MaxUnits, "1,b%d,0,0\n"), "", inferred)
	if units, _, err := m.Peak(0, m.Length()); err != nil || units != rts.MaxUnits {
		t.Errorf("%d units, %v", units, err)
	}
}

// FuzzLoad wants an error with a line, or a match that reads the same once written.
func FuzzLoad(f *testing.F) {
	f.Add(sample, sampleOrders)
	f.Add(gzipped(sample), "")
	f.Add(zstdCompressed(sample), gzipped(sampleOrders))
	f.Add("id;X;y;tick;a\r\n\"x;y\";-1,5;2;7;\r\nb;1;2;9;w\r\n", "tick,player\n8,3\n")
	f.Fuzz(func(t *testing.T, units, orders string) {
		m, err := load(t, units, orders, inferred)
		if _, located := errors.AsType[*Error](err); located {
			return
		} else if err != nil {
			t.Fatalf("no line in %v", err)
		}
		w, _ := m.Window(0, m.Length())
		if _, err := w.Script(0, rts.Privileges{}); err != nil {
			t.Fatal(err)
		}
		again := Format{TickRate: 10, Fields: m.Rules().Fields}
		if first := rewritten(t, m); rewritten(t, loaded(t, first, "", again)) != first {
			t.Fatalf("another match after writing\n%s", first)
		}
	})
}
