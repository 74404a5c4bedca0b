// Package yamlfile parses the YAML that people write: scenarios and profiles.
package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Documents returns each document that is not empty; its root is its first child.
// Each alias is replaced by the value that it stands for. An error reads "file:line: cause".
func Documents(file, text string) ([]*yaml.Node, error) {
	// Text copied from a web page has no-break spaces where YAML needs plain ones.
	// The parser also reads UTF-16, in which those bytes mean something else.
	if utf8.ValidString(text) {
		text = strings.ReplaceAll(text, "\u00a0", " ")
	}
	var documents []*yaml.Node
	aliases := aliasResolver{file: file, sizes: map[*yaml.Node]int{}}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, explain(file, err)
		}
		if _, err := aliases.resolve(&document.Content[0]); err != nil {
			return nil, err
		}
		if root := document.Content[0]; root.Kind != yaml.ScalarNode || root.ShortTag() != "!!null" {
			documents = append(documents, &document)
		}
	}
}

var parserError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

func explain(file string, err error) error {
	parts := parserError.FindStringSubmatch(err.Error())
	line, cause := cmp.Or(parts[1], "1"), parts[2]
	if strings.Contains(cause, "cannot start any token") {
		cause += ": indent with spaces, not tabs, leave out Markdown's ``` lines, and quote a value that begins with @, ` or %"
	}
	return fmt.Errorf("%s:%s: bad YAML here or below: %s", file, line, cause)
}
