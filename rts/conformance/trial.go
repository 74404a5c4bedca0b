package conformance

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/virtual"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// phase is the link from some time after tick 0. The first also holds for set-up,
// and the last for the drain.
type phase struct {
	from time.Duration
	link virtual.Link
}

// trial is one match, with all the checks that every match gets.
type trial struct {
	suite
	seed   uint64
	setup  *rts.Setup
	phases []phase // none means a perfect link
	// unfinished says that the match ends with units moving and orders on their way.
	unfinished bool
	// drawEvery leaves the clients alone between every so many slots.
	drawEvery int
	onPacket  func(virtual.Packet)
	onDraw    func(m *virtual.Match, p rts.Player, drawn *rts.View)

	probes  probes
	slots   int
	picture rts.View
}

func (t *trial) play() (*virtual.Match, error) {
	if len(t.phases) == 0 {
		t.phases = []phase{{}}
	}
	m, err := virtual.Play(virtual.Options{
		Protocol: t.probes.wrap(t.protocol), Setup: t.setup, Link: t.phases[0].link, Seed: t.seed,
		Tap: t.tap, AfterTick: t.afterTick,
	})
	if err != nil {
		return m, err
	}
	if !m.Drained {
		return m, errors.New("the drain did not finish")
	}
	for p := range rts.Players {
		if err := t.checkEnd(m, p); err != nil {
			return m, fmt.Errorf("%s, after the drain: %w", p, err)
		}
	}
	return m, nil
}

func (t *trial) run() error {
	_, err := t.play()
	return err
}

func (t *trial) tap(_ *virtual.Match, packet virtual.Packet) {
	if packet.Direction == rts.Down {
		t.probes[packet.Player].decode(rts.Down, packet.Channel, packet.Data)
	}
	if t.onPacket != nil {
		t.onPacket(packet)
	}
}

func (t *trial) afterTick(m *virtual.Match) error {
	elapsed := m.Network.Now() - m.Zero
	current := 0
	for current+1 < len(t.phases) && t.phases[current+1].from <= elapsed {
		current++
	}
	phase := t.phases[current]
	for _, conn := range m.Conns {
		conn.Link = phase.link
	}
	if t.slots++; t.slots%max(t.drawEvery, 1) != 0 {
		return nil
	}
	// A change of link waits for a tick.
	caughtUp := phase.link == virtual.Link{} && (current == 0 || elapsed > phase.from+t.setup.Rules.Time(1)+Recovery)
	for p := range rts.Players {
		err := t.draw(m, p)
		if err == nil && len(t.phases) == 1 && caughtUp && !t.Approximate && t.probes[p].invent == nil {
			err = t.checkClock(p)
		}
		if err == nil && caughtUp && t.repairs() && !t.Approximate {
			err = t.checkExact(p)
		}
		if err != nil {
			return fmt.Errorf("%s, tick %d: %w", p, t.probes[p].entitled.Tick, err)
		}
	}
	return nil
}

// repairs reports whether the protocol promises the right view over this trial's link.
func (t *trial) repairs() bool {
	return !t.NoRepair || !slices.ContainsFunc(t.phases, func(p phase) bool { return p.link.Loss > 0 || p.link.Reorder })
}

// draw leaves what a client draws now in t.picture.
func (t *trial) draw(m *virtual.Match, p rts.Player) error {
	probe := &t.probes[p]
	probe.client.Draw(m.Conns[p].ClientNow(), &t.picture)
	for _, units := range [][]rts.Unit{t.picture.Own, t.picture.Enemies} {
		for i := 1; i < len(units); i++ {
			if units[i-1].ID >= units[i].ID {
				return fmt.Errorf("unit %d is drawn after unit %d", units[i].ID, units[i-1].ID)
			}
		}
	}
	for _, enemy := range t.picture.Enemies {
		if !probe.sighted[enemy.ID] {
			return fmt.Errorf("enemy %d is drawn, but was never Sighted", enemy.ID)
		}
	}
	if t.onDraw != nil {
		t.onDraw(m, p, &t.picture)
	}
	return probe.err
}

