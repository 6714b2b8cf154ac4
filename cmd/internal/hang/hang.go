// Package hang builds the wait-for graph of a goroutine dump, and reports on it.
//
// It takes what package infer says each goroutine holds and waits for, decides
// which of those locks are the same, and leaves the search for deadlocks to
// package graph, as the tracker does.
package hang

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/cmd/internal/infer"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// An Explanation is what a dump shows.
type Explanation struct {
	// Snapshot is the wait-for graph. Its reports are the deadlocks, then who
	// holds each other lock that is waited for.
	Snapshot graph.Snapshot
	// Hangs says that there is a deadlock, or a wait for a lock that nobody holds and that the source can leak.
	Hangs bool
	// Unheld counts the goroutines that wait for a lock whose holder is unknown.
	Unheld int
}

// Explain matches the waiters of a dump with the holders.
func Explain(r *infer.Reading) Explanation {
	s := identify(r.Goroutines)
	s.incomplete = r.Dump.Partial() || slices.ContainsFunc(s.actors, func(a *actor) bool { return a.Blind })
	m := matcher{scene: s, doubtful: s.incomplete || r.Dump.Profile, leaks: r.Leaks}
	m.match()

	b := newBuilder(r, s)
	b.addSignals()
	deadlocks := b.deadlocks()
	stalls, leaked := b.stalls()
	if r.Dump.Cause == dump.Asleep && len(deadlocks) == 0 {
		deadlocks = append(deadlocks, b.asleep())
	}
	e := Explanation{Snapshot: b.snapshot, Hangs: len(deadlocks) > 0 || leaked}
	for _, a := range s.actors {
		// A damaged stack may show the wait in its state alone.
		if a.wait != nil && a.wait.of.open() || a.wait == nil && strings.Contains(a.State, "Mutex.") {
			e.Unheld += a.count
		}
	}
	e.Snapshot.Reports = slices.Concat(e.limit(deadlocks, "deadlocks"), e.limit(stalls, "locks are waited for"))
	return e
}

// maxReports bounds the reports of each kind. The snapshot still has every goroutine.
const maxReports = 20

func (e *Explanation) limit(reports []graph.Report, what string) []graph.Report {
	if more := len(reports) - maxReports; more > 0 {
		e.Snapshot.Notes = append(e.Snapshot.Notes, fmt.Sprintf("%d more %s; -format=json has every goroutine.", more, what))
		return reports[:maxReports]
	}
	return reports
}
