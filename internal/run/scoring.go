package run

import (
	"cmp"
	"context"
	"os/exec"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/decode"
	"github.com/rtsmeasure/rtsmeasure/internal/node"
	"github.com/rtsmeasure/rtsmeasure/internal/schedule"
	"github.com/rtsmeasure/rtsmeasure/internal/testbed"
	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/catalogue"
	"github.com/rtsmeasure/rtsmeasure/rts/transport"
)

// Limits on how long a node may be kept from its work, in milliseconds.
const (
	maxPause = 500
	// minClientLate is allowed at the 99th percentile even where a tick is shorter.
	minClientLate = 50
)

// scoringSlowdown bounds scoring, in lengths of the match for each client. It
// replays processes that each kept up with the match, and it gives way to others.
const scoringSlowdown = 10

// scorer is the process that scores a run. In this process, scoring's garbage and long
// computations would disturb other runs.
type scorer struct {
	nodes *Nodes
	files *node.Scoring
	// release gives back its share of the processor.
	release func()
}

// follow starts a run's scorer before its match, so that little is left to do after it.
// It returns nil if the machine has no room for that.
func (rr *Runner) follow(r *schedule.Run, spec node.Spec, hosts testbed.Addresses) (*scorer, error) {
	release, ok := rr.scoring.tryFollow(r.Jobs)
	if !ok {
		return nil, nil
	}
	return startScorer(r, spec, hosts, release)
}

func startScorer(r *schedule.Run, spec node.Spec, hosts testbed.Addresses, release func()) (*scorer, error) {
	spec = spec.As(node.Scorer)
	spec.Scoring = scoringFiles(r, hosts)
	if spec.Transport != transport.Plain {
		spec.Scoring.Trace = r.LogFile(decode.TraceSuffix)
	}
	if spec.Live {
		spec.Match.Setup.Duration = r.Settings.Duration // known only now
	}
	nodes, err := newNodes(r, ".scorer.stderr.log")
	if err != nil {
		release()
		return nil, err
	}
	s := &scorer{nodes: nodes, files: spec.Scoring, release: release}
	if err := nodes.start("scorer", spec, (*exec.Cmd).Start); err != nil {
		return nil, s.close(err)
	}
	nodes.all[0].LowerPriority()
	return s, nil
}

// finish tells the scorer that the match is over, and waits for its figures.
func (s *scorer) finish(ctx context.Context, r *schedule.Run) (*node.Scores, error) {
	if _, err := s.nodes.await(ctx, node.Loaded, 6*loadLimit(r)); err != nil {
		return nil, err
	}
	s.nodes.Tell(node.Signal{Stage: node.Played})
	stop := r.AfterMatches(func() { s.nodes.Tell(node.Signal{Stage: node.MatchesOver}) })
	defer stop()
	signals, err := s.nodes.await(ctx, node.Scored, 6*loadLimit(r)+scoringSlowdown*time.Duration(1+r.Clients)*r.Settings.Duration)
	if err != nil {
		return nil, err
	}
	return signals[0].Scores, nil
}

// close ends the scorer, removes the copy of the capture if it is half written, and returns err.
func (s *scorer) close(err error) error {
	defer s.release()
	return cmp.Or(s.nodes.close(err), s.nodes.dir.Remove(s.files.Pcap+results.PartialSuffix))
}

// Score fills in the record from the run's scorer, and judges the run.
func (rr *Runner) Score(ctx context.Context, r *schedule.Run, played Played) (err error) {
	// The match has been played, so an interrupt no longer drops it.
	ctx = context.WithoutCancel(ctx)
	s := played.scorer
	if s == nil {
		s, err = startScorer(r, played.spec, played.captured.Addresses, rr.scoring.acquire())
		if err != nil {
			return err
		}
	}
	r.Release()
	scores, err := s.finish(ctx, r)
	if err := s.close(err); err != nil {
		return err
	}

	record := &r.Record
	scores.Timing.Jobs = r.Jobs
	record.Seconds, record.Privileges = r.Duration, privileges(r.Protocol)
	record.Pcap, record.Replay = s.files.Pcap, s.files.Replay
	record.Thesis, record.View, record.Spent, record.Timing = scores.Thesis, scores.Views.All, scores.Spent, &scores.Timing
	played.captured.Record(r, scores.Traffic, scores.Clients, r.Settings.Duration)
	for p, view := range scores.Views.Players {
		record.Players[p].View = view
	}
	for i, delays := range played.delays {
		record.Timing.PauseMax = max(record.Timing.PauseMax, delays.Max)
		if i > 0 {
			record.Timing.ClientLateP99 = max(record.Timing.ClientLateP99, delays.P99)
		}
	}
	return cmp.Or(r.Dir.Remove(r.RawCaptureFile()), played.captured.Judge(record), judge(record, played.delays, scores.Rejected))
}

func scoringFiles(r *schedule.Run, hosts testbed.Addresses) *node.Scoring {
	files := &node.Scoring{
		Dir: r.Dir.Path(), RawCapture: r.RawCaptureFile(), ServerLog: r.LogFile(node.ServerLogSuffix),
		Clients: hosts.Clients, Outages: testbed.LongestOutages(r, r.Settings.Duration), Pcap: r.Own(r.PcapFile()),
		Notes:        hosts.Notes(r, func(i int) string { return rts.Player(i).String() }),
		DecoderSetup: r.Own(r.LogFile(decode.SetupSuffix)),
	}
	for p := range hosts.Clients {
		files.ClientLogs = append(files.ClientLogs, r.LogFile(clientLogSuffix(rts.Player(p))))
	}
	if r.Repeat == 1 {
		files.Replay = r.Own(r.LogFile(".replay.json.gz"))
	}
	return files
}

func privileges(protocol string) (names []string) {
	// The plan has been checked against the catalogue.
	entry, _ := catalogue.Find(protocol)
	if entry.Needs.StableIDs {
		names = append(names, results.StableIDs)
	}
	if entry.Needs.AllOrders {
		names = append(names, results.AllOrders)
	}
	return names
}

// judge says why a scored match does not stand for its scenario.
func judge(record *results.Run, delays []node.Delays, rejectedOrders int) error {
	tick := 1000 / float64(record.TickRate)
	if late := record.Timing.TickLateP99; late > tick/2 {
		return schedule.Invalidf("ticks were %.1f ms late at p99, more than half a tick (%.1f ms)", late, tick/2)
	}
	for i, late := range delays {
		name := "the server"
		if i > 0 {
			name = "the " + rts.Player(i-1).String() + " client"
		}
		if late.Max > maxPause {
			return schedule.Invalidf("%s was paused for %.0f ms, more than the limit of %d", name, late.Max, maxPause)
		}
		if limit := max(tick, minClientLate); i > 0 && late.P99 > limit {
			return schedule.Invalidf("%s ran %.1f ms late at p99, more than the limit of %.1f", name, late.P99, limit)
		}
	}
	if rejectedOrders > 0 {
		return schedule.Invalidf("the server refused %d of the script's orders", rejectedOrders)
	}
	return nil
}
