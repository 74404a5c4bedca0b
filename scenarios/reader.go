package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// A reader takes values from a file's YAML nodes. It keeps its first error and
// from then on returns harmless values, so that callers check once, at the end.
// A nil node is a key that was left out.
type reader struct {
	file   string
	params map[string]int
	used   map[string]bool // the parameters that a formula has named
	err    error
}

func newReader(file string, params map[string]int) *reader {
	return &reader{file: file, params: params, used: map[string]bool{}}
}

func errorAt(file string, line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", file, line, fmt.Sprintf(format, args...))
}

func (r *reader) fail(at *yaml.Node, format string, args ...any) {
	if r.err == nil {
		r.err = errorAt(r.file, at.Line, format, args...)
	}
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

type pair struct{ key, value *yaml.Node }

// pairs returns a mapping's entries, then those that it merges with << and does
// not override.
func (r *reader) pairs(n *yaml.Node, what string) []pair {
	if n == nil || r.err != nil {
		return nil
	}
	if n.Kind != yaml.MappingNode {
		r.fail(n, "expected %s as keys with values, found %s", what, describe(n))
		return nil
	}
	var own, merged []pair
	seen := map[string]bool{}
	isNew := func(key *yaml.Node) bool {
		name := strings.ToLower(r.name(key))
		known := seen[name]
		seen[name] = true
		return !known
	}
	for i := 0; i < len(n.Content) && r.err == nil; i += 2 {
		switch key, value := n.Content[i], n.Content[i+1]; {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			for _, item := range value.Content {
				merged = append(merged, r.pairs(item, what)...)
			}
		case key.Tag == "!!merge":
			merged = append(merged, r.pairs(value, what)...)
		case isNew(key):
			own = append(own, pair{key, value})
		default:
			r.fail(key, "%q is given twice", key.Value)
		}
	}
	return append(own, slices.DeleteFunc(merged, func(p pair) bool { return !isNew(p.key) })...)
}

// A section is a mapping whose keys are fixed by the format.
type section struct {
	node  *yaml.Node
	what  string
	pairs []pair
}

func (r *reader) section(n *yaml.Node, what string, keys ...string) section {
	s := section{n, what, r.pairs(n, what)}
	for _, p := range s.pairs {
		if !slices.Contains(keys, strings.ToLower(p.key.Value)) {
			r.fail(p.key, "unknown key %q in %s; the keys are %s", p.key.Value, what, strings.Join(keys, ", "))
		}
	}
	return s
}

// get returns a key's value, or nil if it has none.
func (s section) get(key string) *yaml.Node {
	for _, p := range s.pairs {
		if strings.EqualFold(p.key.Value, key) && !isNull(p.value) {
			return p.value
		}
	}
	return nil
}

func (r *reader) need(s section, key string) *yaml.Node {
	r.needOne(s, key)
	return s.get(key)
}

// needOne returns which of the keys is given, and fails unless exactly one is.
func (r *reader) needOne(s section, keys ...string) string {
	given := r.atMostOne(s, keys...)
	if given == "" && s.node != nil {
		r.fail(s.node, `%s needs "%s"`, s.what, strings.Join(keys, `" or "`))
	}
	return given
}

func (r *reader) atMostOne(s section, keys ...string) (given string) {
	for _, key := range keys {
		if value := s.get(key); value != nil {
			if given != "" {
				r.fail(value, "%s cannot have both %q and %q", s.what, given, key)
			}
			given = key
		}
	}
	return given
}

// onlyWith refuses keys that mean nothing without another.
func (r *reader) onlyWith(s section, other string, keys ...string) {
	for _, key := range keys {
		if value := s.get(key); value != nil && s.get(other) == nil {
			r.fail(value, "%q needs %q beside it", key, other)
		}
	}
}

func (r *reader) list(n *yaml.Node, what string) []*yaml.Node {
	if n == nil || r.err != nil {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		r.fail(n, "expected a list of %s, found %s", what, describe(n))
		return nil
	}
	return n.Content
}

// filledList is a list with something in it.
func (r *reader) filledList(n *yaml.Node, what string) []*yaml.Node {
	items := r.list(n, what)
	if n != nil && len(items) == 0 {
		r.fail(n, "the list of %s is empty", what)
	}
	return items
}

// two returns the items of a list that must have two, as in the example.
func (r *reader) two(n *yaml.Node, example string) (first, second *yaml.Node) {
	if n == nil {
		return nil, nil
	}
	if n.Kind != yaml.SequenceNode || len(n.Content) != 2 {
		r.fail(n, "expected %s, found %s", example, describe(n))
		return nil, nil
	}
	return n.Content[0], n.Content[1]
}

func (r *reader) text(n *yaml.Node) string {
	if n == nil {
		return ""
	}
	if n.Kind != yaml.ScalarNode {
		r.fail(n, "expected a single value, found %s", describe(n))
	}
	return n.Value
}

// name is text that is short, on one line and safe to print.
func (r *reader) name(n *yaml.Node) string {
	const longest = 100
	name := r.text(n)
	if len(name) > longest || strings.ContainsFunc(name, unicode.IsControl) {
		r.fail(n, "%.40q is not a name: a name is one line of at most %d bytes", name, longest)
		return ""
	}
	return name
}

// choice returns the index of a word among the valid ones; 0 if it is left out.
func (r *reader) choice(n *yaml.Node, what string, valid ...string) int {
	if n == nil {
		return 0
	}
	word := r.name(n)
	i := slices.IndexFunc(valid, func(v string) bool { return strings.EqualFold(v, word) })
	if i < 0 {
		r.fail(n, "unknown %s %q; the choices are %s", what, word, strings.Join(valid, ", "))
	}
	return max(i, 0)
}

func describe(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "keys with values"
	case n.Kind == yaml.SequenceNode:
		return fmt.Sprintf("a list of %d", len(n.Content))
	case isNull(n):
		return "nothing"
	}
	return fmt.Sprintf("%.40q", n.Value)
}
