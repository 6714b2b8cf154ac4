package check

import (
	"fmt"
	"go/token"
	"slices"
	"strings"
	"sync"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// checkUnordered reports the places that take a second lock with no stated order.
func (s *scope) checkUnordered() {
	if s.Disabled[directive.Unordered] {
		return
	}
	fixed := map[token.Position]bool{}
	known := sync.OnceValue(func() *knowledge { return s.known(s.View) })
	for _, p := range s.unordered() {
		first, second := s.unorderedNames(p)
		cure := s.cure(p, known())
		at, e := p.Taken.Trace.Site, evidence{
			summary: fmt.Sprintf("%s is taken while %s is held; %s", second, first, cure),
			message: fmt.Sprintf("%s is taken (%s) while %s is held (%s); %s", second, p.Taken.Trace, first, p.Held.Trace, cure),
			locks:   []ident.Class{p.Held.Class, p.Taken.Class},
			sides:   []side{{first + " is held", p.Held.Trace}, {second + " is taken", p.Taken.Trace}},
			assumes: p.Assumes &^ assume.OfInstances,
		}
		if !fixed[at.Position] {
			fixed[at.Position], e.fix = true, p.Fix
		}
		s.report(directive.Unordered, at, e)
	}
}

// unordered picks every place that takes the second lock itself. Of the calls
// that take it, it picks the first for each pair of this package's locks that no
// such place shows, unless the check is strict.
func (s *scope) unordered() (pairs []*record.Pair) {
	var calls []*record.Pair
	shown := map[[2]ident.Class]bool{}
	if s.Test {
		for _, p := range s.Record.Own().Observed.Get().Nestings {
			shown[[2]ident.Class{p.Held.Class, p.Taken.Class}] = true
		}
	}
	for _, p := range s.undeclared() {
		if p.Direct {
			pairs, shown[[2]ident.Class{p.Held.Class, p.Taken.Class}] = append(pairs, p), true
		} else {
			calls = append(calls, p)
		}
	}
	slices.SortStableFunc(calls, func(a, b *record.Pair) int { return compareCertainty(a.Assumes, b.Assumes) })
	for _, p := range calls {
		key := [2]ident.Class{p.Held.Class, p.Taken.Class}
		if s.Strict || !shown[key] && p.Held.Class.Pkg == s.Path && p.Taken.Class.Pkg == s.Path {
			pairs, shown[key] = append(pairs, p), true
		}
	}
	return pairs
}

// undeclared returns the nestings that no declaration allows, in source order,
// one for each place and pair of classes.
func (s *scope) undeclared() (pairs []*record.Pair) {
	type spot struct {
		at       token.Position
		from, to ident.Class
	}
	seen := map[spot]bool{}
	nestings := s.Observed.Get().Nestings
	for i := range nestings {
		p := &nestings[i]
		if key := (spot{p.Taken.Trace.Site.Position, p.Held.Class, p.Taken.Class}); !seen[key] && !s.stated(p) && !intoTest(p) && curable(p) {
			pairs, seen[key] = append(pairs, p), true
		}
	}
	slices.SortStableFunc(pairs, func(a, b *record.Pair) int {
		return summary.ComparePositions(a.Taken.Trace.Site.Position, b.Taken.Trace.Site.Position)
	})
	return pairs
}

// intoTest reports whether the second lock is only reached through a test's
// fake, which the code that holds the first could not name in a declaration.
func intoTest(p *record.Pair) bool {
	if p.Taken.Trace.Site.InTest() {
		return false
	}
	return p.Via != nil && p.Via.InTest() || p.Taken.Trace.Find((*summary.Site).InTest) != nil
}

// stated reports whether a declaration orders the pair. If it does so the other
// way round, that is for the cycle check to say.
func (s *scope) stated(p *record.Pair) bool {
	return s.declared.Allows(p.Held.Class, p.Taken.Class) ||
		!s.Disabled[directive.Cycle] && !p.Taken.Class.IsZero() && s.declared.Forbids(p.Held.Class, p.Taken.Class) != nil
}

func (s *scope) unorderedNames(p *record.Pair) (first, second string) {
	first, second = s.lockName(p.Held), s.lockName(p.Taken)
	if p.Held.Class == p.Taken.Class && first == second {
		return "another " + first, "one " + second
	}
	return first, second
}

// lockName falls back on the source for a lock that is no variable's or field's.
func (s *scope) lockName(op record.Op) string {
	if call := op.Trace.Last.Text; nameless(op) && strings.Contains(call, ".") {
		return call[:strings.LastIndexByte(call, '.')]
	}
	return op.In(s.Path)
}

func nameless(op record.Op) bool { return op.Class.IsZero() && op.Name == "" }

// curable reports whether there is a way to state the order of the pair.
func curable(p *record.Pair) bool { return together(p) || !nameless(p.Held) && !nameless(p.Taken) }

// together reports whether one call of InOrder could take the two locks: one
// function takes them in a loop, or with no more than a defer between them.
func together(p *record.Pair) bool {
	held, taken := p.Held.Trace.Site.Position, p.Taken.Trace.Site.Position
	return p.Fix != nil || p.Direct && held.Filename == taken.Filename && taken.Line-held.Line <= 2
}

// cure advises no declaration that some code in sight would contradict.
func (s *scope) cure(p *record.Pair, known *knowledge) string {
	cure, pair := "release the first before you take the second", precedence{p.Held.Class, p.Taken.Class}
	if together(p) {
		cure = "take both with lock.InOrder"
	} else if !p.Direct {
		cure = "release the first before the call"
	}
	switch {
	case pair[0].IsZero() || pair[1].IsZero():
		return cure
	case known.against(pair, s.declared) != nil:
		return "they can be taken the other way round too, so " + cure + ", everywhere"
	case pair[0] == pair[1]:
		cure += ", or, if the code itself fixes their order,"
	default:
		cure += ", or"
	}
	return fmt.Sprintf("%s declare //lockgraph:order %s < %s", cure, s.Declarable(pair[0], s.Path), s.Declarable(pair[1], s.Path))
}
