package yamlfile

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	// maxAliased bounds the values that a file's aliases may stand for.
	maxAliased = 1_000_000
	// valueBytes of text count as one more value, since a long one is parsed at each use.
	valueBytes = 16
)

// aliasResolver replaces each alias by the value that it stands for.
type aliasResolver struct {
	file string
	// sizes has the number of values in each anchor that is finished.
	sizes   map[*yaml.Node]int
	aliased int
}

// resolve returns the number of values under a node, with aliases followed.
func (r *aliasResolver) resolve(place **yaml.Node) (values int, err error) {
	n := *place
	if n.Kind == yaml.AliasNode {
		size, finished := r.sizes[n.Alias]
		r.aliased += size
		switch {
		case !finished:
			return 0, fmt.Errorf("%s:%d: the alias *%.40s is inside its own anchor", r.file, n.Line, n.Value)
		case r.aliased > maxAliased:
			return 0, fmt.Errorf("%s:%d: aliases stand for more than the limit of %d values", r.file, n.Line, maxAliased)
		}
		*place = n.Alias
		return size, nil
	}
	values = 1 + len(n.Value)/valueBytes
	for i := range n.Content {
		inChild, err := r.resolve(&n.Content[i])
		if err != nil {
			return 0, err
		}
		values += inChild
	}
	if n.Anchor != "" {
		r.sizes[n] = values
	}
	return values, nil
}
