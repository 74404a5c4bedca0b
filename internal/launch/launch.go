// Package launch runs a user's shell command so that it has none of the tool's
// privileges, and so that nothing that it spawns outlives it.
//
// The command runs under a small init, this program again, in a PID namespace
// of its own. When that init ends, the kernel ends every process under it.
package launch

// Argument is the first argument with which rtsmeasure runs itself as the init.
const Argument = "__launch"

// Kind is what the end of a command's shell means.
type Kind string

const (
	// Task ends with its shell.
	Task Kind = "task"
	// Service may put itself in the background: if its shell succeeds, it goes
	// on for as long as any of its processes does.
	Service Kind = "service"
)

// failedToLaunch is the status that env and chroot give for their own failure.
const failedToLaunch = 125
