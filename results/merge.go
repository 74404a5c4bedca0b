package results

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/netns/link"
)

// Merged is the runs of several directories as one set of results. Its header
// has no command, and names only what the sources' machines have in common.
type Merged struct {
	Results
	// Repeated counts the runs that were left out because an earlier source had
	// the same cell, protocol and seed.
	Repeated int
	// origins has the index of each run's source.
	origins []int
	sources []Source
}

// Merge pools runs. It refuses those whose settings differ, and writes nothing.
func Merge(sources []Source) (*Merged, error) {
	if err := checkSettings(sources); err != nil {
		return nil, err
	}
	m := &Merged{Results: Results{Header: sources[0].Header}, sources: sources}
	m.Command, m.Planned, m.Profiles, m.Protocols, m.LeftOut = nil, 0, nil, nil, nil

	// A seed is one match. Its attempts all come from one source: the first in
	// which one of them was valid, or else the first that tried.
	type match struct {
		id, profile, protocol string
		seed                  uint64
	}
	type claim struct {
		source int
		valid  bool
	}
	matchOf := func(run Run) match { return match{run.ID(), run.Profile, run.Protocol, run.Seed} }
	claims := map[match]claim{}
	for i, s := range sources {
		for _, run := range s.Runs {
			if held, ok := claims[matchOf(run)]; !ok || run.Valid && !held.valid {
				claims[matchOf(run)] = claim{i, run.Valid}
			}
		}
	}
	for i, s := range sources {
		m.addHeader(s.Header)
		for _, run := range s.Runs {
			if claims[matchOf(run)].source == i {
				m.Runs, m.origins = append(m.Runs, run), append(m.origins, i)
				continue
			}
			m.Repeated++
			if run.Attempt <= 1 {
				m.Planned--
			}
		}
	}
	return m, nil
}

func (m *Merged) addHeader(h Header) {
	m.Planned += h.Planned
	if h.Started.Before(m.Started) {
		m.Started = h.Started
	}
	keepIfShared(&m.Suite, h.Suite)
	keepIfShared(&m.Host.Kernel, h.Host.Kernel)
	keepIfShared(&m.Host.Arch, h.Host.Arch)
	keepIfShared(&m.Host.CPUs, h.Host.CPUs)
	m.TCP.Nagle = cmp.Or(m.TCP.Nagle, h.TCP.Nagle)
	m.LeftOut = append(m.LeftOut, h.LeftOut...)
	for _, protocol := range h.Protocols {
		if !slices.Contains(m.Protocols, protocol) {
			m.Protocols = append(m.Protocols, protocol)
		}
	}
	for _, profile := range h.Profiles {
		if _, known := m.Profile(profile.Name); !known {
			m.Profiles = append(m.Profiles, profile)
		}
	}
}

func keepIfShared[T comparable](value *T, other T) {
	if *value != other {
		*value = *new(T)
	}
}

// Profile returns the definition of a profile that the runs name.
func (h Header) Profile(name string) (link.Profile, bool) {
	i := slices.IndexFunc(h.Profiles, func(p link.Profile) bool { return p.Name == name })
	if i < 0 {
		return link.Profile{}, false
	}
	return h.Profiles[i], true
}

// String lists the settings.
func (t TCP) String() string {
	onOff := map[bool]string{true: "on", false: "off"}
	text := t.Congestion + ", autocorking " + onOff[t.Autocorking]
	if t.Nagle != nil {
		text += ", Nagle " + onOff[*t.Nagle]
	}
	return text
}

func checkSettings(sources []Source) error {
	refusal := func(setting, first, second string, a, b Source) error {
		return fmt.Errorf("runs whose settings differ cannot be pooled: %s is %s in %s, but %s in %s; 'rtsmeasure compare' sets them side by side",
			setting, first, a.Dir.Path(), second, b.Dir.Path())
	}
	type firstValue struct {
		value  string
		source Source
	}
	seen := map[[2]string]firstValue{}
	for i, s := range sources {
		var err error
		// The scope says which runs must agree on the setting.
		agree := func(setting, scope, value string) {
			first, ok := seen[[2]string{setting, scope}]
			if !ok {
				seen[[2]string{setting, scope}] = firstValue{value, s}
			} else if first.value != value && err == nil {
				err = refusal(setting, first.value, value, first.source, s)
			}
		}
		agree("the version of rtsmeasure", "", strconv.Quote(s.Version))
		agree("TCP", "", strconv.Quote(TCP{Congestion: s.TCP.Congestion, Autocorking: s.TCP.Autocorking}.String()))
		if s.TCP.Nagle != nil { // A user's programs choose for themselves.
			agree("TCP", "Nagle", strconv.Quote(s.TCP.String()))
		}
		for _, run := range s.Runs {
			scope := run.Map
			if run.Scenario == Exec {
				scope = run.Protocol // two builds differ on purpose
			}
			agree(fmt.Sprintf("the digest of scenario %q", run.Scenario), scope, fmt.Sprintf("%q", run.Content()))
			agree(fmt.Sprintf("the duration of %q", run.Name()), run.ID(), fmt.Sprintf("%g s", run.Duration))
			agree(fmt.Sprintf("the link under profile %q", run.Profile), "", strconv.Quote(string(run.Link)))
		}
		if err != nil {
			return err
		}
		for _, earlier := range sources[:i] {
			for _, profile := range s.Profiles {
				if first, ok := earlier.Profile(profile.Name); ok && !first.Equal(profile) {
					return refusal(fmt.Sprintf("profile %q", profile.Name), strconv.Quote(first.String()), strconv.Quote(profile.String()), earlier, s)
				}
			}
		}
	}
	return nil
}

// CopyFiles copies each run's capture and replay into a new directory, under
// runs/1, runs/2 and so on by source, and points the runs at the copies. A file
// that its source lacks loses its link, and is counted.
func (m *Merged) CopyFiles(to *Dir) (lacking int, err error) {
	for i := range m.Runs {
		for _, name := range []*string{&m.Runs[i].Pcap, &m.Runs[i].Replay} {
			if *name == "" {
				continue
			}
			// Cleaning from the root keeps the copy inside its source's folder.
			rest := strings.TrimPrefix(path.Clean("/"+*name), "/"+RunsFolder+"/")
			copied := path.Join(RunsFolder, strconv.Itoa(m.origins[i]+1), rest)
			switch err := copyFile(m.sources[m.origins[i]].Dir, *name, to, copied); {
			case errors.Is(err, fs.ErrNotExist):
				*name = ""
				lacking++
			case err != nil:
				return lacking, err
			default:
				*name = copied
			}
		}
	}
	return lacking, nil
}

func copyFile(from *Dir, name string, to *Dir, newName string) error {
	f, err := from.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return to.WriteFile(newName, func(w io.Writer) error {
		_, err := io.Copy(w, f)
		return err
	})
}
