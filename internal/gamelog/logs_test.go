package gamelog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/internal/score/scoretest"
	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/state"
	"github.com/rtsmeasure/rtsmeasure/rts/recording"
	"github.com/rtsmeasure/rtsmeasure/rts/virtual"
)

// The match of these tests has 10 ticks a second, from tick 1000. All units walk
// half a tile a tick, with one health less. Player 1 owns one, always sees another, and
// sees a third for the second half of every 20 ticks. Two more it never sees.
const (
	interval  = 100 * time.Millisecond
	ticks     = 100
	firstTick = 1000
)

var start = time.Unix(1e9, 0)

type unit struct {
	id, owner, seenBy string
	y                 int
}

func unitsAt(tick int) []unit {
	return []unit{
		{"own", "1", "1", 0}, {"seen", "2", "1|2", 10}, {"scout", "2", []string{"2", "1|2"}[tick/10%2], 20},
		{"secret", "2", "2", 30}, {"base", "2", "2", 40},
	}
}

func x(tick int) float64 { return float64(tick)/2 - 20 }

type timedWrite struct {
	at   time.Duration
	text string
}

func newLog(t testing.TB, program string, writes ...timedWrite) *Log {
	l := &Log{Program: program, Path: filepath.Join(t.TempDir(), "log"), Shown: "log.csv"}
	var text bytes.Buffer
	for _, w := range writes {
		text.WriteString(w.text)
		l.grew(int64(text.Len()), start.Add(w.at))
	}
	testenv.Must(t, os.WriteFile(l.Path, text.Bytes(), 0o600))
	return l
}

func serverWrites() []timedWrite {
	writes := []timedWrite{{0, "tick,id,owner,x,y,seen_by,health,mood\n"}}
	for tick := range ticks + 1 {
		frame := ""
		for _, u := range unitsAt(tick) {
			frame += fmt.Sprintf("%d,%s,%s,%g,%d,%s,%d,calm\n", firstTick+tick, u.id, u.owner, x(tick), u.y, u.seenBy, 500-tick)
		}
		writes = append(writes, timedWrite{time.Duration(tick) * interval, frame + "\n"})
	}
	return append(writes, timedWrite{time.Hour, "1101,own,1,3"}) // it was killed in mid-row
}

// relay describes a client.
type relay struct {
	late     time.Duration
	every    int    // it gets only every so many ticks
	leak     string // a unit that it is sent although hidden
	omit     string
	withTick bool
}

func (r relay) writes() []timedWrite {
	header := "id,x,y,health"
	if r.withTick {
		header += ",tick"
	}
	writes := []timedWrite{{-time.Second, header + "\n"}}
	for tick := 0; tick <= ticks; tick += max(r.every, 1) {
		frame := ""
		for _, u := range unitsAt(tick) {
			if (strings.Contains(u.seenBy, "1") || u.id == r.leak) && u.id != r.omit {
				frame += fmt.Sprintf("%s,%g,%d,%d", u.id, x(tick), u.y, 500-tick)
				if r.withTick {
					frame += fmt.Sprint(",", firstTick+tick)
				}
				frame += "\n"
			}
		}
		at := time.Duration(tick)*interval + r.late
		if tick == 0 {
			at = 0 // as in set-up
		}
		writes = append(writes, timedWrite{at, frame + "\n"})
	}
	return writes
}

func truthOf(t testing.TB, writes []timedWrite) (*Truth, error) {
	server, err := ReadServer(newLog(t, "server", writes...), recording.Format{})
	if err != nil {
		return nil, err
	}
	defer server.Close()
	return server.Truth(filepath.Join(t.TempDir(), "window"), start, start.Add(ticks*interval))
}

func scored(t testing.TB, truth *Truth, writes []timedWrite) (*results.View, *results.Replay, error) {
	client, err := truth.Client(newLog(t, "client-1", writes...))
	if err != nil {
		return nil, nil, err
	}
	defer client.Close()
	recorder := score.NewReplayRecorder(truth)
	views, err := score.CompareLogs(score.Logged{
		Source: truth, Began: truth.Began, End: truth.Duration() + time.Second, Clients: []score.ClientLog{client, nil}, UnitName: truth.Name,
	}, recorder)
	if err == nil {
		err = client.Finish()
	}
	return views.All, recorder.Finish(), err
}

