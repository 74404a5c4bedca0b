package score_test

import (
	"math"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/internal/score/scoretest"
	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/fog"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
	"github.com/rtsmeasure/rtsmeasure/rts/virtual"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// fight is 100 ticks of 100 ms for three players, of whom 1 and 2 are allies.
// Player 1's unit stands still and loses a point of health on every tick. Player
// 3's is made on tick 10, walks a tile a tick, is seen by player 1 on ticks 20 to
// 29, and dies on tick 80. Each has a private field that never changes.
type fight struct {
	rules rts.Rules
	frame fog.Frame
}

func newFight(t *testing.T) *fight {
	m, err := grid.New(128, 1, nil)
	testenv.Must(t, err)
	return &fight{rules: rts.Rules{
		Game: rts.ExternalGame, Map: m, TickRate: 10, Kinds: []rts.Kind{{}}, Teams: []rts.Team{0, 0, 1},
		Fields: []rts.Field{{Name: "health", Tolerance: 2}, {Name: "orders", Private: true}},
	}}
}

func (f *fight) Rules() *rts.Rules                                      { return &f.rules }
func (f *fight) Duration() time.Duration                                { return 10 * time.Second }
func (f *fight) Script(rts.Player, rts.Privileges) ([]rts.Click, error) { return nil, nil }
func (f *fight) Open() (match.Game, error)                              { return &fight{rules: f.rules}, nil }
func (f *fight) Close() error                                           { return nil }

func (f *fight) Step([][]rts.Order) error {
	f.frame.Tick++
	return nil
}

func (f *fight) Frame() *fog.Frame {
	tick := int32(f.frame.Tick)
	f.frame.Units, f.frame.SeenBy = []rts.Unit{{Owner: 1, Fields: rts.NewValues(200-tick, 7)}}, []rts.PlayerSet{0}
	if tick >= 10 && tick < 80 {
		var seenBy rts.PlayerSet
		if tick >= 20 && tick < 30 {
			seenBy = seenBy.With(0)
		}
		f.frame.Units = append(f.frame.Units, rts.Unit{ID: 1, Owner: 3, Pos: rts.Vec{X: tick * rts.TileSize}, Fields: rts.NewValues(50, 7)})
		f.frame.SeenBy = append(f.frame.SeenBy, seenBy)
	}
	return &f.frame
}

// mirror sends only the number of each view, which its client looks up. The client
// holds that view as alter leaves it.
type mirror struct {
	wire.Passive
	views  map[byte]*rts.View
	alter  func(*rts.View)
	server rts.ServerPort
	newest rts.Tick
}

func (m *mirror) Show(_ time.Duration, view *rts.View) {
	kept := new(rts.View)
	kept.Set(view)
	m.alter(kept)
	m.views[byte(view.Tick)] = kept
	m.server.Send(rts.Datagram, []byte{byte(view.Tick)})
}

func (m *mirror) Receive(_ time.Duration, _ rts.Channel, data []byte) error {
	m.newest = rts.Tick(data[0])
	return nil
}

// Degraded owns up to ticks on which the first unit has been given a kind.
func (m *mirror) Degraded() bool {
	shown := m.views[byte(len(m.views)-1)]
	return len(shown.Own) > 0 && shown.Own[0].Kind != 0
}

func (m *mirror) Order(time.Duration, rts.Order)       {}
func (m *mirror) Newest() rts.Tick                     { return m.newest }
func (m *mirror) ViewAt(_ rts.Tick, into *rts.View)    { into.Set(m.views[byte(m.newest)]) }
func (m *mirror) Draw(_ time.Duration, into *rts.View) { m.ViewAt(m.newest, into) }

func scoreFight(t *testing.T, o virtual.Options, outages map[rts.Player]score.Outage, alter func(rts.Player, *rts.View)) score.Views {
	t.Helper()
	views := []map[byte]*rts.View{{}, {}, {}}
	o.Source, o.Protocol = newFight(t), rts.Protocol{
		Channels: rts.Stream | rts.Datagram, Can: rts.Abilities{AnyGame: true, Tolerance: true},
		NewServer: func(cfg rts.Config, port rts.ServerPort) rts.Server {
			return &mirror{views: views[cfg.Player], server: port, alter: func(v *rts.View) { alter(cfg.Player, v) }}
		},
		NewClient: func(cfg rts.Config, _ rts.ClientPort) rts.Client { return &mirror{views: views[cfg.Player]} },
	}
	m, err := virtual.Play(o)
	testenv.Must(t, err)
	played := scoretest.Played(o, m)
	played.Outages = outages
	scored, err := score.CompareViews(played, nil)
	testenv.Must(t, err)
	return scored
}

func unaltered(rts.Player, *rts.View) {}

func TestFieldsBirthsAndDeathsOfEachPlayer(t *testing.T) {
	// In the middle of a tick, each client has the view of two ticks before.
	views := scoreFight(t, virtual.Options{Link: virtual.Link{Delay: 190 * time.Millisecond}}, nil, unaltered)
	owner, ally, enemy := views.Players[0], views.Players[1], views.Players[2]
	// Health is always behind, and the enemy's is missing for two ticks.
	expect(t, "the owner's stale fields", *owner.StaleFields, (100+2)/(2*100+10.0))
	expect(t, "the ally's stale fields", *ally.StaleFields, (100+2)/(100+10.0))
	expect(t, "missing after a birth", enemy.Missing, 2/70.0)
	expect(t, "ghost after a death", enemy.Ghost, 2/70.0)
	expect(t, "enemy ticks", float64(views.All.EnemyTicks), 10+110)
	// A tick is 190 ms old when it arrives, and 290 when the next does.
	expect(t, "age p50", math.Round(*views.All.AgeP50/10), 24)
	expect(t, "age p99", math.Round(*views.All.AgeP99), 289)
	expect(t, "hidden", *views.All.Hidden, 0)
	if !*views.All.WithinTolerance || !*views.All.ExactAtEnd || views.All.Recovery != nil {
		t.Errorf("got %+v", views.All)
	}
}

func TestOneTickOutsideTheToleranceCounts(t *testing.T) {
	for name, c := range map[string]struct {
		x, health int32
		want      bool
	}{"within": {16, 2, true}, "position": {17, 0, false}, "field": {0, 3, false}} {
		views := scoreFight(t, virtual.Options{Fidelity: rts.Fidelity{Tolerance: 16}}, nil, func(p rts.Player, view *rts.View) {
			if p == 1 && view.Tick == 50 {
				u := &view.Enemies[0]
				u.Pos.X += c.x
				u.Fields = u.Fields.With(0, u.Fields.Get(0)+c.health)
			}
		})
		if *views.All.WithinTolerance != c.want || !*views.Players[0].WithinTolerance || views.All.ExactAtEnd != nil {
			t.Errorf("%s: got %+v", name, views.All)
		}
	}
}

func TestTicksThatAProtocolGivesUpAreReportedAndNotPassed(t *testing.T) {
	views := scoreFight(t, virtual.Options{}, nil, func(p rts.Player, view *rts.View) {
		if p == 0 && view.Tick > 70 {
			view.Own[0].Kind = 1
		}
	})
	expect(t, "the player's share", views.Players[0].Degraded, 0.3)
	expect(t, "the run's share", views.All.Degraded, 0.1)
	if views.All.WithinTolerance != nil || !*views.Players[1].WithinTolerance {
		t.Errorf("got %+v", views.All)
	}
}

func TestTrackingAHiddenUnitIsALeakAndAnOldPictureIsNot(t *testing.T) {
	for name, follows := range map[string]bool{"tracked": true, "old picture": false} {
		views := scoreFight(t, virtual.Options{}, nil, func(p rts.Player, view *rts.View) {
			x := int32(29)
			if follows {
				x = int32(view.Tick)
			}
			if p == 0 && view.Tick >= 30 {
				view.Enemies = []rts.Unit{{Owner: 3, Pos: rts.Vec{X: x * rts.TileSize}}}
			}
		})
		// It is hidden on ticks 10 to 19 and 40 to 79, and the client has heard from the
		// server more than a second after losing it from tick 41 on.
		expect(t, name, *views.Players[0].Hidden, map[bool]float64{true: 39.0 / 50}[follows])
		if leak := views.All.FirstLeak; (leak != nil) != follows || follows && *leak != (results.Leak{Player: 1, Unit: "1", At: 4.15}) {
			t.Errorf("%s: the first leak is %+v", name, leak)
		}
	}
}

func TestRecovery(t *testing.T) {
	// The client hears nothing from tick 30 until the given one.
	silentUntil := func(end rts.Tick) *results.View {
		o := virtual.Options{AfterTick: func(m *virtual.Match) error {
			m.Conns[0].Link.Loss = 0
			if next := m.Host.World.Tick() + 1; next >= 30 && next < end {
				m.Conns[0].Link.Loss = 1
			}
			return nil
		}}
		return scoreFight(t, o, map[rts.Player]score.Outage{0: {Start: 3 * time.Second, End: 5 * time.Second}}, unaltered).All
	}
	expect(t, "recovery", *silentUntil(57).Recovery, 750)
	if v := silentUntil(200); !v.Unrecovered || v.Recovery != nil {
		t.Errorf("got %+v", v)
	}
}
