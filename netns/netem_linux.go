package netns

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/rtsmeasure/rtsmeasure/netns/link"
)

// From linux/pkt_sched.h. The netlink library's own netem type is not used: it
// lacks the Gilbert-Elliott model, and passes times through scheduler ticks.
const (
	tcaNetemLoss      = 5
	tcaNetemRate      = 6
	tcaNetemRate64    = 8
	tcaNetemLatency64 = 10
	tcaNetemJitter64  = 11
	netemLossGE       = 2
)

// inOrderRate, in bytes a second, is too fast to take a nanosecond over a
// frame. netem keeps jittered packets in order only when it has a rate.
const inOrderRate = 1 << 50

// netem is a netem qdisc at the root of a port.
type netem struct {
	port port
	link.Impairment
}

// probeNetem returns ErrNoNetem if the kernel has none. Trying is the only way
// to know, since the kernel loads the module on demand.
var probeNetem = sync.OnceValue(func() error {
	ns, err := newNamespace(func() error { return nil })
	if err != nil {
		return err
	}
	defer ns.close()
	return new(direction).addNetem(port{ns: ns, index: loopbackIndex}, link.Impairment{Delay: time.Millisecond})
})

func (d *direction) addNetem(p port, m link.Impairment) error {
	if m.IsZero() {
		return nil
	}
	request := nl.NewNetlinkRequest(unix.RTM_NEWQDISC, unix.NLM_F_CREATE|unix.NLM_F_EXCL|unix.NLM_F_ACK)
	request.AddData(&nl.TcMsg{Ifindex: int32(p.index), Handle: netlink.MakeHandle(1, 0), Parent: netlink.HANDLE_ROOT})
	request.AddData(nl.NewRtAttr(nl.TCA_KIND, nl.ZeroTerminated("netem")))
	request.AddData(netemOptions(m))
	err := p.ns.do(func() error {
		_, err := request.Execute(unix.NETLINK_ROUTE, 0)
		return err
	})
	// A kernel without any traffic control answers EOPNOTSUPP.
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EOPNOTSUPP) {
		return ErrNoNetem
	} else if err != nil {
		return fmt.Errorf("add netem: %w", err)
	}
	d.netems = append(d.netems, netem{p, m})
	return nil
}

func netemOptions(m link.Impairment) *nl.RtAttr {
	limit := uint32(m.Limit())
	if limit == 0 {
		limit = math.MaxInt32
	}
	// struct tc_netem_qopt: latency, limit, loss, gap, duplicate, jitter.
	options := nl.NewRtAttr(nl.TCA_OPTIONS, words(0, limit, chance(m.Loss), 0, chance(m.Duplicate), 0))
	options.AddRtAttr(tcaNetemLatency64, nl.Uint64Attr(uint64(m.Delay)))
	options.AddRtAttr(tcaNetemJitter64, nl.Uint64Attr(uint64(m.Jitter)))

	bytesPerSecond := uint64(m.Rate+4) / 8
	if m.Rate == 0 && m.Jitter > 0 && !m.Reorder {
		bytesPerSecond = inOrderRate
	}
	if bytesPerSecond > 0 {
		// struct tc_netem_rate: rate, and three overheads. The larger rate counts.
		options.AddRtAttr(tcaNetemRate, words(uint32(min(bytesPerSecond, math.MaxUint32)), 0, 0, 0))
		options.AddRtAttr(tcaNetemRate64, nl.Uint64Attr(bytesPerSecond))
	}
	if b := m.Burst; b.P > 0 {
		// struct tc_netem_gemodel: p, r, h, 1-k.
		options.AddRtAttr(tcaNetemLoss, nil).AddRtAttr(netemLossGE, words(chance(b.P), chance(b.R), chance(b.PassBad), chance(b.LossGood)))
	}
	return options
}

func chance(share float64) uint32 { return uint32(math.Round(share * math.MaxUint32)) }

func words(values ...uint32) (packed []byte) {
	for _, v := range values {
		packed = binary.NativeEndian.AppendUint32(packed, v)
	}
	return packed
}

// netemTotals adds up what the qdiscs can tell. Each has one counter for loss
// and overflow, and none for duplicates.
func netemTotals(netems []netem) (link.Totals, error) {
	var lost, overflowed uint64
	var merged bool
	t := link.Totals{Duplicated: new(uint64(0))}
	for _, n := range netems {
		queue, err := n.counters()
		if err != nil {
			return link.Totals{}, err
		}
		t.Held += uint64(queue.Qlen)
		if n.MeanLoss() > 0 {
			lost += uint64(queue.Drops)
			merged = merged || n.Limit() > 0
		} else {
			overflowed += uint64(queue.Drops)
		}
		if n.Duplicate > 0 {
			t.Duplicated = nil
		}
	}
	if merged {
		t.LostOrOverflowed = new(lost + overflowed)
	} else {
		t.Lost, t.Overflowed = &lost, &overflowed
	}
	return t, nil
}

func (n netem) counters() (*netlink.GnetStatsQueue, error) {
	qdiscs, err := n.port.ns.netlink.QdiscList(n.port.link())
	if err != nil {
		return nil, fmt.Errorf("read netem's counters: %w", err)
	}
	for _, q := range qdiscs {
		if stats := q.Attrs().Statistics; q.Type() == "netem" && stats != nil && stats.Queue != nil {
			return stats.Queue, nil
		}
	}
	return nil, errors.New("netem is no longer on the link")
}
