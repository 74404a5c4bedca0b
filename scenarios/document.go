package scenarios

import (
	"fmt"
	"strings"

	"github.com/rtsmeasure/rtsmeasure/internal/yamlfile"
)

const format = 1

// open parses a source's YAML and returns its top level.
func open(source Source) (*reader, section) {
	r := newReader(source.Name, nil)
	if len(source.Text) > MaxFileSize {
		r.err = tooLarge(source.Name, MaxFileSize)
		return r, section{}
	}
	var root node
	root, r.err = parseDocument(source.Name, source.Text)
	if r.err != nil {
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
	what, keys := "a scenario", []string{"format", "name", "summary", "duration", "tick_rate", "params", "players", "teams", "unit_limit", "map", "types", "groups", "orders", "recording"}
	if (section{pairs: r.pairs(root, what)}).get("recording").given() {
		what, keys = "a scenario with a recording", recordedKeys
	}
	top := r.section(root, what, keys...)
	r.need(top, "format")
	return top
}

// parseDocument returns a file's one YAML document.
func parseDocument(file, text string) (node, error) {
	documents, err := yamlfile.Documents(file, text)
	switch {
	case err != nil:
		return node{}, err
	case len(documents) == 0:
		return node{}, errorAt(file, 1, "the file is empty")
	case len(documents) > 1:
		return node{}, errorAt(file, documents[1].Line, "a second YAML document; a file holds one scenario")
	}
	return node{documents[0].Content[0]}, nil
}
