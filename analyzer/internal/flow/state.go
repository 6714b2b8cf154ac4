package flow

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A state is what is known on some paths to one point. Its slices are shared,
// and never changed in place.
type state struct {
	// Paths that differ in these are kept apart.
	held     []summary.Hold
	released []summary.Release // the caller's locks
	defers   []*Site           // by index; only those that change what is held tell paths apart

	// These are true on all of its paths.
	facts summary.Guard
	spent []summary.Release // the latest release of each lock that is not held again

	// These are true on some.
	doubts []doubt
	maybe  []summary.Release // of the caller's locks

	done bool // its block has been run with it
}

// A doubt is a lock that may or may not be held. Releasing it is no fault.
type doubt struct {
	summary.Hold
	local bool // this function has done its part, so callers do not hear of it
}

func sameHold(a, b summary.Hold) bool { return a.Lock == b.Lock && a.Many == b.Many }

func sameRelease(a, b summary.Release) bool { return a.Lock == b.Lock }

func sameDoubt(a, b doubt) bool { return a.Lock == b.Lock && a.local == b.local }

func sameSite(a, b *Site) bool { return a == b }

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

// sameLocks reports whether s and t may be merged.
func (s *state) sameLocks(t *state) bool {
	return sameSet(s.held, t.held, sameHold) && sameSet(s.released, t.released, sameRelease) &&
		(slices.Equal(s.defers, t.defers) || slices.Equal(filter(s.defers, (*Site).changes), filter(t.defers, (*Site).changes)))
}

// covers reports whether t, which has the same locks, adds nothing to s.
func (s *state) covers(t *state) bool {
	return s.facts.Within(t.facts) && within(s.spent, t.spent, sameRelease) && within(t.doubts, s.doubts, sameDoubt) &&
		within(t.maybe, s.maybe, sameRelease) && within(t.defers, s.defers, sameSite)
}

// absorb makes s stand for t too, which has the same locks.
func (s *state) absorb(t *state) {
	if s.covers(t) {
		return
	}
	s.facts, s.spent = s.facts.Common(t.facts), common(s.spent, t.spent, sameRelease)
	s.doubts, s.maybe = union(s.doubts, t.doubts, sameDoubt), union(s.maybe, t.maybe, sameRelease)
	for _, site := range t.defers {
		s.postpone(site)
	}
	s.done = false
}

func (s *state) postpone(site *Site) {
	if i, found := slices.BinarySearchFunc(s.defers, site, func(a, b *Site) int { return a.index - b.index }); !found {
		s.defers = slices.Insert(slices.Clone(s.defers), i, site)
	}
}

func (s *state) doubt(h summary.Hold, local bool) {
	s.doubts = union(s.doubts, []doubt{{h, local}}, sameDoubt)
}

// A stateSet is the states at the start of one block.
type stateSet struct {
	states []state
	kinds  int // of states that differ in their locks
	visits int
}

// Bounds on the states of one block.
const (
	maxVariants = 24 // before those with the same locks are merged
	maxKinds    = 48
	maxVisits   = 40
)

// add reports whether s was new.
func (set *stateSet) add(s state) bool {
	newKind := true
	for i := range set.states {
		if old := &set.states[i]; old.sameLocks(&s) {
			if old.covers(&s) {
				return false
			}
			newKind = false
		}
	}
	if newKind {
		set.kinds++
	}
	s.done = false
	set.states = append(set.states, s)
	return true
}

// settle merges the states with the same locks, unless the branches that led to
// them may be needed to tell them from states with others.
func (set *stateSet) settle() {
	if len(set.states) == set.kinds || set.kinds > 1 && len(set.states) <= maxVariants {
		return
	}
	var merged []state
	for _, s := range set.states {
		if i := slices.IndexFunc(merged, func(m state) bool { return m.sameLocks(&s) }); i >= 0 {
			merged[i].absorb(&s)
		} else {
			merged = append(merged, s)
		}
	}
	set.states = merged
}
