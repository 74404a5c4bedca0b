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

// FuzzControl gives control datagrams the checksum that FuzzPackets cannot guess. Bit n of
// schedule sends one on tick n/2: the first to the server, or the second to the client.
// Afterwards the client must hold the server's view again, or say why not.
func FuzzControl(f *testing.F) {
	rules := openGround(f)
	rules.TickRate = 10
	cfg := configFor(&rules)
	cfg.Timeout = 5 * time.Second
	for kind := hello; kind <= closed; kind++ {
		datagram := control{kind: kind, epoch: 1, rules: newDirect(Protocol(), &rules).client.(*client).rules}.bytes()
		body := datagram[:len(datagram)-crc32.Size]
		f.Add(body, body, uint16(0b0100))
		f.Add(body, body, uint16(0b100010))
	}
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
			if sendForged && isControl(forged) {
				receive(now, to, dir, binary.BigEndian.AppendUint32(slices.Clone(forged), crc32.ChecksumIEEE(forged)))
			}
			for _, packet := range box.packets {
				receive(now, to, dir, packet)
			}
			box.packets = nil
		}
		view := &rts.View{Own: []rts.Unit{{Pos: rts.Centre(tile(1, 0))}}}
		for ; view.Tick < rules.TickAt(2*cfg.Timeout); view.Tick++ {
			now := rules.Time(view.Tick)
			if view.Tick == 10 {
				view.Own[0].Pos = rts.Centre(tile(2, 0))
			}
			d.server.Show(now, view)
			pass(now, d.client, d.server, rts.Up, &d.up, up, schedule&1 != 0)
			pass(now, d.server, d.client, rts.Down, &d.down, down, schedule&2 != 0)
			schedule >>= 2
		}
		var held rts.View
		d.client.(rts.Exact).ViewAt(view.Tick-1, &held)
		if d.client.(rts.Session).Err() == nil && !slices.Equal(held.Own, view.Own) {
			t.Errorf("the client has no error, and holds %v, not %v", held.Own, view.Own)
		}
	})
}
