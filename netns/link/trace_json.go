package link

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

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
