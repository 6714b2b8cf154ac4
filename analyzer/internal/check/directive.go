package check

import (
	"fmt"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/order"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

// checkDirectives reports the directives that cannot do what they say.
func (s *scope) checkDirectives() {
	for _, p := range s.Record.Directives.Get().Problems {
		if p.At.InTest() == s.Test {
			s.report(directive.Directive, p.At, evidence{message: p.Message})
		}
	}
	for _, c := range s.declared.Contradictions {
		s.contradiction(c)
	}
}

// contradiction reports a declaration that goes against earlier ones: where it
// stands or, if that is in an import that does not see them, at the import.
func (s *scope) contradiction(c order.Contradiction) {
	home := record.LayerOf(c.At)
	var others []string
	seen := true
	for _, o := range c.Against {
		others = append(others, fmt.Sprintf("%s (%s)", o.In(s.Path), o.At))
		seen = seen && s.SeenBelow(home, record.LayerOf(o.At))
	}
	e := evidence{
		message: fmt.Sprintf("the order %s contradicts %s", c.In(s.Path), strings.Join(others, " and ")),
		locks:   []ident.Class{c.Before, c.After},
	}
	if home == s.LayerID {
		s.report(directive.Directive, c.At, e)
	} else if !seen {
		e.message = c.At.String() + ": " + e.message
		s.report(directive.Directive, s.ImportOf(home.Path), e)
	}
}
