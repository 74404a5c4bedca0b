package veil

import (
	"slices"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/delta"
)

// BenchmarkLoss compares ways of meeting loss, over the bandwidth suite.
func BenchmarkLoss(b *testing.B) {
	with := func(change func(*strategies)) rts.Protocol {
		s := chosen
		change(&s)
		return newProtocol(newWalker, s)
	}
	repeating := func(bytes int) rts.Protocol { return with(func(s *strategies) { s.down.RepeatBytes = bytes }) }
	harsh := namedLink{"harsh", lossy.Link}
	harsh.Loss = 0.1
	for _, link := range []namedLink{lossy, harsh} {
		for _, candidate := range []struct {
			name     string
			protocol rts.Protocol
		}{
			{"delta", delta.Protocol()},
			{"chosen", Protocol()},
			{"resend-only", repeating(0)},
			{"repeat-any-size", repeating(rts.MaxDatagram)},
			{"parity-of-2", withParity(repeating(0), 2)},
			{"echo-down", with(func(s *strategies) { s.down.Echo = true })},
			{"acknowledge-orders", with(func(s *strategies) { s.up.Echo = false })},
		} {
			b.Run(link.name+"/"+candidate.name, func(b *testing.B) {
				var s standing
				for b.Loop() {
					s = playSuite(b, candidate.protocol, link.Link)
				}
				s.report(b)
			})
		}
	}
}

// withParity follows each group of small datagrams down with their XOR, which
// rides on the next one. A datagram becomes its number, its length, itself and any
// parity: two bytes more than parity built into the frames would need.
func withParity(inner rts.Protocol, group int) rts.Protocol {
	outer := inner
	outer.NewServer = func(cfg rts.Config, port rts.ServerPort) rts.Server {
		return inner.NewServer(cfg, &paritySender{ServerPort: port, group: group})
	}
	outer.NewClient = func(cfg rts.Config, port rts.ClientPort) rts.Client {
		client := inner.NewClient(cfg, port)
		return &parityReceiver{Client: client, Exact: client.(rts.Exact), group: group}
	}
	return outer
}

// parityMark is a pair of bits that no frame starts with.
const parityMark = 0b1001_0000

type paritySender struct {
	rts.ServerPort
	group, count int
	parity       []byte
}

func (p *paritySender) Send(ch rts.Channel, data []byte) {
	if len(data) > 255 {
		p.ServerPort.Send(ch, data)
		return
	}
	datagram := append([]byte{markOf(p.count), byte(len(data))}, data...)
	own := len(datagram)
	if p.count%p.group == 0 {
		datagram, p.parity = append(datagram, p.parity...), nil
	}
	p.parity = xor(p.parity, datagram[1:own])
	p.count++
	p.ServerPort.Send(ch, datagram)
}

func markOf(number int) byte { return parityMark | byte(number&15) | byte(number&48)<<1 }

func xor(into, data []byte) []byte {
	for i, b := range data {
		if i == len(into) {
			into = append(into, 0)
		}
		into[i] ^= b
	}
	return into
}

type parityReceiver struct {
	rts.Client
	rts.Exact
	group int
	got   [][]byte // by number, with the length first
}

func (p *parityReceiver) Receive(now time.Duration, ch rts.Channel, data []byte) error {
	if data[0]&parityMark != parityMark {
		return p.Client.Receive(now, ch, data)
	}
	for markOf(len(p.got)) != data[0] {
		p.got = append(p.got, nil)
	}
	own, parity := slices.Clone(data[1:2+int(data[1])]), slices.Clone(data[2+int(data[1]):])
	if len(parity) > 0 {
		lost := 0
		for _, earlier := range p.got[len(p.got)-p.group:] {
			if parity = xor(parity, earlier); earlier == nil {
				lost++
			}
		}
		if lost == 1 {
			if err := p.Client.Receive(now, ch, parity[1:1+int(parity[0])]); err != nil {
				return err
			}
		}
	}
	p.got = append(p.got, own)
	return p.Client.Receive(now, ch, own[1:])
}
