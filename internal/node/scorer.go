package node

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/netip"
	"runtime"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
)

// Scoring is a scorer's part of a Spec. Its files are in a results directory.
type Scoring struct {
	Dir        string
	RawCapture string
	ServerLog  string
	Trace      string // of an encrypted run
	ClientLogs []string
	Clients    []netip.Addr
	Outages    map[rts.Player]score.Outage
	// Pcap, DecoderSetup and, unless it is empty, Replay are to be written.
	Pcap, DecoderSetup, Replay string
	Notes                      capture.Notes
}

// Scores are a run's figures.
type Scores struct {
	Traffic results.Traffic
	Thesis  *results.Thesis
	Clients []score.Client
	Views   score.Views
	Spent   map[string]float64
	Timing  results.Timing
	// Rejected counts the orders that the game refused.
	Rejected int
}

// scorer reads a run's files, and can do so while the match is still writing them.
type scorer struct {
	*node
	files *Scoring
	dir   *results.Dir
	// complete is closed once the files have stopped growing.
	complete chan struct{}
}

func (n *node) score(ctx context.Context) error {
	// A scorer holds every client at once, so it trades a little time for memory.
	debug.SetGCPercent(50)
	n.tell(Signal{Stage: Loaded})
	dir, err := results.Open(n.spec.Scoring.Dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	s := &scorer{node: n, files: n.spec.Scoring, dir: dir, complete: make(chan struct{})}
	go func() {
		// If the parent is gone, the files are cut off, and reading them fails.
		_, _ = n.await(ctx, Played)
		close(s.complete)
		if _, err := n.await(ctx, MatchesOver); err == nil {
			runtime.SetDefaultGOMAXPROCS()
		}
	}()
	scores, err := s.scores()
	if err == nil {
		n.tell(Signal{Stage: Scored, Scores: scores})
	}
	return err
}

// open opens one of the run's files, until the process ends.
func (s *scorer) open(name string) (io.Reader, error) {
	f, err := s.dir.Open(name)
	return growingFile{f, s.complete}, err
}

func (s *scorer) serverLog() (*ServerLog, error) {
	f, err := s.open(s.files.ServerLog)
	if err != nil {
		return nil, err
	}
	return ReadServerLog(f)
}

func (s *scorer) scores() (*Scores, error) {
	log, err := s.serverLog()
	if err != nil {
		return nil, err
	}
	var recorder *score.ReplayRecorder
	if s.files.Replay != "" {
		recorder = score.NewReplayRecorder(s.source)
	}
	var scores Scores
	// Each pass decodes every packet, and neither needs the other's result.
	var passes errgroup.Group
	passes.Go(func() (err error) {
		scores.Views, err = s.compareViews(log, recorder)
		return err
	})
	passes.Go(func() (err error) {
		scores.Thesis, err = s.annotate()
		return err
	})
	failure := passes.Wait()
	// A log that is cut off would be the cause of any other failure.
	span, err := log.Span()
	if err := cmp.Or(err, failure); err != nil {
		return nil, err
	}
	ledger, err := s.count(span, recorder)
	if err != nil {
		return nil, err
	}
	scores.Traffic, scores.Clients = ledger.Traffic, ledger.Clients
	scores.Timing, scores.Rejected, scores.Spent = log.timing(), log.Rejected, log.spent()
	if recorder != nil {
		err = s.dir.SaveReplay(s.files.Replay, recorder.Finish())
	}
	return &scores, err
}

func (s *scorer) compareViews(log *ServerLog, recorder *score.ReplayRecorder) (score.Views, error) {
	played := score.Played{
		Protocol: s.protocol.Protocol, Source: s.source, Options: s.spec.Options, Outages: s.files.Outages,
		Slots: log.slots, End: func() time.Duration { return log.End.Sub(log.Start) },
	}
	for _, name := range s.files.ClientLogs {
		f, err := s.open(name)
		if err != nil {
			return score.Views{}, err
		}
		played.Logs = append(played.Logs, f)
	}
	return score.CompareViews(played, recorder)
}

// count books the capture's bytes. It needs the match's end, but no decoding, so it is quick.
func (s *scorer) count(span score.Span, recorder *score.ReplayRecorder) (*score.Ledger, error) {
	raw, err := s.open(s.files.RawCapture)
	if err != nil {
		return nil, err
	}
	reader, err := capture.NewReader(raw)
	if err != nil {
		return nil, err
	}
	ledger := score.NewLedger(s.spec.Server, s.files.Clients, span)
	for {
		p, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return ledger, nil
		} else if err != nil {
			return nil, err
		}
		dir, inMatch := ledger.Book(p)
		if inMatch && recorder != nil {
			recorder.Count(p.Time.Sub(span.Start), dir, uint64(p.Length))
		}
	}
}
