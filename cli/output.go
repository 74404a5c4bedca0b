package cli

import (
	"errors"
	"fmt"
	"github.com/rtsmeasure/rtsmeasure/reports"
	runreport "github.com/rtsmeasure/rtsmeasure/reports/run"
	"github.com/rtsmeasure/rtsmeasure/results"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// defaultParent holds the results directories that the user did not name.
const defaultParent = "results"

const wideUsage = "print every figure, each player's too, and what the payload is spent on"

// createResultsDir makes the directory of --out or, if that is empty, one named
// for a time and a subject.
func createResultsDir(out string, at time.Time, subject string) (dir *results.Dir, err error) {
	if out != "" {
		dir, err = results.Create(out)
	} else {
		dir, err = results.CreateUnder(defaultParent, at.Format("2006-01-02_150405_")+subject)
	}
	if err != nil {
		return nil, fmt.Errorf("making the results directory: %w", err)
	}
	return dir, nil
}

// messageStream is where remarks go. It keeps them out of the formats that programs read.
func messageStream(format reports.Format) *os.File {
	if format == reports.Table {
		return os.Stdout
	}
	return os.Stderr
}

func printReportPath(format reports.Format, dir *results.Dir) {
	fmt.Fprintf(messageStream(format), "\nReport    %s\n", filepath.Join(dir.Path(), results.PageFile))
}

// saveReports writes all that is made from results.json.
func saveReports(dir *results.Dir, report *runreport.Report) error {
	return errors.Join(report.Save(dir), saveDissector(dir))
}

// shellWord quotes text so that it can be pasted into a shell.
func shellWord(text string) string {
	if regexp.MustCompile(`^[\w./-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
