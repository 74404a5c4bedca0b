package results

import (
	"fmt"
	"maps"
	"slices"
)

// Exec is the scenario of a user's own programs.
const Exec = "exec"

// Name is the scenario with its parameters and map, for people.
func (c Case) Name() string {
	name := c.Scenario
	for _, param := range slices.Sorted(maps.Keys(c.Params)) {
		name += fmt.Sprintf(" %s=%d", param, c.Params[param])
	}
	if c.Map != "" {
		name += " map=" + c.Map
	}
	return name
}

// ID is equal for cases that a user would call the same. Their digest and
// duration are settings, which must then agree before runs can be pooled.
func (c Case) ID() string {
	return fmt.Sprintf("%q %q %d %v", c.Scenario, c.Map, c.TickRate, c.Params)
}
