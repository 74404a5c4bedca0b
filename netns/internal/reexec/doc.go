// Package reexec starts the running program again in another role, which an
// init function takes up before main can run.
package reexec
