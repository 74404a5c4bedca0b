package testbed

import (
	"errors"
	"fmt"

	"github.com/rtsmeasure/rtsmeasure/internal/plan"
	"github.com/rtsmeasure/rtsmeasure/netns"
	"github.com/rtsmeasure/rtsmeasure/netns/link"
)

// ChooseLinks settles each profile's back end on this machine, and checks that
// testbeds can be built as the plan asks. It is called inside the sandbox.
func ChooseLinks(p *plan.Plan) (err error) {
	for i, profile := range p.Profiles {
		p.Links[i], err = netns.ChooseBackend(p.Links[i], profile)
		if err != nil {
			return err
		}
	}
	if err := try(p, link.Profile{Name: "probe"}, p.Links[0]); err != nil {
		return err
	}
	// The user-space link decodes a trace when it first meets it. Among runs that
	// are under way, that would make their packets late.
	var met link.TraceSet
	for i, profile := range p.Profiles {
		if met.Add(profile) {
			if err := try(p, profile, p.Links[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func try(p *plan.Plan, profile link.Profile, backend link.Backend) error {
	clients := profile.LastClient()
	testbed, err := netns.New(netns.Config{Clients: clients, Backend: backend, Profile: profile, Congestion: p.TCP.Congestion})
	if errors.Is(err, netns.ErrUnknownCongestion) {
		return plan.Errorf("%w", err)
	}
	if err != nil {
		return fmt.Errorf("building a testbed: %w", err)
	}
	return testbed.Close()
}
