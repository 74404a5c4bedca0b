package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// RecordSuffix ends the name of the file that a run leaves when it is finished.
// These files are what survives a crash; results.json is made from them.
const RecordSuffix = ".run.json"

// maxReplay is far more than a sampled replay unpacks to.
const maxReplay = 64 << 20

// Save writes results.json.
func (d *Dir) Save(r *Results) error { return d.SaveJSON(ResultsFile, r) }

// Load reads results.json.
func (d *Dir) Load() (*Results, error) {
	var r Results
	err := d.LoadVersioned(ResultsFile, &r)
	if errors.Is(err, fs.ErrNotExist) {
		if _, planErr := d.root.Stat(PlanFile); planErr == nil {
			return nil, fmt.Errorf("%s has no %s, because its plan is still running or was cut short; finish it with: rtsmeasure run --resume %s",
				d.path, ResultsFile, d.path)
		}
		return nil, fmt.Errorf("%s is not a results directory: %s is missing", d.path, ResultsFile)
	}
	if err != nil {
		return nil, err
	}
	for i, run := range r.Runs {
		if run.Valid && run.Traffic == nil {
			return nil, fmt.Errorf("%s: run %d is valid but has no figures", filepath.Join(d.path, ResultsFile), i+1)
		}
	}
	return &r, nil
}

// Source is an open directory and the results that it holds.
type Source struct {
	Dir *Dir
	*Results
}

// OpenSource opens a directory and loads its results. The path of a results.json
// stands for its directory. The caller closes Dir.
func OpenSource(name string) (Source, error) {
	if filepath.Base(name) == ResultsFile {
		name = filepath.Dir(name)
	}
	dir, err := Open(name)
	if err != nil {
		return Source{}, err
	}
	loaded, err := dir.Load()
	if err != nil {
		dir.Close()
		return Source{}, err
	}
	return Source{dir, loaded}, nil
}

// Records reads the record of every finished run.
func (d *Dir) Records() ([]Run, error) {
	names, err := fs.Glob(d.root.FS(), path.Join(RunsFolder, "*", LogsFolder, "*"+RecordSuffix))
	runs := make([]Run, len(names))
	for i, name := range names {
		data, err := d.root.ReadFile(name)
		if err != nil {
			return nil, d.located(err)
		}
		if err := d.parse(name, data, &runs[i]); err != nil {
			return nil, fmt.Errorf("%w; delete it to have that run made again", err)
		}
	}
	return runs, err
}

// SaveJSON writes a value to a file.
func (d *Dir) SaveJSON(name string, value any) error {
	return d.WriteFile(name, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", " ")
		return encoder.Encode(value)
	})
}

// Versioned is a pointer to a struct that embeds a [Header].
type Versioned interface{ format() int }

func (h *Header) format() int { return h.Format }

// LoadVersioned reads a file, if it is of a format that this version knows.
func (d *Dir) LoadVersioned(name string, value Versioned) error {
	data, err := d.root.ReadFile(name)
	if err != nil {
		return d.located(err)
	}
	err = d.parse(name, data, value)
	if err == nil && value.format() == Format {
		return nil
	}
	// A newer format may fail to parse, and is then the thing to report.
	var head struct{ Format int }
	if err := d.parse(name, data, &head); err != nil {
		return err
	}
	switch {
	case head.Format > Format:
		return fmt.Errorf("%s is of format %d, from a newer rtsmeasure; this one reads up to format %d",
			filepath.Join(d.path, name), head.Format, Format)
	case head.Format < 1:
		return fmt.Errorf("%s has no format number, so rtsmeasure did not write it", filepath.Join(d.path, name))
	}
	return err
}

func (d *Dir) parse(name string, data []byte, value any) error {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	err := json.Unmarshal(data, value)
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && strings.HasPrefix(syntax.Error(), "unexpected end") {
		return fmt.Errorf("%s is cut off after %d bytes", filepath.Join(d.path, name), len(data))
	}
	return fmt.Errorf("%s is damaged: %w", filepath.Join(d.path, name), err)
}

// SaveReplay writes a replay.
func (d *Dir) SaveReplay(name string, replay *Replay) error {
	return d.WriteFile(name, func(w io.Writer) error {
		packed := gzip.NewWriter(w)
		return errors.Join(json.NewEncoder(packed).Encode(replay), packed.Close())
	})
}

// LoadReplay reads the replay of a run that has one.
func (d *Dir) LoadReplay(run Run) (*Replay, error) {
	f, err := d.Open(run.Replay)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var replay Replay
	packed, err := gzip.NewReader(f)
	if err == nil {
		err = json.NewDecoder(io.LimitReader(packed, maxReplay)).Decode(&replay)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", filepath.Join(d.path, run.Replay), err)
	}
	return &replay, nil
}
