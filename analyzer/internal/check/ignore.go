package check

import (
	"fmt"
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// An ignoreKey is equal for one ignore in every variant of its package.
type ignoreKey struct {
	at    token.Position
	check string
}

// ignored reports whether a directive silences a finding, and marks those that do.
func (s *scope) ignored(check directive.Check, at *summary.Site) (ignored bool) {
	if home := s.homes[at.Pkg]; home != nil {
		for _, ignore := range home.Directives.Get().Ignores {
			if ignore.Covers(string(check), at) {
				s.used[ignoreKey{ignore.At.Position, ignore.Check}], ignored = true, true
			}
		}
	}
	return ignored
}

// unused returns a finding for each ignore of r that has silenced nothing, unless
// its check did not run or its authors expect that.
func (c *checker) unused(r *record.Record) []Finding {
	s, ignores := &scope{checker: c}, r.Directives.Get().Ignores
	for _, ignore := range ignores {
		expected := slices.ContainsFunc(ignores, func(i record.Ignore) bool {
			return i.At.Position == ignore.At.Position && directive.Check(i.Check) == directive.Directive
		})
		if !c.used[ignoreKey{ignore.At.Position, ignore.Check}] && !expected && !c.Disabled[directive.Check(ignore.Check)] {
			s.report(directive.Directive, ignore.At, evidence{message: fmt.Sprintf("this ignore of %s silences nothing; remove it", ignore.Check)})
		}
	}
	return s.findings
}
