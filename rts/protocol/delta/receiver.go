package delta

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

var errUnknownType = errors.New("a packet has no known type")

// receiver reads what goes down, for a client or a decoder.
type receiver struct {
	held       history
	difference *wire.Difference
	// Fragments of neighbouring snapshots may come mixed.
	partial [4]assembly
}

type assembly struct {
	sequence, missing int
	parts             [][]byte
}

// arrival is what one packet brought.
type arrival struct {
	head // of a snapshot or fragment, with the whole sequence number
	preamble
	fragment fragment
	// fresh says that it completed a snapshot, which is now the newest, and whose
	// base is now the oldest.
	fresh bool
}

func newReceiver(rules *rts.Rules) receiver {
	return receiver{held: newHistory(), difference: wire.NewDifference(rules)}
}

func (r *receiver) read(data []byte) (arrival, error) {
	b := wire.Read(data)
	a := arrival{head: head{}.code(&b)}
	switch a.packetType {
	case welcomePacket:
		return a, b.End()
	case receiptPacket:
		a.hasReceipt, a.receipt = true, b.Golomb(0, offsetOrder)
		return a, b.End()
	}
	newest := r.held.newest().sequence
	a.number = a.sequence(newest)
	if a.packetType == fragmentPacket {
		if a.fragment = a.fragment.code(&b); b.Err() != nil || a.number <= newest {
			return a, b.Err()
		}
		whole, err := r.partial[a.number%len(r.partial)].add(a.number, a.fragment)
		if whole == nil {
			return a, err
		}
		b = wire.Read(whole)
		if inner := (head{}).code(&b); inner.packetType != snapshotPacket || inner.sequence(newest) != a.number {
			return a, errors.New("fragments do not make up their snapshot")
		}
	}
	if a.preamble = a.preamble.code(&b); b.Err() != nil || a.number <= newest {
		return a, b.Err()
	}
	err := r.apply(&b, a.number, a.preamble)
	a.fresh = err == nil
	return a, err
}

func (r *receiver) apply(b *wire.Bits, sequence int, p preamble) error {
	index := r.held.find(sequence - p.skipped - 1)
	if index < 0 {
		return fmt.Errorf("snapshot %d has a base that is not held", sequence)
	}
	base := &r.held.records[index].Snapshot
	r.difference.Code(b, base, p.window)
	if err := b.End(); err != nil {
		return err
	}
	next := r.held.blank(sequence)
	if err := r.difference.Apply(base, &next.Snapshot); err != nil {
		r.held.recycle(next)
		return err
	}
	next.at = rts.Never
	r.held.add(next)
	r.held.drop(0, index)
	return nil
}

// add returns the snapshot's packet if a fragment completes it.
func (a *assembly) add(sequence int, f fragment) ([]byte, error) {
	switch {
	case f.count < 2 || len(f.data) == 0:
		return nil, errors.New("a fragment is empty or alone")
	case sequence < a.sequence && a.missing > 0:
		return nil, nil
	case sequence != a.sequence || f.count != len(a.parts):
		*a = assembly{sequence, f.count, make([][]byte, f.count)}
	}
	if a.parts[f.index] == nil {
		a.parts[f.index] = slices.Clone(f.data)
		a.missing--
	}
	if a.missing > 0 {
		return nil, nil
	}
	whole := bytes.Join(a.parts, nil)
	*a = assembly{}
	return whole, nil
}
