package scenarios

import "github.com/rtsmeasure/rtsmeasure/rts"

// Size is how large a match is.
type Size struct {
	Units int `json:"units"` // both players together
	Tiles int `json:"tiles"`
	// Armies are each player's units.
	Armies [rts.Players]int `json:"-"`
}

// Size checks what Resolve does, as quickly, and says how large Build's match would be.
func (s *Scenario) Size(settings Settings) (Size, error) {
	p, err := s.plan(settings, true)
	if err != nil {
		return Size{}, err
	}
	return Size{Units: p.units[rts.Red] + p.units[rts.Blue], Tiles: p.terrain.width * p.terrain.height, Armies: p.units}, nil
}
