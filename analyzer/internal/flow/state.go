package flow

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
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
	facts   summary.Guard
	spent   []summary.Release // the latest release of each lock that is not held again
	assumes assume.Set

	// These are true on some.
	mayHolds []mayHold
	maybe    []summary.Release // of the caller's locks

	done bool // its block has been run with it
}

// A mayHold is a lock that may or may not be held. Releasing it is no fault.
type mayHold struct {
	summary.Hold
	local bool // this function has done its part, so callers do not hear of it
}

func sameHold(a, b summary.Hold) bool { return a.Lock == b.Lock && a.Many == b.Many }

func sameRelease(a, b summary.Release) bool { return a.Lock == b.Lock }

func sameMayHold(a, b mayHold) bool { return a.Lock == b.Lock && a.local == b.local }

func sameSite(a, b *Site) bool { return a == b }

// sameLocks reports whether s and t may be merged.
func (s *state) sameLocks(t *state) bool {
	alike := func(a, b summary.Hold) bool { return sameHold(a, b) && a.Assumes.Likely() == b.Assumes.Likely() }
	return sameSet(s.held, t.held, alike) && sameSet(s.released, t.released, sameRelease) &&
		(slices.Equal(s.defers, t.defers) || slices.Equal(filter(s.defers, (*Site).changes), filter(t.defers, (*Site).changes)))
}

// covers reports whether t, which has the same locks, adds nothing to s.
func (s *state) covers(t *state) bool {
	return s.facts.Within(t.facts) && within(s.spent, t.spent, sameRelease) && within(t.mayHolds, s.mayHolds, sameMayHold) &&
		within(t.maybe, s.maybe, sameRelease) && within(t.defers, s.defers, sameSite) && s.assumes&^t.assumes == 0
}

// absorb makes s stand for t too, which has the same locks.
func (s *state) absorb(t *state) {
	if s.covers(t) {
		return
	}
	s.facts, s.spent = s.facts.Common(t.facts), common(s.spent, t.spent, sameRelease)
	s.assumes &= t.assumes
	s.mayHolds, s.maybe = union(s.mayHolds, t.mayHolds, sameMayHold), union(s.maybe, t.maybe, sameRelease)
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

func (s *state) mayHold(h summary.Hold, local bool) {
	s.mayHolds = union(s.mayHolds, []mayHold{{h, local}}, sameMayHold)
}

// A stateSet is the states at the start of one block.
type stateSet struct {
	states  []state
	kinds   int  // of states that differ in their locks
	blurred bool // there were too many, and one stands for all
}

// add reports whether s was new.
func (set *stateSet) add(s state) bool {
	if set.blurred {
		return set.states[0].blur(s)
	}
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
// them are needed to tell them from states with others.
func (set *stateSet) settle(prog *program.Program) {
	if len(set.states) > set.kinds {
		var merged []state
		for _, s := range set.states {
			if i := slices.IndexFunc(merged, func(m state) bool { return m.sameLocks(&s) && set.mergeable(&m, &s) }); i >= 0 {
				merged[i].absorb(&s)
			} else {
				merged = append(merged, s)
			}
		}
		set.states = merged
	}
	if prog.Exceeds(bound.States, len(set.states)) {
		for _, s := range set.states[1:] {
			set.states[0].blur(s)
		}
		set.states, set.kinds, set.blurred = set.states[:1], 1, true
	}
}

// mergeable reports whether what s and t have in common still rules out each
// state with other locks that either of them rules out.
func (set *stateSet) mergeable(s, t *state) bool {
	shared := s.facts.Common(t.facts)
	if set.kinds == 1 || len(shared) == min(len(s.facts), len(t.facts)) || complementary(s.facts, t.facts, shared) {
		return true
	}
	return !slices.ContainsFunc(set.states, func(other state) bool {
		return !other.sameLocks(s) && !shared.Contradicts(other.facts) && (s.facts.Contradicts(other.facts) || t.facts.Contradicts(other.facts))
	})
}

// complementary reports whether g and h differ only in the answer to one test.
func complementary(g, h, shared summary.Guard) bool {
	return len(g) == len(h) && len(shared) == len(g)-1 && slices.ContainsFunc(g, func(c summary.Cond) bool { return slices.Contains(h, c.Not()) })
}

// blur makes s stand for t too, whatever its locks, and reports whether s changed.
// What only one of them holds or releases may be held or released.
func (s *state) blur(t state) bool {
	held, released := common(s.held, t.held, sameHold), common(s.released, t.released, sameRelease)
	for _, h := range slices.Concat(s.held, t.held) {
		if !has(held, h, sameHold) {
			t.mayHold(h, false)
		}
	}
	for _, r := range slices.Concat(s.released, t.released) {
		if r.Maybe = true; !has(released, r, sameRelease) {
			t.maybe = union(t.maybe, []summary.Release{r}, sameRelease)
		}
	}
	if len(held) == len(s.held) && len(released) == len(s.released) && s.covers(&t) {
		return false
	}
	s.held, s.released, s.done = held, released, false
	s.absorb(&t)
	return true
}
