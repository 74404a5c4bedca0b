// Package relay is the user-space link: it takes frames from interfaces
// through packet sockets, holds them in link.Queues and sends them on.
//
// All relays share one event loop in one child process, which starts with the
// first relay and ends with its parent. In the parent, packets would wait for
// whatever else its Go runtime was doing: a busy goroutine keeps its processor
// for 10 ms at a time, which is twice the error that spoils a run. The child
// can also be given a scheduling priority of its own.
package relay
