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

const format = 1

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// open parses a source's YAML and returns its top level.
func open(source Source) (*reader, section) {
	r := newReader(source.Name, nil)
	if len(source.Text) > MaxFileSize {
		r.err = tooLarge(source.Name, MaxFileSize)
		return r, section{}
	}
	var root node
	if root, r.err = parseDocument(source.Name, source.Text); r.err != nil {
		return r, section{}
	}
	return r, r.topLevel(root)
}

func (r *reader) topLevel(root node) section {
	// The format comes first, since a later one may have keys that this one lacks.
	for key, value := range root.entries() {
		if root.form() == mapping && strings.EqualFold(key.text(), "format") && value.text() != fmt.Sprint(format) {
			r.fail(value, "format %.20q is unknown; this version reads format %d", value.text(), format)
		}
	}
	top := r.section(root, "a scenario", "format", "name", "summary", "duration", "tick_rate", "params", "map", "types", "groups", "orders")
	r.need(top, "format")
	return top
}

// parseDocument returns a file's one YAML document.
func parseDocument(file, text string) (node, error) {
	// Text copied from a web page has no-break spaces where YAML needs plain ones.
	text = strings.ReplaceAll(text, "\u00a0", " ")
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return node{}, errorAt(file, 1, "the file is empty")
		case errors.Is(err, io.EOF):
			return pack(file, root)
		case err != nil:
			parts := yamlError.FindStringSubmatch(err.Error())
			return node{}, fmt.Errorf("%s:%s: bad YAML here or below: %s", file, cmp.Or(parts[1], "1"), parts[2])
		case formOf(document.Content[0]) == nullScalar:
		case root != nil:
			return node{}, errorAt(file, document.Line, "a second YAML document; a file holds one scenario")
		default:
			root = document.Content[0]
		}
	}
}
