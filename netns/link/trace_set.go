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

// Abridged is a profile in which a reference may take the place of a trace. It is
// good only for JSON and [TraceSet.Restore].
type Abridged Profile

// Add adds a profile's traces, and reports whether any was new.
func (s *TraceSet) Add(p Profile) (grew bool) {
	for _, t := range p.traces() {
		grew = s.add(*t) || grew
	}
	return grew
}

func (s *TraceSet) add(t *Trace) (isNew bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byDigest == nil {
		s.byDigest = map[string]*Trace{}
	}
	isNew = s.byDigest[t.digest] == nil
	if isNew {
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
	p.Overrides, p.Events = slices.Clone(p.Overrides), slices.Clone(p.Events)
	for _, field := range p.traces() {
		t := *field
		isNew := own.add(t)
		if !isNew || s.find(t.digest) != nil {
			*field = &Trace{name: t.name, digest: t.digest}
		}
	}
	return Abridged(p)
}

// Restore undoes Abridge, and adds the traces that are new.
func (s *TraceSet) Restore(abridged Abridged) (Profile, error) {
	p := Profile(abridged)
	p.Overrides, p.Events = slices.Clone(p.Overrides), slices.Clone(p.Events)
	for _, field := range p.traces() {
		t := *field
		if t.times != nil {
			s.add(t)
		}
		whole := s.find(t.digest)
		if whole == nil {
			return Profile{}, fmt.Errorf("the times of trace %q are missing", t.name)
		}
		named := *whole
		named.name = t.name
		*field = &named
	}
	return p, nil
}

// traces returns the fields that hold a trace.
func (p *Profile) traces() (fields []**Trace) {
	all := []*Impairment{&p.Down, &p.Up}
	for i := range p.Overrides {
		all = append(all, &p.Overrides[i].Down, &p.Overrides[i].Up)
	}
	for i := range p.Events {
		all = append(all, &p.Events[i].Down.To, &p.Events[i].Up.To)
	}
	for _, m := range all {
		fields = append(fields, &m.Trace, &m.DelayTrace)
	}
	return slices.DeleteFunc(fields, func(t **Trace) bool { return *t == nil })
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
		(*ps)[i], err = read.Restore(p)
		if err != nil {
			return err
		}
	}
	return nil
}
