package scenarios

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"

	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

// A scenario's binary form is three parts, each after its length in a word: a
// binaryHead in JSON, the fixed map if there is one, and the tree. A word of
// checksum ends it, because a tree is read in place and on trust.

type binaryHead struct {
	*Scenario
	File     string
	Replaced bool
}

var errNotBinary = errors.New("not the binary form of a scenario, or a damaged one")

// MarshalBinary returns the scenario in a form from which another process of the
// same program gets it without parsing its text or its map. The form may change
// with any version; to store a scenario, store its [Source].
func (s *Scenario) MarshalBinary() ([]byte, error) {
	head, err := json.Marshal(binaryHead{s, s.file, s.ready.replaced})
	var tiles []byte
	if err == nil && s.ready.fixed != nil {
		tiles, err = s.ready.fixed.AppendBinary(nil)
	}
	if err != nil {
		return nil, err
	}
	packed := s.top.node.tree.packed
	data := make([]byte, 0, len(head)+len(tiles)+len(packed)+4*wordBytes)
	data = appendPart(appendPart(appendPart(data, head), tiles), packed)
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), nil
}

func appendPart[Part string | []byte](data []byte, part Part) []byte {
	return append(binary.LittleEndian.AppendUint32(data, uint32(len(part))), part...)
}

// UnmarshalBinary reads what [Scenario.MarshalBinary] wrote.
func (s *Scenario) UnmarshalBinary(data []byte) error {
	var parts [3][]byte
	rest := data
	for i := range parts {
		if len(rest) < wordBytes || uint64(binary.LittleEndian.Uint32(rest)) > uint64(len(rest)-wordBytes) {
			return errNotBinary
		}
		end := wordBytes + int(binary.LittleEndian.Uint32(rest))
		parts[i], rest = rest[wordBytes:end], rest[end:]
	}
	if len(rest) != wordBytes || binary.LittleEndian.Uint32(rest) != crc32.ChecksumIEEE(data[:len(data)-wordBytes]) {
		return errNotBinary
	}
	*s = Scenario{}
	head := binaryHead{Scenario: s}
	if err := json.Unmarshal(parts[0], &head); err != nil {
		return err
	}
	if len(parts[1]) > 0 {
		m, err := grid.ParseBinary(parts[1])
		if err != nil {
			return err
		}
		s.ready = fixedTerrain(m, head.Replaced)
	}
	r := newReader(head.File, nil)
	s.file, s.top = head.File, r.topLevel(node{tree: &tree{packed: string(parts[2])}})
	return r.err
}
