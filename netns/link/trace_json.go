package link

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"
)

// maxGapBytes is the most that a trace's gaps take before they are deflated.
const maxGapBytes = maxTraceSlots * binary.MaxVarintLen32

type traceJSON struct {
	Name string `json:"name"`
	// Digest lets later profiles of a list refer to the trace.
	Digest string `json:"digest,omitempty"`
	// Gaps holds the milliseconds between times as varints, deflated. It is absent
	// in such a reference.
	Gaps []byte `json:"gaps,omitempty"`
}

func digestOf(gaps []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(gaps)) }

// pack fills in the digest and the gaps from the slots.
func (t *Trace) pack() error {
	gaps := make([]byte, 0, len(t.slots))
	var previous uint32
	for _, ms := range t.slots {
		gaps = binary.AppendUvarint(gaps, uint64(ms-previous))
		previous = ms
	}
	var packed bytes.Buffer
	deflater, err := flate.NewWriter(&packed, flate.BestSpeed)
	if err != nil {
		return err
	}
	_, err = deflater.Write(gaps)
	err = errors.Join(err, deflater.Close())
	t.digest, t.gaps = digestOf(gaps), packed.Bytes()
	return err
}

// unpack fills in the slots and the digest from the gaps.
func (t *Trace) unpack() error {
	gaps, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(t.gaps)), maxGapBytes+1))
	if err != nil {
		return err
	}
	digest := digestOf(gaps)
	t.slots = make([]uint32, 0, min(len(gaps), maxTraceSlots))
	for ms := uint64(0); len(gaps) > 0; {
		gap, width := binary.Uvarint(gaps)
		if width <= 0 || gap > maxTracePeriod {
			return errors.New("a time is damaged")
		}
		ms, gaps = ms+gap, gaps[width:]
		if err := t.add(ms); err != nil {
			return err
		}
	}
	switch {
	case t.Period() == 0:
		return errNoPeriod
	case t.digest != "" && t.digest != digest:
		return errors.New("its times do not match its digest")
	}
	t.digest = digest
	return nil
}

// MarshalJSON writes the whole trace, compressed, so that a stored profile
// does not depend on the trace's file.
func (t *Trace) MarshalJSON() ([]byte, error) {
	return json.Marshal(traceJSON{t.name, t.digest, t.gaps})
}

// UnmarshalJSON reads what MarshalJSON writes.
func (t *Trace) UnmarshalJSON(data []byte) error {
	var j traceJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	read := Trace{name: j.Name, digest: j.Digest, gaps: j.Gaps}
	if isStandIn := j.Digest != "" && j.Gaps == nil; !isStandIn {
		if err := read.unpack(); err != nil {
			return fmt.Errorf("trace %q: %w", j.Name, err)
		}
	}
	*t = read
	return nil
}

// Profiles is a list whose JSON holds each trace once, where it is first used.
type Profiles []Profile

// profileJSON is a Profile without its methods.
type profileJSON Profile

// MarshalJSON writes the profiles as a list.
func (ps Profiles) MarshalJSON() ([]byte, error) {
	var list []profileJSON
	if ps != nil {
		list = make([]profileJSON, len(ps))
	}
	written := map[string]bool{}
	for i, p := range ps {
		list[i] = p.withStandIns(written)
	}
	return json.Marshal(list)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (ps *Profiles) UnmarshalJSON(data []byte) error {
	var list []profileJSON
	if err := json.Unmarshal(data, &list); err != nil || list == nil {
		return err
	}
	*ps = make(Profiles, len(list))
	read := map[string]*Trace{}
	for i, p := range list {
		(*ps)[i] = Profile(p)
		if err := (*ps)[i].fillStandIns(read); err != nil {
			return err
		}
	}
	return nil
}

// MarshalJSON writes a trace once, however many directions follow it.
func (p Profile) MarshalJSON() ([]byte, error) {
	return json.Marshal(p.withStandIns(map[string]bool{}))
}

// UnmarshalJSON reads what MarshalJSON writes. It does not validate.
func (p *Profile) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*profileJSON)(p)); err != nil {
		return err
	}
	return p.fillStandIns(map[string]*Trace{})
}

// traced returns the directions that follow a trace.
func (p *Profile) traced() []*Impairment {
	all := []*Impairment{&p.Down, &p.Up}
	for i := range p.Overrides {
		all = append(all, &p.Overrides[i].Down, &p.Overrides[i].Up)
	}
	return slices.DeleteFunc(all, func(m *Impairment) bool { return m.Trace == nil })
}

// withStandIns replaces the traces whose digests are written, and adds the others'.
func (p Profile) withStandIns(written map[string]bool) profileJSON {
	p.Overrides = slices.Clone(p.Overrides)
	for _, m := range p.traced() {
		if written[m.Trace.digest] {
			m.Trace = &Trace{name: m.Trace.name, digest: m.Trace.digest}
		}
		written[m.Trace.digest] = true
	}
	return profileJSON(p)
}

// fillStandIns undoes withStandIns, given the traces read so far by digest.
func (p *Profile) fillStandIns(read map[string]*Trace) error {
	for _, m := range p.traced() {
		switch t, first := m.Trace, read[m.Trace.digest]; {
		case first != nil:
			t.slots, t.gaps = first.slots, first.gaps
		case t.slots == nil:
			return fmt.Errorf("the times of trace %q are missing", t.name)
		default:
			read[t.digest] = t
		}
	}
	return nil
}
