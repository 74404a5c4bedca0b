package match

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

// maxBody is more than any read from a socket or any order.
const maxBody = 16 << 20

// Listener hears what happens during a replay. Times are after tick 0; what
// happened during set-up is given the time 0.
type Listener interface {
	Sighted(at time.Duration, id rts.UnitID)
	Clicked(at time.Duration, order rts.Order)
}

// Replay takes a new client through the log of a [Guest].
type Replay struct {
	Client rts.Client

	log      *bufio.Reader
	listener Listener
	zero     time.Duration // tick 0 on the client's clock; Never until it is read
	next     event
	ended    bool
}

type event struct {
	kind eventKind
	at   time.Duration
	body []byte
}

// Discard is a Sender that sends nothing.
type Discard struct{}

// Send drops the data.
func (Discard) Send(rts.Channel, []byte) {}

// NewReplay returns a replay that has been played through set-up.
func NewReplay(protocol rts.Protocol, cfg rts.Config, log io.Reader, listener Listener) (*Replay, error) {
	r := &Replay{log: bufio.NewReader(log), listener: listener, zero: rts.Never}
	if err := r.read(); err != nil {
		return nil, err
	}
	if r.ended || r.next.kind != roundTripEvent {
		return nil, errors.New("not a client's log")
	}
	cfg.RoundTrip = r.next.at
	r.Client = protocol.NewClient(cfg, clientPort{Discard{}, func(id rts.UnitID) { listener.Sighted(r.elapsed(), id) }})
	for r.zero == rts.Never {
		if r.ended {
			return nil, errors.New("the client's log ends before the match starts")
		}
		if err := r.step(); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Until plays everything up to a time after tick 0; [rts.Never] plays it all.
func (r *Replay) Until(t time.Duration) error {
	for !r.ended && r.next.at-r.zero <= t {
		if err := r.step(); err != nil {
			return err
		}
	}
	return nil
}

// Clock returns what the client's clock reads at a time after tick 0.
func (r *Replay) Clock(t time.Duration) time.Duration { return r.zero + t }

func (r *Replay) elapsed() time.Duration { return max(r.next.at-r.zero, 0) }

func (r *Replay) step() error {
	switch e := r.next; e.kind {
	case roundTripEvent:
	case startEvent:
		r.zero = e.at
	case streamEvent, datagramEvent:
		if err := r.Client.Receive(e.at, rts.Channel(e.kind), e.body); err != nil {
			return fmt.Errorf("replaying a packet: %w", err)
		}
	case orderEvent:
		order, err := parseOrder(e.body)
		if err != nil {
			return err
		}
		r.listener.Clicked(r.elapsed(), order)
		r.Client.Order(e.at, order)
	case wakeEvent:
		r.Client.Wake(e.at)
	case finishEvent:
		r.Client.Finish(e.at)
	default:
		return fmt.Errorf("the client's log has an event of unknown kind %d", e.kind)
	}
	return r.read()
}

func (r *Replay) read() error {
	kind, err := r.log.ReadByte()
	if errors.Is(err, io.EOF) {
		r.ended = true
		return nil
	}
	at, atErr := binary.ReadUvarint(r.log)
	length, lengthErr := binary.ReadUvarint(r.log)
	if err = errors.Join(err, atErr, lengthErr); err == nil && length > maxBody {
		err = fmt.Errorf("an event claims %d bytes", length)
	}
	if err == nil {
		r.next = event{eventKind(kind), time.Duration(at), slices.Grow(r.next.body[:0], int(length))[:length]}
		_, err = io.ReadFull(r.log, r.next.body)
	}
	if err != nil {
		return fmt.Errorf("the client's log is damaged: %w", err)
	}
	return nil
}

func parseOrder(body []byte) (rts.Order, error) {
	var numbers []rts.UnitID
	for len(body) > 0 {
		n, width := binary.Uvarint(body)
		if width <= 0 {
			break
		}
		numbers, body = append(numbers, rts.UnitID(n)), body[width:]
	}
	if len(body) > 0 || len(numbers) < 2 {
		return rts.Order{}, errors.New("the client's log has a damaged order")
	}
	return rts.Order{To: grid.Tile{X: int16(numbers[0]), Y: int16(numbers[1])}, Units: numbers[2:]}, nil
}
