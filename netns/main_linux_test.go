package netns_test

import (
	"os"
	"testing"

	"github.com/rtsmeasure/rtsmeasure/netns/internal/isolatetest"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && roles[os.Args[1]] != nil {
		os.Exit(roles[os.Args[1]]())
	}
	isolatetest.Main(m)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
