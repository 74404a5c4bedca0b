package veil

import (
	"fmt"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/delivery"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// decoder reports each frame of a datagram, with the messages that it completes.
type decoder struct {
	cfg    rts.Config
	own    ownPredictor
	bodies *bodyCoder

	epoch   uint8
	inboxes [2]delivery.Inbox // by direction
	// reader is nil once the epoch's messages can no longer be read.
	reader *reader
	up     *upstream

	message       rts.Message
	before, after rts.View
}

func newDecoder(cfg rts.Config, o options) *decoder {
	d := &decoder{cfg: cfg, own: o.own(cfg), bodies: newBodyCoder()}
	d.reader = newReader(cfg, d.own, d.bodies)
	return d
}

func (d *decoder) Decode(dir rts.Direction, ch rts.Channel, data []byte, each func(rts.Message)) error {
	if ch != rts.Datagram {
		return errChannel
	}
	if isControl(data) {
		c, err := parseControl(data)
		if err != nil {
			return err
		}
		if c.kind == hello && isLater(c.epoch, d.epoch) {
			d.epoch, d.inboxes, d.reader = c.epoch, [2]delivery.Inbox{}, newReader(d.cfg, d.own, d.bodies)
		}
		each(rts.Message{Size: len(data), Text: c.String()})
		return nil
	}
	frames, err := delivery.Split(nil, data)
	if err != nil {
		return err
	}
	for _, f := range frames {
		d.message = rts.Message{Size: f.Size, Ticks: d.message.Ticks[:0], Events: d.message.Events[:0], Orders: d.message.Orders[:0]}
		d.message.Text, err = d.describeFrame(dir, f)
		if err != nil {
			d.reader = nil
			return err
		}
		each(d.message)
	}
	return nil
}

func (d *decoder) describeFrame(dir rts.Direction, f delivery.Frame) (string, error) {
	switch {
	case f.IsAck() && len(f.Data) > 0:
		return fmt.Sprintf("ack: chunk %d is missing, and later ones have come", f.Number()), nil
	case f.IsAck():
		return fmt.Sprintf("ack: all before chunk %d", f.Number()), nil
	case !f.InEpoch(d.epoch) || d.reader == nil:
		return fmt.Sprintf("chunk %d of an epoch that is over", f.Number()), nil
	}
	describe := d.describeRecord
	if dir == rts.Up {
		describe = d.describeOrders
	}
	var texts []string
	fresh, err := d.inboxes[dir].Accept(f, func(message []byte) error {
		text, err := describe(message)
		texts = append(texts, text)
		return err
	})
	switch {
	case len(texts) > 0:
		return wire.DescribeList(texts, func(text string) string { return text }), err
	case !fresh:
		return fmt.Sprintf("chunk %d again", f.Number()), err
	case len(f.Data) == 0:
		return fmt.Sprintf("chunk %d, a probe", f.Number()), err
	}
	return fmt.Sprintf("chunk %d, to be read with another", f.Number()), err
}

func (d *decoder) describeOrders(message []byte) (string, error) {
	if d.reader.body == nil {
		return "", errOrders
	}
	promises, err := d.up.read(message)
	if err != nil {
		return "", err
	}
	first := len(d.message.Orders)
	for _, p := range promises {
		d.reader.waiting, d.message.Orders = append(d.reader.waiting, p), append(d.message.Orders, p.order)
		d.reader.body.ordered(p)
	}
	text := wire.DescribeOrders(d.cfg.Rules, d.message.Orders[first:]...)
	if tick := promises[0].tick; tick != unpromised {
		text += fmt.Sprintf(", expected on tick %d", tick)
	}
	return text, nil
}

// describeRecord says how a record differs from what the client predicted.
func (d *decoder) describeRecord(record []byte) (string, error) {
	r := d.reader
	// The events of the frame's earlier records still point into the last prediction.
	if len(d.message.Events) > 0 {
		d.before = rts.View{}
	}
	err := r.read(record, func(tick rts.Tick) { r.body.predict(tick, 0, r.waiting, &d.before) })
	if err != nil {
		return "", err
	}
	if r.count == 1 {
		d.up = newUpstream(d.cfg.Rules, d.own != nil && !r.opening.learned)
	}
	r.body.held(r.tick, &d.after)
	first := len(d.message.Events)
	d.message.Ticks = append(d.message.Ticks, r.tick)
	d.message.Events = wire.AppendEvents(d.message.Events, true, d.before.Own, d.after.Own)
	d.message.Events = wire.AppendEvents(d.message.Events, false, d.before.Enemies, d.after.Enemies)

	var parts []string
	if len(r.settled) > 0 {
		parts = append(parts, fmt.Sprintf("orders accounted for: %d", len(r.settled)))
	}
	parts = append(parts, describeEvents(d.message.Events[first:])...)
	if r.header.roundTrip > 0 {
		parts = append(parts, "round trip "+r.header.roundTrip.String())
	}
	if len(parts) == 0 {
		parts = append(parts, "as predicted")
	}
	return fmt.Sprintf("tick %d: %s", r.tick, strings.Join(parts, "; ")), nil
}

func describeEvents(events []rts.Event) (parts []string) {
	var groups [sides][rts.UnitGone + 1][]*rts.Unit
	for i := range events {
		group := &groups[bit(!events[i].Own)][events[i].Type]
		*group = append(*group, &events[i].Unit)
	}
	for s, whose := range [sides]string{"own", "enemy"} {
		for event, name := range [...]string{rts.UnitNew: "new", rts.UnitChanged: "corrected", rts.UnitGone: "gone"} {
			list := wire.DescribeList(groups[s][event], func(u *rts.Unit) string {
				if rts.EventType(event) == rts.UnitGone {
					return fmt.Sprint(u.ID)
				}
				return wire.DescribeUnit(*u)
			})
			if list != "" {
				parts = append(parts, fmt.Sprintf("%s %s: %s", whose, name, list))
			}
		}
	}
	return parts
}
