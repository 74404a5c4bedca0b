package decode

import (
	"net/netip"
	"testing"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

func TestAProtocolNeedsNoDecoder(t *testing.T) {
	server, client := netip.MustParseAddrPort("10.0.0.1:1"), netip.MustParseAddrPort("10.0.0.2:1")
	terrain, _ := grid.New(2, 2, nil)
	d := New(rts.Protocol{}, Setup{Rules: &rts.Rules{Map: terrain}, Server: server.Addr(), Clients: []netip.Addr{client.Addr()}}, nil)
	_, note := d.Next(&capture.Packet{Decoded: capture.Decoded{Transport: capture.UDP, Src: server, Dst: client, Payload: []byte{1}, PayloadLength: 1}}, nil)
	if note != "" || d.Err() != nil {
		t.Errorf("got %q and %v", note, d.Err())
	}
}
