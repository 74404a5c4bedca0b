package scenarios

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// MaxSetValues bounds the values of one parameter: no plan has more runs.
const MaxSetValues = 100_000

// ParseSet reads a parameter's values from a list of numbers and rising ranges,
// such as "movers=1,10" or "units=1..10,20,50". A value that comes twice counts once.
func ParseSet(text string) (name string, values []int, err error) {
	name, list, found := strings.Cut(text, "=")
	name = strings.ToLower(strings.TrimSpace(name))
	if !found || !paramName.MatchString(name) {
		return "", nil, fmt.Errorf("%q does not set a parameter; write movers=5, movers=1,10 or movers=1..10", text)
	}
	seen, given := map[int]bool{}, int64(0)
	for item := range strings.SplitSeq(list, ",") {
		low, high, err := parseRange(item)
		if err != nil {
			return "", nil, fmt.Errorf("%s: %w", name, err)
		}
		given += high - low + 1
		if given > MaxSetValues {
			return "", nil, fmt.Errorf("%s has more than the limit of %d values", name, MaxSetValues)
		}
		for step := range high - low + 1 {
			if value := int(low + step); !seen[value] {
				seen[value] = true
				values = append(values, value)
			}
		}
	}
	return name, values, nil
}

func parseRange(item string) (low, high int64, err error) {
	first, last, isRange := strings.Cut(item, "..")
	if !isRange {
		last = first
	}
	var ends [2]int64
	for i, text := range [...]string{first, last} {
		text = strings.TrimSpace(text)
		ends[i], err = strconv.ParseInt(text, 10, 32)
		switch {
		case errors.Is(err, strconv.ErrRange):
			return 0, 0, fmt.Errorf("%s is out of range", text)
		case err != nil:
			return 0, 0, fmt.Errorf("%q is not a whole number or a range such as 1..10", item)
		case len(text) == 3 && text[0] == '0':
			return 0, 0, fmt.Errorf("%q looks like part of a number; a comma separates values, so write 1000 without one", text)
		}
	}
	if ends[0] > ends[1] {
		return 0, 0, fmt.Errorf("the range %s runs backward", item)
	}
	return ends[0], ends[1], nil
}
