package results

// ReplayScale is how many steps of a replay's positions make a tile.
const ReplayScale = 32

// Replay is a sample of one match as the server and each client saw it. The
// first repeat of each cell has one, stored as gzipped JSON.
type Replay struct {
	Board
	// Every frame holds only the units whose owner's ID is a multiple of this.
	UnitStride int     `json:"unit_stride"`
	Frames     []Frame `json:"frames"`
}

// Board is what stays the same through a match.
type Board struct {
	Width  int `json:"width"`
	Height int `json:"height"`
	// Blocked has a bit for each tile, by rows, lowest bit first.
	Blocked []byte `json:"blocked"`
	// Sight is each kind's radius in tiles.
	Sight []float64 `json:"sight"`
}

// Frame is one instant. Arrays of two are red and blue.
type Frame struct {
	At      float64        `json:"at"` // seconds after tick 0
	World   [2]Dots        `json:"world"`
	Clients [2]ClientFrame `json:"clients"`
	// Down and Up are the match's wire bytes so far.
	Down uint64 `json:"down"`
	Up   uint64 `json:"up"`
}

// ClientFrame is what one client holds.
type ClientFrame struct {
	Own     Dots `json:"own"`
	Enemies Dots `json:"enemies"`
	// Hidden are the enemies that it knows of but does not draw: what a maphack
	// would add.
	Hidden Dots `json:"hidden,omitempty"`
}

// Dots are units, as four numbers each: ID, kind, x and y.
type Dots []int32
