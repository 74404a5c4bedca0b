package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rtsmeasure/rtsmeasure/internal/plan"
	"github.com/rtsmeasure/rtsmeasure/internal/run"
)

func newRunCommand() *cobra.Command {
	var request plan.Request
	var flags measureFlags
	var nagle, resume bool
	cmd := &cobra.Command{
		Use:   "run {--scenario NAME|FILE,… | --suite NAME | --resume DIR}",
		Short: "Play matches on real testbeds and compare the protocols",
		Long: `Run plays every combination of the scenarios, parameters, tick rates,
tolerances, send rates, transports, protocols and profiles given, each in a
testbed of its own. It prints a comparison, and leaves a report and a pcapng of
each run in a results directory.

It needs root or user namespaces. 'rtsmeasure list' shows what there is to run.`,
		Example: `  sudo rtsmeasure run --scenario rapid-in-out --repeat 10
  sudo rtsmeasure run --scenario battle --set units=100,300 --profile 4g,3g
  sudo rtsmeasure run --scenario pass-by --set guards=1..10 --delay 50ms --loss 2%
  sudo rtsmeasure run --scenario 0ad-teams --profile 4g --tolerance 0,0.0625
  sudo rtsmeasure run --scenario my-match.csv --tick-rate 20
  sudo rtsmeasure run --suite study --repeat 10`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && !resume {
				return usageErrorf("unexpected argument %q: lists are joined by commas, and a scenario follows --scenario", args[0])
			}
			newPlan := func() (*plan.Plan, error) {
				if err := flags.completeRequest(&request); err != nil {
					return nil, err
				}
				request.Cover = !cmd.Flags().Changed("repeat") && !cmd.Flags().Changed("duration")
				request.TCP.Nagle = &nagle
				return plan.New(request)
			}
			if !resume {
				return flags.measure(newPlan, run.NewRunner())
			}
			if len(args) > 0 {
				if len(args) > 1 || flags.out != "" {
					return usageErrorf("--resume takes one directory")
				}
				flags.out = args[0]
			}
			if !describesPlan(cmd.Flags()) {
				newPlan = nil
			}
			return flags.resume(newPlan, run.NewRunner())
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	registerMatchFlags(f, &request)
	f.DurationVar(&flags.duration, "duration", 0, "length of a match (default: the scenario's)")
	f.StringSliceVar(&request.Protocols, "protocol", nil, "protocol `names` (default: all that can play the match)")
	f.StringSliceVar(&request.Transports, "transport", nil, "`transports`: plain, tls or quic (default: plain)")
	flags.register(f, 0, "runs at a time (default: as many as the machine keeps on time)")
	f.BoolVar(&nagle, "nagle", false, "let TCP gather small writes")
	f.BoolVar(&resume, "resume", false, "finish the plan in the directory that follows, or in --out")
	return cmd
}

// describesPlan reports whether any flag was given that shapes what is run.
func describesPlan(f *pflag.FlagSet) (found bool) {
	f.Visit(func(flag *pflag.Flag) {
		found = found || !slices.Contains([]string{"resume", "out", "jobs", "format", "wide"}, flag.Name)
	})
	return found
}
