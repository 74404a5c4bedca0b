package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/reports/internal/cells"
	"github.com/rtsmeasure/rtsmeasure/reports/internal/list"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
)

// answer says for each condition what is best, and what it costs.
func (a *Report) answer() []string {
	if !cells.Measured(a.Cells, cells.DownBytes) {
		return []string{"No run was valid, so there is nothing to compare."}
	}
	var sentences []string
	for _, condition := range a.Conditions {
		sentences = append(sentences, fmt.Sprintf("On %s, %s.", condition, a.answerOn(a.On(condition))))
	}
	return sentences
}

func (a *Report) answerOn(group []*cells.Cell) string {
	rows := a.Pooled(group)
	switch {
	case len(rows) == 0:
		return "no run was valid"
	case len(group) == 1:
		return answerIn(group[0])
	}
	winner := slices.MaxFunc(rows, func(x, y *cells.Row) int { return cmp.Compare(wins(group, x.Name), wins(group, y.Name)) }).Name
	if len(rows) == 1 {
		rates := append(cells.Means(group, winner, cells.DownRate), rows[0].Mean(cells.DownRate)) // never empty
		sentence := fmt.Sprintf("%s sends each player from %s to %s kbit/s", winner, sheet.Number(slices.Min(rates)), sheet.Number(slices.Max(rates)))
		return strings.Join(append([]string{sentence}, flawsOver(group, winner)...), "; it ")
	}
	if wins(group, winner) == 0 {
		return "none is best in any case; the tables say why"
	}
	sentence := fmt.Sprintf("%s is best in %d of %d cases", winner, wins(group, winner), len(group))
	if l := leadOver(group, winner, cheapestRival(winner), cells.DownRate); l.cases > 0 {
		sentence += fmt.Sprintf(": the cheapest other that keeps the fog of war typically sends %s as much", sheet.Times(l.factor))
	}
	for _, r := range rows {
		traded := list.Count(group, func(c *cells.Cell) bool {
			own := c.Row(r.Name)
			return own != nil && own.Flaw == cells.WorseView && own.Mean(cells.DownRate) < c.Best.Mean(cells.DownRate)
		})
		if traded > 0 {
			sentence += fmt.Sprintf(". In %s, %s sends less than the best, but its view is clearly worse", sheet.Count(traded, "case"), r.Name)
		}
	}
	return sentence
}

// flawsOver says in how many cases a protocol has each of its flaws.
func flawsOver(group []*cells.Cell, name string) (phrases []string) {
	var flaws list.Set[string]
	counts := map[string]int{}
	for _, c := range group {
		if r := c.Row(name); r != nil && r.Flaw != "" {
			flaws.Add(describeFlaw(r))
			counts[describeFlaw(r)]++
		}
	}
	for _, flaw := range flaws.Items {
		phrases = append(phrases, fmt.Sprintf("%s in %s", flaw, sheet.Count(counts[flaw], "case")))
	}
	return phrases
}

// describeFlaw follows a protocol's name in a sentence.
func describeFlaw(r *cells.Row) string {
	return map[cells.Flaw]string{
		cells.NoValidRun:   "has no valid run",
		cells.OverCapacity: "is over the link's capacity",
		cells.Stalled:      "stalls the game",
		cells.Leaks:        "lets a cheater see hidden units",
		cells.NoView:       "has no view to judge",
		cells.WorseView:    "has a clearly worse view",
	}[r.Flaw]
}

func describeCost(r *cells.Row) string {
	return fmt.Sprintf("sends each player %s kbit/s (%s MB an hour, both ways)", sheet.Number(r.Mean(cells.DownRate)), sheet.Number(r.Mean(cells.HourlyMB)))
}

func answerIn(c *cells.Cell) string {
	switch only := c.Rows[0]; {
	case len(c.Rows) == 1 && only.Flaw != "":
		return fmt.Sprintf("%s %s, but %s", only.Name, describeCost(only), describeFlaw(only))
	case len(c.Rows) == 1:
		return only.Name + " " + describeCost(only)
	case c.Best == nil:
		var reasons []string
		for _, r := range c.Rows {
			reasons = append(reasons, r.Name+" "+describeFlaw(r))
		}
		return "none is best: " + list.And(reasons)
	}
	best, rate := c.Best, c.Best.Mean(cells.DownRate)
	sentence := fmt.Sprintf("%s is best: it %s", best.Name, describeCost(best))
	cheaper := func(r *cells.Row) bool { return r.Mean(cells.DownRate) < rate }
	dearer := slices.DeleteFunc(c.Rivals(best.Name), cheaper)
	if next := cells.Cheapest(dearer, cells.DownRate); next != nil && rate > 0 {
		sentence += fmt.Sprintf(", and %s sends %s as much", next.Name, sheet.Times(next.Mean(cells.DownRate)/rate))
		if cells.WithinNoise(best, next, cells.DownRate) {
			sentence += ", which is within the noise"
		}
	}
	for _, r := range list.Filter(c.Rows, cheaper) {
		sentence += fmt.Sprintf(". %s sends %s%% less, but %s", r.Name, sheet.Fixed(100*(1-r.Mean(cells.DownRate)/rate), 0), describeFlaw(r))
		if r.Flaw == cells.WorseView {
			sentence += ": " + r.Gap.String()
		}
	}
	const worthSaying = 0.95
	equals := list.Filter(dearer, func(r *cells.Row) bool { return r.Flaw == "" && r.Build == best.Build })
	if r := cells.Cheapest(equals, cells.HourlyMB); r.Mean(cells.HourlyMB) < worthSaying*best.Mean(cells.HourlyMB) {
		sentence += fmt.Sprintf(". Counting both ways, %s needs less: %s MB an hour", r.Name, sheet.Number(r.Mean(cells.HourlyMB)))
	}
	return sentence
}
