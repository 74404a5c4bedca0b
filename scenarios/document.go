package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	format = 1
	// maxAliased bounds the values that a file's aliases may stand for.
	maxAliased = 1_000_000
)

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
