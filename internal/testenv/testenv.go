// Package testenv lets a test say what it needs from the machine, and holds the
// checks that the tests of several packages share.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// All reports whether RTSMEASURE_TEST_ALL is set, as it is in CI, so that a
// green run has skipped nothing.
func All() bool { return os.Getenv("RTSMEASURE_TEST_ALL") != "" }

// Missing skips the test and says why, or fails it if [All] must run.
func Missing(tb testing.TB, why string) {
	tb.Helper()
	if All() {
		tb.Fatalf("cannot run: %s", why)
	}
	tb.Skip(why)
}

// Tool returns the path of a program that the test needs.
func Tool(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name+" is not installed")
	}
	return path
}
