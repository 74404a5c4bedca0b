package scenarios

import (
	"iter"
	"slices"

	"go.yaml.in/yaml/v3"
)

type form uint8

const (
	plainScalar form = iota
	nullScalar
	mergeKey      // <<
	literalScalar // written under |
	list
	mapping
)

// A node is a YAML value, never an alias. The zero node is a key that was left
// out, and has no other methods than given, len and items.
type node struct{ yaml *yaml.Node }

func (n node) given() bool    { return n.yaml != nil }
func (n node) line() int      { return n.yaml.Line }
func (n node) isScalar() bool { return n.yaml.Kind == yaml.ScalarNode }

// text is empty for a list or a mapping.
func (n node) text() string { return n.yaml.Value }

func (n node) form() form {
	switch {
	case n.yaml.Kind == yaml.SequenceNode:
		return list
	case n.yaml.Kind == yaml.MappingNode:
		return mapping
	case n.yaml.Tag == "!!null":
		return nullScalar
	case n.yaml.Tag == "!!merge":
		return mergeKey
	case n.yaml.Style&yaml.LiteralStyle != 0:
		return literalScalar
	}
	return plainScalar
}

// len counts a list's items, or a mapping's keys and values together.
func (n node) len() int {
	if !n.given() {
		return 0
	}
	return len(n.yaml.Content)
}

func (n node) item(i int) node { return node{n.yaml.Content[i]} }

func (n node) items() iter.Seq[node] {
	return func(yield func(node) bool) {
		for i := range n.len() {
			if !yield(n.item(i)) {
				return
			}
		}
	}
}

// entries returns a mapping's keys and values.
func (n node) entries() iter.Seq2[node, node] {
	return func(yield func(key, value node) bool) {
		for pair := range slices.Chunk(n.yaml.Content[:n.len()/2*2], 2) {
			if !yield(node{pair[0]}, node{pair[1]}) {
				return
			}
		}
	}
}
