package link

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
)

// TraceSet is the traces that the reader of some profiles already has. With one
// at each end, a trace is written and decoded once, however many profiles follow
// it. The zero value is empty, and its methods are safe for concurrent use.
type TraceSet struct {
	mu       sync.Mutex
	byDigest map[string]*Trace
}

// Abridged is a profile in which a stand-in may take the place of a trace. It is
// good only for JSON and [TraceSet.Restore].
type Abridged Profile

// Add adds a profile's traces, and reports whether any was new.
func (s *TraceSet) Add(p Profile) (grew bool) {
	for _, m := range p.traced() {
		grew = s.add(m.Trace) || grew
	}
	return grew
}

func (s *TraceSet) add(t *Trace) (isNew bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byDigest == nil {
		s.byDigest = map[string]*Trace{}
	}
	if isNew = s.byDigest[t.digest] == nil; isNew {
		s.byDigest[t.digest] = t
	}
	return isNew
}

func (s *TraceSet) find(digest string) *Trace {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byDigest[digest]
}

// Abridge leaves out the traces that are in the set, and any that the profile
// has had before. It adds none.
func (s *TraceSet) Abridge(p Profile) Abridged {
	var own TraceSet
	p.Overrides = slices.Clone(p.Overrides)
	for _, m := range p.traced() {
		if t := m.Trace; !own.add(t) || s.find(t.digest) != nil {
			m.Trace = &Trace{name: t.name, digest: t.digest}
		}
	}
	return Abridged(p)
}

// Restore undoes Abridge, and adds the traces that are new.
func (s *TraceSet) Restore(abridged Abridged) (Profile, error) {
	p := Profile(abridged)
	p.Overrides = slices.Clone(p.Overrides)
	for _, m := range p.traced() {
		if m.Trace.slots != nil {
			s.add(m.Trace)
		}
		whole := s.find(m.Trace.digest)
		if whole == nil {
			return Profile{}, fmt.Errorf("the times of trace %q are missing", m.Trace.name)
		}
		m.Trace = &Trace{name: m.Trace.name, slots: whole.slots, digest: whole.digest, gaps: whole.gaps}
	}
	return p, nil
}

// traced returns the directions that follow a trace.
func (p *Profile) traced() []*Impairment {
	all := []*Impairment{&p.Down, &p.Up}
	for i := range p.Overrides {
		all = append(all, &p.Overrides[i].Down, &p.Overrides[i].Up)
	}
	return slices.DeleteFunc(all, func(m *Impairment) bool { return m.Trace == nil })
}

// Profiles is a list whose JSON holds each trace once, where it is first used.
type Profiles []Profile

// MarshalJSON writes the profiles as a list.
func (ps Profiles) MarshalJSON() ([]byte, error) {
	var list []Abridged
	if ps != nil {
		list = make([]Abridged, len(ps))
	}
	var written TraceSet
	for i, p := range ps {
		list[i] = written.Abridge(p)
		written.Add(p)
	}
	return json.Marshal(list)
}

// UnmarshalJSON reads what MarshalJSON writes. It does not validate.
func (ps *Profiles) UnmarshalJSON(data []byte) (err error) {
	var list []Abridged
	if err := json.Unmarshal(data, &list); err != nil || list == nil {
		return err
	}
	*ps = make(Profiles, len(list))
	var read TraceSet
	for i, p := range list {
		if (*ps)[i], err = read.Restore(p); err != nil {
			return err
		}
	}
	return nil
}
