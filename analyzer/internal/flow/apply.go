package flow

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// apply makes one outcome of a site happen to st. It reports false if that
// outcome is ruled out, or would never come because the site waits for itself.
func (s *solver) apply(site *Site, o summary.Outcome, st *state) bool {
	facts, possible := s.Refine(st.facts, o.When)
	if !possible {
		return false
	}
	for _, c := range facts[len(st.facts):] {
		s.remember(st, c)
	}
	repeats := site.Deferred() && s.graph.looped[site.Instr.Block().Index]
	for _, r := range o.Releases {
		r.Assumes |= st.assumes
		if repeats && s.match(st, r) < 0 {
			continue // the loop that defers it may not have run
		}
		if s.release(st, r); repeats && r.Path != summary.Export(r.Path) {
			s.drain(st, r)
		}
	}
	s.spared(site, o, st)
	if slices.ContainsFunc(o.Holds, st.blocks) {
		s.stuck(o.Holds)
		return false
	}
	for _, h := range o.Holds {
		if h.Fresh = site.Fresh(h.Path); s.pkg.Program.Exceeds(bound.Held, len(st.held)+1) {
			st.mayHold(h, false)
		} else {
			st.take(h)
		}
	}
	for _, h := range o.MayHold {
		st.mayHold(h, false)
	}
	return true
}

// spared marks the holds that the site releases unless it fails, as it does in o.
func (s *solver) spared(site *Site, o summary.Outcome, st *state) {
	if len(o.Releases) > 0 || site.fallible || !slices.ContainsFunc(o.When, func(c summary.Cond) bool { return c.Y == ident.Nil && !c.Is && !c.OnParams() }) {
		return
	}
	for _, r := range site.releases() {
		if i := s.match(st, r); i >= 0 {
			st.held = slices.Clone(st.held)
			st.held[i].Assumes |= s.pkg.Program.Assume(assume.FailedCall)
		}
	}
}

// blocks reports whether taking h would wait for st itself. A read lock or a
// permit can be taken twice; a third time is not followed.
func (st *state) blocks(h summary.Hold) bool {
	times := 0
	for _, old := range st.held {
		if old.Path.Same(h.Path) && !old.Many {
			if times++; times == 2 || old.Mode == summary.Write || h.Mode == summary.Write {
				return true
			}
		}
	}
	return false
}

func (st *state) take(h summary.Hold) {
	other := func(r summary.Release) bool { return r.Path != h.Path }
	st.spent = filter(st.spent, other)
	if i := slices.IndexFunc(st.released, func(r summary.Release) bool { return r.Lock == h.Lock }); i >= 0 {
		st.released = without(st.released, i) // the caller's lock is back
		st.spent = with(st.spent, summary.Release{Lock: h.Lock, Trace: h.Trace, Maybe: true})
		return
	}
	if h.Path.Exact() || !has(st.held, h, sameHold) {
		st.held = with(st.held, h)
	}
}

// match returns the index of the hold that r releases, or -1. Without one of
// the same name, it is the oldest that may be the same lock.
func (s *solver) match(st *state, r summary.Release) int {
	for i, h := range slices.Backward(st.held) {
		if h.Lock == r.Lock {
			return i
		}
	}
	if slices.ContainsFunc(st.held, func(h summary.Hold) bool { return h.Path.Same(r.Path) }) {
		return -1
	}
	return slices.IndexFunc(st.held, func(h summary.Hold) bool {
		// A callee that cannot name what it releases was not given it.
		foreign := r.Trace.Len() > 1 && r.Path.Kind() == ident.Unknown && s.pkg.Program.Class(r.Path).IsZero()
		return s.pkg.Program.Assuming(assume.SameClassRelease, h.Mode == r.Mode && !foreign && s.mayBe(h.Lock, r.Lock))
	})
}

// mayBe is like MayBeSame, and allows for a lock of which nothing is known.
func (s *solver) mayBe(held, released summary.Lock) bool {
	w := s.pkg.Program
	nameless := func(l summary.Lock) bool { return w.Class(l.Path).IsZero() && l.Path.Settled() }
	return w.MayBeSame(held.Path, released.Path) || nameless(held) || nameless(released)
}

func (s *solver) release(st *state, r summary.Release) {
	if i := s.match(st, r); i >= 0 {
		s.letGo(st, i, r)
		return
	}
	if i := slices.IndexFunc(st.held, func(h summary.Hold) bool { return h.Path.Same(r.Path) }); i >= 0 {
		if !r.Maybe {
			s.misuse(misuse{record.WrongMode, r, st.held[i].Trace})
			s.letGo(st, i, r)
		}
		return
	}
	if i := slices.IndexFunc(st.mayHolds, func(d mayHold) bool { return s.mayBe(d.Lock, r.Lock) }); i >= 0 {
		if d := st.mayHolds[i]; !d.local {
			s.pair(d.Hold, r)
			st.mayHolds = without(st.mayHolds, i)
			st.mayHold(d.Hold, true)
		}
		return
	}
	st.held = slices.Clone(st.held)
	for i, h := range st.held {
		st.held[i] = s.pkg.Program.Surviving(h, r.Path)
	}
	s.releaseForCaller(st, r)
}

// letGo ends hold i.
func (s *solver) letGo(st *state, i int, r summary.Release) {
	h := st.held[i]
	st.held = without(st.held, i)
	s.pair(h, r)
	if r.Maybe || h.Many || !s.pkg.Program.MayBeSame(h.Path, r.Path) {
		st.mayHold(h, true)
	} else if h.Path.Same(r.Path) {
		st.spent = union(st.spent, []summary.Release{r}, sameRelease)
	}
}

// releaseForCaller follows the release of a lock that the function does not hold.
func (s *solver) releaseForCaller(st *state, r summary.Release) {
	earlier := slices.Concat(st.released, st.spent)
	i := slices.IndexFunc(earlier, func(e summary.Release) bool { return e.Lock == r.Lock && r.Path.Exact() })
	switch {
	case r.Maybe && i >= 0 && !earlier[i].Maybe:
	case r.Maybe || !r.Path.Exact():
		r.Maybe = true
		st.maybe = union(st.maybe, []summary.Release{r}, sameRelease)
	case i >= 0 && s.Summary.Keeps:
	case i >= 0 && !earlier[i].Maybe:
		s.misuse(misuse{record.Twice, r, earlier[i].Trace})
	default:
		st.released = with(st.released, r)
	}
}

// handOff follows the locks that another goroutine, or whoever gets a func
// value, may now release or have taken.
func (s *solver) handOff(site *Site, st *state) {
	for _, h := range site.mayTake {
		st.mayHold(h, false)
	}
	for _, r := range site.handsOff {
		if i := s.match(st, r); i >= 0 {
			h := st.held[i]
			st.held = without(st.held, i)
			st.mayHold(h, false)
			s.pair(h, r)
			s.pkg.use(h.Path, record.Use{HandedOff: true})
			s.handedOff(site, h, r)
		} else if !slices.ContainsFunc(st.mayHolds, func(d mayHold) bool { return s.mayBe(d.Lock, r.Lock) }) {
			r.Maybe = true
			st.maybe = union(st.maybe, []summary.Release{r}, sameRelease)
		}
	}
}
