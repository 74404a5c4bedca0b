package cli

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/rtsmeasure/rtsmeasure/reports"
	"github.com/rtsmeasure/rtsmeasure/reports/leaks"
	"github.com/rtsmeasure/rtsmeasure/rts/audit"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/catalogue"
)

func newAuditCommand() *cobra.Command {
	var names []string
	var options audit.Options
	format := reports.Table
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Show what each protocol leaks to a cheater",
		Long: `Audit plays pairs of twin matches in virtual time. Twins are the same in all that
one player is entitled to, and differ in one hidden thing: position, count,
destination, identity, births, deaths, damage or private fields. If the packets
that the player is sent differ in bytes, size or time, the protocol leaks it.

It exits with 1 if a protocol leaks something that its declared privileges do
not explain, or if the audit is inconclusive. It needs no root.`,
		Example: "  rtsmeasure audit\n  rtsmeasure audit --protocol veil --twins 1000 --seed 7",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Twins < audit.MinTwins || options.Twins > audit.MaxTwins {
				return usageErrorf("--twins is %d; it must be from %d to %d", options.Twins, audit.MinTwins, audit.MaxTwins)
			}
			protocols, err := catalogue.Choose(names)
			if err != nil {
				return usageError{err}
			}
			report, err := auditAll(untilInterrupted(), protocols, options)
			if err != nil {
				return err
			}
			if err := report.Print(cmd.OutOrStdout(), format); err != nil {
				return err
			}
			return refuseUnexplained(report.Protocols)
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringSliceVar(&names, "protocol", nil, "protocol `names` (default: all)")
	f.IntVar(&options.Twins, "twins", audit.DefaultTwins, "`pairs` of matches for each protocol and kind of leak")
	f.Uint64Var(&options.Seed, "seed", 1, "the seed of the worlds and the links")
	f.Var(&format, "format", "what to print: table, json, csv or markdown")
	return cmd
}

func auditAll(ctx context.Context, protocols []catalogue.Entry, options audit.Options) (leaks.Report, error) {
	report := leaks.Report{Version: version(), Seed: options.Seed, Twins: options.Twins, Protocols: make([]audit.Report, len(protocols))}
	options.Parallel = runtime.GOMAXPROCS(0)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, entry := range protocols {
		group.Go(func() (err error) {
			report.Protocols[i], err = audit.Run(ctx, entry.Protocol, options)
			return err
		})
	}
	return report, group.Wait()
}

func refuseUnexplained(protocols []audit.Report) error {
	var faults []string
	for _, report := range protocols {
		for _, kind := range report.Unexplained() {
			faults = append(faults, fmt.Sprintf("%s leaks %s", report.Name, kind))
		}
	}
	if len(faults) == 0 {
		return nil
	}
	return fmt.Errorf("no declared privilege explains that %s", strings.Join(faults, ", "))
}
