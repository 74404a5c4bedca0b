package exec

import (
	"net/netip"
	"slices"
	"time"

	"github.com/rtsmeasure/rtsmeasure/capture"
	"github.com/rtsmeasure/rtsmeasure/netns/link"
)

// presence finds when each client took part in a match. A program may take a second
// to start, and a rate that counted that second would fall when a build starts slower.
type presence struct {
	profile *link.Profile
	addrs   []netip.Addr
	// first and last are the times of each client's frames, to it or from it.
	first, last []time.Time
}

func newPresence(profile *link.Profile, clients []netip.Addr) *presence {
	return &presence{profile, clients, make([]time.Time, len(clients)), make([]time.Time, len(clients))}
}

// see takes the match's next frame.
func (s *presence) see(p *capture.Packet) {
	sender := slices.Index(s.addrs, p.Src.Addr())
	client := max(sender, slices.Index(s.addrs, p.Dst.Addr()))
	if client < 0 {
		return
	}
	s.last[client] = p.Time
	if !s.first[client].IsZero() {
		return
	}
	s.first[client] = p.Time
	if client == sender {
		// The capture is at the server, so the frame was sent earlier.
		_, up := s.profile.ForClient(client)
		transit := up.Delay
		if up.Rate > 0 {
			transit += up.Rate.TimeToSend(p.Length)
		}
		s.first[client] = p.Time.Add(-transit)
	}
}

// meanAbsence is how long a client was out of the match, on average: before its first
// frame, and once it had exited and its frames had stopped.
func (s *presence) meanAbsence(t matchTimes) time.Duration {
	var total time.Duration
	for i, first := range s.first {
		if !first.IsZero() {
			total += max(first.Sub(t.Start), 0) + max(t.clientsEnded.Sub(latest(t.clientEnded[i], s.last[i])), 0)
		}
	}
	return total / time.Duration(len(s.first))
}
