package capture

import (
	"slices"
	"sort"
)

// maxSpans bounds a spanSet. A TCP window has far fewer holes open at once;
// only those that the capture itself missed stay open for good.
const maxSpans = 1024

// span is the half-open range of bytes [from, to).
type span struct{ from, to int64 }

// spanSet is a set of bytes, as sorted spans that do not touch.
type spanSet []span

// add puts [from, to) in the set and returns how many of its bytes were new.
// A full set gives up its lowest hole, which then counts as filled.
func (s *spanSet) add(from, to int64) int64 {
	set, fresh := *s, to-from
	if fresh <= 0 {
		return 0
	}
	if last := len(set) - 1; last >= 0 && set[last].to == from {
		set[last].to = to
		return fresh
	}
	first := sort.Search(len(set), func(i int) bool { return set[i].to >= from })
	merged, end := span{from, to}, first
	for ; end < len(set) && set[end].from <= to; end++ {
		fresh -= min(to, set[end].to) - max(from, set[end].from)
		merged = span{min(merged.from, set[end].from), max(merged.to, set[end].to)}
	}
	set = slices.Replace(set, first, end, merged)
	if len(set) > maxSpans {
		set[1].from = set[0].from
		set = set[1:]
	}
	*s = set
	return fresh
}

func (s spanSet) contains(from, to int64) bool {
	i := sort.Search(len(s), func(i int) bool { return s[i].to >= to })
	return i < len(s) && s[i].from <= from
}
