package main

import (
	"errors"
	"io"
	"net/netip"
	"path"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/internal/node"
	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
)

// shortestFrame is Ethernet's, without the checksum. A veth sends shorter ones as they are.
const shortestFrame = 60

var serverAddr = netip.MustParseAddr("198.18.0.1")

// padding is in bytes. The capture has every frame down, but only those up that arrived, so
// a frame that was lost on its way up is given their mean.
type padding struct{ down, up float64 }

func paddingOf(dir *results.Dir, r results.Run) (padding, error) {
	span, err := spanOf(dir, r)
	if err != nil {
		return padding{}, err
	}
	f, err := dir.Open(r.Pcap)
	if err != nil {
		return padding{}, err
	}
	defer f.Close()
	reader, err := capture.NewReader(f)
	if err != nil {
		return padding{}, err
	}
	ledger, added := score.NewLedger(serverAddr, nil, span), map[rts.Direction]float64{}
	for {
		p, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return padding{}, err
		}
		direction, inMatch := ledger.Book(p)
		if inMatch {
			added[direction] += float64(max(0, shortestFrame-p.Length))
		}
	}
	if ledger.Traffic.Down != r.Down || ledger.Traffic.Up != r.Up {
		return padding{}, errors.New("the capture does not add up to the run's figures")
	}
	if r.UpSent != nil && r.Up.Packets > 0 {
		added[rts.Up] *= float64(r.UpSent.Packets) / float64(r.Up.Packets)
	}
	return padding{added[rts.Down], added[rts.Up]}, nil
}

func spanOf(dir *results.Dir, r results.Run) (score.Span, error) {
	folder, name := path.Split(strings.TrimSuffix(r.Pcap, path.Ext(r.Pcap)))
	f, err := dir.Open(path.Join(folder, results.LogsFolder, name+node.ServerLogSuffix))
	if err != nil {
		return score.Span{}, err
	}
	defer f.Close()
	log, err := node.ReadServerLog(f)
	if err != nil {
		return score.Span{}, err
	}
	return log.Span()
}
