package run

import (
	"slices"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/node"
	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
)

func TestPhasesComeFromTheSeedAndCoverATick(t *testing.T) {
	var quarters [4]int
	for seed := range uint64(400) {
		phase := clientPhase(seed, rts.Red, 25)
		if phase != clientPhase(seed, rts.Red, 25) || phase == clientPhase(seed, rts.Blue, 25) {
			t.Fatalf("seed %d gives red no phase of its own", seed)
		}
		quarters[phase/(10*time.Millisecond)]++
	}
	if slices.Min(quarters[:]) < 70 {
		t.Errorf("the quarters of a tick have %v", quarters)
	}
}

func TestOnePauseSpoilsEvenALongMatch(t *testing.T) {
	record := &results.Run{Case: results.Case{TickRate: 30}, Timing: &results.Timing{}}
	testenv.Must(t, judge(record, []node.Delays{{Max: 90}, {P99: 20, Max: 90}}, 0))
	testenv.WantError(t, judge(record, []node.Delays{{Max: 2000}, {}}, 0), "the server was paused for 2000 ms")
	testenv.WantError(t, judge(record, []node.Delays{{}, {}, {Max: 2000}}, 0), "the blue client was paused")
	testenv.WantError(t, judge(record, []node.Delays{{}, {P99: 90, Max: 90}}, 0), "the red client ran 90.0 ms late")
}

func TestOnlyMatchesThatLeaveRoomAreFollowed(t *testing.T) {
	for jobs, want := range map[int]int{1: 0, 2: 1, 5: 2, 64: 4} {
		cores, got := newScoringCores(2), 0
		for range jobs {
			if _, ok := cores.tryFollow(jobs); ok {
				got++
			}
		}
		if got != want {
			t.Errorf("%d of %d matches are followed, want %d", got, jobs, want)
		}
	}
}
