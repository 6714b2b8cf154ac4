package check

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A relock is a lock that is taken by the goroutine that holds it.
type relock struct {
	record.Pair
	at     *summary.Site
	others []*summary.Site // in further functions that hold the lock over the same inner call
}

// checkRelocks reports the relocks and the rereads.
func (s *scope) checkRelocks() {
	var all []relock
	for _, p := range s.Observed.Get().Relocks {
		blocks := true
		if p.Shared() {
			var assumes assume.Set
			blocks, assumes = written(s.Layer, p.Held.Class)
			p.Assumes |= assumes
		}
		if at := s.pairAnchor(p.Via, p.Held.Trace, p.Taken.Trace); at != nil && blocks {
			all = append(all, relock{Pair: p, at: at})
			if p.Assumes.Likely() && !s.Disabled[directive.Relock] {
				s.relocks = append(s.relocks, at.Position)
			}
		}
	}
	for _, r := range distinctRelocks(all) {
		s.relock(&r)
	}
}

func (s *scope) relock(r *relock) {
	check, lock := directive.Relock, r.Held.In(r.at.Pkg)
	if r.Shared() {
		check = directive.Reread
	} else if r.Taken.Mode == summary.Permit && r.Held.Class.IsZero() {
		lock = "one pool"
	}
	again, while, so := relockWords(&r.Pair, lock)
	s.report(check, r.at, evidence{
		summary: again + " " + while,
		message: fmt.Sprintf("%s (%s) %s (%s)%s", again, r.Taken.Trace.Brief(), while, r.Held.Trace.Brief(), so),
		locks:   []ident.Class{r.Held.Class},
		sides:   []side{{noun(r.Held.Class, r.Held.Mode, r.at.Pkg) + " is held", r.Held.Trace}, {"and taken again", r.Taken.Trace}},
		others:  r.others,
		assumes: r.Assumes | s.foreign(r.Held.Trace, r.Taken.Trace),
	})
}

// distinctRelocks keeps the plainest of those in different functions that come
// to the lock by one conditional call, which is where they are mended.
func distinctRelocks(all []relock) (kept []relock) {
	slices.SortStableFunc(all, func(a, b relock) int {
		return cmp.Or(compareCertainty(a.Assumes, b.Assumes), a.Taken.Trace.Compare(b.Taken.Trace))
	})
	first := map[token.Position]int{}
	for _, r := range all {
		calls := branches(r.Taken.Trace.Next)
		if r.at.InTest() {
			_, inner := r.Held.Trace.Fork(r.Taken.Trace)
			calls = append(calls, inner.Site.Position)
		}
		if at := slices.IndexFunc(calls, func(p token.Position) bool { _, seen := first[p]; return seen }); at >= 0 {
			if old := &kept[first[calls[at]]]; old.Held.Class == r.Held.Class && old.Shared() == r.Shared() {
				old.others = withOther(old.others, old.at, r.at)
				continue
			}
		}
		for _, p := range branches(r.Taken.Trace) {
			first[p] = len(kept)
		}
		if _, inner := r.Held.Trace.Fork(r.Taken.Trace); r.at.InTest() {
			first[inner.Site.Position] = len(kept)
		}
		kept = append(kept, r)
	}
	return kept
}

// branches returns the calls of a chain, the take included, that depend on a condition.
func branches(t *summary.Trace) (calls []token.Position) {
	for ; t != nil; t = t.Next {
		if t.Site.Branch {
			calls = append(calls, t.Site.Position)
		}
	}
	return calls
}

func relockWords(p *record.Pair, lock string) (again, while, so string) {
	switch {
	case p.Shared():
		return lock + " is read-locked again", "while it is read-locked", "; a writer that queues between the two blocks the second"
	case p.Taken.Mode == summary.Once:
		return lock + " is entered", "from the function that it is running", ", and waits for that function to return"
	case p.Taken.Mode == summary.Permit:
		return "a second permit of " + lock + " is taken", "while one is held", "; once every permit is held this way, none comes back"
	case p.Held.Mode == summary.Read:
		return lock + " is locked", "while the same goroutine holds it for reading", "; a read lock cannot be upgraded"
	default:
		return lock + " is locked", "while the same goroutine holds it", ""
	}
}
