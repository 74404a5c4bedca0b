package capture

import (
	"cmp"
	"errors"
	"io"
	"net/netip"
	"slices"
	"time"
)

// Analysis is the figures of a whole capture.
type Analysis struct {
	Traffic
	// Start is the first frame's time. Seconds runs from the earliest frame to
	// the latest.
	Start    time.Time `json:"start,omitzero"`
	Seconds  float64   `json:"seconds"`
	Timeline *Timeline `json:"timeline,omitempty"`
	// Complete is false if the file could not be read to its end.
	Complete bool      `json:"complete"`
	Warnings []Warning `json:"warnings"`
	// Flows holds every frame exactly once. The largest comes first.
	Flows []Flow `json:"flows"`
	// Tunnelled counts the frames of UDP tunnels a second time, by the flows
	// inside them.
	Tunnelled []Flow `json:"tunnelled,omitempty"`
}

// Flow is the traffic between two endpoints over one transport: what Wireshark
// calls a conversation. A SYN with a new sequence number begins a new flow, even
// on ports used before. All frames of transport [Other] are one flow, from A to B.
type Flow struct {
	Transport Transport `json:"transport"`
	Part      Part      `json:"part,omitempty"`
	// A sent the flow's first frame.
	A       Endpoint `json:"a,omitzero"`
	B       Endpoint `json:"b,omitzero"`
	Packets uint64   `json:"packets"`
	Bytes   uint64   `json:"bytes"`
	// StartSeconds counts from [Analysis.Start].
	StartSeconds float64 `json:"start_seconds"`
	Seconds      float64 `json:"seconds"`
	AToB         Traffic `json:"a_to_b"`
	BToA         Traffic `json:"b_to_a"`
}

// Part sets apart the frames that Wireshark leaves out of a conversation. They
// make a Flow of their own, so that the ordinary one equals Wireshark's and yet
// no frame is lost.
type Part uint8

// The parts of a conversation.
const (
	Ordinary   Part = iota
	Fragments       // pieces that do not complete their IP datagram
	BadHeaders      // frames whose TCP or UDP header is cut short or impossible
)

// String returns "", "fragments" or "bad-headers".
func (p Part) String() string { return [...]string{"", "fragments", "bad-headers"}[p] }

// MarshalText returns the same name as String.
func (p Part) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// Endpoint is one end of a flow.
type Endpoint struct {
	netip.AddrPort
	HasPort bool
}

// String returns "address:port", or the address alone, or "" for no address.
func (e Endpoint) String() string {
	switch {
	case !e.IsValid():
		return ""
	case e.HasPort:
		return e.AddrPort.String()
	}
	return e.Addr().String()
}

// MarshalText returns the same text as String.
func (e Endpoint) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// AppendText appends the same text as String.
func (e Endpoint) AppendText(b []byte) ([]byte, error) { return append(b, e.String()...), nil }