// drawSlack is how many ticks a picture may be early or late over a perfect link.
const drawSlack = 2

// stray is an enemy that is a ghost in a picture, or else missing from it.
type stray struct {
	id    rts.UnitID
	ghost bool
}

// checkClock holds the picture to the entitled view, give or take drawSlack.
func (t *trial) checkClock(p rts.Player) error {
	rules, probe := &t.setup.Rules, &t.probes[p]
	astray := map[stray]int{}
	for want, got := range wire.Pairs(probe.entitled.Enemies, t.picture.Enemies) {
		if want != nil && got != nil {
			continue
		}
		u := cmp.Or(want, got)
		key := stray{u.ID, want == nil}
		if astray[key] = probe.astray[key] + 1; astray[key] > 2*drawSlack {
			return fmt.Errorf("enemy %s is in sight or drawn, but has not been both for %d pictures", wire.DescribeUnit(*u), astray[key])
		}
	}
	probe.astray = astray
	if !slices.EqualFunc(probe.entitled.Own, t.picture.Own, func(a, b rts.Unit) bool { return a.ID == b.ID }) {
		return fmt.Errorf("the %d own units that are drawn are not the player's %d", len(t.picture.Own), len(probe.entitled.Own))
	}
	for _, lists := range [][2][]rts.Unit{{probe.entitled.Own, t.picture.Own}, {probe.entitled.Enemies, t.picture.Enemies}} {
		for want, got := range wire.Pairs(lists[0], lists[1]) {
			if want == nil || got == nil {
				continue
			}
			allowed := drawSlack * (int64(rules.Kinds[want.Kind].Speed)/int64(rules.TickRate) + 2)
			if off := got.Pos.Sub(want.Pos); off.Dot(off) > allowed*allowed {
				return fmt.Errorf("unit %s is drawn at %s", wire.DescribeUnit(*want), wire.DescribePos(got.Pos))
			}
		}
	}
	return nil
}

func (t *trial) checkExact(p rts.Player) error {
	probe := &t.probes[p]
	exact, ok := probe.client.(rts.Exact)
	if !ok {
		return errors.New("the client is not rts.Exact, and Options.Approximate is not set")
	}
	exact.ViewAt(probe.entitled.Tick, &t.picture)
	if t.picture.Tick != probe.entitled.Tick {
		return fmt.Errorf("ViewAt gave tick %d", t.picture.Tick)
	}
	return compare(&probe.entitled, &t.picture)
}

func (t *trial) checkEnd(m *virtual.Match, p rts.Player) error {
	probe := &t.probes[p]
	if err := t.draw(m, p); err != nil {
		return err
	}
	if !t.unfinished && t.repairs() {
		if err := compare(&probe.entitled, &t.picture); err != nil {
			return fmt.Errorf("drawn at rest: %w", err)
		}
	}
	if !t.Approximate && t.repairs() {
		if err := t.checkExact(p); err != nil {
			return err
		}
	}
	if probe.given != probe.decoded {
		return fmt.Errorf("the decoder was given %d bytes, and its messages add up to %d", probe.given, probe.decoded)
	}
	return t.checkOrders(m, p)
}

func compare(entitled, held *rts.View) error {
	if err := compareList("own unit", entitled.Own, held.Own); err != nil {
		return err
	}
	return compareList("enemy", entitled.Enemies, held.Enemies)
}

func compareList(whose string, entitled, held []rts.Unit) error {
	for want, got := range wire.Pairs(entitled, held) {
		switch {
		case want == nil:
			return fmt.Errorf("%s %s is a ghost", whose, wire.DescribeUnit(*got))
		case got == nil:
			return fmt.Errorf("%s %s is missing", whose, wire.DescribeUnit(*want))
		case *got != *want:
			return fmt.Errorf("%s is %+v, not %+v", whose, *got, *want)
		}
	}
	return nil
}
