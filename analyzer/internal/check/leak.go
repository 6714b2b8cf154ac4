package check

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// checkLeaks reports the locks that stay held.
func (s *scope) checkLeaks() {
	leaks, leaked := s.Observed.Get().Leaks, map[token.Position]bool{}
	for _, l := range leaks {
		leaked[l.Held.Trace.Site.Position] = leaked[l.Held.Trace.Site.Position] || l.Kind != record.Recovered
	}
	for _, l := range leaks {
		if !s.reportedElsewhere(l.Held.Trace, leaked) {
			s.leak(&l)
		}
	}
}

// reportedElsewhere reports whether the hold is a callee's leak, or is carried
// round a loop and reported where it is taken again.
func (s *scope) reportedElsewhere(take *summary.Trace, leaked map[token.Position]bool) bool {
	inCallee := take.Next.Find(func(site *summary.Site) bool { return leaked[site.Position] && site.Position != take.Site.Position })
	return inCallee != nil || slices.Contains(s.relocks, take.Site.Position)
}

func (s *scope) leak(l *record.Leak) {
	subject := l.Held.In(s.Path)
	if !l.Held.Mode.Mutex() {
		subject = "a permit of " + subject
	}
	how, detail := howLeaked(l)
	assumes := l.Assumes
	if l.Kind == record.Recovered {
		assumes |= s.foreign(l.Held.Trace, l.Leaves)
	}
	s.report(directive.Leak, s.leakAnchor(l), evidence{
		summary: subject + " " + how,
		message: fmt.Sprintf("%s (%s) %s%s", subject, l.Held.Trace.Brief(), how, detail),
		locks:   []ident.Class{l.Held.Class},
		sides:   []side{{subject + " is taken", l.Held.Trace}, {"and left held", l.Leaves}, {"another path releases it", l.Release}},
		assumes: assumes,
	})
}

// leakAnchor is the return that leaks, or else the take in the function that
// should have released it.
func (s *scope) leakAnchor(l *record.Leak) *summary.Site {
	if l.Kind != record.Recovered {
		return s.anchor(nil, cmp.Or(l.Leaves, l.Held.Trace), l.Held.Trace)
	}
	taken, _ := l.Held.Trace.Fork(l.Leaves)
	return s.anchor(nil, taken, l.Held.Trace)
}

func howLeaked(l *record.Leak) (how, detail string) {
	if l.Release != nil {
		detail = fmt.Sprintf(", though another path releases it (%s)", l.Release.Brief())
	}
	switch l.Kind {
	case record.Continued:
		return "is still held when the loop goes round", detail
	case record.Dropped:
		return "is never released: the function that releases it is dropped", ""
	case record.Forgotten:
		return "is still held when the function returns here", ", and no code releases it"
	case record.Recovered:
		return "stays held after a panic that is recovered", fmt.Sprintf(" (%s); release it with defer", l.Leaves.Ends())
	default:
		return "is still held when the function returns here", detail
	}
}
