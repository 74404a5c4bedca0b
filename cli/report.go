package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/rtsmeasure/rtsmeasure/reports"
	runreport "github.com/rtsmeasure/rtsmeasure/reports/run"
	"github.com/rtsmeasure/rtsmeasure/reports/sheet"
	"github.com/rtsmeasure/rtsmeasure/results"
)

func newReportCommand() *cobra.Command {
	var out string
	options := runreport.Options{Format: reports.Table}
	cmd := &cobra.Command{
		Use:   "report DIR...",
		Short: "Rebuild a report, or merge several into one",
		Long: `Report makes the table, CSV, page and charts again from saved runs. It needs no root.

One directory is rebuilt in place, unless --out is given. Several are merged into a new one,
with copies of their captures. Runs whose settings differ are never pooled, and the same
cell, protocol and seed counts once.`,
		Example: `  rtsmeasure report results/first --format markdown
  rtsmeasure report part-1 part-2 --out whole`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			if out != "" {
				if err := results.CheckVacant(out); err != nil {
					return usageError{err}
				}
			}
			return withSources(paths, func(sources []results.Source) error {
				if len(sources) == 1 && out == "" {
					return rebuild(sources[0], options)
				}
				return merge(sources, out, options)
			})
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "a new `directory` for the merged results (default: a new one under "+defaultParent+")")
	cmd.Flags().Var(&options.Format, "format", "what to print: table, json, csv or markdown")
	cmd.Flags().BoolVar(&options.Wide, "wide", false, wideUsage)
	return cmd
}

// withSources loads results directories, which stay open while they are used.
func withSources(paths []string, use func([]results.Source) error) error {
	var sources []results.Source
	for _, path := range paths {
		source, err := results.OpenSource(path)
		if err != nil {
			return err
		}
		defer source.Dir.Close()
		source.Catalogue = protocolNames()
		sources = append(sources, source)
	}
	return use(sources)
}

func rebuild(s results.Source, options runreport.Options) error {
	report := runreport.New(s.Results)
	// The figures can be printed even from a directory that cannot be written.
	if err := errors.Join(saveReports(s.Dir, report), report.Print(os.Stdout, options)); err != nil {
		return err
	}
	printReportPath(options.Format, s.Dir)
	return nil
}

func merge(sources []results.Source, out string, options runreport.Options) error {
	merged, err := results.Merge(sources)
	if err != nil {
		return err
	}
	merged.Command = append([]string{"rtsmeasure"}, os.Args[1:]...)
	dir, err := createResultsDir(out, time.Now(), "merged")
	if err != nil {
		return err
	}
	defer dir.Close()
	lacking, err := merged.CopyFiles(dir)
	if err != nil {
		return err
	}
	if merged.Repeated > 0 {
		fmt.Fprintf(os.Stderr, "Left out %s whose cell, protocol and seed another directory has. For more repeats, give each part its own --seed range.\n",
			sheet.Count(merged.Repeated, "run"))
	}
	if lacking > 0 {
		fmt.Fprintf(os.Stderr, "The directories lack %s of captures and replays, which the report goes without.\n", sheet.Count(lacking, "file"))
	}
	if err := dir.Save(&merged.Results); err != nil {
		return err
	}
	return rebuild(results.Source{Dir: dir, Results: &merged.Results}, options)
}
