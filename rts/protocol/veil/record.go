package veil

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/wire"
)

var (
	errTick     = errors.New("a record's tick is out of range")
	errOrders   = errors.New("a record speaks of orders that were not sent")
	errUnit     = errors.New("a record has an impossible unit")
	errChecksum = errors.New("the client does not hold what the server expects")
)

// checkInterval is the time from one checked record to the next, if there are records.
const checkInterval = time.Second

// opening is what the first record of an epoch says before its header.
type opening struct {
	tick rts.Tick
	// taken counts the orders that the server has handed to the game, in all epochs.
	taken uint32
	// learned says that the general predictor is used, even if the game has its own.
	learned bool
}

// header is how a record starts.
type header struct {
	// gap is the ticks since the last record.
	gap uint32
	// quiet says that the record corrects nothing.
	quiet bool
	// checked says that it ends with a checksum.
	checked bool
	// roundTrip is the shortest that the server has measured, or zero.
	roundTrip time.Duration
	settings
}

// settings hold from one record to the next, until a header changes them.
type settings struct {
	tolerance int32
	// steady says that the next update is expected to have a record too.
	steady bool
}

// records is the state of one epoch's run of records, which both ends keep alike.
type records struct {
	*bodyCoder
	rules *rts.Rules
	count int
	// tick is that of the last record, and checked that of the last with a checksum.
	tick, checked rts.Tick
	settings
	// history is a checksum of the earlier records, and of the orders that they accounted for.
	history uint32

	// tripMS is the last round trip that a record gave.
	tripMS uint32

	quiet, unusual, early, newTolerance wire.Odds
	gap, numbers, trip, fall            wire.Magnitudes

	held    rts.View
	scratch []byte
}

func newRecords(rules *rts.Rules, b *bodyCoder) records {
	rare := wire.OneIn(16, 4)
	return records{
		bodyCoder: b, rules: rules, quiet: rare, unusual: rare, early: rare, newTolerance: rare,
		gap: wire.Around(8), trip: wire.Around(64), fall: wire.Around(4),
	}
}

func (r *records) codeOpening(o opening) opening {
	c := &r.stream
	o.tick = rts.Tick(c.Number(&r.numbers, uint32(o.tick)))
	o.taken = c.Number(&r.numbers, o.taken)
	o.learned = c.Flip(o.learned)
	r.tick = o.tick - 1
	return o
}

// codeHeader also moves on to the record's tick.
func (r *records) codeHeader(h header) header {
	c := &r.stream
	h.quiet = c.Bit(&r.quiet, h.quiet)
	if h.quiet {
		h.gap = c.Number(&r.gap, h.gap)
	} else {
		h.gap = c.Number(&r.gap, h.gap-1) + 1
	}
	if h.gap > uint32(r.rules.TickAt(keepAlive)) || r.tick+rts.Tick(h.gap) < 0 {
		c.Fail(errTick)
		return header{quiet: true}
	}
	r.tick += rts.Tick(h.gap)

	// Most checksums fall due by the tick, so that no damage can put them off.
	due := r.count == 0 || r.tick-r.checked >= r.rules.TickAt(checkInterval)
	if c.Bit(&r.unusual, h.checked && !due || h.roundTrip > 0 || h.settings != r.settings) {
		h.checked, r.steady = c.Bit(&r.early, h.checked && !due), c.Flip(h.steady)
		if c.Bit(&r.newTolerance, h.tolerance != r.tolerance) {
			r.tolerance = int32(c.Uniform(rts.MaxTolerance+1, int(h.tolerance)))
		}
		if c.Flip(h.roundTrip > 0) {
			h.roundTrip = r.codeRoundTrip(h.roundTrip)
		}
	}
	h.settings, h.checked = r.settings, h.checked || due
	return h
}

// codeRoundTrip codes whole milliseconds. The shortest round trip can only fall, and falls by little.
func (r *records) codeRoundTrip(trip time.Duration) time.Duration {
	if ms := uint32(trip.Milliseconds()); r.tripMS == 0 {
		r.tripMS = r.stream.Number(&r.trip, ms)
	} else {
		r.tripMS -= r.stream.Number(&r.fall, r.tripMS-ms)
	}
	return time.Duration(r.tripMS) * time.Millisecond
}

// codeEnding follows the body. held gives what the client now holds.
func (r *records) codeEnding(h header, accounted []promise, held func(rts.Tick, *rts.View)) {
	r.count++
	for _, p := range accounted {
		r.scratch = appendOrder(r.scratch[:0], p.order)
		r.history = crc32.Update(r.history, crc32.IEEETable, r.scratch)
	}
	if !h.checked || r.stream.Err() != nil {
		return
	}
	held(r.tick, &r.held)
	r.scratch = appendWords(r.scratch[:0], int32(r.tick), int32(len(r.held.Own)))
	for _, units := range [][]rts.Unit{r.held.Own, r.held.Enemies} {
		for i := range units {
			u := &units[i]
			r.scratch = appendWords(r.scratch, int32(u.ID), int32(u.Kind)<<8|int32(u.Owner), u.Pos.X, u.Pos.Y, u.Vel.X, u.Vel.Y)
			for field := range r.rules.Fields {
				r.scratch = appendWords(r.scratch, u.Fields.Get(field))
			}
		}
	}
	// A difference that lasts must not hide behind the same 16 bits each time, as it could
	// in a checksum that is linear. The product mixes them.
	sum := int(crc32.Update(r.history, crc32.IEEETable, r.scratch) * 0x9E3779B1 >> 16)
	if r.stream.Uniform(1<<16, sum) != sum {
		r.stream.Fail(errChecksum)
	}
	r.checked = r.tick
}

// remember adds a whole record to the history.
func (r *records) remember(record []byte) {
	r.history = crc32.Update(r.history, crc32.IEEETable, record)
}

func appendWords(dst []byte, words ...int32) []byte {
	for _, word := range words {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(word))
	}
	return dst
}

func appendOrder(dst []byte, o rts.Order) []byte {
	place := o.Place()
	dst = appendWords(dst, int32(o.Type), int32(o.Aim), int32(o.Target), place.X, place.Y, int32(len(o.Units)))
	for _, id := range o.Units {
		dst = appendWords(dst, int32(id))
	}
	return dst
}
