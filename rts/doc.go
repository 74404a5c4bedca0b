// Package rts is the vocabulary that a real-time-strategy game shares with its
// netcode.
//
// A server owns the world. On every [Tick] it makes a [View] for each player:
// all that the player is entitled to know, and nothing else. A [Protocol]
// carries Views down to the player's client, and [Order] values back up.
//
// A protocol does no I/O and reads no clock. Time and bytes are arguments, and
// packets leave through a [Sender]. The same code therefore runs on sockets
// (package transport), in virtual time (package virtual) and over a log.
//
// All arithmetic is on integers, so every machine computes the same world.
package rts
