package veil

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
	"github.com/rtsmeasure/rtsmeasure/rts/virtual"
	"github.com/rtsmeasure/rtsmeasure/scenarios"
)

// damage changes some of the datagrams that red's ends receive, and keeps what they report.
type damage struct {
	random *rand.Rand
	// chance is of each datagram that arrives before the time is up.
	chance  float64
	timeUp  bool
	reports int
}

func (d *damage) pass(end rts.End, now time.Duration, ch rts.Channel, data []byte) error {
	if !d.timeUp && d.random.Float64() < d.chance {
		data = slices.Clone(data)
		switch at := d.random.IntN(len(data)); d.random.IntN(5) {
		case 0:
			data = data[:at]
		case 1:
			data[at] = byte(d.random.Uint32())
		case 2:
			data[at%2] ^= 1 << d.random.IntN(8)
		default:
			data[at] ^= 1 << d.random.IntN(8)
		}
	}
	if errors.Is(end.Receive(now, ch, data), rts.ErrDiverged) {
		d.reports++
	}
	return nil
}

type damagedServer struct {
	*server
	*damage
}

func (s damagedServer) Receive(now time.Duration, ch rts.Channel, data []byte) error {
	return s.pass(s.server, now, ch, data)
}

type damagedClient struct {
	*client
	*damage
}

func (c damagedClient) Receive(now time.Duration, ch rts.Channel, data []byte) error {
	return c.pass(c.client, now, ch, data)
}

// between returns a protocol whose servers are of one and whose clients of another.
func (d *damage) between(servers, clients rts.Protocol) rts.Protocol {
	p := servers
	p.NewServer = func(cfg rts.Config, port rts.ServerPort) rts.Server {
		return damagedServer{servers.NewServer(cfg, port).(*server), d}
	}
	p.NewClient = func(cfg rts.Config, port rts.ClientPort) rts.Client {
		return damagedClient{clients.NewClient(cfg, port).(*client), d}
	}
	return p
}

// wrongView says how a client's view differs from the server's last, or returns nil.
func wrongView(m *virtual.Match, p rts.Player) error {
	var held rts.View
	truth := m.Host.View(p)
	m.Clients[p].(rts.Exact).ViewAt(truth.Tick, &held)
	if !slices.Equal(held.Own, truth.Own) || !slices.Equal(held.Enemies, truth.Enemies) {
		return fmt.Errorf("%s holds a wrong view of tick %d, after %d divergences; the connection's error is %w",
			p, truth.Tick, sessionOf(m.Clients[p]).Divergences(), sessionOf(m.Clients[p]).Err())
	}
	return nil
}

// expectNoSilentFault plays a match and closes its connections. Each client must then hold the
// last view, or both its ends must say that it may not.
func expectNoSilentFault(t *testing.T, d *damage, o virtual.Options) (m *virtual.Match, exact bool) {
	t.Helper()
	o.NoLogs = true
	m, err := virtual.Play(o)
	if err != nil || !m.Drained {
		t.Fatalf("seed %d: drained %t: %v", o.Seed, m.Drained, err)
	}
	d.timeUp, exact = true, true
	for p := range rts.Players {
		m.Conns[p].Link.Loss = 0
		sessionOf(m.Host.Ends[p]).Close(m.Network.Now())
	}
	if settled, err := m.Network.Settle(time.Minute); err != nil || !settled {
		t.Fatalf("seed %d: the close did not settle: %v", o.Seed, err)
	}
	for p := range rts.Players {
		err := wrongView(m, p)
		reported := errors.Is(sessionOf(m.Clients[p]).Err(), rts.ErrDiverged) && errors.Is(sessionOf(m.Host.Ends[p]).Err(), rts.ErrDiverged)
		if err != nil && !reported {
			t.Fatalf("seed %d: %v", o.Seed, err)
		}
		exact = exact && err == nil
	}
	return m, exact
}

func smallMatch(t *testing.T, seed uint64) match.Source {
	settings := scenarios.Settings{Params: map[string]int{"units": 12}, Duration: 6 * time.Second}
	return match.Simulate(build(t, scenarios.Cell{Scenario: "random", Settings: settings}, seed))
}

func TestDamagedDatagramsAreRepaired(t *testing.T) {
	t.Parallel()
	recorded := firstSeconds(t, "0ad-duel", 4)
	var reported, repaired atomic.Int64
	t.Cleanup(func() {
		t.Logf("of %d trials, %d diverged and %d ended exact", *trials, reported.Load(), repaired.Load())
		if int(reported.Load()) < *trials/4 || int(repaired.Load()) < *trials*3/4 {
			t.Fail()
		}
	})
	eachSeed(t, *trials, func(t *testing.T, seed uint64) {
		d := &damage{random: rand.New(rand.NewPCG(seed, 0)), chance: []float64{0.01, 0.04, 0.15}[seed%3]}
		o := virtual.Options{Protocol: d.between(Protocol(), Protocol()), Source: recorded, Link: []namedLink{clean, lossy}[seed/3%2].Link, Seed: seed}
		if seed%5 > 0 {
			o.Source = smallMatch(t, seed)
		}
		m, exact := expectNoSilentFault(t, d, o)
		repaired.Add(int64(bit(exact)))
		if d.reports == 0 && sessionOf(m.Clients[rts.Red]).Divergences() > 0 {
			t.Fatalf("seed %d: a divergence was not reported", seed)
		}
		reported.Add(int64(min(d.reports, 1)))
	})
}

