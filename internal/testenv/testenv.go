// Package testenv lets a test say what it needs from the machine.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Missing skips the test and says why. Where RTSMEASURE_TEST_ALL is set, as
// in CI, it fails instead, so that a green run has skipped nothing.
func Missing(tb testing.TB, why string) {
	tb.Helper()
	if os.Getenv("RTSMEASURE_TEST_ALL") != "" {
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
