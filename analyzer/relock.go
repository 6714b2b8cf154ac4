package analyzer

import (
	"fmt"
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/link"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A relock is a lock that is taken by the goroutine that holds it.
type relock struct {
	*link.Pair
	at     *summary.Site
	others []string // further functions that hold the lock over the same inner call
}

func (s *scope) checkRelocks(pairs []link.Pair) {
	var all []relock
	for i := range pairs {
		p := &pairs[i]
		if at := s.anchor(p.Via, p.Take.Trace, p.Held.Trace); at != nil && (!p.Shared() || s.written(p.From)) {
			all = append(all, relock{Pair: p, at: at})
			s.stuck = append(s.stuck, at.Position)
		}
	}
	for _, r := range distinctRelocks(all) {
		check := Relock
		if r.Shared() {
			check = Reread
		}
		message := relockMessage(r.Pair, r.at.Pkg) + alsoIn(r.others)
		s.report(check, r.at, evidence{message, []ident.Class{r.From}, []*summary.Trace{r.Held.Trace, r.Take.Trace}})
	}
}

// distinctRelocks keeps the plainest of those in different functions that come
// to the lock by one conditional call, which is where they are mended.
func distinctRelocks(all []relock) (kept []relock) {
	slices.SortStableFunc(all, func(a, b relock) int { return a.Take.Trace.Compare(b.Take.Trace) })
	first := map[token.Position]int{}
	for _, r := range all {
		calls := branches(r.Take.Trace.Next)
		if at := slices.IndexFunc(calls, func(p token.Position) bool { _, seen := first[p]; return seen }); at >= 0 {
			if old := &kept[first[calls[at]]]; old.From == r.From && old.Shared() == r.Shared() {
				old.others = withOther(old.others, old.at, r.at)
				continue
			}
		}
		for _, p := range branches(r.Take.Trace) {
			first[p] = len(kept)
		}
		kept = append(kept, r)
	}
	return kept
}

// branches returns the calls of a chain that depend on a condition.
func branches(t *summary.Trace) (calls []token.Position) {
	for ; t != nil && t.Next != nil; t = t.Next {
		if t.Site.Branch {
			calls = append(calls, t.Site.Position)
		}
	}
	return calls
}

func relockMessage(p *link.Pair, pkg string) string {
	var format string
	switch {
	case p.Shared():
		format = "%s is read-locked again (%s) while it is read-locked (%s); a writer that queues between the two waits for the first and blocks the second"
	case p.Take.Mode == summary.Once:
		format = "%s is entered (%s) from the function that it is running (%s), and waits for that function to return"
	case p.Take.Mode == summary.Permit:
		format = "a second permit of %s is taken (%s) while one is held (%s); once every permit is held this way, none comes back"
	case p.Held.Mode == summary.Read:
		format = "%s is locked (%s) while the same goroutine holds it for reading (%s); a read lock cannot be upgraded"
	default:
		format = "%s is locked (%s) while the same goroutine holds it (%s)"
	}
	name := lockName(p.From, p.Site, p.Held.Path, pkg)
	if p.Take.Mode == summary.Permit && p.From.IsZero() {
		name = "one pool"
	}
	return fmt.Sprintf(format, name, steps(p.Take.Trace), steps(p.Held.Trace))
}
