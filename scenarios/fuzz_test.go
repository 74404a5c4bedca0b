package scenarios

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rtsmeasure/rtsmeasure/rts/recording"

	"go.yaml.in/yaml/v3"
)

func FuzzScenario(f *testing.F) {
	f.Add(sample)
	f.Add(combatSample)
	for _, source := range Builtin() {
		f.Add(source.Text)
	}
	f.Fuzz(checkAnyText)
}

// FuzzRecordingKeys only parses, since to play a recording would open any path that the input names.
func FuzzRecordingKeys(f *testing.F) {
	for _, source := range Recordings() {
		f.Add(source.Text)
	}
	f.Add("format: 1\nrecording: {file: a.csv, sight: 7, teams: [[1, 2], [3]], fields: {a: {type: number, step: 0.5, private: true}}}")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(Source{Name: "my.yaml", Text: text})
		if err != nil && !placed.MatchString(err.Error()) {
			t.Fatalf("no file and line in %q", err)
		}
		if err != nil || !s.Recorded() {
			return
		}
		format := s.recorded.format
		format.TickRate = 10
		rows := recording.File{Name: "my.csv", Reader: strings.NewReader("tick,id,owner,x,y,a,health\n0,1,1,2,3,4,5\n9,2,2,3,4,5,6\n")}
		m, err := recording.Load(rows, nil, format)
		if err != nil {
			return
		}
		defer m.Close()
		if err := m.Rules().Validate(); err != nil {
			t.Fatal(err)
		}
	})
}

var placed = regexp.MustCompile(`^my\.yaml:([0-9]+:| the duration)`)

// checkAnyText wants a sound match, or an error with a place.
func checkAnyText(t *testing.T, text string) {
	if err := buildIfSmall(t, text); err != nil && !placed.MatchString(err.Error()) {
		t.Fatalf("no file and line in %q, for:\n%s", err, text)
	}
}

func buildIfSmall(t *testing.T, text string) error {
	s, err := Parse(Source{Name: "my.yaml", Text: text})
	if err != nil {
		return err
	}
	settings := Settings{Duration: min(s.Duration, 2*time.Second)}
	p, err := s.plan(settings)
	if err != nil || p.terrain.whole().size() > 256*256 {
		return err
	}
	setup, err := s.Build(settings, 1)
	if err == nil {
		checkSetup(t, setup)
	}
	return err
}

func FuzzParseSet(f *testing.F) {
	f.Add("movers=1,10")
	f.Add("guards = -3..10, 20")
	f.Fuzz(func(t *testing.T, text string) {
		name, values, err := ParseSet(text)
		if err == nil && (name == "" || len(values) == 0 || len(values) > MaxSetValues) {
			t.Fatalf("%q has %d values", name, len(values))
		}
	})
}

// Changing bytes seldom gets past the YAML parser, so this changes whole values:
// every node of every sample becomes each of these in turn.
func TestAnyValueMayBeWrong(t *testing.T) {
	replacements := []string{"~", "0", "-1", "x", "1e99", "99999999999999999999s", "[]", "[[], ~]", "{}", "{x: 1}"}
	for _, source := range append(Builtin()[:5], Source{Text: sample}, Source{Text: combatSample}) {
		var root yaml.Node
		if err := yaml.Unmarshal([]byte(source.Text), &root); err != nil {
			t.Fatal(err)
		}
		for parents := []*yaml.Node{&root}; len(parents) > 0; parents = parents[1:] {
			children := parents[0].Content
			parents = append(parents, children...)
			for i, original := range children {
				for _, replacement := range replacements {
					var document yaml.Node
					if err := yaml.Unmarshal([]byte(replacement), &document); err != nil {
						t.Fatal(err)
					}
					children[i] = document.Content[0]
					text, err := yaml.Marshal(&root)
					if err != nil {
						t.Fatal(err)
					}
					checkAnyText(t, string(text))
				}
				children[i] = original
			}
		}
	}
}

func FuzzTokens(f *testing.F) {
	grammar := regexp.MustCompile(`[0-9.][0-9.a-zµ]*%?|[a-z_][a-z0-9_]*|\S`)
	f.Add("-(1.5µs+a_1 )*\t10%%/ é\xff.x_")
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := tokens(text), grammar.FindAllString(text, -1); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
