package rts

import "strconv"

// MaxPlayers is the most players in a match.
const MaxPlayers = 16

// Player is one side of a match, as an index from 0. Users see [Player.Number].
type Player uint8

// The first two players have names.
const (
	Red Player = iota
	Blue
	// Players is the number of players in a [GridGame].
	Players
)

// Opponent returns the other player of a match that has two.
func (p Player) Opponent() Player { return p ^ 1 }

// Number returns the player's number in files and reports, from 1.
func (p Player) Number() int { return int(p) + 1 }

// Owner returns the value of [Unit.Owner] for the player's units.
func (p Player) Owner() Owner { return Owner(p) + 1 }

func (p Player) String() string {
	switch p {
	case Red:
		return "red"
	case Blue:
		return "blue"
	}
	return "player" + strconv.Itoa(p.Number())
}

// Owner is the number of the player that a unit belongs to, or [Nobody].
type Owner uint8

// Nobody owns animals, wrecks and the like.
const Nobody Owner = 0

// Player returns the player that an owner other than [Nobody] is.
func (o Owner) Player() Player { return Player(o - 1) }

// PlayerSet is a set of players.
type PlayerSet uint16

// Has reports whether a player is in the set.
func (s PlayerSet) Has(p Player) bool { return s>>p&1 == 1 }

// With returns the set with a player added.
func (s PlayerSet) With(p Player) PlayerSet { return s | 1<<p }

// Team names a group of players who share their sight.
type Team uint8
