package veil

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/conformance"
)

func FuzzPackets(f *testing.F) { conformance.Fuzz(f, Protocol()) }

// FuzzDatagrams is far quicker than FuzzPackets, and gives control datagrams the checksum
// that a fuzzer cannot guess. Bit n of schedule sends a datagram on tick n/2: the first to the
// server, or the second to the client. Afterwards the client must hold the server's view
// again, or say why not.
func FuzzDatagrams(f *testing.F) {
	rules := openGround(f)
	rules.TickRate = 10
	cfg := configFor(&rules)
	cfg.Timeout = 5 * time.Second
	for kind := hello; kind <= closed; kind++ {
		datagram := control{kind: kind, epoch: 1, rules: newDirect(Protocol(), &rules).client.(*client).rules}.bytes()
		body := datagram[:len(datagram)-crc32.Size]
		f.Add(body, body, uint16(0b100110))
	}
	view := func(tick rts.Tick) *rts.View {
		return &rts.View{Tick: tick, Own: []rts.Unit{{Pos: rts.Centre(tile(int16(min(tick/3, 4)), 0))}}}
	}
	order := rts.Order{Units: []rts.UnitID{0}, To: tile(9, 0)}
	// The seeds include real packets, each sent just before its turn.
	var last [2][]byte
	seeds := connectDirect(Protocol(), cfg, cfg)
	seeds.tap = func(dir rts.Direction, packet []byte) { last[dir] = packet }
	for tick := range rts.Tick(5) {
		seeds.server.Show(rules.Time(tick), view(tick))
		if tick == 2 {
			seeds.client.Order(rules.Time(tick), order)
		}
		seeds.exchange(f, rules.Time(tick))
		f.Add(last[rts.Up], last[rts.Down], uint16(0b11)<<(2*tick))
	}
	// This record takes a real one's place, and sets the client's tick back so that it misses a checksum.
	f.Add([]byte{0x30}, []byte("\xa2\xa2\x00\x01\x99\xa0\x00\x00\x8c\x8c\x8c\x8c\x8c%\x00\x06"), uint16(193))
	f.Fuzz(func(t *testing.T, up, down []byte, schedule uint16) {
		protocol := Protocol()
		d, decoder := connectDirect(protocol, cfg, cfg), protocol.NewDecoder(cfg)
		receive := func(now time.Duration, to rts.End, dir rts.Direction, packet []byte) {
			_ = to.Receive(now, rts.Datagram, packet)
			_ = decoder.Decode(dir, rts.Datagram, packet, func(rts.Message) {})
		}
		pass := func(now time.Duration, from, to rts.End, dir rts.Direction, box *mailbox, forged []byte, sendForged bool) {
			if from.Deadline() <= now {
				from.Wake(now)
			}
			if isControl(forged) {
				forged = binary.BigEndian.AppendUint32(slices.Clone(forged), crc32.ChecksumIEEE(forged))
			}
			if sendForged && len(forged) <= rts.MaxDatagram {
				receive(now, to, dir, forged)
			}
			for _, packet := range box.packets {
				receive(now, to, dir, packet)
			}
			box.packets = nil
		}
		// Once the view stands still, only the records that keep it alive can show a divergence.
		end := rules.TickAt(2*keepAlive + cfg.Timeout)
		for tick := range end + 1 {
			now := rules.Time(tick)
			d.server.Show(now, view(tick))
			if tick == 2 {
				d.client.Order(now, order)
			}
			pass(now, d.client, d.server, rts.Up, &d.up, up, schedule&1 != 0)
			pass(now, d.server, d.client, rts.Down, &d.down, down, schedule&2 != 0)
			schedule >>= 2
		}
		var held rts.View
		d.client.(rts.Exact).ViewAt(end, &held)
		if d.client.(rts.Session).Err() == nil && !slices.Equal(held.Own, view(end).Own) {
			t.Errorf("the client has no error, and holds %v, not %v", held.Own, view(end).Own)
		}
	})
}
