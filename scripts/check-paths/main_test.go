package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCheckFile(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"a.map": "type octile\nheight 3\nwidth 5\nmap\n.@.@.\n...@.\n...@.\n",
		"a.map.scen": "version 1\n" +
			"0 maps/a.map 5 3 0 0 2 0 4\n" +
			"0\tmaps/a.map\t5\t3\t0\t0\t2\t2\t3.41421\r\n" +
			"0 maps/a.map 5 3 0 0 2 0 2.83\n" + // cuts corners
			"0 maps/a.map 5 3 0 0 2 0 4.83\n" + // goes a long way round
			"0 maps/a.map 5 3 0 0 4 0 4\n" + // goes through the wall
			"0 maps/a.map 5 3 1 0 2 0 1\n", // starts in it
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got, err := checkFile(filepath.Join(folder, "a.map.scen"))
	if want := (tally{matched: 2, wrong: 2, blocked: 1, impossible: 1}); got != want || err != nil {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	if checkFolder(folder) == nil || checkFolder(t.TempDir()) == nil {
		t.Error("a folder with wrong rows, or with none, passed")
	}
}
