package dissector_test

import (
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/catalogue"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/thesis"
)

// wordings turn what a Go decoder says of a message into the fields that the
// script must show. A group is named after its field, with _ for the first dot.
// A message's name is the first word or words of what is said, unless one of
// these gives it.
var wordings = map[string][]*regexp.Regexp{
	"batched": compile(`^Tick (?P<tick>\d+)`),
	"orts":    compile(`^Tick (?P<tick>\d+)`),
	"delta": compile(
		`^Snapshot (?P<seq>\d+)`, `^Snapshot \d+, tick \d+, against (?P<delta_base>\d+)`,
		`fragment (?P<delta_fragment>\d+) of (?P<delta_fragments>\d+)`,
		`^Receipt: all before chunk (?P<orders_receipt>\d+)`,
		`^(?:Ack|Nack) .*?snapshot (?P<ack>\d+)`),
	"lockstep": compile(
		`^Ready: round trip (?P<lockstep_round_trip>\d+)(?:ms|s)$`, `checksum (?P<lockstep_checksum>\w+)`, `stall of (?P<lockstep_stalls>\S+)`,
		`delay in turns (?P<lockstep_delay>\d+), lead in ticks (?P<lockstep_lead>\d+)`),
	"veil": compile(`^ack: (?:all before )?chunk (?P<ack>\d+)`, `^chunk (?P<seq>\d+)`),
}

// names are the script's names for messages, by how the Go decoder words them.
var names = []struct {
	wording *regexp.Regexp
	name    string
}{
	{regexp.MustCompile(`^Snapshot \d+, fragment`), "Fragment"},
	{regexp.MustCompile(`^Turn \d+ done`), "Turn done"},
	{regexp.MustCompile(`^Tick \d+ \(compression`), "Deflated tick"},
	{regexp.MustCompile(`^ack:`), "Ack"},
	{regexp.MustCompile(`^(tick|move|chunk)`), "Chunk"},
	{regexp.MustCompile(`^hello`), "Hello"},
}

const anyValue = "*"

var firstWord = regexp.MustCompile(`^[A-Za-z-]+`)

func compile(patterns ...string) (compiled []*regexp.Regexp) {
	for _, pattern := range patterns {
		compiled = append(compiled, regexp.MustCompile(pattern))
	}
	return compiled
}

func (f frame) add(name string, value int64) { f[name] = append(f[name], strconv.FormatInt(value, 10)) }

// oracle says what the fields of one player's frames must be.
type oracle struct {
	protocol string
	rules    *rts.Rules
	decoder  rts.Decoder
	readers  [2]*thesis.Reader // by direction, for the thesis's protocols
	tick     int64
}

func newOracle(entry catalogue.Entry, rules *rts.Rules, p rts.Player) *oracle {
	o := &oracle{protocol: entry.Name, rules: rules, decoder: entry.NewDecoder(rts.Config{Rules: rules, Player: p, Finder: grid.NewFinder(rules.Map)})}
	if entry.Name == "state" || entry.Name == "command" {
		o.readers = [2]*thesis.Reader{thesis.NewReader(rules), thesis.NewReader(rules)}
	}
	return o
}

func (o *oracle) fields(dir rts.Direction, ch rts.Channel, data []byte) (frame, error) {
	want := frame{"size": nil, "message": nil}
	err := o.decoder.Decode(dir, ch, data, func(m rts.Message) { o.addWorded(want, m) })
	if err == nil && o.readers[dir] != nil {
		err = o.readers[dir].Read(ch, data, func(m *thesis.Message, _ int) error {
			addThesis(want, m)
			return nil
		})
	}
	return want, err
}