// eachSeed shares the trials among the processors. They run once the calling test has returned.
func eachSeed(t *testing.T, seeds int, trial func(t *testing.T, seed uint64)) {
	shares := runtime.GOMAXPROCS(0)
	for share := range shares {
		t.Run(strconv.Itoa(share), func(t *testing.T) {
			t.Parallel()
			for seed := share; seed < seeds; seed += shares {
				trial(t, uint64(seed))
			}
		})
	}
}

// skewed is the game's predictor, but on one tick in every few it puts a unit 1/256 tile off.
type skewed struct {
	*walker
	every rts.Tick
}

func (s skewed) Step(tick rts.Tick, own, enemies Army[walk]) {
	s.walker.Step(tick, own, enemies)
	if units := [...][]rts.Unit{own.Units, enemies.Units}[s.every%2]; tick%s.every == 0 && len(units) > 0 {
		units[0].Pos.X++
	}
}

func TestMismatchedPredictorsAreReportedAndDropped(t *testing.T) {
	t.Parallel()
	eachSeed(t, *trials, func(t *testing.T, seed uint64) {
		every := rts.Tick(2 + seed%30)
		d := &damage{timeUp: true}
		other := New(func(cfg rts.Config) Predictor[walk] { return skewed{newWalker(cfg).(*walker), every} })
		m, exact := expectNoSilentFault(t, d, virtual.Options{
			Protocol: d.between(New(newWalker), other), Source: smallMatch(t, seed), Link: []namedLink{clean, lossy}[seed/30%2].Link, Seed: seed,
		})
		if count := sessionOf(m.Clients[rts.Red]).Divergences(); !exact || count > maxRepeatedDivergences+1 || every%2 == 0 && (count == 0 || d.reports == 0) {
			t.Fatalf("seed %d: %d divergences, and %d reports", seed, count, d.reports)
		}
	})
}

func TestADivergenceIsFoundWithinASecond(t *testing.T) {
	bothGames(t, func(t *testing.T, rules *rts.Rules, views []rts.View) {
		for start := range 12 {
			d := newDirect(Protocol(), rules)
			from := d.show(t, rules, views[:20+start])
			// This is the least that can go wrong: no record is harder to read for it.
			d.client.(*client).reader.history++
			d.tolerated = rts.ErrDiverged
			for _, view := range views[20+start:] {
				now := rules.Time(view.Tick)
				d.server.Show(now, &view)
				d.exchange(t, now)
				if sessionOf(d.client).Divergences() > 0 {
					d.expect(t, &view)
					break
				}
				if rules.Time(d.client.(rts.Dated).Newest()) >= from+time.Second {
					t.Fatalf("nothing was found in %v", now-from)
				}
			}
			if sessionOf(d.server).Divergences() != 1 {
				t.Error("the server was not told")
			}
		}
	})
}

func TestAGarbledRecordMakesFewUnits(t *testing.T) {
	bothGames(t, func(t *testing.T, rules *rts.Rules, _ []rts.View) {
		d := newDirect(Protocol(), rules)
		var first []byte
		d.tap = func(dir rts.Direction, packet []byte) {
			if dir == rts.Down && first == nil {
				first = packet
			}
		}
		army := rts.View{Own: make([]rts.Unit, 400)}
		for i := range army.Own {
			army.Own[i].ID = rts.UnitID(i)
		}
		d.show(t, rules, []rts.View{army})
		// Zeros read as the same answer to every question, such as whether there is another unit.
		cfg, bodies := configFor(rules), newBodyCoder()
		for kept := range min(len(first)-2, 40) {
			r := newReader(cfg, builtIn(cfg), bodies)
			if err := r.read(append(slices.Clone(first[2:2+kept]), make([]byte, 1000)...), nil); err == nil {
				t.Fatalf("%d bytes and then zeros were read", kept)
			}
			var held rts.View
			if r.body.held(r.tick, &held); len(held.Own)+len(held.Enemies) > 1024 {
				t.Errorf("%d bytes and then zeros made %d units", kept, len(held.Own)+len(held.Enemies))
			}
		}
	})
}

func TestAFirstViewThatNeverEndsIsAskedForAgain(t *testing.T) {
	rules, view := openGround(t), &rts.View{Own: []rts.Unit{{ID: 7}}}
	d, damaged := newDirect(Protocol(), &rules), false
	d.tap = func(dir rts.Direction, packet []byte) {
		const moreFlag = 0x20
		if dir == rts.Down && !damaged {
			packet[0], damaged = packet[0]|moreFlag, true
		}
	}
	d.server.Show(0, view)
	for now := time.Duration(0); now < rts.DefaultTimeout/2; now += time.Second {
		d.exchange(t, now)
	}
	d.expect(t, view)
}

func TestAStrayChunkDoesNotEndARepair(t *testing.T) {
	rules, view := openGround(t), &rts.View{Own: []rts.Unit{{ID: 7}}}
	d := newDirect(Protocol(), &rules)
	var first []byte
	d.tap = func(dir rts.Direction, packet []byte) {
		if dir == rts.Down && first == nil {
			first = slices.Clone(packet)
		}
	}
	d.server.Show(0, view)
	d.exchange(t, 0)
	// Before its hello has left, the client gets the old first view with the new epoch's bits.
	d.client.(*client).restart(time.Second, control{kind: hello, epoch: 1})
	first[0] |= 1 << 2
	if err := d.client.Receive(time.Second, rts.Datagram, first); err != nil {
		t.Fatal(err)
	}
	d.client.Order(time.Second, rts.Order{Units: []rts.UnitID{7}})
	for now := time.Second; now < 6*time.Second; now += 100 * time.Millisecond {
		d.exchange(t, now)
	}
	if len(d.down.submitted) != 1 || !d.client.Settled() {
		t.Errorf("the game got %v", d.down.submitted)
	}
}
