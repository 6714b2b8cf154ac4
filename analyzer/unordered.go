package analyzer

import (
	"fmt"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/lockgraph/lockgraph/analyzer/internal/fix"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/link"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// checkUnordered reports the places that take a second lock with no stated order.
func (c *check) checkUnordered() {
	if c.config.Disabled[Unordered] {
		return
	}
	pairs := c.unordered()
	if len(pairs) == 0 {
		return
	}
	fixes := c.fixes()
	for _, p := range pairs {
		at := p.Take.Trace.Site
		c.report(Unordered, at, evidence{c.unorderedMessage(p), []ident.Class{p.From, p.To}, []*summary.Trace{p.Held.Trace, p.Take.Trace}})
		if suggestion, ok := fixes[at.Pos()]; ok {
			c.reports[len(c.reports)-1].Fixes = []analysis.SuggestedFix{suggestion}
			delete(fixes, at.Pos())
		}
	}
}

// unordered picks every place that takes the second lock itself. Of the calls
// that take it, it picks the first for each pair of this package's locks that no
// such place shows, unless the check is strict.
func (c *check) unordered() (pairs []*link.Pair) {
	var calls []*link.Pair
	shown := map[[2]ident.Class]bool{}
	for _, p := range c.undeclared() {
		if p.Direct() {
			pairs, shown[[2]ident.Class{p.From, p.To}] = append(pairs, p), true
		} else {
			calls = append(calls, p)
		}
	}
	for _, p := range calls {
		key := [2]ident.Class{p.From, p.To}
		if c.config.Strict || !shown[key] && p.From.Pkg == c.path && p.To.Pkg == c.path {
			pairs, shown[key] = append(pairs, p), true
		}
	}
	return pairs
}

// undeclared returns the nestings that no declaration allows, in source order,
// one for each place and pair of classes.
func (c *check) undeclared() (pairs []*link.Pair) {
	type spot struct {
		at       token.Position
		from, to ident.Class
	}
	seen := map[spot]bool{}
	for i := range c.links.Nestings {
		p := &c.links.Nestings[i]
		if key := (spot{p.Take.Trace.Site.Position, p.From, p.To}); !seen[key] && !c.stated(p) && !intoTest(p) {
			pairs, seen[key] = append(pairs, p), true
		}
	}
	slices.SortStableFunc(pairs, func(a, b *link.Pair) int {
		return summary.ComparePositions(a.Take.Trace.Site.Position, b.Take.Trace.Site.Position)
	})
	return pairs
}

// intoTest reports whether the second lock is only reached through a test's
// fake, which the code that holds the first could not name in a declaration.
func intoTest(p *link.Pair) bool {
	if inTest(p.Take.Trace.Site) {
		return false
	}
	return p.Via != nil && inTest(p.Via) || slices.ContainsFunc(slices.Collect(p.Take.Trace.Sites()), inTest)
}

// stated reports whether a declaration orders the pair. If it does so the other
// way round, that is for the cycle check to say.
func (c *check) stated(p *link.Pair) bool {
	return c.declared.Allows(p.From, p.To) || !c.config.Disabled[Cycle] && c.declared.Allows(p.To, p.From)
}

func (c *check) unorderedMessage(p *link.Pair) string {
	second, first := lockName(p.To, p.Site, p.Take.Target.Path, c.path), lockName(p.From, p.Site, p.Held.Path, c.path)
	if p.From == p.To && !p.From.IsZero() {
		second, first = "one "+second, "another "+first
	}
	return fmt.Sprintf("%s is taken (%s) while %s is held (%s); %s", second, steps(p.Take.Trace), first, steps(p.Held.Trace), c.cure(p))
}

func (c *check) cure(p *link.Pair) string {
	cure := "take both with lock.InOrder"
	if !p.Direct() {
		cure = "release the first before the call, or " + cure
	}
	switch {
	case p.From.IsZero() || p.To.IsZero():
		return cure
	case p.From == p.To:
		cure += ", or, if the code itself fixes their order,"
	default:
		cure += ", or"
	}
	return fmt.Sprintf("%s declare //lockgraph:order %s < %s", cure, c.declarable(p.From), c.declarable(p.To))
}

func (c *check) fixes() map[token.Pos]analysis.SuggestedFix {
	hold := func(class ident.Class, t *summary.Trace) fix.Hold[ident.Class] {
		return fix.Hold[ident.Class]{Class: class, Pos: t.Site.Pos()}
	}
	var nestings []fix.Nesting[ident.Class]
	for i := range c.links.Nestings {
		p := &c.links.Nestings[i]
		nestings = append(nestings, fix.Nesting[ident.Class]{Outer: hold(p.From, p.Held.Trace), Inner: hold(p.To, p.Take.Trace)})
	}
	for _, e := range c.otherEdges() {
		nestings = append(nestings, fix.Nesting[ident.Class]{Outer: hold(e.From.Class, e.From.Trace), Inner: hold(e.To.Class, e.To.Trace), Ordered: e.Ordered})
	}
	var open []fix.Hold[ident.Class]
	for _, h := range slices.Concat(c.links.Open, c.outlasting()) {
		open = append(open, hold(c.world.Class(h.Path), h.Trace))
	}
	return fix.InOrder(c.pass, nestings, open)
}

// otherEdges returns the edges that are not among the package's nestings.
func (c *check) otherEdges() []*summary.Edge {
	nested := map[[2]token.Position]bool{}
	for i := range c.links.Nestings {
		p := &c.links.Nestings[i]
		nested[[2]token.Position{p.Held.Trace.Site.Position, p.Take.Trace.Site.Position}] = true
	}
	edges := c.unblamed()
	for _, e := range c.links.Edges {
		if !nested[[2]token.Position{e.From.Trace.Site.Position, e.To.Trace.Site.Position}] {
			edges = append(edges, &e.Edge)
		}
	}
	return edges
}

// outlasting returns the holds with which a function can return.
func (c *check) outlasting() (holds []summary.Hold) {
	for _, f := range c.funcs {
		for _, o := range f.Summary.Outcomes {
			holds = append(holds, o.Holds...)
		}
	}
	return holds
}