func (o *oracle) addWorded(want frame, m rts.Message) {
	name := firstWord.FindString(m.Text)
	for _, n := range names {
		if n.wording.MatchString(m.Text) {
			name = n.name
		}
	}
	want["message"] = append(want["message"], name)
	want.add("size", int64(m.Size))
	if name == "Chunk" && !strings.HasPrefix(m.Text, "chunk") {
		// The decoder gives the meaning of a chunk that it can read, not its number.
		want["seq"] = append(want["seq"], anyValue)
	}
	for _, wording := range wordings[o.protocol] {
		for i, text := range wording.FindStringSubmatch(m.Text) {
			field := strings.Replace(wording.SubexpNames()[i], "_", ".", 1)
			value, _ := strconv.ParseInt(text, 10, 64)
			switch field {
			case "":
			case "lockstep.checksum":
				value, _ = strconv.ParseInt(text, 16, 64)
				want.add(field, value)
			case "lockstep.stalls":
				// The decoder rounds the time to a millisecond.
				stall, _ := time.ParseDuration(text)
				want.add(field, int64(o.rules.TickAt(stall+time.Millisecond)))
			case "tick":
				if name == "Tick" {
					want.add("age", value-o.tick)
				}
				o.tick = value
			default:
				want.add(field, value)
			}
		}
	}
}

func addThesis(want frame, m *thesis.Message) {
	want.add("type", int64(m.Type))
	entries := []thesis.Entry{m.Entry}
	switch m.Type {
	case thesis.ClientMove:
		want.add("order.x", int64(m.To.X))
		want.add("order.y", int64(m.To.Y))
	case thesis.ServerMove:
		want.add("unit.dx", int64(m.Vel.X))
		want.add("unit.dy", int64(m.Vel.Y))
	case thesis.GameState:
		entries = m.Entries
		want.add("units", int64(len(entries)))
	}
	for _, e := range entries {
		want.add("unit.id", int64(e.ID))
		if m.Type == thesis.ClientMove || m.Type == thesis.ClientRemoved {
			continue
		}
		want["unit.team"] = append(want["unit.team"], e.Team.String())
		want.add("unit.kind", int64(e.Kind))
		if e.Pos == thesis.LeftSight {
			want.add("unit.left_sight", int64(e.ID))
			continue
		}
		want.add("unit.x", int64(e.Pos.X))
		want.add("unit.y", int64(e.Pos.Y))
	}
}

// agree holds each frame of a capture against the Go decoder, and returns the
// names of the fields and messages that it could compare.
func agree(t *testing.T, frames []frame, pcap string, entry catalogue.Entry, rules *rts.Rules) map[string]bool {
	t.Helper()
	file, err := os.Open(pcap)
	testenv.Must(t, err)
	defer file.Close()
	reader, err := capture.NewReader(file)
	testenv.Must(t, err)

	var reassembler capture.Reassembler
	oracles := [...]*oracle{newOracle(entry, rules, rts.Red), newOracle(entry, rules, rts.Blue)}
	compared := map[string]bool{}
	for _, got := range frames {
		p, err := reader.Next()
		testenv.Must(t, err)
		data := reassembler.Feed(p)
		dir, way, port, ch := rts.Up, "up", p.Dst.Port(), rts.Stream
		if p.Src.Addr() == serverAddr {
			dir, way, port = rts.Down, "down", p.Src.Port()
		}
		if p.Transport == capture.UDP {
			ch = rts.Datagram
		}
		want := frame{"protocol": nil}
		if ch == rts.Datagram || p.PayloadLength > 0 {
			player := rts.Player(port - entry.FirstPort)
			want, err = oracles[player].fields(dir, ch, data)
			testenv.Must(t, err)
			want["protocol"], want["player"], want["direction"] = []string{entry.Name}, []string{player.String()}, []string{way}
		}
		want["malformed"], want["_ws.malformed"] = nil, nil
		for name, values := range want {
			if !slices.EqualFunc(got[name], values, func(got, want string) bool { return got == want || want == anyValue }) {
				t.Fatalf("%s is %q, want %q, in %v", name, got[name], values, got)
			}
			compared[name] = compared[name] || values != nil
		}
		for _, name := range want["message"] {
			compared[name] = true
		}
	}
	if _, err := reader.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("tshark stopped after %d frames", len(frames))
	}
	return compared
}
