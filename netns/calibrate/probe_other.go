//go:build !linux

package calibrate

import (
	"context"
	"errors"
)

// Probe needs Linux.
func Probe(context.Context, Endpoint, Endpoint, Traffic, func() bool) (Flow, error) {
	return Flow{}, errors.New("calibration needs Linux")
}
