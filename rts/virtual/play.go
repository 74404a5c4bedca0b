package virtual

import (
	"bytes"
	"errors"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
)

// settleLimit bounds set-up and the drain.
const settleLimit = time.Minute

// Options describe a match in virtual time.
type Options struct {
	Protocol rts.Protocol
	Setup    *rts.Setup
	Link     Link
	Seed     uint64 // of the link
	// StartAfter holds tick 0 back until at least this time, so that matches
	// whose set-ups differ can still be compared by time.
	StartAfter time.Duration
	// Tap, if set, sees every packet as it is sent.
	Tap func(*Match, Packet)
	// AroundTick, if set, must call tick once. It is for timing the server alone.
	AroundTick func(m *Match, tick func())
	// AfterTick, if set, is called after each tick slot, once all that takes no
	// time has been delivered. An error from it ends the match.
	AfterTick func(*Match) error
}

// Match is a match that is being played, or has been.
type Match struct {
	Network Network
	Host    *match.Host
	Conns   [rts.Players]*Conn
	Clients [rts.Players]rts.Client
	// Zero is the time of tick 0 on the network's clock; Never during set-up.
	Zero time.Duration
	// Logs are the clients' logs, for [match.NewReplay]. They hold all that was
	// received, so a long match that is not replayed should Reset them as it goes.
	Logs [rts.Players]bytes.Buffer
	// Drained reports that everything was delivered after the last tick.
	Drained bool

	guests [rts.Players]*match.Guest
}

// Play plays a match from the handshake to the end of the drain.
func Play(o Options) (*Match, error) {
	m := connect(o)
	settled, err := m.Network.Settle(settleLimit)
	if err == nil && !settled {
		err = errors.New("set-up did not finish")
	}
	if err == nil {
		err = m.Network.RunUntil(o.StartAfter)
	}
	if err == nil {
		err = m.play(o)
	}
	if err != nil {
		return m, err
	}
	m.Host.Finish(m.Network.Now())
	for p, guest := range m.guests {
		guest.Finish(m.Conns[p].ClientNow())
	}
	m.Drained, err = m.Network.Settle(settleLimit)
	return m, errors.Join(err, m.guests[rts.Red].Flush(), m.guests[rts.Blue].Flush())
}

func connect(o Options) *Match {
	m := &Match{Zero: rts.Never}
	if o.Tap != nil {
		m.Network.Tap = func(p Packet) { o.Tap(m, p) }
	}
	var down [rts.Players]rts.Sender
	for p := range rts.Players {
		m.Conns[p] = m.Network.Connect(p, o.Link, o.Seed)
		down[p] = m.Conns[p].Down()
	}
	m.Host = match.NewHost(o.Protocol, o.Setup, down)
	finder := grid.NewFinder(o.Setup.Rules.Map)
	for p := range rts.Players {
		cfg := rts.Config{Rules: &o.Setup.Rules, Player: p, Finder: finder}
		if o.Protocol.Channels&rts.Stream != 0 {
			cfg.RoundTrip = 2 * o.Link.Delay
		}
		m.guests[p] = match.NewGuest(o.Protocol, cfg, m.Conns[p].Up(), &m.Logs[p])
		m.Clients[p] = m.guests[p].Client
		m.Conns[p].Attach(o.Protocol.Channels, m.Host.Ends[p], m.guests[p], func() { m.Host.Join(m.Network.Now(), p) })
	}
	return m
}

func (m *Match) play(o Options) error {
	n, rules := &m.Network, &o.Setup.Rules
	m.Zero = n.Now()
	for p, guest := range m.guests {
		guest.Start(m.Conns[p].ClientNow())
		m.click(rts.Player(p), o.Setup.Scripts[p])
	}
	for slot := range rules.TickAt(o.Setup.Duration) {
		if err := n.RunUntil(m.Zero + rules.Time(slot+1)); err != nil {
			return err
		}
		if o.AroundTick != nil {
			o.AroundTick(m, func() { m.Host.Tick(n.Now()) })
		} else {
			m.Host.Tick(n.Now())
		}
		if o.AfterTick != nil {
			if err := n.RunUntil(n.Now()); err != nil {
				return err
			}
			if err := o.AfterTick(m); err != nil {
				return err
			}
		}
	}
	return n.RunUntil(m.Zero + o.Setup.Duration)
}

func (m *Match) click(p rts.Player, script []rts.Click) {
	if len(script) == 0 {
		return
	}
	m.Network.after(m.Zero+script[0].At-m.Network.Now(), func() {
		m.guests[p].Order(m.Conns[p].ClientNow(), script[0].Order)
		m.click(p, script[1:])
	})
}
