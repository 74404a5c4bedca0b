package scenarios

import (
	"encoding/binary"
	"iter"

	"go.yaml.in/yaml/v3"
)

// A tree is a YAML document packed into one string. The library's nodes take
// about 40 times the size of their text, and this about twice. It is read in
// place, so another process can use a copy without parsing anything.
//
// Each value starts with a word that holds its line above its form. Words are
// four bytes, little-endian. After that comes:
//
//	scalar          a byte for the length of its text, and the text
//	list, mapping   a word for the number of values in it, a word for the offset of its end, and the values
//	alias           a word for the offset of the value that it stands for
type tree struct {
	packed string
	// long has, by offset, the whole of each text that packed holds only the
	// start of. No name or formula is that long, so only Parse needs these.
	long map[int]string
}

type form uint32

const (
	plainScalar form = iota
	nullScalar
	mergeKey      // <<
	literalScalar // written under |
	list
	mapping
	alias

	formBits = 3
)

const (
	wordBytes = 4
	// longestPacked is enough of a text to see that it is too long.
	longestPacked = longestFormula + 1
	// maxAliased bounds the values that a file's aliases may stand for.
	maxAliased = 1_000_000
)

// A node is a value in a tree, never an alias. The zero node is a key that was
// left out, and has no other methods than given, len and items.
type node struct {
	tree *tree
	at   int
}

func (n node) given() bool { return n.tree != nil }

func (n node) word(i int) uint32 {
	b := n.tree.packed[n.at+i*wordBytes:][:wordBytes]
	return uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24
}

func (n node) form() form     { return form(n.word(0) & (1<<formBits - 1)) }
func (n node) line() int      { return int(n.word(0) >> formBits) }
func (n node) isScalar() bool { return n.form() < list }

// text is empty for a list or a mapping.
func (n node) text() string {
	if !n.isScalar() {
		return ""
	}
	rest := n.tree.packed[n.at+wordBytes:]
	if rest[0] == longestPacked {
		if whole, kept := n.tree.long[n.at]; kept {
			return whole
		}
	}
	return rest[1:][:rest[0]]
}

// len counts a list's items, or a mapping's keys and values together.
func (n node) len() int {
	if !n.given() || n.isScalar() {
		return 0
	}
	return int(n.word(1))
}

// take returns the value that is written at n, and where the next one is.
func (n node) take() (value, next node) {
	switch n.form() {
	case list, mapping:
		return n, node{n.tree, int(n.word(2))}
	case alias:
		return node{n.tree, int(n.word(1))}, node{n.tree, n.at + 2*wordBytes}
	}
	return n, node{n.tree, n.at + wordBytes + 1 + int(n.tree.packed[n.at+wordBytes])}
}

func (n node) inside() node { return node{n.tree, n.at + 3*wordBytes} }

func (n node) items() iter.Seq[node] {
	return func(yield func(node) bool) {
		var item node
		next := n.inside()
		for range n.len() {
			if item, next = next.take(); !yield(item) {
				return
			}
		}
	}
}

// entries returns a mapping's keys and values.
func (n node) entries() iter.Seq2[node, node] {
	return func(yield func(key, value node) bool) {
		var key, value node
		next := n.inside()
		for range n.len() / 2 {
			key, next = next.take()
			if value, next = next.take(); !yield(key, value) {
				return
			}
		}
	}
}

// A packer makes a tree from the library's nodes.
type packer struct {
	file    string
	packed  []byte
	long    map[int]string
	anchors map[*yaml.Node]anchor // those that are finished
	aliased int
}

type anchor struct{ at, values int }

func pack(file string, root *yaml.Node) (node, error) {
	p := packer{file: file, long: map[int]string{}, anchors: map[*yaml.Node]anchor{}}
	if _, err := p.add(root); err != nil {
		return node{}, err
	}
	return node{tree: &tree{string(p.packed), p.long}}, nil
}

func (p *packer) addWord(word int) {
	p.packed = binary.LittleEndian.AppendUint32(p.packed, uint32(word))
}

// add returns the number of values in n, with aliases followed.
func (p *packer) add(n *yaml.Node) (values int, err error) {
	at, values, form := len(p.packed), 1, formOf(n)
	p.addWord(n.Line<<formBits | int(form))
	switch form {
	case alias:
		target, finished := p.anchors[n.Alias]
		if !finished {
			return 0, errorAt(p.file, n.Line, "the alias *%.40s is inside its own anchor", n.Value)
		}
		if p.aliased += target.values; p.aliased > maxAliased {
			return 0, errorAt(p.file, n.Line, "aliases stand for more than the limit of %d values", maxAliased)
		}
		p.addWord(target.at)
		return target.values, nil
	case list, mapping:
		p.addWord(len(n.Content))
		p.addWord(0)
		for _, child := range n.Content {
			inChild, err := p.add(child)
			if err != nil {
				return 0, err
			}
			values += inChild
		}
		binary.LittleEndian.PutUint32(p.packed[at+2*wordBytes:], uint32(len(p.packed)))
	default:
		text := n.Value
		if len(text) > longestPacked {
			p.long[at], text = text, text[:longestPacked]
		}
		p.packed = append(append(p.packed, byte(len(text))), text...)
	}
	if n.Anchor != "" {
		p.anchors[n] = anchor{at, values}
	}
	return values, nil
}

func formOf(n *yaml.Node) form {
	switch {
	case n.Kind == yaml.AliasNode:
		return alias
	case n.Kind == yaml.SequenceNode:
		return list
	case n.Kind == yaml.MappingNode:
		return mapping
	case n.Tag == "!!null":
		return nullScalar
	case n.Tag == "!!merge":
		return mergeKey
	case n.Style&yaml.LiteralStyle != 0:
		return literalScalar
	}
	return plainScalar
}
