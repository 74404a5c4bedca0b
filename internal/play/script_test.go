package play

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/run"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/scenarios"
)

func longestOf(t *testing.T, name string, params map[string]int) *rts.Setup {
	t.Helper()
	_, scenario, err := scenarios.Open(name, "")
	if err != nil {
		t.Fatal(err)
	}
	setup, err := buildLongest(scenario, scenarios.Settings{Params: params, Duration: 10 * time.Second}, 0, 1)
	if err != nil {
		t.Fatal(err)
	}
	return setup
}

// running starts a scenario's live script, and returns it with what it began as.
func running(t *testing.T, name string, room int) (*script, *rts.Setup) {
	t.Helper()
	setup := longestOf(t, name, nil)
	s, err := newScript(name, setup)
	if err != nil {
		t.Fatal(err)
	}
	s.room = min(s.room, room)
	go s.play()
	time.Sleep(run.StartNotice)
	return s, setup
}

func clicksBefore(script []rts.Click, at time.Duration) (n int) {
	for n < len(script) && script[n].At < at {
		n++
	}
	return n
}

func TestAnOrderEndsOnlyItsOwnSidesScript(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, setup := running(t, "random", scenarios.MaxFileSize)
		order := rts.Order{Units: []rts.UnitID{1, 2}}
		time.Sleep(time.Minute)
		if err := s.order(rts.Red, rts.Click{Order: order}); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute + time.Millisecond)
		s.stop()
		synctest.Wait()
		if err := s.order(rts.Blue, rts.Click{Order: order}); !errors.Is(err, ErrNotPlaying) {
			t.Errorf("an order after the stop gave %v", err)
		}

		played, at := s.read(), time.Minute+clickLeadTime
		if want := 2*time.Minute + stopLeadTime + lengthStep; played.length != want {
			t.Errorf("the length is %v, want %v", played.length, want)
		}
		red := played.clicks[rts.Red]
		if want := clicksBefore(setup.Scripts[rts.Red], at) + 1; len(red) != want || red[want-1].At != at {
			t.Errorf("red has %d clicks, the last at %v; want %d and %v", len(red), red[len(red)-1].At, want, at)
		}
		if got, want := len(played.clicks[rts.Blue]), clicksBefore(setup.Scripts[rts.Blue], played.length); got != want {
			t.Errorf("blue has %d clicks, want %d", got, want)
		}
	})
}

func TestClicksAreGivenOutJustBeforeTheyAreDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, setup := running(t, "random", scenarios.MaxFileSize)
		defer s.stop()
		for range 5000 {
			time.Sleep(time.Millisecond)
			now, given := s.read(), setup.Scripts[rts.Blue]
			at := time.Since(now.zero)
			if n := len(now.clicks[rts.Blue]); n < clicksBefore(given, at+clickLeadTime/2) || n > clicksBefore(given, at+clickLeadTime+1) {
				t.Fatalf("at %v, %d clicks were out", at, n)
			}
		}
	})
}

func TestAMatchEndsBeforeItsRecordingOverflows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const room = 100_000
		s, _ := running(t, "battle", room*7/8)
		bare, _ := scenarios.Record("battle", &rts.Setup{Rules: s.match.Rules, Units: s.match.Units, Duration: time.Second})
		time.Sleep(time.Hour)
		text, err := s.record()
		if used := len(text) - len(bare); err != nil || !s.status().Full || used > room || used < room/2 {
			t.Errorf("its clicks take %d of %d bytes, with %+v and %v", used, room, s.status(), err)
		}
	})
}

func TestALiveMatchIsAsLongAsItsScriptMayBe(t *testing.T) {
	if got := longestOf(t, "pass-by", nil).Duration; got != rts.MaxDuration {
		t.Errorf("pass-by may last %v", got)
	}
	// These orders come to 2,016,000 in two hours.
	if got := longestOf(t, "random", map[string]int{"units": 420}).Duration; got != time.Hour {
		t.Errorf("a crowded match may last %v", got)
	}
}

func TestMeterCountsTheMatchAlone(t *testing.T) {
	var m meter
	zero := time.Now()
	m.count(zero.Add(-time.Second), 1, true)
	if cost := m.read(zero); cost != (Cost{}) {
		t.Errorf("before the match: %+v", cost)
	}
	m.begin(zero)
	m.count(zero.Add(-time.Nanosecond), 1, true)
	for i := range 100 {
		at := zero.Add(time.Duration(i) * 50 * time.Millisecond)
		m.count(at, 100, true)
		if i < 20 {
			m.count(at, 60, false)
		}
	}
	m.end(5 * time.Second)
	m.count(zero.Add(6*time.Second), 1, true)
	for _, c := range []struct {
		at       time.Duration
		down, up float64
	}{{time.Second, 2000, 1200}, {2*time.Second + captureLag, 2000, 600}, {time.Minute, 2000, 0}} {
		if cost := m.read(zero.Add(c.at)); cost.Down != 10_000 || cost.Up != 1200 || *cost.DownRate != c.down || *cost.UpRate != c.up {
			t.Errorf("at %v: %+v at %v and %v bytes a second", c.at, cost, *cost.DownRate, *cost.UpRate)
		}
	}
}
