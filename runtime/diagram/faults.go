package diagram

import (
	"slices"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// faults says which parts of a wait-for graph are at fault.
type faults struct {
	// before maps each member of a ring to the one that waits for it.
	before map[graph.GoroutineID]graph.Goroutine
	// stuck has the goroutines that a stuck wait stops.
	stuck   map[graph.GoroutineID]bool
	stalled map[graph.LockID]bool
}

// findFaults finds the hangs in the snapshot, those reported whose waits go on, and the stalls.
func findFaults(s graph.Snapshot, v graph.Verdict) faults {
	f := faults{map[graph.GoroutineID]graph.Goroutine{}, map[graph.GoroutineID]bool{}, map[graph.LockID]bool{}}
	for _, r := range slices.Concat(s.Hangs(), standing(s), v.Stalls) {
		if r.Kind == graph.Stuck {
			for _, id := range r.Stuck {
				f.stuck[id] = true
			}
		}
		for i, g := range r.Waiters {
			switch r.Kind {
			case graph.Deadlock:
				f.before[r.Waiters[(i+1)%len(r.Waiters)].ID] = g
			case graph.Stuck:
				f.stuck[g.ID] = true
			case graph.Stall:
				f.stalled[g.Wait.Lock] = true
			}
		}
	}
	return f
}

// standing returns the reported deadlocks and stuck waits that go on.
func standing(s graph.Snapshot) []graph.Report {
	waiting := map[graph.GoroutineID]*graph.Wait{}
	for _, g := range s.Goroutines {
		waiting[g.ID] = g.Wait
	}
	over := func(g graph.Goroutine) bool {
		return g.Wait == nil || waiting[g.ID] == nil || waiting[g.ID].Lock != g.Wait.Lock
	}
	return slices.DeleteFunc(slices.Clone(s.Reports), func(r graph.Report) bool {
		return r.Kind != graph.Deadlock && r.Kind != graph.Stuck || r.Withdrawn || slices.ContainsFunc(r.Waiters, over)
	})
}

func (f faults) isStuck(g graph.Goroutine) bool {
	return f.stuck[g.ID] && !gaveUp(g)
}

// toneOf returns the tone of a waiter, if it has one.
func (f faults) toneOf(g graph.Goroutine) (tone, bool) {
	if _, member := f.before[g.ID]; member || f.isStuck(g) {
		return alarm, true
	}
	return warning, f.stalled[g.Wait.Lock]
}

// withStalls adds what only the stalls know: what their holders do, and who has been giving up.
func withStalls(goroutines []graph.Goroutine, stalls []graph.Report) []graph.Goroutine {
	goroutines = slices.Clone(goroutines)
	holders := map[graph.GoroutineID]graph.Goroutine{}
	for _, r := range stalls {
		for _, g := range r.Holders {
			if g.State != "" || g.Exited {
				holders[g.ID] = g
			}
		}
		goroutines = append(goroutines, slices.DeleteFunc(slices.Clone(r.Waiters), func(g graph.Goroutine) bool { return !gaveUp(g) })...)
	}
	for i := range goroutines {
		g := &goroutines[i]
		if h, known := holders[g.ID]; known && g.Wait == nil {
			g.State, g.Stack, g.Exited = h.State, h.Stack, h.Exited
		}
	}
	return goroutines
}