func TestKnownFaultsGiveKnownFigures(t *testing.T) {
	truth, err := truthOf(t, serverWrites())
	testenv.Must(t, err)
	if rate := truth.Rules().TickRate; rate != 10 {
		t.Fatalf("%d ticks a second", rate)
	}
	// In ticks 1 to 100 the player is entitled to 250 unit-ticks. It has had no right for
	// over a second to two units throughout, and to the scout for its first 9 ticks.
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		relay
		errorTiles, missing, ghost, stale, reveal, age, hidden float64
	}{
		"on time":     {relay{late: 20 * ms, withTick: true}, 0, 0, 0, 0, 20, 70, 0},
		"2 late":      {relay{late: 220 * ms, withTick: true}, 238.0 / 240, 10.0 / 250, 9.0 / 249, 1, 220, 270, 0},
		"1 in 2 lost": {relay{late: 20 * ms, every: 2, withTick: true}, 0.25, 0, 0, 0.5, 20, 120, 0},
		"one omitted": {relay{late: 20 * ms, omit: "seen", withTick: true}, 0, 0.4, 0, 0.4, 20, 70, 0},
		"one leaked":  {relay{late: 20 * ms, leak: "secret", withTick: true}, 0, 0, 100.0 / 350, 0, 20, 70, 100.0 / 209},
	} {
		v, _, err := scored(t, truth, c.writes())
		testenv.Must(t, err)
		got := []float64{*v.ErrorMean, v.Missing, v.Ghost, *v.StaleFields, *v.RevealP50, *v.AgeP50 / 1000, *v.Hidden}
		for i, want := range []float64{c.errorTiles, c.missing, c.ghost, c.stale, c.reveal, c.age / 1000, c.hidden} {
			if math.Abs(got[i]-want) > 0.005 {
				t.Errorf("%s: figure %d of %.4g is not %.4g", name, i, got, want)
			}
		}
		if (v.FirstLeak != nil) != (c.leak != "") || v.Sightings != 5 {
			t.Errorf("%s: %d sightings, leak %+v", name, v.Sightings, v.FirstLeak)
		}
	}
}

func TestALeakHasItsEvidence(t *testing.T) {
	// Here the scout is seen on ticks 0 to 19, and never again.
	writes := serverWrites()
	for tick := range ticks + 1 {
		from, to := ",20,1|2,", ",20,2,"
		if tick < 20 {
			from, to = to, from
		}
		writes[1+tick].text = strings.Replace(writes[1+tick].text, from, to, 1)
	}
	truth, err := truthOf(t, writes)
	testenv.Must(t, err)
	for withTick, at := range map[bool]float64{true: 3.15, false: 3.05} {
		v, replay, err := scored(t, truth, relay{leak: "scout", withTick: withTick}.writes())
		testenv.Must(t, err)
		if want := (results.Leak{Player: 1, Unit: "scout", At: at}); v.FirstLeak == nil || *v.FirstLeak != want || (v.AgeP50 != nil) != withTick {
			t.Errorf("with ticks %t: got %+v, want %+v", withTick, v.FirstLeak, want)
		}
		if last := replay.Frames[len(replay.Frames)-1].Clients[0]; len(last.Hidden) == 0 || len(last.Hidden) != len(last.Enemies) {
			t.Errorf("the maphack does not show the one unit: %+v", last)
		}
	}

	// A client that remembers where it last saw a unit has no leak.
	remembering := relay{omit: "scout"}.writes()
	for i := 1; i < len(remembering); i++ {
		remembering[i].text = fmt.Sprintf("scout,%g,20,0\n", x(min(i-1, 19))) + remembering[i].text
	}
	if v, _, err := scored(t, truth, remembering); err != nil || *v.Hidden != 0 || v.Ghost == 0 {
		t.Errorf("got %+v, %v", v, err)
	}
}

