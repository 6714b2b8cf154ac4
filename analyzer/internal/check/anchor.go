package check

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// mine reports whether a finding can be placed at site.
func (s *scope) mine(site *summary.Site) bool {
	return site != nil && s.homes[site.Pkg] != nil && site.Position.IsValid() && !site.Generated
}

// anchor picks the place for a finding: the first step of the chains that is in
// scope, else where the callback was stored, else the import that brings it in.
func (s *scope) anchor(via *summary.Site, chains ...*summary.Trace) *summary.Site {
	for _, t := range chains {
		if site := t.Find(s.mine); site != nil {
			return site
		}
	}
	if s.mine(via) {
		return via
	}
	return s.ImportOf(cmp.Or(via, chains[0].Site).Pkg)
}

// pairAnchor picks the place of a finding about a lock that is taken under another.
// A test that only leads to the function that holds the first is not at fault.
func (s *scope) pairAnchor(via *summary.Site, held, taken *summary.Trace) *summary.Site {
	_, inner := held.Fork(taken)
	if taken.Site.InTest() && s.mine(inner.Site) {
		return inner.Site
	}
	return s.anchor(via, taken, held)
}

// foreign returns what it takes to report two chains, if from where they part all
// their steps are in other modules than those of the scope.
func (s *scope) foreign(held, taken *summary.Trace) assume.Set {
	ours := func(site *summary.Site) bool {
		i := slices.IndexFunc(s.View, func(l *record.Layer) bool { return l.Path == site.Pkg })
		return s.homes[site.Pkg] != nil || i >= 0 && slices.ContainsFunc(slices.Collect(maps.Values(s.homes)), func(home *record.Record) bool {
			return home.Module == s.View[i].Record.Module
		})
	}
	if held, taken = held.Fork(taken); held.Find(ours) == nil && taken.Find(ours) == nil {
		return assume.InDependency
	}
	return 0
}
