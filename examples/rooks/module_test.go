package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const library = "github.com/rtsmeasure/rtsmeasure"

func TestFromAnotherModule(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	// The library's own requirements are kept, so that nothing need be downloaded.
	for _, name := range []string{"main.go", "game.go", "predictor.go", "rooks_test.go", "../../go.mod", "../../go.sum"} {
		data, err := os.ReadFile(name)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, filepath.Base(name)), data, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	expect := func(output string, words ...string) {
		for _, word := range words {
			if !strings.Contains(output, word) {
				t.Errorf("no %q in:\n%s", word, output)
			}
		}
	}
	run := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, output)
		}
		return string(output)
	}
	run("mod", "edit", "-module=example.com/rooks", "-require="+library+"@v0.0.0", "-replace="+library+"="+root)
	expect(run("run", "."), "client: enemy 0 sighted", "client: exact, with rook 0 on tile {12 5}")
	expect(run("test", "-v", "."), "PASS: TestConformance/any-views", "PASS: TestAudit")
}
