package hang

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/cmd/internal/infer"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// deadlocks returns the deadlocks, the certain ones first, each with what it rests on.
func (b *builder) deadlocks() []graph.Report {
	reports := b.snapshot.Deadlocks()
	likely := slices.DeleteFunc(slices.Clone(reports), func(r graph.Report) bool { return !r.Likely })
	reports = append(slices.DeleteFunc(reports, func(r graph.Report) bool { return r.Likely }), likely...)
	for i := range min(len(reports), maxReports) { // the rest are only counted
		r := &reports[i]
		if r.Likely {
			r.Notes = b.guesses(r.Waiters)
		}
		r.Notes = append(r.Notes, b.findings(r.Waiters)...)
	}
	return reports
}

// guesses says which of the locks that the goroutines wait for were not matched for certain.
func (b *builder) guesses(waiters []graph.Goroutine) []string {
	var notes []string
	for _, g := range waiters {
		in, l := b.locks[g.Wait.Lock-1], b.snapshot.Locks[g.Wait.Lock-1]
		var note string
		switch {
		case l.Kind == graph.Signal && b.reading.Dump.Cause != dump.Asleep:
			note = fmt.Sprintf("no other goroutine in the dump is on its way to signal %s", l)
		case slices.ContainsFunc(in.holds, func(h *claim) bool { return h.unproven }):
			note = fmt.Sprintf("the hold of %s is inferred: the source does not show it on every path to that line", l)
		case in.byClass:
			note = fmt.Sprintf("%s is matched by class: the dump has no trusted address to tell its instances apart", cmp.Or(in.Name, l.String()))
		}
		if note != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

// findings points to what the analyzer reports at the goroutines' frames.
func (b *builder) findings(goroutines []graph.Goroutine) []string {
	var notes []string
	for _, g := range goroutines {
		for _, f := range b.byID[g.ID].Findings {
			if note := fmt.Sprintf("lockgraph check reports this: %s at %s", f.Check, f.At); !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	return notes
}

// stalls returns a report for each other lock that is waited for, the most
// wanted first, and whether a leak explains one of them.
func (b *builder) stalls() (reports []graph.Report, leaked bool) {
	reports = b.snapshot.Stalls(0)
	rank := map[graph.LockID]int{}
	for i := range reports {
		r := &reports[i]
		lock := r.Waiters[0].Wait.Lock
		r.Likely = b.locks[lock-1].byClass
		if in := b.locks[lock-1]; in.open() && in.Name != "" {
			leaks := b.reading.Leaks(in.Name)
			r.Notes = append(r.Notes, b.unheld(leaks)...)
			leaked = leaked || len(leaks) > 0 && !b.incomplete
			rank[lock] = 1 + len(leaks)
		}
	}
	slices.SortStableFunc(reports, func(x, y graph.Report) int {
		return cmp.Or(rank[y.Waiters[0].Wait.Lock]-rank[x.Waiters[0].Wait.Lock], graph.Count(y.Waiters)-graph.Count(x.Waiters))
	})
	for i := range min(len(reports), maxReports) { // the rest are only counted
		r := &reports[i]
		r.Notes = slices.Concat(b.guesses(r.Waiters[:1]), b.findings(r.Holders), r.Notes)
	}
	return reports, leaked
}

func (b *builder) unheld(leaks []infer.Finding) []string {
	notes := []string{"no goroutine in the dump holds it"}
	for _, f := range leaks {
		notes = append(notes, fmt.Sprintf("this could explain it: %s at %s: %s", f.Check, f.At, f.Message))
	}
	switch {
	case b.incomplete:
		notes[0] = "no goroutine that could be read holds it; the holder may be among the frames that are missing or do not match"
	case len(leaks) == 0:
		notes = append(notes, "it was left locked, as by a recovered panic or a hand-off, or was changing hands as the dump was taken")
	}
	return notes
}

// asleep reports the runtime's own verdict, where no ring of locks explains it.
func (b *builder) asleep() graph.Report {
	var blocked []graph.Goroutine
	for _, a := range b.actors {
		if len(a.Calls) > 0 {
			g := b.goroutine(a)
			g.State, g.Stack = state(a), a.Calls
			blocked = append(blocked, g)
		}
	}
	return graph.Report{Kind: graph.Deadlock, Holders: graph.Group(blocked), Locks: b.snapshot.Locks}
}
