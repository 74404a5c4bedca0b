// Package architecture has no code of its own. Its test holds the rules about
// which package may use which.
package architecture
