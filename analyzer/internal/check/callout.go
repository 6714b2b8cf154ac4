package check

import (
	"fmt"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// checkCallouts reports the calls under a lock that take as long as somebody else likes.
func (s *scope) checkCallouts() {
	for _, c := range s.Observed.Get().Callouts {
		lock := c.Held.In(s.Path)
		during := map[summary.Slowness]string{0: "a call of the caller's func", summary.Sleep: "a sleep", summary.Network: "network I/O"}[c.Waits]
		s.report(directive.Callout, c.Call.Site, evidence{
			summary: fmt.Sprintf("%s is held during %s", lock, during),
			message: fmt.Sprintf("%s is held (%s) during %s (%s); release it first", lock, c.Held.Trace.Ends(), during, c.Call.Brief()),
			locks:   []ident.Class{c.Held.Class},
			sides:   []side{{lock + " is held", c.Held.Trace}, {"during " + during, c.Call}},
			assumes: c.Assumes,
		})
	}
}
