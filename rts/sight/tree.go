package sight

import "github.com/rtsmeasure/rtsmeasure/rts"

// leafSize is the most viewers that are asked one by one.
const leafSize = 8

// tree is a k-d tree of a field's viewers. It costs more to build than the field's
// hash, but a search stays short however tightly the viewers pack. A node is split
// only when a search enters it.
type tree struct {
	viewers []viewer // in the order of the nodes; next is a viewer's number in the field
	nodes   []node
}

// node is a box round viewers[from:to].
type node struct {
	low, high rts.Vec
	reach     int64 // the longest of its viewers'
	from, to  int32
	children  int32 // the index of the first of two, or 0 before the node is split
}

func (t *tree) reset(viewers []viewer) {
	t.viewers, t.nodes = t.viewers[:0], t.nodes[:0]
	for i, v := range viewers {
		// The others are out of sight of every position that is searched for, and
		// their distances would overflow.
		if min(v.pos.X, v.pos.Y) >= -rts.MaxSight && max(v.pos.X, v.pos.Y) <= plainLimit+rts.MaxSight {
			t.viewers = append(t.viewers, viewer{v.pos, v.reach, int32(i + 1)})
		}
	}
	t.addNode(0, int32(len(t.viewers)))
}

func (t *tree) addNode(from, to int32) {
	n := node{from: from, to: to}
	if from < to {
		n.low, n.high = t.viewers[from].pos, t.viewers[from].pos
	}
	longest := from
	for i := from; i < to; i++ {
		v := &t.viewers[i]
		n.low = rts.Vec{X: min(n.low.X, v.pos.X), Y: min(n.low.Y, v.pos.Y)}
		n.high = rts.Vec{X: max(n.high.X, v.pos.X), Y: max(n.high.Y, v.pos.Y)}
		if v.reach > n.reach {
			n.reach, longest = v.reach, i
		}
	}
	if n.low == n.high && from < to {
		// Viewers on one spot cannot be split, and one of them sees all that the others do.
		n.from, n.to = longest, longest+1
	}
	t.nodes = append(t.nodes, n)
}

// split gives a node two children, by halving the longer side of its box.
func (t *tree) split(index int32) {
	n := t.nodes[index]
	size, axis := n.high.Sub(n.low), rts.Vec{X: 1}
	if size.Y > size.X {
		axis = rts.Vec{Y: 1}
	}
	middle, cut := (n.low.Dot(axis)+n.high.Dot(axis))>>1, n.from
	for i := n.from; i < n.to; i++ {
		if t.viewers[i].pos.Dot(axis) <= middle {
			t.viewers[i], t.viewers[cut] = t.viewers[cut], t.viewers[i]
			cut++
		}
	}
	t.nodes[index].children = int32(len(t.nodes))
	t.addNode(n.from, cut)
	t.addNode(cut, n.to)
}

// findViewer is [Field.findViewer] below a node. It tries the nearer child first, so
// the viewer that it finds is likely to see the ground round the position too.
func (t *tree) findViewer(index int32, pos rts.Vec) int32 {
	n := &t.nodes[index]
	if n.gap(pos) > n.reach {
		return 0
	}
	if n.to-n.from <= leafSize {
		for i := n.from; i < n.to; i++ {
			if t.viewers[i].sees(pos) {
				return t.viewers[i].next
			}
		}
		return 0
	}
	if n.children == 0 {
		t.split(index)
	}
	near := t.nodes[index].children
	far := near + 1
	if t.nodes[far].gap(pos) < t.nodes[near].gap(pos) {
		near, far = far, near
	}
	if found := t.findViewer(near, pos); found != 0 {
		return found
	}
	return t.findViewer(far, pos)
}

// gap returns the square of a position's distance from the box.
func (n *node) gap(pos rts.Vec) int64 {
	d := rts.Vec{X: max(n.low.X-pos.X, pos.X-n.high.X, 0), Y: max(n.low.Y-pos.Y, pos.Y-n.high.Y, 0)}
	return d.Dot(d)
}
