package link

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// fields is a YAML mapping by lower-case key.
type fields map[string]*yaml.Node

// mapping reads a mapping whose keys must be among those allowed.
func (f *profileFile) mapping(node *yaml.Node, allowed []string) (fields, error) {
	if node.Kind != yaml.MappingNode {
		return nil, f.errorAt(node, "expected lines of the form key: value, with keys from %s", strings.Join(allowed, ", "))
	}
	keys := fields{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := strings.ToLower(pair[0].Value)
		if meant, note := Synonym(key); !slices.Contains(allowed, key) && slices.Contains(allowed, meant) {
			return nil, f.errorAt(pair[0], "unknown key %.40q: write %s%s", pair[0].Value, meant, note)
		}
		if !slices.Contains(allowed, key) {
			return nil, f.errorAt(pair[0], "unknown key %.40q: choose from %s", pair[0].Value, strings.Join(allowed, ", "))
		}
		if keys[key] != nil {
			return nil, f.errorAt(pair[0], "%s is given twice", key)
		}
		keys[key] = pair[1]
	}
	return keys, nil
}

// scalar passes the key's value to set, if the key is present.
func (f *profileFile) scalar(keys fields, key string, set func(text string) error) error {
	node := keys[key]
	if node == nil {
		return nil
	}
	if node.Kind != yaml.ScalarNode || node.Tag == "!!null" {
		return f.errorAt(node, "%s needs a single value", key)
	}
	if err := set(node.Value); err != nil {
		return f.errorAt(node, "%s: %w", key, err)
	}
	return nil
}

// into makes a setter that parses text into a field.
func into[T any](field *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*field, err = parse(text)
		return err
	}
}
