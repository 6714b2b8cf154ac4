package flow

import "slices"

// filter returns the elements that satisfy keep. It does not change list.
func filter[E any](list []E, keep func(E) bool) []E {
	drop := func(e E) bool { return !keep(e) }
	if !slices.ContainsFunc(list, drop) {
		return list
	}
	return slices.DeleteFunc(slices.Clone(list), drop)
}

// with returns list and e. It does not change list.
func with[E any](list []E, e E) []E { return append(slices.Clip(list), e) }

// without returns list but for element i. It does not change list.
func without[E any](list []E, i int) []E { return slices.Concat(list[:i], list[i+1:]) }

// within reports whether each element of a is in b.
func within[E any](a, b []E, same func(E, E) bool) bool {
	return !slices.ContainsFunc(a, func(e E) bool { return !has(b, e, same) })
}

func has[E any](list []E, e E, same func(E, E) bool) bool {
	return slices.ContainsFunc(list, func(other E) bool { return same(e, other) })
}

func sameSet[E any](a, b []E, same func(E, E) bool) bool {
	return len(a) == len(b) && within(a, b, same) && within(b, a, same)
}

func union[E any](a, b []E, same func(E, E) bool) []E {
	for _, e := range b {
		if !has(a, e, same) {
			a = with(a, e)
		}
	}
	return a
}

func common[E any](a, b []E, same func(E, E) bool) []E {
	return filter(a, func(e E) bool { return has(b, e, same) })
}
