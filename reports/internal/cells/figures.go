package cells

import (
	"cmp"
	"math"

	"github.com/rtsmeasure/rtsmeasure/reports"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// Figure reads one number from a run, or NaN if the run does not have it.
type Figure func(*results.Run) float64

type number interface{ int | uint64 | float64 }

// within reads a figure from a part of a run that may be absent.
func within[Part any, T number](part *Part, read func(*Part) *T) float64 {
	if part == nil {
		return math.NaN()
	}
	return reports.Optional(read(part))
}

// Traffic makes a figure of the capture's counts.
func Traffic(read func(*results.Traffic) *uint64) Figure {
	return func(r *results.Run) float64 { return within(r.Traffic, read) }
}

// View makes a figure of the view's scores.
func View[T number](read func(*results.View) *T) Figure {
	return func(r *results.Run) float64 { return within(r.View, read) }
}

func thesis[T number](read func(*results.Thesis) *T) Figure {
	return func(r *results.Run) float64 { return within(r.Thesis, read) }
}

func timing[T number](read func(*results.Timing) *T) Figure {
	return func(r *results.Run) float64 { return within(r.Timing, read) }
}

// sent falls back on what reached the server, which is all that older results have.
func sent(read func(*results.Sent) *uint64, received Figure) Figure {
	return func(r *results.Run) float64 {
		if r.UpSent == nil {
			return received(r)
		}
		return within(r.UpSent, read)
	}
}

// Kbits turns bytes into kbit/s over the time played.
func Kbits(bytes Figure) Figure {
	return func(r *results.Run) float64 {
		if r.PlayedSeconds() <= 0 {
			return math.NaN()
		}
		return bytes(r) * 8 / 1000 / r.PlayedSeconds()
	}
}

func players(r *results.Run) int {
	if len(r.Players) == 0 && r.Scenario == results.Exec {
		return cmp.Or(r.Params["clients"], 2)
	}
	return cmp.Or(len(r.Players), 2) // results that list no players are of two
}

func perPlayer(f Figure) Figure {
	return func(r *results.Run) float64 { return f(r) / float64(players(r)) }
}

// The figures that are fields of a run.
var (
	DownBytes     = Traffic(func(t *results.Traffic) *uint64 { return &t.Down.Bytes })
	DownPackets   = Traffic(func(t *results.Traffic) *uint64 { return &t.Down.Packets })
	SetupBytes    = Traffic(func(t *results.Traffic) *uint64 { return &t.Setup.Bytes })
	ReceivedBytes = Traffic(func(t *results.Traffic) *uint64 { return &t.Up.Bytes })
	UpBytes       = sent(func(s *results.Sent) *uint64 { return &s.Bytes }, ReceivedBytes)
	UpPackets     = sent(func(s *results.Sent) *uint64 { return &s.Packets }, Traffic(func(t *results.Traffic) *uint64 { return &t.Up.Packets }))

	// DownRate and UpRate are in kbit/s for a player.
	DownRate, UpRate = perPlayer(Kbits(DownBytes)), perPlayer(Kbits(UpBytes))

	PositionError = View(func(v *results.View) *float64 { return v.ErrorMean })
	Missing       = ifEnemies(missing)
	Ghost         = ifEnemies(ghost)
	// Wrong is the two together.
	Wrong       = ifEnemies(wrongShare)
	StaleFields = View(func(v *results.View) *float64 { return v.StaleFields })
	Degraded    = View(func(v *results.View) *float64 { return &v.Degraded })
	RevealP50   = View(func(v *results.View) *float64 { return v.RevealP50 })
	RevealP99   = View(func(v *results.View) *float64 { return v.RevealP99 })
	Unrevealed  = View(func(v *results.View) *float64 { return v.Unrevealed })
	AgeP50      = View(func(v *results.View) *float64 { return v.AgeP50 })
	AgeP99      = View(func(v *results.View) *float64 { return v.AgeP99 })
	OrderP50    = View(func(v *results.View) *float64 { return v.OrderP50 })
	Hidden      = View(func(v *results.View) *float64 { return v.Hidden })
	Recovery    = View(func(v *results.View) *float64 { return v.Recovery })

	ThesisMessages       = thesis(func(t *results.Thesis) *uint64 { return &t.Messages })
	ThesisBytes          = thesis(func(t *results.Thesis) *uint64 { return &t.BytesWithoutLoops })
	ThesisBytesWithLoops = thesis(func(t *results.Thesis) *uint64 { return &t.Bytes })
	RemovalLoops         = thesis(func(t *results.Thesis) *int { return t.RemovalLoops })

	TickLateP99 = timing(func(t *results.Timing) *float64 { return &t.TickLateP99 })
	Stalls      = timing(func(t *results.Timing) *int { return &t.Stalls })

	missing = View(func(v *results.View) *float64 { return &v.Missing })
	ghost   = View(func(v *results.View) *float64 { return &v.Ghost })
)

func wrongShare(r *results.Run) float64 { return missing(r) + ghost(r) }

// ifEnemies leaves out a perfect score of a match in which there was nobody to miss.
func ifEnemies(f Figure) Figure {
	return func(r *results.Run) float64 {
		if wrongShare(r) == 0 && r.View.Sightings+r.View.EnemyTicks == 0 {
			return math.NaN()
		}
		return f(r)
	}
}

// BothBytes is down and up together.
func BothBytes(r *results.Run) float64 { return DownBytes(r) + UpBytes(r) }

// HourlyMB is the megabytes of an hour's play for one player, both ways.
func HourlyMB(r *results.Run) float64 { return (DownRate(r) + UpRate(r)) / 8 * 3600 / 1000 }

// PeakRate is the kbit/s down of the busiest second of any player.
func PeakRate(r *results.Run) float64 {
	var peak uint64
	for _, p := range r.Players {
		peak = max(peak, p.PeakDown)
	}
	if peak == 0 {
		return math.NaN()
	}
	return float64(peak) * 8 / 1000
}

// Overflowed counts the packets that a full queue dropped, both ways.
func Overflowed(r *results.Run) float64 {
	if r.Achieved == nil {
		return math.NaN()
	}
	return reports.Optional(r.Achieved.Down.Overflowed) + reports.Optional(r.Achieved.Up.Overflowed)
}

// StalledShare is the share of ticks for which the protocol held the world still.
func StalledShare(r *results.Run) float64 { return Stalls(r) / (r.Seconds * float64(r.TickRate)) }

// UnappliedShare is the share of orders that the server had not applied by the end.
func UnappliedShare(r *results.Run) float64 {
	if r.View == nil {
		return math.NaN()
	}
	return float64(r.View.Unapplied) / float64(r.View.Orders+r.View.Unapplied)
}
