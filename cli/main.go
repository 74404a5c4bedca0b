// Package cli is the rtsmeasure command: its flags, signals and exit statuses, with one
// file for each subcommand. A program of your own can be that command, with more
// protocols to run, play and audit:
//
//	func main() { cli.Main(myProtocol) }
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rtsmeasure/rtsmeasure/internal/launch"
	"github.com/rtsmeasure/rtsmeasure/internal/node"
	"github.com/rtsmeasure/rtsmeasure/internal/plan"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/catalogue"
)

// Exit statuses.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// release is set by the linker in a release build.
var release string

// unreleased is the version of a build that has neither a release nor a commit to
// name, as with -buildvcs=false. It looks ahead to the next release.
const unreleased = "v0.2.0-dev"

// Main runs the command line, and exits. Some protocols may be added to the built-in
// ones. Call it at the start of main, and always with the same protocols: the command
// starts its servers and clients by running this program again.
func Main(protocols ...rts.Protocol) {
	for _, protocol := range protocols {
		if err := catalogue.Add(protocol); err != nil {
			fmt.Fprintln(os.Stderr, "rtsmeasure:", err)
			os.Exit(exitFailed)
		}
	}
	if len(os.Args) > 1 {
		switch os.Args[1] {
		case node.Command:
			os.Exit(node.Main())
		case launch.Argument:
			os.Exit(launch.Main(os.Args[2:]))
		}
	}
	os.Exit(execute(newRootCommand()))
}

func newRootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "rtsmeasure",
		Short: "Measure real-time-strategy netcode with real packets",
		Long: `rtsmeasure plays matches between a server and its clients in network namespaces,
over links with delay and loss, and counts every byte in a capture.`,
		Example:       "  sudo rtsmeasure run --scenario rapid-in-out --repeat 10",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newRunCommand(),
		newExecCommand(),
		newPlayCommand(),
		newRecordCommand(),
		newAnalyzeCommand(),
		newDecodeCommand(),
		newReportCommand(),
		newCompareCommand(),
		newAuditCommand(),
		newListCommand(),
		newDoctorCommand(),
	)
	completeFlagValues(root)
	explainLinkArguments(root)
	root.SetFlagErrorFunc(explainValue)
	return root
}

// execute runs a command line and returns its exit status.
func execute(root *cobra.Command) int {
	// Whatever cobra refuses before a command starts is wrong usage.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), trimLists(cmd.Flags()))
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, "rtsmeasure:", err)
	_, misused := errors.AsType[usageError](err)
	_, badRequest := errors.AsType[plan.RequestError](err)
	switch {
	case !started:
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", cmd.CommandPath())
		return exitUsage
	case misused || badRequest:
		return exitUsage
	case errors.Is(err, errInterrupted):
		return exitInterrupted
	}
	return exitFailed
}

type usageError struct{ error }

func usageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exitStatus is an error that sets the exit status and prints nothing.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

var errInterrupted = errors.New("interrupted")

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return unreleased
}

// untilInterrupted returns a context that ends with errInterrupted on a signal.
func untilInterrupted() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A reader of the output that goes away must not end the measurement.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		<-signals
		cancel(errInterrupted)
	}()
	return ctx
}