// Analyze reads a capture to its end. Its memory grows with the number of
// flows, and not with the number of packets.
//
// If reading fails after the file's header, Analyze returns the figures up to
// that point together with the error.
func Analyze(src io.Reader) (*Analysis, error) {
	reader, err := NewReader(src)
	if err != nil {
		return nil, err
	}
	a := analyzer{open: map[flowKey]*flowState{}}
	// Reading, with any unzipping, runs on one core while counting runs on another.
	// Counting never looks at a packet's bytes, which reading has reused by then.
	full, empty := make(chan []Packet, batches), make(chan []Packet, batches)
	for range batches {
		empty <- nil
	}
	go func() {
		defer close(full)
		for err == nil {
			batch, count := <-empty, 0
			if batch == nil {
				batch = make([]Packet, batchPackets)
			}
			for ; count < len(batch); count++ {
				if err = reader.read(&batch[count]); err != nil {
					break
				}
			}
			full <- batch[:count]
		}
	}()
	for batch := range full {
		for i := range batch {
			a.add(&batch[i])
		}
		empty <- batch
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return a.result(reader.Dropped(), err), err
}

const batches, batchPackets = 4, 1024

type analyzer struct {
	open     map[flowKey]*flowState
	flows    []*flowState // in order of appearance, closed ones too
	start    time.Time
	period   period
	total    meter
	timeline timeline
	oddities oddities
}

// flowState indexes its directions by keyOf's sides.
type flowState struct {
	key        flowKey
	firstSide  int
	period     period
	meters     [2]meter
	connection *connection // nil unless TCP
}

func (a *analyzer) add(p *Packet) {
	at := a.sinceStart(p.Time)
	a.oddities.inspect(p, at, a.period)
	a.period.include(at)

	key, side := p.flow()
	f := a.flowOf(key, side)
	if p.HasTCPHeader && f.connection.supersededBy(p, side) {
		f = a.openFlow(key, side)
	}
	split := splitFrame(p, f.connection, side)
	if p.part != Ordinary {
		key.part = p.part
		f = a.flowOf(key, side)
	}
	f.add(side, split, at)
	if p.TunnelSrc.IsValid() {
		key, side = keyOf(UDP, p.TunnelSrc, p.TunnelDst, traitPorts)
		key.part = p.tunnelPart
		a.flowOf(key, side).add(side, split, at)
	}
	a.total.add(split, at)
	a.timeline.add(split.Bytes, at)
}

// sinceStart is untimed for a time that is missing, or a century from the first.
func (a *analyzer) sinceStart(t time.Time) time.Duration {
	const century, year10000 = 100 * 365 * 24 * 3600, 253402300800
	if unix := t.Unix(); unix < 0 || unix >= year10000 {
		return untimed
	}
	if !a.period.timed {
		a.start = t
	}
	seconds := t.Unix() - a.start.Unix()
	if seconds < -century || seconds > century {
		return untimed
	}
	return time.Duration(seconds)*time.Second + time.Duration(t.Nanosecond()-a.start.Nanosecond())
}

func (a *analyzer) flowOf(key flowKey, side int) *flowState {
	if f := a.open[key]; f != nil {
		return f
	}
	return a.openFlow(key, side)
}

func (a *analyzer) openFlow(key flowKey, side int) *flowState {
	f := &flowState{key: key, firstSide: side}
	if key.transport == TCP {
		f.connection = &connection{}
	}
	a.open[key] = f
	a.flows = append(a.flows, f)
	return f
}

func (f *flowState) add(side int, split Split, at time.Duration) {
	f.meters[side].add(split, at)
	f.period.include(at)
}

func (f *flowState) endpoint(side int) Endpoint {
	if f.key.transport == Other {
		return Endpoint{}
	}
	addr := netip.AddrFrom16(f.key.addrs[side])
	if f.key.traits&traitIPv4 != 0 {
		addr = addr.Unmap()
	}
	return Endpoint{netip.AddrPortFrom(addr, f.key.ports[side]), f.key.traits&traitPorts != 0}
}

func (f *flowState) result() Flow {
	a, b := f.firstSide, 1-f.firstSide
	flow := Flow{
		Transport: f.key.transport, Part: f.key.part,
		A: f.endpoint(a), B: f.endpoint(b),
		StartSeconds: f.period.first.Seconds(), Seconds: (f.period.last - f.period.first).Seconds(),
		AToB: f.meters[a].traffic(f.period), BToA: f.meters[b].traffic(f.period),
	}
	flow.Packets, flow.Bytes = flow.AToB.Packets+flow.BToA.Packets, flow.AToB.Bytes+flow.BToA.Bytes
	return flow
}

func (a *analyzer) result(dropped uint64, readErr error) *Analysis {
	analysis := &Analysis{
		Traffic: a.total.traffic(a.period),
		Start:   a.start, Seconds: (a.period.last - a.period.first).Seconds(),
		Timeline: a.timeline.result(),
		Complete: readErr == nil,
		Warnings: a.oddities.warnings(dropped, readErr),
		Flows:    make([]Flow, 0, len(a.flows)),
	}
	a.open = nil
	bytes := func(f *flowState) uint64 { return f.meters[0].split.Bytes + f.meters[1].split.Bytes }
	slices.SortStableFunc(a.flows, func(x, y *flowState) int { return cmp.Compare(bytes(y), bytes(x)) })
	for i, f := range a.flows {
		switch flow := f.result(); {
		case flow.Packets == 0: // all its frames are in another Part
		case f.key.traits&traitInUDPTunnel != 0:
			analysis.Tunnelled = append(analysis.Tunnelled, flow)
		default:
			analysis.Flows = append(analysis.Flows, flow)
		}
		a.flows[i] = nil
	}
	return analysis
}
