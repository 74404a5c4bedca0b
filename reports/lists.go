package reports

import (
	"cmp"
	"strings"
)

// spread picks up to n items, evenly.
func spread[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	picked := make([]T, max(n, 0))
	for i := range picked {
		picked[i] = items[i*(len(items)-1)/max(n-1, 1)]
	}
	return picked
}

// A roster lists things once each, in the order of their first mention.
type roster[T comparable] struct {
	items  []T
	places map[T]int
}

func (r *roster[T]) add(items ...T) {
	for _, item := range items {
		if _, known := r.places[item]; known {
			continue
		}
		if r.places == nil {
			r.places = map[T]int{}
		}
		r.places[item] = len(r.items)
		r.items = append(r.items, item)
	}
}

// compare orders two of the roster's items.
func (r *roster[T]) compare(x, y T) int { return cmp.Compare(r.places[x], r.places[y]) }

func filter[T any](list []T, keep func(T) bool) (kept []T) {
	for _, item := range list {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func countOf[T any](list []T, holds func(T) bool) (n int) {
	for _, item := range list {
		if holds(item) {
			n++
		}
	}
	return n
}

// listing joins words as a sentence does.
func listing(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}
