package play

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/rtsmeasure/rtsmeasure/results"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/catalogue"
)

const (
	statusInterval = 250 * time.Millisecond
	// maxTabs leaves connections for orders, since a browser opens only six to a
	// host.
	maxTabs = 4
)

// frameInterval slows the frames of a large match, so that drawing leaves the
// machine to the testbeds.
func frameInterval(units int) time.Duration {
	const smallMatch, perUnit = 100, 15 * time.Microsecond
	if units <= smallMatch {
		return time.Second / 60
	}
	return max(time.Second/40, time.Duration(units)*perUnit)
}

// introduction is what stays the same through a match.
type introduction struct {
	Title     string        `json:"title"`
	Link      string        `json:"link"`
	Board     results.Board `json:"board"`
	Protocols []protocol    `json:"protocols"`
	First     string        `json:"first"`
}

type protocol struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

func (s *Server) introduce() introduction {
	plan := s.match.Plan()
	profile := plan.Profiles[0]
	intro := introduction{Title: s.match.Title + " on " + profile.Name, Link: profile.String(), Board: s.match.Board, First: s.first}
	for _, name := range plan.Protocols {
		entry, _ := catalogue.Find(name) // The plan was made from the catalogue.
		intro.Protocols = append(intro.Protocols, protocol{name, entry.Summary})
	}
	return intro
}

// stream sends one tab its events: "match" first, then "status" and "frame", and
// last "outcome" or "replaced". Each is made when the one before has been
// written, so a slow tab misses frames and holds up nothing else.
func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	watched := r.URL.Query().Get("watch")
	if watched != "" && !slices.Contains(s.match.Plan().Protocols, watched) {
		http.Error(w, "that protocol is not in this match", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	control := http.NewResponseController(w)
	// The deadline for reading the request would otherwise end the stream.
	failure := control.SetReadDeadline(time.Time{})
	send := func(event string, value any) {
		data, err := json.Marshal(value)
		if failure == nil {
			failure = err
		}
		if failure == nil {
			_ = control.SetWriteDeadline(time.Now().Add(requestTimeout)) // If these fail, so does Flush.
			_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event, data)
			failure = control.Flush()
		}
	}
	replaced := s.tabs.open(r.URL.Query().Get("tab"))
	defer s.tabs.close(replaced)

	statuses := time.NewTicker(statusInterval)
	defer statuses.Stop()
	var frames <-chan time.Time
	if watched != "" {
		s.markOpened()
		ticker := time.NewTicker(frameInterval(s.match.Units()))
		defer ticker.Stop()
		frames = ticker.C
	}
	send("match", s.introduce())
	send("status", s.match.Status())
	for failure == nil {
		select {
		case <-frames:
			if frame, ok := s.match.Draw(watched); ok {
				send("frame", frame)
			}
		case <-statuses.C:
			send("status", s.match.Status())
		case <-s.over:
			send("status", s.match.Status())
			send("outcome", s.outcome)
			return
		case <-replaced:
			send("replaced", nil)
			return
		case <-r.Context().Done():
			return
		}
	}
}

// tabs are the open streams, oldest first.
type tabs struct {
	mu      sync.Mutex
	streams []tabStream
}

type tabStream struct {
	tab      string
	replaced chan struct{}
}

// open returns a channel that is closed when a newer stream has taken its place. A
// tab's earlier stream makes way first: the server may not yet have seen it close.
func (t *tabs) open(tab string) chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.streams, func(s tabStream) bool { return tab != "" && s.tab == tab })
	if i >= 0 || len(t.streams) == maxTabs {
		i = max(i, 0)
		close(t.streams[i].replaced)
		t.streams = slices.Delete(t.streams, i, i+1)
	}
	replaced := make(chan struct{})
	t.streams = append(t.streams, tabStream{tab, replaced})
	return replaced
}

func (t *tabs) close(replaced chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.streams = slices.DeleteFunc(t.streams, func(s tabStream) bool { return s.replaced == replaced })
}
