package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rtsmeasure/rtsmeasure/netns/link"
)

// linkFlags describe the profile "custom", which is the same in both directions.
type linkFlags struct {
	delay, jitter         time.Duration
	reorder               bool
	loss, duplicate, rate string
	netem                 string
	mtu                   int
}

// singleSettingFlags each set something that --netem also can.
var singleSettingFlags = []string{"delay", "jitter", "reorder", "loss", "duplicate", "rate"}

var linkFlagNames = slices.Concat(singleSettingFlags, []string{"netem", "mtu"})

func (l *linkFlags) register(f *pflag.FlagSet) {
	f.DurationVar(&l.delay, "delay", 0, "one-way delay of a custom link, as in 50ms")
	f.DurationVar(&l.jitter, "jitter", 0, "how far a custom link's delay varies to either side")
	f.BoolVar(&l.reorder, "reorder", false, "let a custom link's jitter reorder packets")
	f.StringVar(&l.loss, "loss", "", "the `share` of packets that a custom link loses each way, as in 2%")
	f.StringVar(&l.duplicate, "duplicate", "", "the `share` of packets that a custom link sends twice")
	f.StringVar(&l.rate, "rate", "", "a custom link's `capacity` each way, as in 1mbit")
	f.IntVar(&l.mtu, "mtu", 0, "a custom link's path MTU in `bytes`, from 576 to 1500")
	f.StringVar(&l.netem, "netem", "", "a custom link as tc-netem's `options`, applied each way, as in 'delay 80ms 20ms loss 1%'")
}

// profile is nil if no link flag was given.
func (l *linkFlags) profile(f *pflag.FlagSet) (*link.Profile, error) {
	var m link.Impairment
	var err error
	switch single := slices.IndexFunc(singleSettingFlags, f.Changed); {
	case f.Changed("netem") && single >= 0:
		return nil, fmt.Errorf("--netem cannot go with --%s: put that setting in the netem line too", singleSettingFlags[single])
	case f.Changed("netem"):
		err = parseFlag(f, "netem", &m, link.ParseNetem)
	case slices.ContainsFunc(linkFlagNames, f.Changed):
		m = link.Impairment{Delay: l.delay, Jitter: l.jitter, Reorder: l.reorder}
		err = cmp.Or(
			parseFlag(f, "loss", &m.Loss, link.ParseShare),
			parseFlag(f, "duplicate", &m.Duplicate, link.ParseShare),
			parseFlag(f, "rate", &m.Rate, link.ParseRate),
		)
	default:
		return nil, nil
	}
	m.MTU = l.mtu
	return &link.Profile{Name: "custom", Down: m, Up: m}, cmp.Or(err, m.Validate())
}

func parseFlag[T any](f *pflag.FlagSet, name string, field *T, parse func(string) (T, error)) (err error) {
	if !f.Changed(name) {
		return nil
	}
	typed := f.Lookup(name).Value.String()
	*field, err = parse(typed)
	if err != nil {
		return cmp.Or(suggestNetem(f, name, typed), fmt.Errorf("--%s: %w", name, err))
	}
	return nil
}

// suggestNetem explains a link flag's value that is in tc's syntax, or is nil.
func suggestNetem(f *pflag.FlagSet, name, typed string) error {
	if !slices.Contains(singleSettingFlags, name) || name != "reorder" && len(strings.Fields(typed)) < 2 {
		return nil
	}
	line := name + " " + typed
	if name == "reorder" {
		// A reordered packet skips the delay, so tc insists on one.
		delay, _ := f.GetDuration("delay")
		line = fmt.Sprintf("delay %v %s", cmp.Or(delay, 50*time.Millisecond), line)
	}
	m, err := link.ParseNetem(line)
	if err != nil {
		return nil //nolint:nilerr // It is not tc's syntax either, so there is nothing to suggest.
	}
	advice := fmt.Sprintf("--%s %s is tc's syntax: type --netem '%s'", name, typed, line)
	if name == "delay" && len(strings.Fields(typed)) == 2 {
		advice += fmt.Sprintf(", or --delay %v --jitter %v to keep packets in order", m.Delay, m.Jitter)
	}
	return errors.New(advice)
}

var startsWithDigit = regexp.MustCompile(`^\.?\d`)

// explainLinkArguments makes the commands with link flags recognise tc's
// syntax, whose second values would otherwise be stray arguments.
func explainLinkArguments(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		if cmd.Flags().Lookup("netem") == nil {
			continue
		}
		check := cmd.Args
		if check == nil {
			check = cobra.ArbitraryArgs
		}
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			return cmp.Or(strayLinkValues(cmd.Flags(), args), check(cmd, args))
		}
	}
}

func strayLinkValues(f *pflag.FlagSet, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if _, err := link.ParseNetem(f.Lookup("netem").Value.String() + " " + strings.Join(args, " ")); f.Changed("netem") && err == nil {
		return fmt.Errorf("--netem takes one argument: put its options in quotes, as in --netem '%s %s'", f.Lookup("netem").Value, strings.Join(args, " "))
	}
	// The flags do not say which of them an argument followed, but its unit does.
	candidates := []string{"delay"}
	if strings.HasSuffix(args[0], "%") {
		candidates = []string{"reorder", "loss", "duplicate"}
	}
	i := slices.IndexFunc(candidates, f.Changed)
	if i < 0 || !startsWithDigit.MatchString(args[0]) {
		return nil
	}
	name, typed := candidates[i], strings.Join(args, " ")
	if name != "reorder" {
		typed = f.Lookup(name).Value.String() + " " + typed
	}
	return cmp.Or(suggestNetem(f, name, typed), fmt.Errorf("unexpected argument %q: tc's syntax goes in --netem, in quotes", args[0]))
}

// suggestLinkFlag explains an unknown flag that names a link's setting, or is nil.
func suggestLinkFlag(f *pflag.FlagSet, unknown string) error {
	if f.Lookup("netem") == nil {
		return nil
	}
	key, note := link.Synonym(unknown)
	inNetem := map[string]string{
		"queue": "rate 1mbit limit 100", "corrupt": "corrupt 0.1%", "distribution": "delay 80ms 20ms distribution normal",
		"burst": "loss gemodel 1% 25%", "reorder_gap": "delay 50ms reorder 25% gap 5", "ecn": "loss 1% ecn",
	}
	switch {
	case link.IsSetting(key) && f.Lookup(key) != nil:
		return fmt.Errorf("unknown flag --%s: use --%s%s", unknown, key, note)
	case inNetem[key] != "":
		return fmt.Errorf("unknown flag --%s: use --netem, as in --netem '%s', or the key %s in a --profile file", unknown, inNetem[key], key)
	case link.IsSetting(key) || key == "events":
		return fmt.Errorf("unknown flag --%s: %s is a key in a profile file, which --profile takes", unknown, key)
	}
	return nil
}
