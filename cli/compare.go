package cli

import (
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rtsmeasure/rtsmeasure/reports"
	"github.com/rtsmeasure/rtsmeasure/reports/compare"
	"github.com/rtsmeasure/rtsmeasure/results"
)

func newCompareCommand() *cobra.Command {
	var maxIncrease string
	var options compare.Options
	format := reports.Table
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Show what changed between two results, with a gate for CI",
		Long: `Compare gives the change in wire bytes, down and up, of each protocol in each cell of two
results directories. Runs with equal seeds are paired, and runs of different lengths are compared
as rates.

With --max-increase it is a gate. It exits 1 if the mean rise in bytes is over the limit, if
the players' view is worse, if NEW leaks more, or if a cell of OLD cannot be judged because
in NEW it is missing, invalid, over the link's capacity or has other settings.

Measure both sides with 3 repeats or more. One repeat cannot tell a rise from chance, so the gate
then calls a rise undecided, and exits 1.`,
		Example: "  rtsmeasure compare main-results branch-results --max-increase 5% --format markdown",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if cmd.Flags().Changed("max-increase") {
				share, err := parseIncrease(maxIncrease)
				if err != nil {
					return err
				}
				options.MaxIncrease = &share
			}
			return withSources(paths, func(sources []results.Source) error {
				comparison, err := compare.New(sources[0].Results, sources[1].Results, options)
				if err != nil {
					return err
				}
				if err := comparison.Print(os.Stdout, format); err != nil {
					return err
				}
				return comparison.Gate()
			})
		},
	}
	cmd.Flags().StringVar(&maxIncrease, "max-increase", "", "exit 1 if bytes rose by more than this `percentage`, as in 5%, or the view got worse")
	cmd.Flags().BoolVar(&options.BytesOnly, "bytes-only", false, "let a worse view or a new leak pass the gate")
	cmd.Flags().Var(&format, "format", "what to print: table, json, csv or markdown")
	return cmd
}

// parseIncrease reads a percentage, which may be above 100, as a share.
func parseIncrease(text string) (float64, error) {
	number, marked := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(percent >= 0) || math.IsInf(percent, 0) || !marked && percent != 0 {
		return 0, usageErrorf("--max-increase is %q; it must be a percentage from 0 up, with its %% sign, such as 5%%", text)
	}
	return percent / 100, nil
}
