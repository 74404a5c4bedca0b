package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/node"
	"github.com/rtsmeasure/rtsmeasure/internal/process"
	"github.com/rtsmeasure/rtsmeasure/internal/schedule"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// errLate is what waiting for nodes gives when their time is up.
var errLate = errors.New("no answer")

// Nodes are the processes of one run: a server and then the clients, or a scorer.
type Nodes struct {
	dir        *results.Dir
	stderrName string
	stderr     *os.File

	group   process.Group
	all     []*Node
	reports chan report
	closing chan struct{}
	readers sync.WaitGroup
}

// Node is the parent's end of the conversation with one process.
type Node struct {
	*process.Process
	// Drawn holds an answer to [node.Draw], which may come at any stage.
	Drawn chan node.Signal

	in *os.File
}

// report is a signal from a node, or the reason that there will be no more.
type report struct {
	from *Node
	node.Signal
	err error
}

// newNodes returns an empty set of nodes, whose standard error goes to one of a run's logs.
func newNodes(r *schedule.Run, stderrSuffix string) (*Nodes, error) {
	name := r.LogFile(stderrSuffix)
	stderr, err := r.Create(name)
	if err != nil {
		return nil, err
	}
	return &Nodes{dir: r.Dir, stderrName: name, stderr: stderr, reports: make(chan report), closing: make(chan struct{})}, nil
}

// close ends the nodes, and returns the error with which their work ended. What they wrote
// to standard error is kept, and the error points to it.
func (ns *Nodes) close(err error) error {
	defer ns.stderr.Close()
	close(ns.closing)
	// Each has either said that its work is written, or is not to finish it.
	ns.group.Stop(0)
	for _, n := range ns.all {
		n.in.Close()
	}
	ns.readers.Wait()

	if info, statErr := ns.stderr.Stat(); statErr == nil && info.Size() == 0 {
		return cmp.Or(ns.dir.Remove(ns.stderrName), err)
	}
	if err != nil {
		return fmt.Errorf("%w (see %s)", err, ns.stderrName)
	}
	return nil
}

// All returns the server and then each player's client.
func (ns *Nodes) All() []*Node { return ns.all }

// start starts this program as a node, with any logs as its descriptors from 3 on.
func (ns *Nodes) start(name string, spec node.Spec, start func(*exec.Cmd) error, logs ...*os.File) error {
	theirIn, in, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirIn.Close()
	out, theirOut, err := os.Pipe()
	if err != nil {
		in.Close()
		return err
	}
	defer theirOut.Close()
	started, err := ns.group.Start("the "+name, &exec.Cmd{
		// This stays the same program even if its file is replaced meanwhile.
		Path: "/proc/self/exe",
		Args: []string{"rtsmeasure", node.Command, name},
		// A node does one thing at a time, and idle threads would only spin.
		Env:   append(os.Environ(), "GOMAXPROCS=1"),
		Stdin: theirIn, Stdout: theirOut, Stderr: ns.stderr, ExtraFiles: logs,
		SysProcAttr: process.Detached(spec.Role != node.Scorer),
	}, start)
	if err != nil {
		in.Close()
		out.Close()
		return err
	}
	n := &Node{Process: started, Drawn: make(chan node.Signal, 1), in: in}
	ns.all = append(ns.all, n)
	// A large spec fills the pipe, and a node that hangs must not hold us too.
	ns.readers.Go(func() {
		defer out.Close()
		// If this fails the node has ended, and its exit says why.
		_ = spec.Send(in)
		ns.read(n, out)
	})
	return nil
}

func (ns *Nodes) read(from *Node, out io.Reader) {
	decoder := json.NewDecoder(out)
	for {
		r := report{from: from}
		if decoder.Decode(&r.Signal) != nil {
			r.err = cmp.Or(from.Wait(), errors.New("exit status 0"))
		}
		if r.Stage == node.Drawn {
			select {
			case from.Drawn <- r.Signal:
			default:
			}
			continue
		}
		select {
		case ns.reports <- r:
		case <-ns.closing:
		}
		if r.err != nil {
			return
		}
	}
}

// Tell sends a signal to every node.
func (ns *Nodes) Tell(s node.Signal) {
	for _, n := range ns.all {
		n.Tell(s)
	}
}

// Tell ends a node that has stopped listening. One that has ended is reported by
// the next wait. It may be called from several goroutines.
func (n *Node) Tell(s node.Signal) {
	_ = n.in.SetWriteDeadline(time.Now().Add(patience)) // fails only once closed
	if errors.Is(json.NewEncoder(n.in).Encode(s), os.ErrDeadlineExceeded) {
		n.Signal(os.Kill)
	}
}

// failure says what is wrong with a report, when a stage is expected.
func (r report) failure(stage node.Stage) error {
	switch {
	case r.err != nil:
		return schedule.Invalidf("%s ended before it was %s: %w", r.from.Name, stage, r.err)
	case r.NoSpace:
		return fmt.Errorf("%s could not write its file: %w", r.from.Name, syscall.ENOSPC)
	case r.Stage != stage:
		return schedule.Invalidf("%s failed: %s", r.from.Name, r.Error)
	}
	return nil
}

// Watch waits for a channel during a live match, in which a node has nothing to
// report but its failure.
func (ns *Nodes) Watch(ctx context.Context, until <-chan struct{}) error {
	select {
	case <-until:
		return nil
	case r := <-ns.reports:
		return r.failure(node.Drained)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// await returns each node's signal once all have reached a stage.
func (ns *Nodes) await(ctx context.Context, stage node.Stage, limit time.Duration) ([]node.Signal, error) {
	timeout := time.NewTimer(limit)
	defer timeout.Stop()
	signals := make([]node.Signal, len(ns.all))
	for range ns.all {
		select {
		case r := <-ns.reports:
			if err := r.failure(stage); err != nil {
				return nil, err
			}
			signals[slices.Index(ns.all, r.from)] = r.Signal
		case <-timeout.C:
			return nil, ns.late(stage, limit, signals)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return signals, nil
}

func (ns *Nodes) late(stage node.Stage, limit time.Duration, heard []node.Signal) error {
	var names []string
	for i, n := range ns.all {
		if heard[i].Stage != stage {
			names = append(names, n.Name)
		}
	}
	return schedule.Invalidf("%w from %s: not %s after %v", errLate, strings.Join(names, " or "), stage, limit.Round(100*time.Millisecond))
}
