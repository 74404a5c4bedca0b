package link

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Profile describes the links between a server and its clients. Each client
// has a link of its own, with its own queue and its own luck.
type Profile struct {
	Name    string `json:"name"`
	Summary string `json:"summary,omitempty"`
	// Down is from the server to a client, Up the reverse.
	Down Impairment `json:"down"`
	Up   Impairment `json:"up"`
	// Overrides gives some clients other links.
	Overrides []Override `json:"clients,omitempty"`
}

// Override is one client's link, in place of the profile's Down and Up.
type Override struct {
	// Client counts from 1, as in profile files.
	Client int        `json:"client"`
	Down   Impairment `json:"down"`
	Up     Impairment `json:"up"`
}

// ForClient returns the link of the client with index i, counted from 0.
func (p Profile) ForClient(i int) (down, up Impairment) {
	for _, o := range p.Overrides {
		if o.Client == i+1 {
			return o.Down, o.Up
		}
	}
	return p.Down, p.Up
}

// Impairments lists every direction that the profile describes.
func (p Profile) Impairments() []Impairment {
	all := []Impairment{p.Down, p.Up}
	for _, o := range p.Overrides {
		all = append(all, o.Down, o.Up)
	}
	return all
}

// MaxDelay is the longest one-way delay, jitter included and queueing not.
func (p Profile) MaxDelay() time.Duration {
	var longest time.Duration
	for _, m := range p.Impairments() {
		longest = max(longest, m.Delay+m.Jitter)
	}
	return longest
}

// HasTrace reports whether any direction follows a trace, which only the
// user-space link can do.
func (p Profile) HasTrace() bool {
	return slices.ContainsFunc(p.Impairments(), func(m Impairment) bool { return m.Trace != nil })
}

// Validate reports the first setting that no link could honour.
func (p Profile) Validate() error { return p.ValidateFor(MaxClients) }

// ValidateFor is Validate for a known number of clients. It also refuses an
// override for a client that will not be there.
func (p Profile) ValidateFor(clients int) error {
	if err := validatePair(p.Down, p.Up); err != nil {
		return err
	}
	seen := map[int]bool{}
	for _, o := range p.Overrides {
		if o.Client < 1 || o.Client > clients {
			return fmt.Errorf("there is a link for client %d, but clients are numbered from 1 to %d", o.Client, clients)
		}
		if seen[o.Client] {
			return fmt.Errorf("client %d has two links", o.Client)
		}
		seen[o.Client] = true
		if err := validatePair(o.Down, o.Up); err != nil {
			return fmt.Errorf("client %d: %w", o.Client, err)
		}
	}
	return nil
}

func validatePair(down, up Impairment) error {
	downErr, upErr := down.Validate(), up.Validate()
	switch {
	case downErr != nil && upErr != nil && downErr.Error() == upErr.Error():
		return downErr
	case downErr != nil:
		return fmt.Errorf("down: %w", downErr)
	case upErr != nil:
		return fmt.Errorf("up: %w", upErr)
	}
	return nil
}

// Equal reports whether two profiles give every client the same link. Names
// and summaries are not compared.
func (p Profile) Equal(other Profile) bool {
	for i := range MaxClients {
		down, up := p.ForClient(i)
		otherDown, otherUp := other.ForClient(i)
		if !down.Equal(otherDown) || !up.Equal(otherUp) {
			return false
		}
	}
	return true
}

// String lists the settings on one line.
func (p Profile) String() string {
	line := describePair(p.Down, p.Up)
	for _, o := range p.Overrides {
		line += fmt.Sprintf("; client %d: %s", o.Client, describePair(o.Down, o.Up))
	}
	return line
}

// describePair names once what both directions share.
func describePair(down, up Impairment) string {
	if down.String() == up.String() {
		return down.String()
	}
	var shared, own []string
	for _, setting := range down.settings() {
		if slices.Contains(up.settings(), setting) {
			shared = append(shared, setting)
		} else {
			own = append(own, setting+" down")
		}
	}
	for _, setting := range up.settings() {
		if !slices.Contains(shared, setting) {
			own = append(own, setting+" up")
		}
	}
	return strings.Join(append(shared, own...), ", ")
}

// Builtin returns the profiles that come with the package.
func Builtin() []Profile {
	const ms = time.Millisecond
	capped := func(name, summary string, delay time.Duration, down, up Rate) Profile {
		return Profile{Name: name, Summary: summary, Down: Impairment{Delay: delay, Rate: down}, Up: Impairment{Delay: delay, Rate: up}}
	}
	symmetric := func(name, summary string, m Impairment) Profile {
		return Profile{Name: name, Summary: summary, Down: m, Up: m}
	}
	return []Profile{
		symmetric("clean", "A perfect wire", Impairment{}),
		capped("fibre", "Fibre to the home, as WebPageTest's FIOS", 2*ms, 20*Mbit, 5*Mbit),
		capped("cable", "Cable broadband, as WebPageTest's Cable", 14*ms, 5*Mbit, 1*Mbit),
		capped("dsl", "A telephone line, as WebPageTest's DSL", 25*ms, 1500*Kbit, 384*Kbit),
		capped("4g", "Good mobile, as Chrome's Fast 4G", 30*ms, 9*Mbit, 1500*Kbit),
		capped("3g", "Slow mobile, as WebPageTest's 3G", 150*ms, 1600*Kbit, 768*Kbit),
		symmetric("lossy", "A poor path with jitter and random loss", Impairment{Delay: 50 * ms, Jitter: 10 * ms, Loss: 0.02}),
		symmetric("bursty", "A path that loses about four packets at a time", Impairment{Delay: 50 * ms, Burst: GilbertElliott{P: 0.01, R: 0.25}}),
		capped("modem", "Dial-up, which Age of Empires was built for", 100*ms, 28800*Bit, 28800*Bit),
	}
}
