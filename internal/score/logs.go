package score

import (
	"time"

	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
)

// ClientLog says what a user's client held. Times are after tick 0.
type ClientLog interface {
	// Until moves on to a time. It reports each unit that the client has learnt of, and
	// each change in the tick that it shows.
	Until(at time.Duration, sighted func(time.Duration, rts.UnitID), shows func(time.Duration, rts.Tick)) error
	// Units appends what the client holds, in ascending order of match-wide ID.
	Units(into []rts.Unit) []rts.Unit
	// Fields returns the indices of the fields that it logs. Only those are scored.
	Fields() []int
}

// Logged is a match that a user's programs played. Its source takes no orders, and
// is an [rts.ExternalGame].
type Logged struct {
	Source   match.Source
	Fidelity rts.Fidelity
	// Began is when each tick began, from tick 0. End is the end of the drain.
	Began []time.Duration
	End   time.Duration
	// Clients has an entry for each player, which is nil if there is no log.
	Clients []ClientLog
	Outages map[rts.Player]Outage
	// UnitName returns what the logs call a unit.
	UnitName func(matchID rts.UnitID) string
}

// CompareLogs is [CompareViews] for clients that are known only by their logs.
func CompareLogs(logged Logged, recorder *ReplayRecorder) (Views, error) {
	// Logs name units by match-wide IDs, which is what stable IDs are here.
	world, err := match.NewWorld(logged.Source, rts.Privileges{StableIDs: true})
	if err != nil {
		return Views{}, err
	}
	defer world.Close()
	rules := logged.Source.Rules()
	players := make([]*playerScorer, rules.Players())
	for p := range rules.Players() {
		players[p] = newLogScorer(logged, world, p)
	}
	for n, began := range logged.Began[1:] {
		if err := step(world, players, match.Slot{}, began); err != nil {
			return Views{}, err
		}
		half := rules.Time(1) / 2
		if n+2 < len(logged.Began) {
			half = (logged.Began[n+2] - began) / 2
		}
		now := instant{at: began + half, sinceTick: rules.Time(1) / 2}
		if err := compareAll(n, now, world, players, recorder); err != nil {
			return Views{}, err
		}
	}
	for p, log := range logged.Clients {
		if log == nil {
			players[p] = nil
		}
	}
	return finishAll(players, logged.Began[len(logged.Began)-1], logged.End)
}

func newLogScorer(logged Logged, world *match.World, p rts.Player) *playerScorer {
	s := newPlayerScorer(world, rts.Config{Rules: logged.Source.Rules(), Player: p, Fidelity: logged.Fidelity}, true, logged.Outages)
	client := &loggedClient{ClientLog: logged.Clients[p], scorer: s, began: logged.Began, end: logged.End, newest: -1}
	if client.ClientLog == nil {
		client.ClientLog = noLog{}
	}
	s.client, s.replay, s.unitName = client, client, logged.UnitName
	s.scoreFields(client.Fields())
	s.look(0)
	return s
}

// loggedClient stands in for both a protocol's client and its replay.
type loggedClient struct {
	ClientLog
	scorer *playerScorer
	began  []time.Duration
	end    time.Duration
	newest rts.Tick
	// held is what the log has now, and before what it had at the instant before.
	held, before []rts.Unit
}

func (c *loggedClient) Until(at time.Duration) error {
	// What a client logs after the drain has come too late.
	if at == rts.Never {
		at = c.end
	}
	err := c.ClientLog.Until(at, c.scorer.Sighted, c.shows)
	c.before, c.held = c.held, c.Units(c.before[:0])
	return err
}

func (c *loggedClient) shows(at time.Duration, tick rts.Tick) {
	// A client that is still showing a tick before 0 is at least as old as that.
	c.newest = min(max(tick, 0), rts.Tick(len(c.began)-1))
	// One that predicts a tick has no newer knowledge than the present.
	c.scorer.arrivals = append(c.scorer.arrivals, arrival{at, min(c.began[c.newest], max(at, 0))})
}

// Newest is −1 for a log without ticks.
func (c *loggedClient) Newest() rts.Tick { return c.newest }

func (*loggedClient) Clock(at time.Duration) time.Duration { return at }

func (c *loggedClient) Draw(_ time.Duration, into *rts.View) {
	into.Own, into.Enemies = into.Own[:0], into.Enemies[:0]
	for _, u := range c.held {
		if u.Owner == c.scorer.player.Owner() {
			into.Own = append(into.Own, u)
		} else {
			into.Enemies = append(into.Enemies, u)
		}
	}
}

// moved reports whether the client has just moved a unit. For a log without ticks,
// that is the only sign of news.
func (c *loggedClient) moved(u *rts.Unit) bool {
	i, found := rts.Find(c.before, u.ID)
	return found && c.before[i].Pos != u.Pos
}

// splitHidden moves the units that the player has long had no right to from a
// replay frame's enemies to those that only its maphack shows.
func (c *loggedClient) splitHidden(frame *results.ClientFrame, now instant, keep func(rts.UnitID) bool) {
	s := c.scorer
	isHidden := func(id rts.UnitID) bool {
		_, _, hidden := s.longHidden(id, now)
		return hidden
	}
	frame.Enemies = newDots(s.rules, s.drawn.Enemies, func(id rts.UnitID) bool { return keep(id) && !isHidden(id) })
	frame.Hidden = newDots(s.rules, s.drawn.Enemies, func(id rts.UnitID) bool { return keep(id) && isHidden(id) })
}

// noLog is a player with no client, or whose client logs nothing.
type noLog struct{}

func (noLog) Until(time.Duration, func(time.Duration, rts.UnitID), func(time.Duration, rts.Tick)) error {
	return nil
}
func (noLog) Units(into []rts.Unit) []rts.Unit { return into }
func (noLog) Fields() []int                    { return nil }
