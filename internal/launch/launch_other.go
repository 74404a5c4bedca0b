//go:build !linux

package launch

import (
	"errors"
	"os/exec"
)

// Command needs Linux.
func Command(Kind, string) *exec.Cmd { return &exec.Cmd{Err: errors.ErrUnsupported} }

// Main needs Linux.
func Main([]string) int { return failedToLaunch }
