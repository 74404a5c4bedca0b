package lockstep

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// maxAnswerSize bounds the orders of one answer, counting each order and each unit that
// it names. It is far more than any player gives, and keeps one from filling the server.
const maxAnswerSize = 25 * rts.MaxUnits

// server is one player's end. It reads the others' answers, and changes only itself.
type server struct {
	wire.Passive
	rules   *rts.Rules
	player  rts.Player
	port    rts.ServerPort
	all     []*server
	in, out *stream

	roundTrip time.Duration
	stalls    int      // since the last turn
	checksums []uint32 // of the turns opened and not yet answered
	answered  int
	// answers hold the player's orders until they are applied, the oldest first.
	answers []answer
	// coming are the orders of an answer that is not complete.
	coming     []rts.Order
	comingSize int
}

type answer struct {
	turn   int
	orders []rts.Order
}

func newServers(configs []rts.Config, ports []rts.ServerPort) []rts.Server {
	all, ends := make([]*server, len(configs)), make([]rts.Server, len(configs))
	for i, cfg := range configs {
		all[i] = &server{
			rules: cfg.Rules, player: cfg.Player, port: ports[i], all: all,
			in: newStream(cfg.Rules, rts.Up), out: newStream(cfg.Rules, rts.Down),
		}
		ends[i] = all[i]
	}
	return ends
}

// pace suits the slowest link.
func (s *server) pace() pace {
	var longest time.Duration
	for _, end := range s.all {
		longest = max(longest, end.roundTrip)
	}
	return paceFor(s.rules, longest)
}

// opens returns the turn that a tick opens, if it opens one.
func (s *server) opens(tick rts.Tick) (turn int, ok bool) {
	length := turnTicks(s.rules)
	return int((tick - 1) / length), (tick-1)%length == 0
}

// Ready gives the same answer at every end, so an end that is ready submits once.
func (s *server) Ready(_ time.Duration, tick rts.Tick) bool {
	pace := s.pace()
	turn, opens := s.opens(tick)
	if slices.ContainsFunc(s.all, func(end *server) bool { return !end.in.started || opens && end.answered <= turn-pace.delay }) {
		s.stalls++
		return false
	}
	for len(s.answers) > 0 && turnTick(s.rules, s.answers[0].turn+pace.delay)+pace.lead <= tick {
		for _, order := range s.answers[0].orders {
			s.port.Submit(order)
		}
		s.answers = slices.Delete(s.answers, 0, 1)
	}
	return true
}

func (s *server) Show(_ time.Duration, view *rts.View) {
	var world []rts.Unit
	if simulates(s.rules) {
		world = view.All.Units
	}
	if view.Tick == 0 {
		start := message{messageType: startMessage}
		for _, u := range world {
			p := u.Owner.Player()
			start.units[p] = append(start.units[p], rts.Placement{Kind: u.Kind, Tile: u.Pos.Tile()})
		}
		s.out.write(start)
		s.out.flush(s.port)
		return
	}
	turn, opens := s.opens(view.Tick)
	if !opens {
		return
	}
	s.open(turn)
	var sum checksum
	sum.add(s.rules, world)
	s.checksums = append(s.checksums, sum.value())
}

func (s *server) open(turn int) {
	pace := s.pace()
	if turn == 0 {
		s.out.write(message{messageType: paceMessage, pace: pace})
	}
	for _, other := range s.all {
		// The lead is at least a tick, so these have not been applied yet.
		for _, a := range other.answers {
			if other != s && a.turn == turn-pace.delay {
				s.out.writeOrders(other.player, a.orders)
			}
		}
	}
	s.out.write(message{messageType: turnMessage, stalls: min(s.stalls, maxStall)})
	s.out.flush(s.port)
	s.stalls = 0
}

func (s *server) Receive(_ time.Duration, _ rts.Channel, data []byte) error {
	return s.in.feed(data, func(m message, _ int) error {
		switch {
		case m.messageType == startMessage:
			s.roundTrip = m.roundTrip
		case len(s.checksums) == 0:
			return errors.New("the client answers a turn that has not been opened")
		case m.messageType == ordersMessage:
			return s.gather(m)
		case m.checksum != s.checksums[0]:
			return fmt.Errorf("out of sync on tick %d: %s's world has checksum %08x, and the server's %08x",
				turnTick(s.rules, s.answered), s.player, m.checksum, s.checksums[0])
		default:
			s.answers, s.coming, s.comingSize = append(s.answers, answer{s.answered, s.coming}), nil, 0
			s.answered, s.checksums = s.answered+1, slices.Delete(s.checksums, 0, 1)
		}
		return nil
	})
}

func (s *server) gather(m message) error {
	if m.player != s.player {
		return errors.New("the client gives orders for another player")
	}
	for _, order := range m.orders {
		s.comingSize += 1 + len(order.Units)
	}
	if s.comingSize > maxAnswerSize {
		return errors.New("the client gives too many orders in one turn")
	}
	s.coming = append(s.coming, m.orders...)
	return nil
}

// Settled waits for the client's start, without which tick 1 would stall, and for
// its last checksum.
func (s *server) Settled() bool { return s.in.started && len(s.checksums) == 0 }
