package graph

import (
	"slices"
	"strconv"
)

// Group merges goroutines that are alike: they wait for the same lock with the
// same stack, took what they hold at the same sites, and are in the same state.
// The one that has waited longest stands for its group, with the rest counted
// in More. Groups come longest wait first.
func Group(goroutines []Goroutine) []Goroutine {
	if len(goroutines) < 2 {
		return slices.Clone(goroutines)
	}
	var groups []Goroutine
	var key []byte
	place := map[string]int{}
	for _, g := range goroutines {
		key = g.appendLikeness(key[:0])
		i, seen := place[string(key)]
		if !seen {
			place[string(key)] = len(groups)
			groups = append(groups, g)
			continue
		}
		more := groups[i].More + g.More + 1
		if longestFirst(g, groups[i]) < 0 {
			groups[i] = g
		}
		groups[i].More = more
	}
	slices.SortFunc(groups, longestFirst)
	return groups
}

// appendLikeness appends a key that like goroutines share. Held locks count by
// site alone, so that requests that each hold a lock of their own still merge.
func (g Goroutine) appendLikeness(key []byte) []byte {
	key = strconv.AppendBool(append(key, g.State...), g.Exited)
	key = g.Stack.appendKey(key)
	for _, h := range g.Holds {
		key = h.Stack[:min(1, len(h.Stack))].appendKey(append(key, h.Mode...))
	}
	if w := g.Wait; w != nil {
		key = strconv.AppendUint(strconv.AppendBool(key, w.GaveUp), uint64(w.Lock), 10)
		key = w.Stack.appendKey(append(key, w.Mode...))
	}
	return key
}

func (s Stack) appendKey(key []byte) []byte {
	for _, f := range s {
		key = append(append(key, f.File...), 0)
		key = strconv.AppendInt(key, int64(f.Line), 10)
	}
	return append(key, 0, 0)
}

// Count returns how many goroutines the entries stand for.
func Count(goroutines []Goroutine) int {
	n := len(goroutines)
	for _, g := range goroutines {
		n += g.More
	}
	return n
}
