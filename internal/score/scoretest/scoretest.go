// Package scoretest lets tests score a match that was played in virtual time.
package scoretest

import (
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/rts/match"
	"github.com/rtsmeasure/rtsmeasure/rts/virtual"
)

// Played returns what a match with some options left behind.
func Played(o virtual.Options, m *virtual.Match) score.Played {
	var slots []score.Slot
	for _, slot := range m.Host.Log().Slots {
		slots = append(slots, score.Slot{Slot: slot})
	}
	played := score.Played{
		Protocol: o.Protocol, Source: o.Source, Options: match.Options{Fidelity: o.Fidelity},
		Slots: slices.Values(slots), End: func() time.Duration { return m.Network.Now() - m.Zero },
	}
	if o.Source == nil {
		played.Source = match.Simulate(o.Setup)
	}
	for p := range played.Source.Rules().Players() {
		played.Logs = append(played.Logs, &m.Logs[p])
	}
	return played
}
