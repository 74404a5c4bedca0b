// Package play serves the page on which a person plays a live match.
//
// The tool may be root, so the server does very little. It listens on loopback,
// answers only requests that name its own host and come from its own origin, and
// keeps everything under a random path:
//
//	GET  /TOKEN/         the page, with style.css and script.js
//	GET  /TOKEN/events   server-sent events; ?watch=PROTOCOL adds that one's frames
//	POST /TOKEN/order    {"player": 0, "units": [3, 4], "to": {"x": 10, "y": 12}}, and optionally
//	                     "do": "attack-move", or "attack" for the enemy nearest to the tile
//	POST /TOKEN/cut      {"cut": true} drops everything on the links, until {"cut": false}
//	POST /TOKEN/stop     ends the match
//
// The parent process keeps one list of clicks. It adds the person's, and the script's
// until that side is taken over, each 10 ms before it is due, and sends them to the
// client processes over pipes. Each client gives them to its protocol at that time after
// its own tick 0; one that a busy machine holds up clicks late, but in the same sequence.
// The testbeds tick 2 ms apart, starting with the one shown first. Frames are asked for
// over the same pipes, only from a testbed that is being watched.
package play

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/rtsmeasure/rtsmeasure/reports/page"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/combat"
	"github.com/rtsmeasure/rtsmeasure/rts/grid"
)

const (
	// maxOrderBytes holds an order for every unit that a match may have.
	maxOrderBytes = 1<<10 + 8*rts.MaxUnits
	// requestTimeout is how long a browser may take over a request or an event.
	requestTimeout = 5 * time.Second
	// shutdownTimeout is how long the tabs have to take the outcome.
	shutdownTimeout = time.Second
)

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

//go:embed page
var files embed.FS

// Listen binds a port on loopback, or any free one if port is 0.
func Listen(port uint16) (*net.TCPListener, error) {
	listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port)))
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("port %d is in use: choose another --port, or leave it out for any free one", port)
	case errors.Is(err, syscall.EACCES):
		return nil, fmt.Errorf("port %d needs root: choose a --port from 1024 up, or leave it out for any free one", port)
	}
	return listener, err
}

// Server is the page of one match.
type Server struct {
	match *Match
	// first is the protocol that the page shows when it is opened.
	first string
	host  string
	token string
	http  http.Server

	opened     chan struct{}
	markOpened func()
	// over is closed once outcome is set.
	over    chan struct{}
	outcome Outcome
	tabs    tabs
}

// Outcome is what the page shows when the match is over.
type Outcome struct {
	// Table is the comparison, as the terminal has it.
	Table string `json:"table"`
	// Directory holds the results, and Command measures the recording.
	Directory string `json:"directory"`
	Command   string `json:"command"`
	Error     string `json:"error"`
}

// Serve serves a match's page until Close.
func Serve(listener net.Listener, match *Match, first string) *Server {
	s := &Server{match: match, first: first, host: listener.Addr().String(), token: rand.Text(), opened: make(chan struct{}), over: make(chan struct{})}
	s.markOpened = sync.OnceFunc(func() { close(s.opened) })

	routes := http.NewServeMux()
	routes.Handle("GET /{$}", asset("text/html", "", "page/index.html"))
	routes.Handle("GET /style.css", asset("text/css", string(page.Style()), "page/play.css"))
	routes.Handle("GET /script.js", asset("text/javascript", string(page.Renderer()), "page/play.js"))
	routes.HandleFunc("GET /events", s.stream)
	routes.HandleFunc("POST /order", s.command(give))
	routes.HandleFunc("POST /cut", s.command(cut))
	routes.HandleFunc("POST /stop", func(w http.ResponseWriter, _ *http.Request) {
		s.match.Stop()
		w.WriteHeader(http.StatusNoContent)
	})
	s.http = http.Server{
		Handler: s.guard(routes), ReadTimeout: requestTimeout, WriteTimeout: requestTimeout, IdleTimeout: time.Minute,
		MaxHeaderBytes: 64 << 10, ErrorLog: log.New(io.Discard, "", 0),
	}
	go func() { _ = s.http.Serve(listener) }() // It ends with Close; a match goes on without its page.
	return s
}

