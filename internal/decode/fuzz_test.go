package decode

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/catalogue"
	"github.com/rtsmeasure/rtsmeasure/rts/recording"
	"github.com/rtsmeasure/rtsmeasure/rts/virtual"
)

// played is a small match, and its first player's packets.
type played struct {
	protocol rts.Protocol
	rules    *rts.Rules
	packets  []virtual.Packet
}

// playEach has every protocol play the grid game and, if it can, a recording.
func playEach(f *testing.F) (all []played) {
	recorded, err := recording.Load(
		recording.File{Reader: strings.NewReader("tick,id,owner,kind,x,y,health,action\n0,a,1,tank,0,0,9,idle\n0,b,2,gun,3,3,9,idle\n2,a,1,tank,1,0,8,fire\n5,c,2,gun,2,2,1,idle\n")},
		&recording.File{Reader: strings.NewReader("tick,player,type,units,target\n1,1,attack,a,b\n")},
		recording.Format{TickRate: 10, InferFields: true})
	testenv.Must(f, err)
	defer recorded.Close()
	window, err := recorded.Window(0, recorded.Length())
	testenv.Must(f, err)
	terrain, _ := grid.New(4, 4, nil)
	duel := &rts.Setup{
		Rules: rts.Rules{TickRate: 10, Map: terrain, Kinds: []rts.Kind{{Name: "scout", Speed: rts.DefaultSpeed, Sight: rts.DefaultSight}}},
		Units: [rts.MaxPlayers][]rts.Placement{{{}}, {{Tile: grid.Tile{X: 3}}}}, Duration: recorded.Length(),
	}
	duel.Scripts[rts.Red] = []rts.Click{{Order: rts.Order{Units: []rts.UnitID{0}, To: grid.Tile{Y: 3}}}}
	play := func(rules *rts.Rules, options virtual.Options) {
		p := played{protocol: options.Protocol, rules: rules}
		options.Tap = func(_ *virtual.Match, packet virtual.Packet) {
			if packet.Player == rts.Red {
				packet.Data = slices.Clone(packet.Data)
				p.packets = append(p.packets, packet)
			}
		}
		_, err := virtual.Play(options)
		testenv.Must(f, err)
		all = append(all, p)
	}
	for _, entry := range catalogue.All() {
		play(&duel.Rules, virtual.Options{Protocol: entry.Protocol, Setup: duel})
		if entry.Can.AnyGame {
			play(window.Rules(), virtual.Options{Protocol: entry.Protocol, Source: window})
		}
	}
	return all
}

// describe puts packets into words, as a capture's comments and the decode command do.
func describe(protocol rts.Protocol, setup Setup, packets []virtual.Packet) {
	decoder, comment := New(protocol, setup, bytes.NewReader(nil)).decoders[rts.Red], NewComment(setup.Rules)
	for _, p := range packets {
		_ = decoder.Decode(p.Direction, p.Channel, p.Data, func(m rts.Message) {
			comment.Add(m)
			Details(setup.Rules, m)
		})
		comment.Take(Route{rts.Red, p.Direction}, "")
	}
}

// FuzzSetup holds that a match can be decoded without a panic by any setup that loads, although
// it is not the match's own. Nearly any change to a stored setup breaks gob's framing, so the
// input is JSON, which changes the fields before they are stored.
func FuzzSetup(f *testing.F) {
	all := playEach(f)
	for i, p := range all {
		rules := *p.rules
		rules.Map = nil
		text, err := json.Marshal(Setup{Rules: &rules, Clients: make([]netip.Addr, rules.Players())})
		testenv.Must(f, err)
		f.Add(uint8(i), text)
	}
	f.Fuzz(func(t *testing.T, which uint8, text []byte) {
		p := all[int(which)%len(all)]
		var changed, setup Setup
		if json.Unmarshal(text, &changed) != nil || changed.Rules == nil {
			return
		}
		changed.Rules.Map = p.rules.Map
		var file bytes.Buffer
		testenv.Must(t, changed.Write(&file))
		if setup.Read(&file) == nil && p.protocol.Check(setup.Rules, setup.Options.Fidelity) == nil {
			describe(p.protocol, setup, p.packets)
		}
	})
}

// FuzzDescribe holds that whatever a decoder makes of a damaged packet can be put into words.
func FuzzDescribe(f *testing.F) {
	all := playEach(f)
	for i, p := range all {
		for n, packet := range p.packets[:min(len(p.packets), 6)] {
			f.Add(uint8(i), uint8(n), packet.Data)
		}
	}
	f.Fuzz(func(_ *testing.T, which, place uint8, data []byte) {
		p := all[int(which)%len(all)]
		packets := slices.Clone(p.packets)
		packets[int(place)%len(packets)].Data = data
		describe(p.protocol, Setup{Rules: p.rules}, packets)
	})
}
