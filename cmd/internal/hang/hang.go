// Package hang builds the wait-for graph of a goroutine dump, and reports on it.
//
// It takes what package infer says each goroutine holds and waits for, decides
// which of those locks are the same, and leaves the search for deadlocks to
// package graph, as the tracker does.
package hang

import (
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/cmd/internal/infer"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// An Explanation is what a dump shows.
type Explanation struct {
	// Snapshot is the wait-for graph. Its reports are the deadlocks, then who
	// holds each other lock that is waited for.
	Snapshot graph.Snapshot
	Verdict  Verdict
}

// A Verdict says whether the program hangs.
type Verdict int

// The verdicts.
const (
	// NoHang means that every wait can end, as far as locks go.
	NoHang Verdict = iota
	// Hangs means a deadlock, or waits for a lock that nobody holds and that the source can leak.
	Hangs
	// Undecided means that no hang was found, but that goroutines wait for
	// locks and the source that would tell who holds them does not match.
	Undecided
)

// Explain matches the waiters of a dump with the holders.
func Explain(r *infer.Reading) Explanation {
	s := identify(r.Goroutines)
	s.incomplete = r.Dump.CutOff() || slices.ContainsFunc(s.actors, func(a *actor) bool { return a.Blind })
	m := matcher{scene: s, doubtful: s.incomplete || r.Dump.Profile, leaks: r.Leaks}
	m.match()

	b := newBuilder(r, s)
	b.addSignals()
	deadlocks := b.deadlocks()
	stalls, leaked := b.stalls()
	if r.Dump.Asleep && len(deadlocks) == 0 {
		deadlocks = append(deadlocks, b.asleep())
	}
	e := Explanation{Snapshot: b.snapshot}
	switch {
	case len(deadlocks) > 0 || leaked:
		e.Verdict = Hangs
	case len(stalls) > 0 && slices.ContainsFunc(r.Mismatches, func(m infer.Mismatch) bool { return !m.Standard }):
		e.Verdict = Undecided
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
