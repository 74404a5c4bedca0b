package results

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
)

// Names in a results directory.
const (
	ResultsFile = "results.json"
	PlanFile    = "plan.json"
	CSVFile     = "results.csv"
	PageFile    = "report.html"
	RunsFolder  = "runs"
	LogsFolder  = "logs" // in each case's folder
)

// ErrOccupied is the error for a folder that already holds results.
var ErrOccupied = errors.New("already holds results")

// Dir is a results directory. No name can lead out of it, not even through a
// link, because the tool may be root in a folder that belongs to a user.
type Dir struct {
	path string
	root *os.Root
	lock *os.File
}

// Open opens a directory that exists.
func Open(dir string) (*Dir, error) {
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: there is no such results directory", dir)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; a results directory is needed", err)
	}
	return &Dir{path: dir, root: root}, nil
}

// CheckVacant says whether new results may be written to a folder.
func CheckVacant(dir string) error {
	for _, name := range []string{ResultsFile, PlanFile, RunsFolder, CSVFile, PageFile} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s %w (%s), which are never overwritten: choose another --out", dir, ErrOccupied, name)
		}
	}
	return nil
}

// Create makes a directory for new results, and locks it.
func Create(dir string) (*Dir, error) {
	if err := makeFolders(filepath.Clean(dir)); err != nil {
		return nil, err
	}
	d, err := Open(dir)
	if err != nil {
		return nil, err
	}
	err = d.Lock()
	if err == nil {
		err = CheckVacant(dir)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// CreateUnder makes a directory with a name that is new in a parent folder.
func CreateUnder(parent, name string) (*Dir, error) {
	if err := makeFolders(parent); err != nil {
		return nil, err
	}
	dir := filepath.Join(parent, name)
	for n := 2; ; n++ {
		err := os.Mkdir(dir, 0o777)
		if err == nil {
			break
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		dir = filepath.Join(parent, name+"_"+strconv.Itoa(n))
	}
	if err := giveToCaller(os.Lchown, dir); err != nil {
		return nil, err
	}
	return Create(dir)
}

// Path returns the directory's path as it was given.
func (d *Dir) Path() string { return d.path }

// Close releases the directory.
func (d *Dir) Close() {
	if d.lock != nil {
		d.lock.Close()
	}
	d.root.Close()
}

// Open opens a file to read.
func (d *Dir) Open(name string) (*os.File, error) {
	f, err := d.root.Open(name)
	return f, d.located(err)
}

// CreateFile makes an empty file to write, in place of any with that name.
func (d *Dir) CreateFile(name string) (*os.File, error) {
	if err := d.makeFolder(path.Dir(name)); err != nil {
		return nil, d.located(err)
	}
	// A new file, so that writing cannot reach another through a hard link.
	if err := d.Remove(name); err != nil {
		return nil, err
	}
	f, err := d.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, d.located(err)
	}
	if err := giveToCaller(func(_ string, uid, gid int) error { return f.Chown(uid, gid) }, name); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// CreateFolder makes an empty folder, in place of any with that name.
func (d *Dir) CreateFolder(name string) error {
	if err := d.root.RemoveAll(name); err != nil {
		return d.located(err)
	}
	return d.located(d.makeFolder(name))
}

// PartialSuffix is added to the name of a file until [Dir.WriteFile] has written all of it.
const PartialSuffix = ".partial"

// WriteFile writes a file whole or not at all.
func (d *Dir) WriteFile(name string, write func(io.Writer) error) error {
	partial := name + PartialSuffix
	f, err := d.CreateFile(partial)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(f, 64<<10)
	err = write(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return errors.Join(err, d.Remove(partial))
	}
	return d.Rename(partial, name)
}

// Rename renames a file.
func (d *Dir) Rename(from, to string) error { return d.root.Rename(from, to) }

// Remove removes a file, if it is there.
func (d *Dir) Remove(name string) error {
	if err := d.root.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return d.located(err)
	}
	return nil
}

// located gives an error the path by which the user knows the file.
func (d *Dir) located(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", filepath.Join(d.path, pathErr.Path), pathErr.Err)
	}
	return err
}

func (d *Dir) makeFolder(name string) error {
	return makeEach(name, path.Dir, d.root.Mkdir, d.root.Lchown)
}

func makeFolders(dir string) error { return makeEach(dir, filepath.Dir, os.Mkdir, os.Lchown) }

// makeEach is MkdirAll that gives the caller the folders that it made, and
// leaves the owners of the others alone.
func makeEach(dir string, parent func(string) string, mkdir func(string, fs.FileMode) error, chown chownFunc) error {
	if parent(dir) == dir {
		return nil
	}
	err := mkdir(dir, 0o777)
	if errors.Is(err, fs.ErrNotExist) {
		err = makeEach(parent(dir), parent, mkdir, chown)
		if err == nil {
			err = mkdir(dir, 0o777)
		}
	}
	switch {
	case err == nil:
		return giveToCaller(chown, dir)
	case errors.Is(err, fs.ErrExist):
		return nil
	}
	return err
}
