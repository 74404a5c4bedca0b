//go:build !linux

package capture

import (
	"errors"
	"io"
)

var errNeedsLinux = errors.New("live capture needs Linux")

// Live is a running capture. It needs Linux.
type Live struct{}

// Start fails: live capture needs Linux.
func Start(LiveOptions, io.Writer) (*Live, error) { return nil, errNeedsLinux }

// Stop fails: live capture needs Linux.
func (*Live) Stop(func() (Totals, error)) (Totals, error) { return Totals{}, errNeedsLinux }

// Close fails: live capture needs Linux.
func (*Live) Close() error { return errNeedsLinux }
