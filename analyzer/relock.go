package analyzer

import (
	"fmt"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/link"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// checkRelocks reports the locks that are taken by a goroutine that holds them.
func (s *scope) checkRelocks(pairs []link.Pair) {
	for i := range pairs {
		p := &pairs[i]
		at := s.anchor(p.Via, p.Take.Trace, p.Held.Trace)
		if at == nil || s.use(p.From).HandedOff {
			continue
		}
		e := evidence{locks: []ident.Class{p.From}, chains: []*summary.Trace{p.Held.Trace, p.Take.Trace}}
		if e.message = relockMessage(p, at.Pkg); !p.Shared() {
			s.report(Relock, at, e)
		} else if s.written(p.From) {
			s.report(Reread, at, e)
		}
	}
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
	return fmt.Sprintf(format, noun(p.From, pkg), steps(p.Take.Trace), steps(p.Held.Trace))
}
