package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
)

// recordedMatch has three players for 3 s at 10 ticks a second. Each one's unit
// walks, loses health, and is seen by the next player in every other half second.
// The third dies halfway.
func recordedMatch() []byte {
	rows := []byte("tick,id,owner,kind,x,y,seen_by,health\n")
	for tick := range 30 {
		for owner := 1; owner <= 3 && (owner < 3 || tick < 15); owner++ {
			seenBy := map[bool]int{false: owner, true: owner%3 + 1}[tick/5%2 == 1]
			rows = fmt.Appendf(rows, "%d,u%d,%[2]d,tank,%g,%[2]d,%[4]d,%d\n", tick, owner, float64(tick*owner)/8, seenBy, 100-tick)
		}
	}
	return rows
}

func TestARecordingCrossesTheWire(t *testing.T) {
	t.Parallel()
	run := measuring(t, "run --scenario mine.csv --tick-rate 10 --profile clean --repeat 1 --out out")
	testenv.Must(t, os.WriteFile(filepath.Join(run.Dir, "mine.csv"), recordedMatch(), 0o644))
	played := map[string]bool{}
	for _, r := range run.expect(0, "Left out: command", "sent as fields, and count in the bytes: health;").validRuns() {
		played[r.Protocol] = true
		var down uint64
		for _, player := range r.Players {
			down += player.Down.Bytes
		}
		if len(r.Players) != 3 || down != r.Down.Bytes || down == 0 || (r.View == nil) != (r.Protocol == "lockstep") {
			t.Fatalf("%s: got %+v", r.Protocol, r)
		}
		// The limits leave room for a few late ticks on a busy machine.
		if v := r.View; v != nil && (!*v.ExactAtEnd || !*v.WithinTolerance || *v.ErrorMean > 0.03 || *v.StaleFields > 0.1 || v.Sightings != 7 || *v.Hidden != 0) {
			text, _ := json.Marshal(v)
			t.Errorf("%s: the view is %s", r.Protocol, text)
		}
	}
	if !played["delta"] || !played["lockstep"] || played["batched"] {
		t.Errorf("played %v", played)
	}
	if _, err := os.Stat(run.out("windows")); err == nil {
		t.Error("the recording's windows were left behind")
	}
}
