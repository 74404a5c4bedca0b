package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/node"
	"github.com/rtsmeasure/rtsmeasure/internal/plan"
	"github.com/rtsmeasure/rtsmeasure/internal/schedule"
	"github.com/rtsmeasure/rtsmeasure/internal/testbed"
	"github.com/rtsmeasure/rtsmeasure/netns"
	runreport "github.com/rtsmeasure/rtsmeasure/reports/run"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// The sandbox inherits the pipe that carries the plan, and then any extra files.
const (
	planFD       = 3
	firstExtraFD = planFD + 1
)

type planMaker func() (*plan.Plan, error)

// measure carries out a new plan.
func (m *measureFlags) measure(newPlan planMaker, runner schedule.Runner) error {
	return m.begin(newPlan, func(ctx context.Context, planned *plan.Plan, dir *results.Dir) error {
		if err := planned.Save(dir); err != nil {
			return err
		}
		return m.executePlan(ctx, planned, dir, runner)
	})
}

// begin takes a new plan into the sandbox, and hands it to work with a new
// results directory. The sandbox inherits the extra files.
func (m *measureFlags) begin(newPlan planMaker, work func(context.Context, *plan.Plan, *results.Dir) error, extra ...*os.File) error {
	planned, err := m.enterSandbox(func() (*plan.Plan, error) {
		planned, err := newPlan()
		if err == nil && m.out != "" {
			err = results.CheckVacant(m.out)
			if err != nil {
				err = usageError{err}
			}
		}
		return planned, err
	}, extra...)
	if err != nil {
		return err
	}
	ctx := untilInterrupted()
	if err := testbed.ChooseLinks(planned); err != nil {
		return err
	}
	planned.Version, planned.Command, planned.Host = version(), append([]string{"rtsmeasure"}, os.Args[1:]...), schedule.ThisHost()
	planned.Started, planned.Catalogue = time.Now().Truncate(time.Second), protocolNames()

	dir, err := createResultsDir(m.out, planned.Started, plan.FileName(cmp.Or(planned.Suite, planned.Cases[0].Scenario)))
	if err != nil {
		return err
	}
	defer dir.Close()
	return work(ctx, planned, dir)
}

// resume finishes the plan in --out. If the command line describes a plan too,
// it must be the same one.
func (m *measureFlags) resume(newPlan planMaker, runner schedule.Runner) error {
	if m.out == "" {
		return usageErrorf("--resume needs the directory of the plan to finish")
	}
	dir, err := results.Open(m.out)
	if err != nil {
		return err
	}
	defer dir.Close()
	planned, err := m.enterSandbox(func() (*plan.Plan, error) {
		stored, err := plan.Load(dir)
		switch {
		case err != nil:
			return nil, err
		case stored.Version != version():
			return nil, fmt.Errorf("%s was begun by version %s, and this is %s; their runs must not be mixed", m.out, stored.Version, version())
		case newPlan == nil && stored.Programs != nil:
			// Commands are never run on the word of a file.
			return nil, usageErrorf("%s holds a plan of 'exec'; %s", m.out, howToResume(stored, m.out))
		case newPlan == nil:
			return stored, nil
		}
		described, err := newPlan()
		if err == nil && !stored.Fulfils(described) {
			err = usageErrorf("the plan in %s is not the one that these flags describe; %s", m.out, howToResume(stored, m.out))
		}
		return stored, err
	})
	if err != nil {
		return err
	}
	ctx := untilInterrupted()
	if err := dir.Lock(); err != nil {
		return err
	}
	planned.Catalogue = protocolNames()
	if err := testbed.ChooseLinks(planned); err != nil {
		return err
	}
	return m.executePlan(ctx, planned, dir, runner)
}

func howToResume(planned *plan.Plan, dir string) string {
	if planned.Programs != nil {
		return "to finish the plan, give its command again with: --resume --out " + shellWord(dir)
	}
	return "to finish the plan: rtsmeasure run --resume " + shellWord(dir)
}

