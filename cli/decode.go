package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/internal/decode"
	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/catalogue"
	"github.com/rtsmeasure/rtsmeasure/rts/transport"
)

func newDecodeCommand() *cobra.Command {
	var frames []int
	cmd := &cobra.Command{
		Use:   "decode CAPTURE",
		Short: "Print every message of a run's capture in full",
		Long: `Decode prints what each packet of a run says: every unit with its values, and
every order. A packet's comment in Wireshark is a summary of the same.

The capture must still be in its results directory, beside the run's logs.`,
		Example: "  rtsmeasure decode results/runs/random_units-10/veil_lossy_1.pcapng --frame 57",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(frames) > 0 && slices.Min(frames) < 1 {
				return usageErrorf("--frame is %d; frames are numbered from 1", slices.Min(frames))
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			return errors.Join(decodeCapture(out, args[0], frames), out.Flush())
		},
	}
	cmd.Flags().IntSliceVar(&frames, "frame", nil, "frame `numbers`, as Wireshark shows them (default: all)")
	return cmd
}

func decodeCapture(out io.Writer, name string, frames []int) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	logs := filepath.Join(filepath.Dir(name), results.LogsFolder, strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)))
	setup, err := loadDecoderSetup(logs + decode.SetupSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s cannot be decoded without %s. Only the built-in protocols leave that file; for a capture of your own programs, use 'rtsmeasure analyze'",
			name, logs+decode.SetupSuffix)
	}
	if err != nil {
		return err
	}
	entry, err := catalogue.Find(setup.Protocol)
	if err != nil {
		return err
	}
	if entry.FirstPort != setup.FirstPort {
		return fmt.Errorf("%s has another version of %s's wire format: decode it with the rtsmeasure that made it", name, entry.Name)
	}
	var trace *os.File
	if setup.Transport != transport.Plain {
		trace, err = os.Open(logs + decode.TraceSuffix)
		if err != nil {
			return err
		}
		defer trace.Close()
	}
	reader, err := capture.NewReader(file)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return printFrames(out, reader, decode.New(entry.Protocol, setup, trace), setup.Rules, frames)
}

func loadDecoderSetup(name string) (setup decode.Setup, err error) {
	file, err := os.Open(name)
	if err != nil {
		return setup, err
	}
	defer file.Close()
	if err := setup.Read(file); err != nil {
		return setup, fmt.Errorf("%s: %w", name, err)
	}
	return setup, nil
}

// printFrames decodes the frames before those asked for too, since messages build on earlier ones.
func printFrames(out io.Writer, reader *capture.Reader, decoder *decode.Decoder, rules *rts.Rules, frames []int) error {
	for number := 1; len(frames) == 0 || number <= slices.Max(frames); number++ {
		packet, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF) && len(frames) > 0:
			return fmt.Errorf("there is no frame %d: the capture has %d", slices.Max(frames), number-1)
		case errors.Is(err, io.EOF):
			return decoder.Err()
		case err != nil:
			return err
		}
		named := slices.Contains(frames, number)
		wanted, said := named || len(frames) == 0, false
		route, note := decoder.Next(packet, func(route decode.Route, _ rts.Channel, m rts.Message) {
			if wanted {
				said = true
				fmt.Fprintf(out, "frame %d, %s: %s\n", number, route, m.Text)
				for _, line := range decode.Details(rules, m) {
					fmt.Fprintf(out, "    %s\n", line)
				}
			}
		})
		if named && !said && note == "" {
			note = "no game data"
		}
		if wanted && note != "" {
			fmt.Fprintf(out, "frame %d, %s: %s\n", number, route, note)
		}
	}
	return decoder.Err()
}
