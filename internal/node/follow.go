package node

import (
	"errors"
	"io"
	"time"
)

// followInterval is how often a scorer that has caught up with its match looks for more.
const followInterval = 250 * time.Millisecond

// growingFile reads a file that is still being written. It ends only once complete is closed.
type growingFile struct {
	file     io.Reader
	complete <-chan struct{}
}

func (g growingFile) Read(p []byte) (int, error) {
	for {
		n, err := g.file.Read(p)
		if n > 0 || !errors.Is(err, io.EOF) {
			return n, err
		}
		select {
		case <-g.complete:
			// The last of it may have been written since that read.
			return g.file.Read(p)
		case <-time.After(followInterval):
		}
	}
}
