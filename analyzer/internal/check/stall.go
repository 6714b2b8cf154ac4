package check

import (
	"fmt"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// checkStalls reports the rings that have a wait: as blocked if they have a lock too, and else as stuck.
func (s *scope) checkStalls() {
	for _, stall := range s.Observed.Get().Stalls {
		first, check := stall.Links[0], directive.Stuck
		proof := evidence{summary: "goroutines wait for each other", assumes: stall.Assumes}
		var chains []*summary.Trace
		var clauses []string
		for _, link := range stall.Links {
			if link.Kind == record.Holds {
				check, proof.locks = directive.Blocked, append(proof.locks, link.Has.Class)
			}
			proof.sides, clauses = append(proof.sides, s.sidesOf(link)...), append(clauses, s.clause(link))
			chains = append(chains, link.Parked.Trace, link.Has.Trace)
		}
		proof.message = clauses[0] + ", but " + strings.Join(clauses[1:], ", and ")
		switch lock := first.Has.In(s.Path); {
		case first.Kind == record.Holds:
			proof.summary = lock + " is held during a wait, and the other side needs it"
		case len(clauses) == 1 && first.Kind == record.Shares:
			proof.summary, proof.message = "a pool is taken again by its own holder", clauses[0]+", so a full pool never empties"
		case len(clauses) == 1:
			proof.summary, proof.message = "a goroutine waits for itself", clauses[0]+", and so waits for itself"
		}
		s.report(check, s.PlaceIn(chains...), proof)
	}
}

// clause says what one goroutine of a ring does.
func (s *scope) clause(link record.Link) string {
	has, lock := link.Has.Trace.Ends(), link.Parked.In(s.Path)
	parked := fmt.Sprintf("takes %s first (%s)", lock, link.Parked.Trace.Ends())
	if link.Parked.Class.IsZero() {
		parked = fmt.Sprintf("waits first (%s)", link.Parked.Trace.Brief())
	}
	switch {
	case link.Kind == record.Signals:
		return fmt.Sprintf("the goroutine that ends the wait (%s) %s", has, parked)
	case link.Kind == record.Shares:
		return fmt.Sprintf("a holder of the pool (%s) %s", has, strings.Replace(parked, " first (", " meanwhile (", 1))
	case link.Kind == record.Left:
		return fmt.Sprintf("the receiver (%s) can stop receiving and then take %s (%s)", has, lock, link.Parked.Trace.Ends())
	case link.Parked.Class.IsZero():
		return fmt.Sprintf("%s is held (%s) during a wait (%s)", link.Has.In(s.Path), has, link.Parked.Trace.Brief())
	}
	return fmt.Sprintf("%s is held (%s) while %s is taken (%s)", link.Has.In(s.Path), has, lock, link.Parked.Trace.Ends())
}

func (s *scope) sidesOf(link record.Link) []side {
	parked := "takes " + link.Parked.In(s.Path)
	if link.Parked.Class.IsZero() {
		parked = "waits"
	}
	switch {
	case link.Kind == record.Shares:
		return []side{{"a share of the pool is held", link.Has.Trace}, {"while its holder " + parked, link.Parked.Trace}}
	case link.Kind != record.Holds:
		return []side{{"the other side " + parked, link.Parked.Trace}, {"and ends the wait here", link.Has.Trace}}
	case link.Parked.Class.IsZero():
		return []side{{link.Has.In(s.Path) + " is held", link.Has.Trace}, {"during this wait", link.Parked.Trace}}
	}
	return []side{{link.Has.In(s.Path) + " is held", link.Has.Trace}, {"while its holder " + parked, link.Parked.Trace}}
}
