package scenarios

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/recording"
)

// defaultWindow is the duration of a recording whose scenario gives none, unless
// it is shorter.
const defaultWindow = time.Minute

//go:embed recordings/*.yaml recordings/*.zst
var recordingFiles embed.FS

var recordingNames = []string{"0ad-duel", "0ad-teams", "spring-clash"}

// Recordings returns the built-in recordings of real games.
func Recordings() []Source { return embedded(recordingFiles, "recordings", recordingNames) }

// rowsExtension ends the name of a file that is a recording, not a scenario.
var rowsExtension = regexp.MustCompile(`(?i)(\.[ct]sv|(\.[ct]sv)?\.(gz|zst))$`)

// bareRecording returns the scenario that stands for a recording given by itself.
func bareRecording(path string) (Source, error) {
	_, err := os.Stat(path)
	base := filepath.Base(path)
	// YAML's double quotes understand all of Go's escapes.
	text := fmt.Sprintf("format: %d\nname: %q\nrecording: {file: %q, fields: all}\n", format, rowsExtension.ReplaceAllString(base, ""), base)
	return Source{Name: path, Text: text}, err
}

// recorded is the part of a scenario that points at a recording. The files are read
// when they are first needed, and only once.
type recorded struct {
	source Source
	// window is the key to blame for one that is past the end, if there is such a key.
	file, orders, window node
	format               recording.Format
	from                 time.Duration
	// spread says that there is no `from`, so that each repeat has its own window.
	spread bool

	mutex   sync.Mutex
	whole   *recording.Match
	written map[string]*recording.Window // by path
}

// Recorded reports whether the scenario is a recording. Its TickRate and Duration
// are then zero if the file gives none.
func (s *Scenario) Recorded() bool { return s.recorded != nil }

// RecordingInfo describes a recording as some settings play it.
type RecordingInfo struct {
	// Digest is a short hash of what is played. It takes the place of
	// [Source.Digest], since file names and how the files were saved do not count.
	Digest string
	// Cover is how many windows take in the whole recording. It is 1 with `from`.
	Cover int
	// Notes say what was assumed or left out, for the user to read.
	Notes []string
}

// Recording describes the recording of a scenario that has one.
func (s *Scenario) Recording(settings Settings) (RecordingInfo, error) {
	whole, settings, err := s.loadRecording(settings)
	if err != nil {
		return RecordingInfo{}, err
	}
	info := RecordingInfo{Cover: 1, Notes: slices.Clone(whole.Notes)}
	if fields := whole.Rules().Fields; len(fields) > 0 && rowsExtension.MatchString(s.file) {
		var names []string
		for _, field := range fields {
			names = append(names, field.Name)
		}
		info.Notes = append(info.Notes, fmt.Sprintf("%s: these columns are sent as fields, and count in the bytes: %s; a scenario file can choose among them",
			s.file, strings.Join(names, ", ")))
	}
	hash := sha256.New()
	fmt.Fprint(hash, whole.Digest, whole.Rules().TickAt(s.recorded.from))
	if ticks := max(whole.Rules().TickAt(settings.Duration), 1); s.recorded.spread && ticks < whole.Ticks-1 {
		info.Cover = int((whole.Ticks - 2 + ticks) / ticks)
		// Another number of repeats plays other windows.
		fmt.Fprint(hash, " spread ", max(settings.Windows, 1))
		if settings.Windows < info.Cover {
			info.Notes = append(info.Notes, fmt.Sprintf("%s: the recording is %v long, and each repeat plays %v of it; --repeat %d covers it all",
				s.file, whole.Length().Round(time.Second), settings.Duration, info.Cover))
		}
	}
	info.Digest = fmt.Sprintf("%.6x", hash.Sum(nil))
	return info, nil
}

