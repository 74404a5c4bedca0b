package experiment

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/node"
)

// errLate is what waiting for children gives when their time is up.
var errLate = errors.New("no answer")

// crew is the nodes of one run.
type crew struct {
	stderr   *os.File
	children []*child
	reports  chan report
	dismiss  chan struct{}
	watchers sync.WaitGroup
}

type child struct {
	name string
	cmd  *exec.Cmd
	in   *os.File
	// drawn holds an answer to Draw, which may come at any stage.
	drawn chan node.Signal
}

// report is a signal from a child, or the reason that there will be no more.
type report struct {
	from *child
	node.Signal
	err error
}

func newCrew(stderr *os.File) *crew {
	return &crew{stderr: stderr, reports: make(chan report), dismiss: make(chan struct{})}
}

// hire starts this program as a node, with any log as its descriptor 3.
func (c *crew) hire(name string, spec node.Spec, log *os.File, start func(*exec.Cmd) error) (*child, error) {
	cmd := &exec.Cmd{
		// This stays the same program even if its file is replaced meanwhile.
		Path: "/proc/self/exe",
		Args: []string{"rtsmeasure", node.Command, name},
		// A node does one thing at a time, and idle threads would only spin.
		Env:    append(os.Environ(), "GOMAXPROCS=1"),
		Stderr: c.stderr, ExtraFiles: []*os.File{log}, SysProcAttr: apart(spec.Role),
	}
	theirs, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.Stdin = theirs
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = start(cmd)
	}
	if err != nil {
		in.Close()
		return nil, fmt.Errorf("starting the %s: %w", name, err)
	}
	hired := &child{name, cmd, in, make(chan node.Signal, 1)}
	c.children = append(c.children, hired)
	// A large spec fills the pipe, and a child that hangs must not hold us too.
	c.watchers.Go(func() {
		// If this fails the child has ended, and its exit says why.
		_ = spec.Send(in)
		c.watch(hired, out)
	})
	return hired, nil
}

func (c *crew) watch(from *child, out io.Reader) {
	decoder := json.NewDecoder(out)
	for {
		r := report{from: from}
		if decoder.Decode(&r.Signal) != nil {
			r.err = errors.New("exit status 0")
			if err := from.cmd.Wait(); err != nil {
				r.err = err
			}
		}
		if r.Stage == node.Drawn {
			select {
			case from.drawn <- r.Signal:
			default:
			}
			continue
		}
		select {
		case c.reports <- r:
		case <-c.dismiss:
		}
		if r.err != nil {
			return
		}
	}
}

// tell sends a signal to every child.
func (c *crew) tell(s node.Signal) {
	for _, to := range c.children {
		to.tell(s)
	}
}

// tell ends a child that has stopped listening. One that has ended is reported
// by await. It may be called from several goroutines.
func (c *child) tell(s node.Signal) {
	_ = c.in.SetWriteDeadline(time.Now().Add(patience)) // fails only once closed
	if errors.Is(json.NewEncoder(c.in).Encode(s), os.ErrDeadlineExceeded) {
		_ = c.cmd.Process.Kill()
	}
}

// failure says what is wrong with a report, when a stage is expected.
func (r report) failure(stage node.Stage) error {
	switch {
	case r.err != nil:
		return faultf("the %s ended before it was %s: %w", r.from.name, stage, r.err)
	case r.NoSpace:
		return fmt.Errorf("the %s could not write its file: %w", r.from.name, syscall.ENOSPC)
	case r.Stage != stage:
		return faultf("the %s failed: %s", r.from.name, r.Error)
	}
	return nil
}

// await returns each child's signal once all have reached a stage.
func (c *crew) await(ctx context.Context, stage node.Stage, limit time.Duration) (map[*child]node.Signal, error) {
	timeout := time.NewTimer(limit)
	defer timeout.Stop()
	signals := map[*child]node.Signal{}
	for len(signals) < len(c.children) {
		select {
		case r := <-c.reports:
			if err := r.failure(stage); err != nil {
				return nil, err
			}
			signals[r.from] = r.Signal
		case <-timeout.C:
			return nil, c.late(stage, limit, signals)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return signals, nil
}

func (c *crew) late(stage node.Stage, limit time.Duration, heard map[*child]node.Signal) error {
	var names []string
	for _, child := range c.children {
		if _, ok := heard[child]; !ok {
			names = append(names, "the "+child.name)
		}
	}
	return faultf("%w from %s: not %s after %v", errLate, strings.Join(names, " or "), stage, limit.Round(100*time.Millisecond))
}

// close ends every child, and returns when all are gone.
func (c *crew) close() {
	close(c.dismiss)
	for _, child := range c.children {
		// It has either said that its work is written, or is not to finish it.
		_ = child.cmd.Process.Kill()
		child.in.Close()
	}
	c.watchers.Wait()
}