func TestChangesAloneScoreAsWholeFramesDo(t *testing.T) {
	truth, err := truthOf(t, serverWrites())
	testenv.Must(t, err)
	whole := relay{late: 120 * time.Millisecond}.writes()
	changes := []timedWrite{{whole[0].at, "gone,id,x,y,health\r\n"}}
	for i, w := range whole[1:] {
		text := ""
		for row := range strings.FieldsSeq(w.text) {
			text += "," + row + "\r\n"
		}
		if i%20 == 0 {
			text += "1,scout,,,\r\n"
		}
		changes = append(changes, timedWrite{w.at, text + "\r\n\r\n"})
	}
	want, _, _ := scored(t, truth, whole)
	if got, _, err := scored(t, truth, changes); err != nil || *got.ErrorMean != *want.ErrorMean || got.Ghost != want.Ghost || got.Missing != want.Missing {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestARelayScoresAsABuiltInProtocolWithTheSameRows(t *testing.T) {
	const delay = 130 * time.Millisecond
	truth, err := truthOf(t, serverWrites())
	testenv.Must(t, err)
	o := virtual.Options{Protocol: state.Protocol(), Source: truth, Link: virtual.Link{Delay: delay}}
	m, err := virtual.Play(o)
	testenv.Must(t, err)
	views, err := score.CompareViews(scoretest.Played(o, m), nil)
	testenv.Must(t, err)
	got, _, err := scored(t, truth, relay{late: delay, withTick: true}.writes())
	testenv.Must(t, err)
	figures := func(v *results.View) string {
		return fmt.Sprint(*v.ErrorMean, v.Missing, v.Ghost, *v.RevealP50, *v.RevealP99, *v.AgeP50)
	}
	if want := views.Players[0]; figures(got) != figures(want) || *got.ErrorMean == 0 {
		t.Errorf("the relay has %s, and state %s", figures(got), figures(want))
	}
}

// buffered passes writes on as a library does: whenever some bytes have gathered.
func buffered(writes []timedWrite, size int, wholeWrites bool) (passed []timedWrite) {
	pending := ""
	for _, w := range writes {
		pending += w.text
		if len(pending) >= size {
			n := size
			if wholeWrites {
				n = len(pending)
			}
			passed, pending = append(passed, timedWrite{w.at, pending[:n]}), pending[n:]
		}
	}
	return append(passed, timedWrite{time.Minute, pending})
}

func TestFaultyLogsGiveAMessageAndNoFigure(t *testing.T) {
	truth, err := truthOf(t, serverWrites())
	testenv.Must(t, err)
	changed := func(writes []timedWrite, from, to string) []timedWrite {
		for i := 3; i < len(writes); i++ {
			writes[i].text = strings.Replace(writes[i].text, from, to, 1)
		}
		return writes
	}
	good := relay{withTick: true}.writes
	for want, writes := range map[string][]timedWrite{
		"client-1's log log.csv:1: the file was opened, but no line arrived":      nil,
		`log.csv:1: the header has no column "id"`:                                good()[1:],
		"log.csv:1: no frame with a unit in it arrived":                           good()[:1],
		`log.csv:9: y is "ten", which is not a number`:                            changed(good(), ",10,", ",ten,"),
		`log.csv:8: the match has no unit "mine"`:                                 changed(good(), "own", "mine"),
		`log.csv:10: unit "own" is listed twice in one frame`:                     changed(good(), "\n\n", "\n"),
		"log.csv:10: the frame shows tick 91002":                                  changed(good(), ",1002", ",91002"),
		"seems to buffer its log, so the times of its frames are unknown: 1 of 1": buffered(good(), 1<<20, true),
		"seems to buffer its log, so the times of its frames are unknown: 2 of 2": buffered(good(), 3100, true),
		"seems to buffer its log":                                                 buffered(good(), 100, false),
	} {
		_, _, err := scored(t, truth, writes)
		testenv.WantError(t, err, want)
	}
	for want, writes := range map[string][]timedWrite{
		`server's log log.csv:1: the header has no column "tick"`: relay{}.writes(),
		"log.csv:19: tick 1003 follows tick 1002 in one frame":    changed(serverWrites(), "\n\n", "\n"),
		"the log ends after one tick":                             serverWrites()[:2],
		"seems to buffer its log":                                 buffered(serverWrites(), 4096, false),
	} {
		_, err := truthOf(t, writes)
		testenv.WantError(t, err, want)
	}
}

func TestBurstsAfterLossAreNotBuffering(t *testing.T) {
	truth, err := truthOf(t, serverWrites())
	testenv.Must(t, err)
	writes := relay{}.writes()
	burst := buffered(writes[10:], 3100, true)[0]
	if _, _, err := scored(t, truth, append(writes[:10:10], burst)); err != nil {
		t.Error(err)
	}
}

// inPieces is a log that is written some bytes at a time, 5 ms apart.
func inPieces(text string, size uint8) (writes []timedWrite) {
	for piece := range slices.Chunk([]byte(text), int(size)+1) {
		writes = append(writes, timedWrite{time.Duration(len(writes)) * 5 * time.Millisecond, string(piece)})
	}
	return writes
}

// FuzzClientLog wants an error with a line, or figures that can be stored.
func FuzzClientLog(f *testing.F) {
	truth, err := truthOf(f, serverWrites()[:6])
	testenv.Must(f, err)
	f.Add("tick,id,x,y,health,mood,gone\n1000,own,1,2,3,sad,\n\n1001,own,,,,,1\n\n", uint8(20))
	f.Add("tick;id;x;y\n5;seen;1e14;-3,5\n\n9;seen;0;0\n\n", uint8(1))
	f.Add("id,x,y,owner,kind\nown,1,2,1,a\nbase,3,4,2,a\n\n", uint8(255))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		view, _, err := scored(t, truth, inPieces(text, size))
		if _, located := errors.AsType[*recording.Error](err); !located {
			testenv.Must(t, err)
			testenv.Must(t, json.NewEncoder(io.Discard).Encode(view))
		}
	})
}

// FuzzServerLog wants an error that names the log, or a match with a time for each tick that plays to its end.
func FuzzServerLog(f *testing.F) {
	f.Add("tick,id,owner,x,y,seen_by,mood\n1,a,1,0,0,1,x\n\n2,a,1,1,0,1,y\n\n3,b,2,1,0,2,y\n\n", uint8(7))
	f.Add("tick;id;x;y;gone\n5;a;1;-3,5;\n\n6;b;0;0;\n\n8;a;;;1\n\n", uint8(3))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		truth, err := truthOf(t, inPieces(text, size))
		if err != nil {
			testenv.WantError(t, err, "server's log log.csv")
			return
		}
		if !slices.IsSorted(truth.Began) {
			t.Errorf("the ticks began at %v", truth.Began)
		}
		game, err := truth.Open()
		testenv.Must(t, err)
		defer game.Close()
		for range truth.Began[1:] {
			testenv.Must(t, game.Step(nil))
		}
	})
}
