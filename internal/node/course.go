package node

import (
	"context"
	"fmt"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// unending is the length of a live match that has not been stopped.
const unending = 2 * rts.MaxDuration

// course is what lies ahead in a match. A scripted match knows all of it from
// the start, and a live one hears it from the parent.
type course struct {
	zero   time.Time
	length time.Duration
	clicks []rts.Click

	signals <-chan Signal // nil once the length is known
	alarm   *alarm
}

func (n *node) newCourse(zero time.Time, script []rts.Click) *course {
	c := &course{zero: zero, length: n.setup.Duration, clicks: script, alarm: n.alarm}
	if n.spec.Live {
		c.length, c.clicks, c.signals = unending, nil, n.signals
	}
	return c
}

// nextClick waits until a click is due, or else until the match is over.
func (c *course) nextClick(ctx context.Context) (click rts.Click, over bool, err error) {
	for came := false; !came && err == nil; {
		at := c.length
		if len(c.clicks) > 0 {
			at = c.clicks[0].At
		}
		came, err = c.sleep(ctx, at)
	}
	if len(c.clicks) == 0 || err != nil {
		return click, true, err
	}
	click, c.clicks = c.clicks[0], c.clicks[1:]
	return click, false, nil
}

// reach waits until a time after tick 0, or until the match is over if that is
// sooner.
func (c *course) reach(ctx context.Context, at time.Duration) (over bool, err error) {
	for came := false; !came && err == nil; {
		came, err = c.sleep(ctx, min(at, c.length))
	}
	return at > c.length, err
}

// sleep reports whether a time came before any news from the parent.
func (c *course) sleep(ctx context.Context, at time.Duration) (came bool, err error) {
	due := c.zero.Add(at)
	if err := c.alarm.set(time.Until(due)); err != nil {
		return false, err
	}
	select {
	case <-c.alarm.rang:
		return !time.Now().Before(due), nil
	case <-ctx.Done():
		return false, ctx.Err()
	case s := <-c.signals:
		switch s.Stage {
		case Give:
			c.clicks = append(c.clicks, s.Clicks...)
		case Stop:
			c.length, c.signals = s.Length, nil
		default:
			err = fmt.Errorf("told %q during the match", s.Stage)
		}
		return false, err
	}
}
