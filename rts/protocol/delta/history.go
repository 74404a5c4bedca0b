package delta

import (
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

// record is a snapshot that may yet be a base.
type record struct {
	wire.Snapshot
	sequence int
	// at is when the server first sent it, or when the client first acknowledged it.
	at time.Duration

	// The rest is the server's.
	repeated  bool     // so that its ack times nothing
	firstNews rts.Tick // the first tick that the one before did not predict
	total     int      // bytes on the wire of all snapshots up to this one
	load      int      // those that were unacknowledged once it was sent
	alone     bool     // no other was
}

// history is records in order of sequence. The first is the base in use, and at
// the start the empty snapshot 0.
type history struct {
	records, spare []*record
}

func newHistory() history { return history{records: []*record{{}}} }

func (h *history) base() *record   { return h.records[0] }
func (h *history) newest() *record { return h.records[len(h.records)-1] }

// find returns the index of a sequence number, or −1.
func (h *history) find(sequence int) int {
	return slices.IndexFunc(h.records, func(r *record) bool { return r.sequence == sequence })
}

// blank returns a record to fill, and then to add or to recycle.
func (h *history) blank(sequence int) *record {
	if len(h.spare) == 0 {
		return &record{sequence: sequence}
	}
	r := h.spare[len(h.spare)-1]
	h.spare = h.spare[:len(h.spare)-1]
	*r = record{Snapshot: r.Snapshot, sequence: sequence}
	return r
}

func (h *history) add(r *record) { h.records = append(h.records, r) }

func (h *history) recycle(r *record) { h.spare = append(h.spare, r) }

// drop forgets the records from one index and below another.
func (h *history) drop(from, to int) {
	h.spare = append(h.spare, h.records[from:to]...)
	h.records = slices.Delete(h.records, from, to)
}

// maxHeldUnits bounds a history's memory to about 12 MB.
const maxHeldUnits = 500_000

// full reports that no more snapshots may be kept.
func (h *history) full() bool {
	units := 0
	for _, r := range h.records {
		units += len(r.Own) + len(r.Enemies)
	}
	return len(h.records) > maxInFlight || units > maxHeldUnits
}