// resolveRecording is Resolve for a recording. The size is the most units at a time.
func (s *Scenario) resolveRecording(settings Settings) (Settings, Size, error) {
	whole, settings, err := s.loadRecording(settings)
	if err != nil {
		return Settings{}, Size{}, err
	}
	size, span := Size{Tiles: whole.Rules().Map.Width() * whole.Rules().Map.Height()}, settings.Duration
	if s.recorded.spread {
		span = whole.Length()
	}
	size.Units, size.Armies, err = whole.Peak(s.recorded.from, span)
	return settings, size, err
}

// loadRecording returns the recording, and the settings with their defaults.
func (s *Scenario) loadRecording(settings Settings) (*recording.Match, Settings, error) {
	rec := s.recorded
	rate := cmp.Or(s.TickRate, settings.TickRate)
	if rate == 0 {
		return nil, settings, fmt.Errorf("%s: a recording does not say how many ticks make a second; give --tick-rate, or tick_rate in a scenario file", s.file)
	}
	whole, err := rec.load(rate)
	if err != nil {
		return nil, settings, err
	}
	rate = whole.Rules().TickRate
	if cmp.Or(settings.TickRate, rate) != rate {
		return nil, settings, fmt.Errorf("%s: a recording has one tick rate, here %d; to send fewer updates a second, use --send-rate", s.file, rate)
	}
	settings.TickRate = rate
	if rest := whole.Length() - rec.from; rest > 0 {
		// A round length reads better in a table, and loses a few ticks at most.
		settings.Duration = cmp.Or(settings.Duration, s.Duration, min(defaultWindow, rest.Truncate(100*time.Millisecond)), rest)
	}
	if err := whole.CheckWindow(rec.from, cmp.Or(settings.Duration, s.Duration, defaultWindow)); err != nil {
		if rec.window.given() {
			err = errorAt(s.file, rec.window.line(), "%v", err)
		}
		return nil, settings, err
	}
	full, err := s.complete(settings)
	if err != nil {
		return nil, settings, fmt.Errorf("%s: %w", s.file, err)
	}
	full.Window, full.Windows = settings.Window, settings.Windows
	return whole, full, nil
}

func (rec *recorded) load(tickRate int) (*recording.Match, error) {
	rec.mutex.Lock()
	defer rec.mutex.Unlock()
	if rec.whole != nil {
		return rec.whole, nil
	}
	var files [2]*recording.File
	for i, n := range [...]node{rec.file, rec.orders} {
		if !n.given() {
			continue
		}
		name, file, err := rec.open(filepath.FromSlash(n.text()))
		if err != nil {
			return nil, errorAt(rec.source.Name, n.line(), "%v", err)
		}
		defer file.Close()
		files[i] = &recording.File{Name: name, Reader: file}
	}
	rec.format.TickRate = tickRate
	var err error
	rec.whole, err = recording.Load(*files[0], files[1], rec.format)
	return rec.whole, err
}

// open opens a file that the scenario names, and returns its name for errors.
func (rec *recorded) open(path string) (name string, file fs.File, err error) {
	switch {
	case filepath.IsAbs(path):
		file, err = os.Open(path)
		return path, file, err
	case slices.Contains(Recordings(), rec.source):
		file, err = recordingFiles.Open("recordings/" + path)
		return path, file, err
	}
	given := filepath.Dir(rec.source.Name)
	file, err = os.Open(filepath.Join(cmp.Or(rec.source.Folder, given), path))
	return filepath.Join(given, path), file, err
}

// start returns where a window starts. Without `from`, the first starts with the
// recording and the last ends with it; one alone is in the middle.
func (rec *recorded) start(whole *recording.Match, settings Settings) time.Duration {
	if !rec.spread {
		return rec.from
	}
	room := max(int64(whole.Ticks-1-whole.Rules().TickAt(settings.Duration)), 0)
	first := room / 2
	if n := settings.Windows; n > 1 {
		first = room * int64(max(0, min(settings.Window, n-1))) / int64(n-1)
	}
	return whole.Rules().Time(rts.Tick(first))
}
