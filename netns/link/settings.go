package link

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"
)

var (
	settingKeys = []string{"delay", "jitter", "reorder", "loss", "burst", "duplicate", "rate", "queue", "trace"}
	linkKeys    = slices.Concat(settingKeys, []string{"down", "up"})
	burstKeys   = []string{"p", "r", "loss_good", "pass_bad"}
)

// link applies the settings for both directions, and then each direction's own.
func (f *profileFile) link(node *yaml.Node, keys fields, down, up *Impairment) error {
	for _, direction := range []struct {
		key string
		m   *Impairment
	}{{"down", down}, {"up", up}} {
		if err := f.settings(keys, direction.m); err != nil {
			return err
		}
		if keys[direction.key] == nil {
			continue
		}
		own, err := f.mapping(keys[direction.key], settingKeys)
		if err != nil {
			return err
		}
		if err := f.settings(own, direction.m); err != nil {
			return err
		}
	}
	if err := validatePair(*down, *up); err != nil {
		return f.errorAt(node, "%w", err)
	}
	return nil
}

func (f *profileFile) settings(keys fields, m *Impairment) error {
	return cmp.Or(
		f.scalar(keys, "delay", into(&m.Delay, parseDuration)),
		f.scalar(keys, "jitter", into(&m.Jitter, parseDuration)),
		f.scalar(keys, "reorder", into(&m.Reorder, parseSwitch)),
		f.scalar(keys, "loss", into(&m.Loss, ParseShare)),
		f.burst(keys["burst"], &m.Burst),
		f.scalar(keys, "duplicate", into(&m.Duplicate, ParseShare)),
		f.scalar(keys, "rate", into(&m.Rate, orNone(ParseRate))),
		f.scalar(keys, "queue", into(&m.Queue, orNone(parseQueue))),
		f.scalar(keys, "trace", into(&m.Trace, orNone(f.trace))),
	)
}

func (f *profileFile) burst(node *yaml.Node, b *GilbertElliott) error {
	if node == nil {
		return nil
	}
	if isNone(node.Value) {
		*b = GilbertElliott{}
		return nil
	}
	keys, err := f.mapping(node, burstKeys)
	if err != nil {
		return err
	}
	return cmp.Or(
		f.scalar(keys, "p", into(&b.P, ParseShare)),
		f.scalar(keys, "r", into(&b.R, ParseShare)),
		f.scalar(keys, "loss_good", into(&b.LossGood, ParseShare)),
		f.scalar(keys, "pass_bad", into(&b.PassBad, ParseShare)),
	)
}

// trace loads a trace from a path relative to the profile file.
func (f *profileFile) trace(path string) (*Trace, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(f.path), path)
	}
	return f.loadTrace(path)
}

func isNone(text string) bool { return strings.EqualFold(text, "none") }

// orNone lets a direction or a client take back a setting that it inherited.
func orNone[T any](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (zero T, _ error) {
		if isNone(text) {
			return zero, nil
		}
		return parse(text)
	}
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(strings.Join(strings.Fields(text), "")))
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%.40q is not a length of time: write one with its unit, such as 50ms", text)
	}
	return d, nil
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%.40q is neither true nor false", text)
}

func parseQueue(text string) (int, error) {
	packets, err := strconv.Atoi(text)
	if err != nil || packets < 1 {
		return 0, fmt.Errorf("%.40q is not a whole number of packets, 1 or more", text)
	}
	return packets, nil
}

func oneLine(text string) (string, error) {
	text = strings.Join(strings.Fields(text), " ")
	if strings.ContainsFunc(text, unicode.IsControl) {
		return "", errors.New("holds a control character")
	}
	return text, nil
}