// enterSandbox returns the plan to the re-executed process, which runs in the
// sandbox. The original makes the plan, so that bad input is refused without
// privileges and a file that is a pipe is read only once. It then waits, and
// returns the other's exitStatus.
func (m *measureFlags) enterSandbox(newPlan planMaker, extra ...*os.File) (*plan.Plan, error) {
	if netns.Isolated() {
		handed := os.NewFile(planFD, "plan")
		defer handed.Close()
		return plan.Receive(handed)
	}
	if m.set.Changed("jobs") && m.jobs < 1 {
		return nil, usageErrorf("--jobs is %d; it must be positive", m.jobs)
	}
	planned, err := newPlan()
	if err != nil {
		return nil, err
	}
	for _, warning := range planned.Warnings() {
		fmt.Fprintln(os.Stderr, "rtsmeasure: warning:", warning)
	}
	if planned.HasRecordings() {
		folder, err := os.MkdirTemp("", "rtsmeasure-windows-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(folder)
		if err := planned.CutWindows(folder); err != nil {
			return nil, err
		}
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		defer w.Close()
		// The reader reports a plan that does not arrive whole.
		_ = planned.Send(w)
		// This process now only waits, and a large scenario has left much garbage.
		debug.FreeOSMemory()
	}()
	_, status, err := netns.Isolate(append([]*os.File{r}, extra...)...)
	return nil, cmp.Or(err, error(exitStatus(status)))
}

// executePlan makes a plan's remaining runs, and reports on all that are finished,
// even if it could not make them all.
func (m *measureFlags) executePlan(ctx context.Context, planned *plan.Plan, dir *results.Dir, runner schedule.Runner) error {
	removeWindows, err := planned.MoveWindows(dir)
	defer removeWindows()
	if err != nil {
		return err
	}
	scheduler, err := schedule.New(planned, dir, runner, m.jobs)
	if err != nil {
		return err
	}
	stopShowing := showProgress(&scheduler.Progress)
	err = scheduler.Run(ctx)
	stopShowing()
	return m.saveAndPrint(scheduler, planned, dir, err)
}

// saveAndPrint saves and prints the finished runs of a scheduler that ended with err.
func (m *measureFlags) saveAndPrint(scheduler *schedule.Scheduler, planned *plan.Plan, dir *results.Dir, err error) error {
	finished := planned.Results(scheduler.Finished())
	report := runreport.New(finished)
	saveErr := dir.Save(finished)
	if saveErr == nil {
		saveErr = saveReports(dir, report)
	}
	if len(finished.Runs) > 0 {
		saveErr = cmp.Or(saveErr, report.Print(os.Stdout, runreport.Options{Format: m.format, Wide: m.wide}))
	}
	err = cmp.Or(err, saveErr)
	if err != nil {
		if node.IsNoSpace(err) {
			err = fmt.Errorf("the disk is full: %w", err)
		}
		return fmt.Errorf("%w\nFinished runs are kept (%d so far); %s", err, len(finished.Runs), howToResume(planned, dir.Path()))
	}
	m.printPaths(dir, finished)
	if failed := scheduler.Failed(); failed > 0 {
		return fmt.Errorf("%d of %d runs could not be measured; their reasons are in %s", failed, planned.Planned, results.ResultsFile)
	}
	return nil
}

func (m *measureFlags) printPaths(dir *results.Dir, r *results.Results) {
	printReportPath(m.format, dir)
	w := messageStream(m.format)
	fmt.Fprintf(w, "Figures   %s and %s\n", filepath.Join(dir.Path(), results.ResultsFile), results.CSVFile)
	if first := r.Runs[0].Pcap; first != "" {
		fmt.Fprintf(w, "Captures  one for each run, such as %s\n", filepath.Join(dir.Path(), first))
	}
	if i := slices.IndexFunc(r.Runs, func(run results.Run) bool { return run.Valid && run.Recording != "" }); i >= 0 {
		fmt.Fprintf(w, "Recorded  the server's match; to play it with the built-in protocols:\n          sudo rtsmeasure run --scenario %s\n",
			shellWord(filepath.Join(dir.Path(), r.Runs[i].Recording)))
		for _, note := range r.Runs[i].Notes {
			fmt.Fprintln(w, "Note     ", note)
		}
	}
}