// URL returns the page's address. Whoever has it can give orders.
func (s *Server) URL() string { return "http://" + s.host + "/" + s.token + "/" }

// Opened is closed when a tab first shows the page.
func (s *Server) Opened() <-chan struct{} { return s.opened }

// Close sends the open tabs the outcome, and stops serving.
func (s *Server) Close(outcome Outcome) {
	s.outcome = outcome
	close(s.over)
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		s.http.Close()
	}
}

// guard admits the page's own requests, and takes the token off their paths.
func (s *Server) guard(next http.Handler) http.Handler {
	_, port, _ := net.SplitHostPort(s.host)
	next = http.StripPrefix("/"+s.token, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		// With no-referrer, a browser may call the page's own origin "null".
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		r.Body = http.MaxBytesReader(w, r.Body, maxOrderBytes)

		host := r.Host
		if !strings.Contains(host, ":") {
			host += ":80"
		}
		origin := r.Header.Get("Origin")
		token, _, slashed := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		case host != s.host && host != "localhost:"+port:
			http.Error(w, "This page is served only as "+s.host+" and localhost:"+port+".", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "Other sites may not use this page.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
			http.Error(w, "Open the whole address that 'rtsmeasure play' printed. Each match has a new one.", http.StatusForbidden)
		case !slashed:
			http.Redirect(w, r, "/"+s.token+"/", http.StatusFound)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// asset serves what the page shares with the reports, and then a file of its own.
func asset(mediaType, shared, name string) http.HandlerFunc {
	own, err := files.ReadFile(name)
	if err != nil {
		panic(err) // embedded at compile time
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
		_, _ = w.Write(append([]byte(shared), own...)) // fails only if the tab has gone
	}
}

// command answers a request that does something to the match.
func (s *Server) command(do func(*Match, []byte) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = do(s.match, body)
		}
		_, tooLong := errors.AsType[*http.MaxBytesError](err)
		switch {
		case err == nil:
			w.WriteHeader(http.StatusNoContent)
		case tooLong:
			http.Error(w, fmt.Sprintf("the request is longer than the limit of %d bytes", maxOrderBytes), http.StatusRequestEntityTooLarge)
		case errors.Is(err, ErrNotPlaying):
			http.Error(w, err.Error(), http.StatusConflict)
		default:
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	}
}

func cut(match *Match, body []byte) error {
	var request struct{ Cut *bool }
	if json.Unmarshal(body, &request) != nil || request.Cut == nil {
		return errors.New(`the request must be {"cut": true} or {"cut": false}`)
	}
	return match.Cut(*request.Cut)
}

func give(match *Match, body []byte) error {
	var order struct {
		Player *rts.Player
		Units  []rts.UnitID
		To     struct{ X, Y *int16 }
		Do     string
	}
	if err := json.Unmarshal(body, &order); err != nil {
		return fmt.Errorf("the order cannot be read: %w", err)
	}
	if order.Player == nil || order.To.X == nil || order.To.Y == nil {
		return errors.New("an order needs a player, units, and the x and y of a tile")
	}
	click := rts.Click{Order: rts.Order{Units: order.Units, To: grid.Tile{X: *order.To.X, Y: *order.To.Y}}}
	switch order.Do {
	case "", combat.OrderNames[combat.Move]:
	case combat.OrderNames[combat.AttackMove]:
		click.Order.Type = combat.AttackMove
	case combat.OrderNames[combat.Attack]:
		// Each protocol numbers enemies its own way, so each client finds the target by its place.
		click.Order.Type, click.Order.Aim, click.Target = combat.Attack, rts.AtEnemy, rts.NearestToPlace
	default:
		return errors.New("an order is to move, attack or attack-move")
	}
	for i, id := range order.Units {
		// A protocol with stable IDs shows the match's, and a script counts a player's units from 0.
		if first := combat.FirstID(*order.Player); id >= first && match.script.match.Rules.Game == rts.CombatGame {
			order.Units[i] = id - first
		}
	}
	return match.Order(*order.Player, click)
}
