package scenarios

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on files, in bytes.
const (
	MaxFileSize = 16 << 20
	// MaxMapFileSize leaves room for the largest map with Windows line ends.
	MaxMapFileSize = 17 << 20
)

// ErrUnknown is the error for a name that is neither built in nor a file.
var ErrUnknown = errors.New("unknown scenario")

// Source is all the text of a scenario. It survives a trip through JSON.
type Source struct {
	// Name is a built-in scenario's name, or a file's path as it was given.
	Name string `json:"name"`
	Text string `json:"text"`
	// MapName and MapText are a Moving AI map: the one that Text names or, if
	// MapReplaced, one that takes the place of Text's.
	MapName     string `json:"map_name,omitempty"`
	MapText     string `json:"map_text,omitempty"`
	MapReplaced bool   `json:"map_replaced,omitempty"`
	// Folder is the absolute path of the folder of a scenario that has a recording.
	// A recording is too large to keep here, and is read from there.
	Folder string `json:"folder,omitempty"`
}

//go:embed builtin/*.yaml
var builtinFiles embed.FS

var builtinNames = []string{"pass-by", "narrow-diagonal", "rapid-in-out", "random", "battle", "skirmish"}

// Builtin returns the built-in scenarios that are simulated, simplest first.
func Builtin() []Source { return embedded(builtinFiles, "builtin", builtinNames) }

// Named returns all that [Load] knows by name: [Builtin], then [Recordings].
func Named() []Source { return append(Builtin(), Recordings()...) }

func embedded(files embed.FS, folder string, names []string) (sources []Source) {
	for _, name := range names {
		text, err := files.ReadFile(folder + "/" + name + ".yaml")
		if err != nil {
			panic(err) // embedded at compile time
		}
		sources = append(sources, Source{Name: name, Text: plain(string(text))})
	}
	return sources
}

// Load returns the built-in scenario of that name, or else reads the file and
// any map file that it names. A map's path counts from the scenario's folder.
// A file of rows, such as match.csv, stands for a scenario that points at it.
func Load(nameOrFile string) (Source, error) {
	source, r, _ := load(nameOrFile)
	if r.err != nil {
		return Source{}, r.err
	}
	return source, nil
}

// Open is [Load] and [Parse] in one, which reads the text only once.
//
// A mapFile that is not empty is a Moving AI map to take the place of the scenario's.
// That is refused for a scenario that names tiles of its own map, and drops the
// parameters that only shaped that map.
func Open(nameOrFile, mapFile string) (Source, *Scenario, error) {
	source, r, top := load(nameOrFile)
	if r.err == nil && mapFile != "" {
		source.MapName, source.MapReplaced = mapFile, true
		source.MapText, r.err = readText(mapFile, MaxMapFileSize)
	}
	scenario, err := r.scenario(top, source)
	if err != nil {
		return Source{}, nil, err
	}
	return source, scenario, nil
}

// load is open for a name or a file. Any error is the reader's.
func load(nameOrFile string) (Source, *reader, section) {
	source, err := readSource(nameOrFile)
	if err != nil {
		return Source{}, &reader{err: err}, section{}
	}
	r, top := open(source)
	if r.err == nil && top.get("recording").given() {
		if !slices.Contains(Recordings(), source) {
			source.Folder, r.err = filepath.Abs(filepath.Dir(nameOrFile))
		}
		return source, r, top
	}
	if file := r.mapSection(top).get("file"); file.given() {
		source.MapName = filepath.FromSlash(r.text(file))
		if !filepath.IsAbs(source.MapName) {
			source.MapName = filepath.Join(filepath.Dir(nameOrFile), source.MapName)
		}
		source.MapText, err = readText(source.MapName, MaxMapFileSize)
		if err != nil {
			r.fail(file, "%v", err)
		}
	}
	return source, r, top
}

func readSource(nameOrFile string) (Source, error) {
	for _, source := range Named() {
		if strings.EqualFold(source.Name, nameOrFile) {
			return source, nil
		}
	}
	if rowsExtension.MatchString(nameOrFile) {
		return bareRecording(nameOrFile)
	}
	text, err := readText(nameOrFile, MaxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return Source{}, fmt.Errorf("%w %q: there is no such file, and the built-in scenarios are %s",
			ErrUnknown, nameOrFile, strings.Join(slices.Concat(builtinNames, recordingNames), ", "))
	}
	return Source{Name: nameOrFile, Text: text}, err
}

// Digest returns a short hash of the texts. File names, line ends and byte-order
// marks do not count.
func (s Source) Digest() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s\x00%s\x00%t", plain(s.Text), plain(s.MapText), s.MapReplaced)
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}

func readText(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(text) > limit {
		return "", tooLarge(path, limit)
	}
	return plain(string(text)), nil
}

func tooLarge(name string, limit int) error {
	return fmt.Errorf("%s: the file is larger than the limit of %d MiB", name, limit>>20)
}

// plain removes a byte-order mark and makes every line end in a line feed.
func plain(text string) string {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	return strings.ReplaceAll(text, "\r", "\n")
}
