package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rtsmeasure/rtsmeasure/internal/plan"
	"github.com/rtsmeasure/rtsmeasure/internal/play"
	"github.com/rtsmeasure/rtsmeasure/internal/sudo"
	"github.com/rtsmeasure/rtsmeasure/netns"
	runreport "github.com/rtsmeasure/rtsmeasure/reports/run"
	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/catalogue"
)

type playFlags struct {
	measureFlags
	request  plan.Request
	scenario string
	tickRate int
	watched  string
	against  []string
	port     uint16
}

func newPlayCommand() *cobra.Command {
	var flags playFlags
	cmd := &cobra.Command{
		Use:   "play",
		Short: "Play a match yourself in a browser, over the emulated link",
		Long: `Play prints the address of a page that shows the server's world and what each
client holds. Select units in a client's pane and click where they should go; a
side follows the scenario's script until you give it an order. Every protocol
plays the same orders in a testbed of its own, and the page counts their bytes.

The match starts when the page is opened, and ends with its Stop button, Ctrl-C
or --duration. It leaves the usual results, and its orders as a scenario file.`,
		Example: `  sudo rtsmeasure play
  sudo rtsmeasure play --scenario pass-by --protocol command --profile 3g
  sudo rtsmeasure play --scenario battle --protocol delta --against lockstep --delay 150ms --loss 2%`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return flags.run() },
	}
	protocols := catalogue.All()
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&flags.scenario, "scenario", "random", "a built-in scenario's `name`, or a YAML file")
	f.StringArrayVar(&flags.request.Sets, "set", nil, "a parameter's value, as in `name=10`; may be repeated")
	f.StringVar(&flags.request.Map, "map", "", "a Moving AI .map `file` in place of the scenario's map")
	f.IntVar(&flags.tickRate, "tick-rate", 0, "the `rate` in ticks a second (default: the scenario's)")
	f.DurationVar(&flags.duration, "duration", 0, "end the match after this long (default: when it is stopped)")
	f.StringVar(&flags.watched, "protocol", protocols[len(protocols)-1].Name, "the `name` of the protocol that the page shows first")
	f.StringSliceVar(&flags.against, "against", nil, "the `names` of the protocols to measure beside it, or none or all (default: all)")
	f.Uint16Var(&flags.port, "port", 0, "the page's `port` on 127.0.0.1 (default: any free one)")
	flags.registerOneRound(f)
	flags.request.TCP.Nagle = f.Bool("nagle", false, "let TCP gather small writes")
	f.Lookup("profile").Usage = "a built-in link profile's `name`, or a YAML file (default: lossy)"
	f.Lookup("seed").Usage = "the seed of the map, the units' places, the script and the link"
	return cmd
}

func (p *playFlags) run() error {
	if strings.Contains(p.watched, ",") {
		return usageErrorf("--protocol takes the one to show first; the others go after --against")
	}
	entry, err := catalogue.Find(p.watched)
	if err != nil {
		return usageError{err}
	}
	p.watched = entry.Name
	if netns.Isolated() {
		return p.begin(nil, p.host)
	}
	if runtime.GOOS != "linux" {
		// This says that it needs Linux. Windows would first fail on the socket.
		return p.begin(p.newPlan, nil)
	}

	// The sandbox has a loopback of its own, which no browser can reach.
	listener, err := play.Listen(p.port)
	if err != nil {
		return err
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return err
	}
	defer socket.Close()
	return p.begin(p.newPlan, nil, socket)
}

func (p *playFlags) newPlan() (*plan.Plan, error) {
	conditions, err := p.conditions()
	if err != nil {
		return nil, err
	}
	if len(conditions.Profiles) == 0 && conditions.Custom == nil {
		conditions.Profiles = []string{"lossy"}
	}
	r := p.request
	conditions.TCP.Nagle = r.TCP.Nagle
	r.Conditions, r.Scenarios, r.Duration = conditions, []string{p.scenario}, p.duration
	if p.set.Changed("tick-rate") {
		if p.tickRate < 1 {
			return nil, usageErrorf("--tick-rate is %d; it must be positive", p.tickRate)
		}
		r.TickRates = []int{p.tickRate}
	}
	if p.set.Changed("against") && !slices.ContainsFunc(p.against, func(name string) bool { return strings.EqualFold(name, "all") }) {
		r.Protocols = append([]string{p.watched}, slices.DeleteFunc(p.against, func(name string) bool { return strings.EqualFold(name, "none") })...)
	}
	if p.out != "" {
		if _, err := os.Lstat(filepath.Join(p.out, play.RecordingFile)); err == nil {
			return nil, usageErrorf("%s %w (%s), which are never overwritten: choose another --out", p.out, results.ErrOccupied, play.RecordingFile)
		}
	}
	return play.NewPlan(r)
}

