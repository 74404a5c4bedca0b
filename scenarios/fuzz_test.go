package scenarios

import (
	"regexp"
	"testing"
	"time"
)

func FuzzScenario(f *testing.F) {
	f.Add(sample)
	for _, source := range Builtin() {
		f.Add(source.Text)
	}
	placed := regexp.MustCompile(`^my\.yaml:([0-9]+:| the duration)`)
	f.Fuzz(func(t *testing.T, text string) {
		err := buildIfSmall(t, text)
		if err != nil && !placed.MatchString(err.Error()) {
			t.Fatalf("no file and line in %q", err)
		}
	})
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
