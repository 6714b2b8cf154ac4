package check

import (
	"fmt"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

// checkBlocked reports the waits under a lock that the other side needs.
func (s *scope) checkBlocked() {
	for _, stall := range s.Observed.Get().Stalls {
		lock := stall.Held.In(s.Path)
		s.report(directive.Blocked, stall.Wait.Site, evidence{
			summary: fmt.Sprintf("%s is held during a wait, and the other side needs it", lock),
			message: fmt.Sprintf("%s is held (%s) during a wait (%s), but %s", lock, stall.Held.Trace.Ends(), stall.Wait.Brief(), otherSide(&stall, lock)),
			locks:   []ident.Class{stall.Held.Class},
			sides:   []side{{lock + " is held", stall.Held.Trace}, {"during this wait", stall.Wait}, {"the other side takes " + lock, stall.Take}, {"and ends the wait here", stall.Peer}},
			assumes: stall.Assumes,
		})
	}
}

func otherSide(stall *record.Stall, lock string) string {
	if stall.After {
		return fmt.Sprintf("the receiver (%s) can stop receiving and then take %s (%s)", stall.Peer.Ends(), lock, stall.Take.Ends())
	}
	return fmt.Sprintf("the goroutine that ends the wait (%s) takes %s first (%s)", stall.Peer.Ends(), lock, stall.Take.Ends())
}
