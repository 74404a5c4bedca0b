package relay

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rtsmeasure/rtsmeasure/internal/priority"
	"github.com/rtsmeasure/rtsmeasure/netns/internal/reexec"
	"github.com/rtsmeasure/rtsmeasure/netns/link"
)

// Config describes one testbed's relayed links.
type Config struct {
	Profile link.Profile `json:"-"`
	Seed    uint64
	Inlets  []Inlet
}

// Inlet is an interface on which frames arrive.
type Inlet struct {
	// Socket comes from Listen.
	Socket int `json:"-"`
	// Up tells whether the frames come from a client.
	Up    bool
	Paths []Path
	// FillChecksums is for frames from a host with checksum offload.
	FillChecksums bool
}

// Path is one direction of one client's link.
type Path struct {
	Client int
	// Destination is the MAC address of the frames that take this path.
	Destination [6]byte
	// Outlet is the index of the interface by which they leave.
	Outlet int
}

// Relay is a handle on one testbed's links in the relay process.
type Relay struct {
	mu      sync.Mutex
	session *os.File
	replies *json.Decoder
}

// A session is an openRequest and then requests, in JSON. Each gets a reply.
type (
	// openRequest leaves out the traces that the relay process has from earlier
	// sessions: decoding a long one would delay the packets of other testbeds.
	openRequest struct {
		Config
		Abridged link.Abridged
	}
	// An empty request asks for the statistics alone.
	request struct {
		Stop       bool
		MatchStart time.Time `json:",omitzero"`
		Cut        *bool     `json:",omitempty"`
	}
	reply struct {
		Stats link.Stats
		Error string
	}
)

// replyTimeout turns a stuck relay process into an error.
const replyTimeout = 30 * time.Second

// Start begins relaying. The sockets stay the caller's, to close after Stop:
// the last close of a packet socket blocks for milliseconds, which the relay
// process cannot spare.
func Start(config Config) (*Relay, error) {
	ours, theirs, err := reexec.SocketPair(unix.SOCK_STREAM | unix.SOCK_NONBLOCK)
	if err != nil {
		return nil, err
	}
	fds := []int{int(theirs.Fd())}
	for _, inlet := range config.Inlets {
		fds = append(fds, inlet.Socket)
	}
	traces, err := process.send(fds)
	theirs.Close()
	r := &Relay{session: ours, replies: json.NewDecoder(ours)}
	if err == nil {
		_, err = r.ask(openRequest{config, traces.Abridge(config.Profile)})
	}
	if err != nil {
		ours.Close()
		return nil, err
	}
	traces.Add(config.Profile)
	return r, nil
}

// Stats returns what the relay has done with every frame that has reached it.
func (r *Relay) Stats() (link.Stats, error) { return r.ask(request{}) }

// StartEvents sets the time from which events and traces count.
func (r *Relay) StartEvents(matchStart time.Time) error {
	_, err := r.ask(request{MatchStart: matchStart})
	return err
}

// Cut begins or ends an outage of every link.
func (r *Relay) Cut(cut bool) error {
	_, err := r.ask(request{Cut: &cut})
	return err
}

// Stop ends the relay and discards what it holds.
func (r *Relay) Stop() {
	_, _ = r.ask(request{Stop: true}) // A relay process that has gone has stopped too.
	r.session.Close()
}

func (r *Relay) ask(message any) (link.Stats, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var answer reply
	err := r.session.SetDeadline(time.Now().Add(replyTimeout))
	if err == nil {
		err = json.NewEncoder(r.session).Encode(message)
	}
	if err == nil {
		err = r.replies.Decode(&answer)
	}
	if err != nil {
		return link.Stats{}, fmt.Errorf("the user-space link's process has ended or is stuck: %w", err)
	}
	if answer.Error != "" {
		return link.Stats{}, fmt.Errorf("user-space link: %s", answer.Error)
	}
	return answer.Stats, nil
}

// child is the relay process, as its parent sees it.
type child struct {
	mu      sync.Mutex
	control *os.File
	traces  *link.TraceSet // those that it has
}

var process child

// send hands over a session's descriptors, and starts the process if there is
// none or it has died. It returns that process's traces.
func (c *child) send(fds []int) (*link.TraceSet, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.control != nil && c.gone() {
		c.control.Close()
		c.control = nil
	}
	if c.control == nil {
		control, err := spawn()
		if err != nil {
			return nil, fmt.Errorf("start the user-space link's process: %w", err)
		}
		c.control, c.traces = control, new(link.TraceSet)
	}
	return c.traces, os.NewSyscallError("sendmsg", unix.Sendmsg(int(c.control.Fd()), []byte{0}, unix.UnixRights(fds...), nil, unix.MSG_NOSIGNAL))
}

func (c *child) gone() bool {
	fds := []unix.PollFd{{Fd: int32(c.control.Fd())}}
	_, _ = unix.Poll(fds, 0)
	return fds[0].Revents&unix.POLLHUP != 0
}

func spawn() (control *os.File, err error) {
	ours, theirs, err := reexec.SocketPair(unix.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd := reexec.Command([]string{os.Args[0], "(user-space link)"}, roleVariable, "1")
	// One processor for the loop, and one so that requests do not wait for it.
	cmd.Env = append(cmd.Env, "GOMAXPROCS=2")
	cmd.Stderr = os.Stderr
	cmd.ExtraFiles = []*os.File{theirs}
	// A session of its own keeps the terminal's Ctrl-C away, and is a separate
	// share of the processor where the kernel groups tasks by session.
	cmd.SysProcAttr = &unix.SysProcAttr{Setsid: true}

	started := make(chan error)
	go func() {
		// The child inherits this thread's priority, and the thread ends here.
		runtime.LockOSThread()
		priority.Raise(0, 100*time.Microsecond, priority.Highest)
		started <- cmd.Start()
	}()
	if err := <-started; err != nil {
		ours.Close()
		return nil, err
	}
	go cmd.Wait() //nolint:errcheck // Each session reports the process's end.
	return ours, nil
}
