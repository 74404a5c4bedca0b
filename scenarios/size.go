package scenarios

import "github.com/rtsmeasure/rtsmeasure/rts"

// Size is how large a match is.
type Size struct {
	Units int `json:"units"` // both players together
	Tiles int `json:"tiles"`
	// Text is the bytes of YAML, which take many times their size to parse.
	Text int `json:"text_bytes"`
}

// Size is as quick as Resolve, and says how large Build's match would be.
func (s *Scenario) Size(settings Settings) (Size, error) {
	p, err := s.plan(settings)
	if err != nil {
		return Size{}, err
	}
	return Size{Units: p.units[rts.Red] + p.units[rts.Blue], Tiles: p.terrain.width * p.terrain.height, Text: s.textBytes}, nil
}
