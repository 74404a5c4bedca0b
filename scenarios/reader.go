package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

const (
	format = 1
	// maxAliased bounds the values that a file's aliases may stand for.
	maxAliased = 1_000_000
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

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// open parses a source's YAML and returns its top level.
func open(source Source) (*reader, section) {
	r := newReader(source.Name, nil)
	if len(source.Text) > MaxFileSize {
		r.err = tooLarge(source.Name, MaxFileSize)
		return r, section{}
	}
	root := r.document(source.Text)
	if r.err != nil {
		return r, section{}
	}
	r.expand(root, map[*yaml.Node]int{}, new(int))
	// The format comes first, since a later one may have keys that this one lacks.
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		if value := root.Content[i+1]; strings.EqualFold(root.Content[i].Value, "format") && value.Value != fmt.Sprint(format) {
			r.fail(value, "format %.20q is unknown; this version reads format %d", value.Value, format)
		}
	}
	top := r.section(root, "a scenario", "format", "name", "summary", "duration", "tick_rate", "params", "map", "types", "groups", "orders")
	r.need(top, "format")
	return r, top
}

// document returns the file's one YAML document.
func (r *reader) document(text string) (root *yaml.Node) {
	// Text copied from a web page has no-break spaces where YAML needs plain ones.
	text = strings.ReplaceAll(text, "\u00a0", " ")
	for decoder := yaml.NewDecoder(strings.NewReader(text)); r.err == nil; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			r.err = errorAt(r.file, 1, "the file is empty")
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			parts := yamlError.FindStringSubmatch(err.Error())
			r.err = fmt.Errorf("%s:%s: bad YAML here or below: %s", r.file, cmp.Or(parts[1], "1"), parts[2])
		case isNull(document.Content[0]):
		case root != nil:
			r.fail(&document, "a second YAML document; a file holds one scenario")
		default:
			root = document.Content[0]
		}
	}
	return nil
}

// expand points every alias's parent at the node that it stands for, and returns
// the number of values under n. sizes holds that number for each finished anchor.
func (r *reader) expand(n *yaml.Node, sizes map[*yaml.Node]int, aliased *int) int {
	size := 1
	for i, child := range n.Content {
		switch {
		case r.err != nil:
			return size
		case child.Kind != yaml.AliasNode:
			size += r.expand(child, sizes, aliased)
		case sizes[child.Alias] == 0:
			r.fail(child, "the alias *%.40s is inside its own anchor", child.Value)
		default:
			n.Content[i] = child.Alias
			size += sizes[child.Alias]
			if *aliased += sizes[child.Alias]; *aliased > maxAliased {
				r.fail(child, "aliases stand for more than the limit of %d values", maxAliased)
			}
		}
	}
	if n.Anchor != "" {
		sizes[n] = size
	}
	return size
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
