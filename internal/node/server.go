package node

import (
	"context"
	"errors"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
	"github.com/rtsmeasure/rtsmeasure/rts/transport"
)

func (n *node) serve(ctx context.Context) error {
	loop := transport.NewLoop()
	var secrets secrets
	options, err := n.serverOptions(&secrets)
	if err != nil {
		return err
	}
	var cs conns
	var senders []rts.Sender
	for p := range n.source.Rules().Players() {
		conn, err := loop.Listen(n.address(p), n.protocol.Channels, options)
		if err != nil {
			return err
		}
		cs, senders = append(cs, conn), append(senders, conn)
	}
	host, err := match.NewHost(n.protocol.Protocol, n.source, n.spec.Options, senders)
	if err != nil {
		return err
	}
	defer host.World.Close()
	for p := range n.source.Rules().Players() {
		cs[p].Drive(host.Ends[p], func(now time.Duration) { host.Join(now, p) })
	}
	n.tell(Signal{Stage: Loaded})

	if _, err := n.await(ctx, Connect); err != nil {
		return err
	}
	zero, err := n.begin(ctx, cs)
	if err != nil {
		return err
	}
	log := newServerLogWriter(n.log, logStart{Start: zero, Keys: secrets.sessionKeys()})
	if err := n.tick(ctx, loop, host, zero, log); err != nil {
		return err
	}
	loop.Do(host.Finish)
	end, err := n.drain(ctx, cs)
	if err != nil {
		return err
	}

	var totals match.HostLog
	loop.Do(func(time.Duration) { totals = host.Log() })
	return n.end(ctx, cs, zero, func() error {
		last := logEnd{End: end, Rejected: totals.Rejected, RemovalLoops: totals.RemovalLoops, Spent: totals.Spent}
		return errors.Join(secrets.closeTrace(), log.finish(last))
	})
}

// tick plays the match, and logs each slot.
func (n *node) tick(ctx context.Context, loop *transport.Loop, host *match.Host, zero time.Time, log *serverLogWriter) error {
	rules := n.source.Rules()
	stepped := loop.Clock(zero) // when the world's present tick was due
	n.draw.Store(new(func() Signal {
		drawn := Signal{Stage: Drawn}
		loop.Do(func(now time.Duration) {
			drawn.World = score.NewWorldDots(rules, host.World, min(max(now-stepped, 0), rules.Time(1)), everyUnit)
		})
		return drawn
	}))
	defer n.draw.Store(nil)

	timeline := n.newTimeline(zero, nil)
	for played := rts.Tick(0); ; played++ {
		at := rules.Time(played + 1)
		over, err := timeline.reach(ctx, at)
		if err == nil && played > rules.TickAt(timeline.length) {
			err = errors.New("it heard of the match's end only after playing past it")
		}
		if over || err != nil {
			return err
		}
		var slot score.Slot
		loop.Do(func(now time.Duration) {
			due := loop.Clock(zero) + at
			err = host.Tick(now)
			slot = score.Slot{Slot: host.LastSlot(), Late: now - due}
			if !slot.Stalled {
				stepped = due
			}
		})
		if err != nil {
			return err
		}
		log.add(slot)
	}
}
