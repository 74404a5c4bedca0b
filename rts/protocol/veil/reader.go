package veil

import "github.com/rtsmeasure/rtsmeasure/rts"

// reader follows one epoch's records, for a client or a decoder.
type reader struct {
	records
	cfg rts.Config
	own ownPredictor
	// body is nil until the first record.
	body bodyReader
	// waiting are the client's orders that no record has yet accounted for.
	waiting []promise

	// What the last record said.
	opening    opening
	header     header
	settled    []promise
	asPromised int
}

func newReader(cfg rts.Config, own ownPredictor, b *bodyCoder) *reader {
	return &reader{records: newRecords(cfg.Rules, b), cfg: cfg, own: own}
}

// read applies a record. before, if set, is called with its tick before that changes
// anything. After an error the reader is of no use.
func (r *reader) read(record []byte, before func(rts.Tick)) error {
	r.stream.Decode(record)
	r.settled = nil
	if r.body == nil {
		r.opening = r.codeOpening(opening{})
		if r.own == nil || r.opening.learned {
			r.body = newLearner(r.rules, r.bodyCoder, r.opening.tick)
		} else {
			r.body = r.own.newReader(r.cfg, r.bodyCoder, r.opening.tick)
		}
	}
	r.header = r.codeHeader(header{})
	if err := r.stream.Err(); err != nil {
		return err
	}
	if before != nil {
		before(r.tick)
	}
	var accounted int
	accounted, r.asPromised = r.body.read(r.header, r.tick, r.waiting)
	r.settled, r.waiting = r.waiting[:accounted], r.waiting[accounted:]
	r.codeEnding(r.header, r.settled, r.body.held)
	r.remember(record)
	return r.stream.End()
}
