package delta

import (
	"errors"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// maxBacklog is how much later than the shortest round trip an ack may be before
// the link counts as down.
const maxBacklog = 600 * time.Millisecond

type server struct {
	rules *rts.Rules
	port  rts.ServerPort

	inbox      wire.Inbox
	orders     *wire.OrderStream
	receiptDue time.Duration

	sent       history
	roundTrips wire.RoundTrips
	throttle   throttle
	timeout    time.Duration // when the newest snapshot counts as lost
	failures   int
	// waiting is the newest view, if it has news that the link has no room for;
	// waitingSince is the first such tick, and otherwise 0.
	waiting      rts.View
	waitingSince rts.Tick

	difference *wire.Difference
	snapshot   wire.Bits // the newest one's packet
	packet     wire.Bits
}

func newServer(cfg rts.Config, port rts.ServerPort) rts.Server {
	return &server{
		rules: cfg.Rules, port: port, orders: wire.NewOrderStream(cfg.Rules), receiptDue: rts.Never,
		sent: newHistory(), throttle: newThrottle(),
		timeout: rts.Never, difference: wire.NewDifference(cfg.Rules),
	}
}

// nextTick is how long an end waits for the next tick's packet to carry something.
func nextTick(rules *rts.Rules) time.Duration {
	return min(rules.Time(1), 100*time.Millisecond) + 5*time.Millisecond
}

func (s *server) Show(now time.Duration, view *rts.View) {
	newest := s.sent.newest()
	news := view.Tick == 0 || s.waitingSince > 0 || !newest.Predicts(view) || wire.NeedsStamp(s.rules, newest.Tick, view)
	switch overdue := now >= s.timeout; {
	case !news && !overdue:
	case s.blocked(now):
		if news {
			s.waiting.Set(view)
			if s.waitingSince == 0 {
				s.waitingSince = view.Tick
			}
		}
	case !news && len(s.snapshot.Bytes()) > rts.MaxDatagram:
		s.repeat(now)
	default:
		if !news {
			s.failures++
		}
		s.send(now, view)
	}
	if s.receiptDue != rts.Never {
		s.sendReceipt()
	}
}

func (s *server) blocked(now time.Duration) bool {
	inFlight := s.sent.records[1:]
	return len(inFlight) > 0 &&
		(now-inFlight[0].at > s.throttle.unqueued+maxBacklog || s.load() >= s.throttle.allowance || s.sent.full())
}

// load returns the bytes that are unacknowledged.
func (s *server) load() int { return s.sent.newest().total - s.sent.base().total }

// send makes a view the newest snapshot.
func (s *server) send(now time.Duration, view *rts.View) {
	base, r := s.sent.base(), s.sent.blank(s.sent.newest().sequence+1)
	r.Follow(&base.Snapshot, view)
	r.at, r.firstNews, r.total = now, view.Tick, s.sent.newest().total
	if s.waitingSince > 0 {
		r.firstNews, s.waitingSince = s.waitingSince, 0
	}
	s.sent.add(r)

	p := preamble{
		hasReceipt: s.receiptDue != rts.Never, receipt: s.inbox.Received, skipped: r.sequence - base.sequence - 1,
		window: min(int(view.Tick-s.sent.records[1].firstNews)+1, maxWindow),
	}
	s.receiptDue = rts.Never
	s.snapshot.Reset()
	head{snapshotPacket, r.sequence}.code(&s.snapshot)
	p.code(&s.snapshot)
	s.difference.Find(&base.Snapshot, view, p.window)
	s.difference.Code(&s.snapshot, &base.Snapshot, p.window)
	r.total += wireSize(len(s.snapshot.Bytes()))
	r.load, r.alone = s.load(), p.skipped == 0
	s.transmit(now)
}

func (s *server) repeat(now time.Duration) {
	s.failures++
	s.sent.newest().repeated = true
	s.transmit(now)
}

func (s *server) transmit(now time.Duration) {
	s.timeout = now + max(s.roundTrips.Timeout(longestHold, s.failures), s.throttle.patience(s.load()))
	data := s.snapshot.Bytes()
	if len(data) <= rts.MaxDatagram {
		s.port.Send(rts.Datagram, data)
		return
	}
	count := (len(data) + fragmentSize - 1) / fragmentSize
	for i := range count {
		s.begin(head{fragmentPacket, s.sent.newest().sequence})
		fragment{i, count, data[i*fragmentSize : min((i+1)*fragmentSize, len(data))]}.code(&s.packet)
		s.port.Send(rts.Datagram, s.packet.Bytes())
	}
}

func (s *server) begin(h head) {
	s.packet.Reset()
	h.code(&s.packet)
}

func (s *server) sendReceipt() {
	s.receiptDue = rts.Never
	s.begin(head{packetType: receiptPacket})
	s.packet.Golomb(s.inbox.Received, offsetOrder)
	s.port.Send(rts.Datagram, s.packet.Bytes())
}

func (s *server) Receive(now time.Duration, _ rts.Channel, data []byte) error {
	b := wire.Read(data)
	p := upPacket{}.code(&b)
	if err := b.End(); err != nil {
		return err
	}
	if p.packetType == helloPacket {
		s.begin(head{welcomePacket, p.number})
		s.port.Send(rts.Datagram, s.packet.Bytes())
		return nil
	}
	sequence := p.sequence(s.sent.base().sequence)
	if sequence > s.sent.newest().sequence {
		return errors.New("an ack is of a snapshot that was never sent")
	}
	if p.packetType == ordersPacket {
		s.receiptDue = min(s.receiptDue, now+nextTick(s.rules))
		if err := s.inbox.Accept(p.offset, p.orders, func(data []byte) error { return s.orders.Submit(data, s.port) }); err != nil {
			return err
		}
	}
	if i := s.sent.find(sequence); i > 0 {
		s.acknowledge(now, i, p.hold)
	}
	return nil
}

func (s *server) acknowledge(now time.Duration, index, hold int) {
	if r := s.sent.records[index]; !r.repeated && hold != repeatedAck {
		roundTrip := now - r.at - time.Duration(hold)*holdUnit
		s.roundTrips.Observe(roundTrip)
		s.throttle.observe(r, roundTrip, r.total-s.sent.base().total)
	}
	s.sent.drop(0, index)
	s.failures = 0
	if len(s.sent.records) == 1 {
		s.timeout = rts.Never
	}
	if s.waitingSince > 0 && !s.blocked(now) {
		s.send(now, &s.waiting)
	}
}

// Deadline leaves a timeout to Show if it can, whose snapshot has a fresh tick.
func (s *server) Deadline() time.Duration {
	if s.timeout == rts.Never {
		return s.receiptDue
	}
	return min(s.receiptDue, s.timeout+nextTick(s.rules))
}

func (s *server) Wake(now time.Duration) {
	if now >= s.receiptDue {
		s.sendReceipt()
	}
	if now >= s.timeout {
		s.repeat(now)
	}
}

func (s *server) Settled() bool { return s.Deadline() == rts.Never }

func (s *server) Finish(time.Duration) {}