// host serves the page, and plays the match once it has been opened.
func (p *playFlags) host(ctx context.Context, planned *plan.Plan, dir *results.Dir) error {
	if p.out == "" {
		// This removes only a directory in which nothing was played.
		defer os.Remove(dir.Path())
	}
	socket := os.NewFile(firstExtraFD, "listener")
	listener, err := net.FileListener(socket)
	socket.Close()
	if err != nil {
		return err
	}
	match, err := play.NewMatch(planned, dir, p.watched, p.duration)
	if err != nil {
		return err
	}
	match.Stopped = func() { fmt.Fprint(os.Stderr, "The match is over. Scoring it…\n\n") }
	server := play.Serve(listener, match, p.watched)
	fmt.Fprintf(messageStream(p.format), "Play at %s\nThe match starts when the page is open. Stop it there, or with Ctrl-C.\n\n", server.URL())

	select {
	case <-server.Opened():
		err = match.Run(ctx)
	case <-ctx.Done():
		err = play.ErrNotPlayed
	}
	if errors.Is(err, play.ErrNotPlayed) {
		fmt.Fprintf(os.Stderr, "Nothing was measured: %v.\n", err)
		server.Close(play.Outcome{Error: "The match was stopped before it began."})
		return nil
	}
	outcome, err := p.finish(match, dir, err)
	server.Close(outcome)
	return err
}

// finish saves and prints the results of a match that ended with err, and
// returns the same for the page.
func (p *playFlags) finish(match *play.Match, dir *results.Dir, err error) (play.Outcome, error) {
	if match.Status().Full {
		fmt.Fprintln(os.Stderr, "The match ended early, because a scenario file could hold no more orders.")
	}
	err = p.saveAndPrint(match.Scheduler, match.Plan(), dir, err)
	outcome := play.Outcome{Directory: dir.Path()}
	if err != nil {
		outcome.Error = err.Error()
	}
	var table strings.Builder
	if finished := match.Scheduler.Finished(); len(finished) > 0 {
		_ = runreport.New(match.Plan().Results(finished)).Print(&table, runreport.Options{Wide: p.wide}) // Memory takes every write.
		outcome.Table = table.String()
	}
	recording := filepath.Join(dir.Path(), play.RecordingFile)
	if _, statErr := os.Stat(recording); statErr == nil {
		outcome.Command = p.replayCommand(recording, match.Plan())
		fmt.Fprintf(messageStream(p.format), "Orders    %s\n\nTo measure this match ten times:\n  %s\n", recording, outcome.Command)
	}
	return outcome, err
}

// replayCommand returns the command that measures a recording as it was played.
func (p *playFlags) replayCommand(recording string, planned *plan.Plan) string {
	words := []string{"rtsmeasure run --scenario", shellWord(recording)}
	if _, _, ok := sudo.Caller(); ok {
		words = slices.Insert(words, 0, "sudo")
	}
	if p.set.Changed("against") {
		words = append(words, "--protocol", strings.Join(planned.Protocols, ","))
	}
	switch {
	case len(p.profiles) > 0:
		words = append(words, "--profile", shellWord(p.profiles[0]))
	case !slices.ContainsFunc(linkFlagNames, p.set.Changed):
		words = append(words, "--profile", planned.Profiles[0].Name)
	}
	p.set.Visit(func(flag *pflag.Flag) {
		if slices.Contains(linkFlagNames, flag.Name) || slices.Contains([]string{"link", "congestion", "nagle"}, flag.Name) {
			words = append(words, "--"+flag.Name+"="+shellWord(flag.Value.String()))
		}
	})
	return strings.Join(append(words, "--repeat 10"), " ")
}
