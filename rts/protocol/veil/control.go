package veil

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// controlType is the first byte of a datagram that is about the connection itself.
// Package delivery leaves such bytes to us.
type controlType uint8

const (
	// hello asks for a fresh view in an epoch.
	hello controlType = controlBits + iota
	// restart asks the client to say hello in an epoch.
	restart
	// refusal answers a hello for other rules or another version.
	refusal
	closing
	closed

	controlBits = 0x90
)

// control is a datagram of its type, the version, an epoch, a flag, the fingerprints if it
// is a hello or a refusal and otherwise a history, and a CRC-32 of all that. Every version
// keeps the first two bytes and the CRC.
type control struct {
	kind           controlType
	version, epoch uint8
	// diverged says that the ends were found to disagree.
	diverged bool
	rules    fingerprints
	// history is the checksum of all the epoch's records and orders, or zero while some are on their way.
	history uint32
}

var errControl = errors.New("malformed control datagram")

func isControl(datagram []byte) bool {
	return len(datagram) > 0 && datagram[0]&controlBits == controlBits
}

func (c control) hasRules() bool { return c.kind == hello || c.kind == refusal }

func (c *control) sums() (sums []*uint32) {
	if !c.hasRules() {
		return []*uint32{&c.history}
	}
	for i := range c.rules {
		sums = append(sums, &c.rules[i])
	}
	return sums
}

func (c control) bytes() []byte {
	data := []byte{byte(c.kind), version, c.epoch, bit(c.diverged)}
	for _, sum := range c.sums() {
		data = binary.BigEndian.AppendUint32(data, *sum)
	}
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func parseControl(datagram []byte) (control, error) {
	end := len(datagram) - crc32.Size
	if end < 2 || crc32.ChecksumIEEE(datagram[:end]) != binary.BigEndian.Uint32(datagram[end:]) {
		return control{}, errControl
	}
	c, rest := control{kind: controlType(datagram[0]), version: datagram[1]}, datagram[2:end]
	switch {
	case c.version != version && c.hasRules():
		return c, nil
	case c.version != version || c.kind < hello || c.kind > closed || len(datagram) != len(c.bytes()):
		return control{}, errControl
	}
	c.epoch, c.diverged, rest = rest[0], rest[1] != 0, rest[2:]
	for i, sum := range c.sums() {
		*sum = binary.BigEndian.Uint32(rest[4*i:])
	}
	return c, nil
}

func (c control) String() string {
	text := [...]string{"hello", "restart", "refusal", "closing", "closed"}[c.kind-hello]
	if c.hasRules() {
		text += fmt.Sprintf(", version %d", c.version)
	}
	if c.epoch > 0 {
		text += fmt.Sprintf(", epoch %d", c.epoch)
	}
	if c.diverged {
		text += ", after a divergence"
	}
	return text
}

// isLater reports whether an epoch comes after another. Epochs wrap.
func isLater(epoch, than uint8) bool { return int8(epoch-than) > 0 }

// parts names what the fingerprints are of.
var parts = [...]string{"tick rates", "maps", "kinds of unit", "fields", "games, players or order types", "predictors"}

// fingerprints are checksums of what both ends must agree on. There is one for each part,
// so that a refusal can say which differs.
type fingerprints [len(parts)]uint32

// fingerprint prints the rules with their field names, so a field that is added to or renamed in
// [rts.Kind] or [rts.Field] changes the wire format.
func fingerprint(rules *rts.Rules, own ownPredictor) fingerprints {
	terrain, _ := rules.Map.MarshalBinary() // it cannot fail
	var f fingerprints
	for i, part := range [len(parts)][]byte{
		fmt.Append(nil, rules.TickRate), terrain, fmt.Appendf(nil, "%+v", rules.Kinds), fmt.Appendf(nil, "%+v", rules.Fields),
		fmt.Appendf(nil, "%d %v %q %d", rules.Game, rules.Teams, rules.OrderTypes, rules.UnitLimit), fmt.Append(nil, own != nil),
	} {
		f[i] = crc32.ChecksumIEEE(part)
	}
	return f
}

// mismatch says how the peer that sent a hello or a refusal differs, or returns nil.
func (f fingerprints) mismatch(c control) error {
	if c.version != version {
		return fmt.Errorf("%w: the peer speaks version %d of veil, and this end version %d", rts.ErrRefused, c.version, version)
	}
	var different []string
	for i, name := range parts {
		if f[i] != c.rules[i] {
			different = append(different, name)
		}
	}
	if len(different) == 0 {
		return nil
	}
	return fmt.Errorf("%w: the ends have different %s", rts.ErrRefused, strings.Join(different, "; "))
}
