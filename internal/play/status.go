package play

import (
	"slices"

	"github.com/rtsmeasure/rtsmeasure/results"
)

// Status is a live match at one instant.
type Status struct {
	Phase Phase `json:"phase"`
	// Seconds have been played, of at most Limit.
	Seconds float64 `json:"seconds"`
	Limit   float64 `json:"limit"`
	// Full says that the match ended because its recording could hold no more.
	Full bool `json:"full"`
	// Scripted says which players still follow the scenario.
	Scripted []bool `json:"scripted"`
	// Cut says that the links are dropping everything.
	Cut   bool   `json:"cut"`
	Costs []Cost `json:"costs"`
}

// Phase is how far a live match has come.
type Phase string

// The phases.
const (
	SettingUp Phase = "setting up"
	Playing   Phase = "playing"
	Scoring   Phase = "scoring"
)

// Cost is a protocol's wire bytes since tick 0, and its bytes a second. In a run
// that has been scored they are its figures, and the rates are their means.
// Before that the rates are recent, and absent until there is one.
type Cost struct {
	Protocol string   `json:"protocol"`
	Down     uint64   `json:"down"`
	Up       uint64   `json:"up"`
	DownRate *float64 `json:"down_rate,omitempty"`
	UpRate   *float64 `json:"up_rate,omitempty"`
	// Invalid says why the run has no figures.
	Invalid   string `json:"invalid,omitempty"`
	Saturated bool   `json:"saturated,omitempty"`
	Stalled   bool   `json:"stalled,omitempty"`
}

// Status returns the match's state, with a cost for each protocol of the plan.
func (m *Match) Status() Status {
	status := m.script.status()
	m.cutMu.Lock()
	status.Cut = m.cut && status.Phase == Playing
	m.cutMu.Unlock()
	finished := m.Scheduler.Finished()
	for _, live := range m.runs {
		i := slices.IndexFunc(finished, func(run results.Run) bool { return run.Protocol == live.protocol })
		if i < 0 {
			status.Costs = append(status.Costs, live.cost())
		} else {
			status.Costs = append(status.Costs, scoredCost(finished[i]))
		}
	}
	return status
}

func scoredCost(run results.Run) Cost {
	if !run.Valid {
		return Cost{Protocol: run.Protocol, Invalid: run.Reason}
	}
	down, up := run.Down.Bytes, run.UpSent.Bytes
	return Cost{
		Protocol: run.Protocol, Down: down, Up: up, Saturated: run.Saturated, Stalled: run.Stalled,
		DownRate: new(float64(down) / run.Seconds), UpRate: new(float64(up) / run.Seconds),
	}
}
