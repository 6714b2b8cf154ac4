package hang

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// hangs returns the deadlocks and stuck waits, each with what it rests on. Those that
// stop a test come first, then the certain ones, then those that stop the most.
func (b *builder) hangs() []graph.Report {
	reports := b.snapshot.Hangs()
	rank := map[graph.GoroutineID]int{}
	for _, r := range reports {
		rank[r.Stuck[0]] = 2*count(b.testIn(r.Stuck) == nil) + count(r.Likely)
	}
	slices.SortStableFunc(reports, func(x, y graph.Report) int {
		return cmp.Or(rank[x.Stuck[0]]-rank[y.Stuck[0]], y.Bystanders-x.Bystanders)
	})
	for i := range min(len(reports), maxReports) { // the rest are only counted
		r := &reports[i]
		if r.Kind == graph.Stuck {
			b.explainStuck(r)
		} else if r.Likely {
			r.Notes = b.guesses(r.Waiters)
			if class := b.locks[r.Waiters[0].Wait.Lock-1]; class.byClass && len(r.Waiters) > 2 && class.Name == b.locks[r.Waiters[1].Wait.Lock-1].Name {
				r.Notes = append(r.Notes, "so who waits for whom is a guess: they may form several rings, or this one in another order")
			}
		}
		if r.Kind == graph.Deadlock && slices.ContainsFunc(r.Locks, func(l graph.Lock) bool { return l.Kind == graph.Pool }) {
			r.Notes = append(r.Notes, b.signalNotes(r.Waiters)...)
		}
		r.Notes = slices.Concat(r.Notes, b.origins(r.Waiters), b.testBehind(*r), b.findings(r.Waiters), b.unmoved(r.Waiters))
	}
	return reports
}

// origins says where the objects were made that the goroutines wait on.
func (b *builder) origins(waiters []graph.Goroutine) (notes []string) {
	for _, g := range waiters {
		if a := b.byID[g.ID]; a.Await != nil {
			for _, c := range a.Await.Cases() {
				if at, found := c.Made(); found && len(notes) < maxNamed && !slices.Contains(notes, c.Name+" is made at "+at.String()) {
					notes = append(notes, c.Name+" is made at "+at.String())
				}
			}
		}
	}
	return notes
}

func (b *builder) testIn(ids []graph.GoroutineID) *actor {
	if i := slices.IndexFunc(ids, func(id graph.GoroutineID) bool { return b.byID[id].Test }); i >= 0 {
		return b.byID[ids[i]]
	}
	return nil
}

// testBehind says where a test is that the report only counts.
func (b *builder) testBehind(r graph.Report) []string {
	test := b.testIn(r.Stuck)
	if test == nil || slices.ContainsFunc(slices.Concat(r.Waiters, r.Holders), func(g graph.Goroutine) bool { return g.ID == test.id }) {
		return nil
	}
	wait := b.entry(test).Wait
	return []string{fmt.Sprintf("the test is among them: it waits for %s at %s", b.snapshot.Locks[wait.Lock-1], trail(wait.Stack))}
}

// trail spells a stack in one line, up to the standard library's frames at its end.
func trail(stack graph.Stack) string {
	var places []string
	for _, f := range stack[:min(len(stack), maxNamed+2)] {
		if !strings.HasPrefix(f.Func, "testing.") {
			places = append(places, f.String())
		}
	}
	return strings.Join(places, ", from ")
}

// guesses says which of the locks that the goroutines wait for were not matched for certain.
func (b *builder) guesses(waiters []graph.Goroutine) []string {
	var notes []string
	for _, g := range waiters {
		in, l := b.locks[g.Wait.Lock-1], b.snapshot.Locks[g.Wait.Lock-1]
		var note string
		switch {
		case b.byID[g.ID].wait == nil && !l.Open:
			note = "no goroutine that can move gets to a signal that these wait for; objects are told apart by where they are made"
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

// findings points to what the analyzer reports at the frames of those goroutines that hold a lock.
func (b *builder) findings(goroutines []graph.Goroutine) []string {
	var notes []string
	for _, g := range goroutines {
		if a := b.byID[g.ID]; len(a.holds) > 0 {
			for _, f := range a.Findings() {
				if note := fmt.Sprintf("lockgraph check reports this: %s at %s", f.Check, f.At); !slices.Contains(notes, note) {
					notes = append(notes, note)
				}
			}
		}
	}
	return notes
}

// unmoved says which of the goroutines are where an earlier dump had them.
func (b *builder) unmoved(goroutines []graph.Goroutine) []string {
	var ids []string
	for _, g := range goroutines {
		if b.still[int64(g.ID)] {
			ids = append(ids, fmt.Sprint(g.ID))
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return []string{"not moved since the dump before: goroutine " + strings.Join(ids[:min(len(ids), maxNamed)], ", ")}
}

// stalls returns a report for each other lock or pool that is waited for, and for each
// test that timed out. Tests come first, then locks without a holder, then the most wanted.
func (b *builder) stalls() []graph.Report {
	rank := map[graph.LockID]int{}
	reports := slices.DeleteFunc(b.snapshot.Stalls(0), func(r graph.Report) bool {
		a, lock := b.byID[r.Waiters[0].ID], r.Waiters[0].Wait.Lock
		rank[lock] = 2*count(a.Test && b.overdue(a)) + count(b.locks[lock-1].open() || a.stuck || b.overdue(a) && a.Await != nil && !a.Await.Idle())
		return a.wait == nil && rank[lock] == 0 && b.locks[lock-1].Kind != graph.Pool
	})
	slices.SortStableFunc(reports, func(x, y graph.Report) int {
		return cmp.Or(rank[y.Waiters[0].Wait.Lock]-rank[x.Waiters[0].Wait.Lock], graph.Count(y.Waiters)-graph.Count(x.Waiters))
	})
	for i := range min(len(reports), maxReports) { // the rest are only counted
		r := &reports[i]
		in := b.locks[r.Waiters[0].Wait.Lock-1]
		r.Likely = in.byClass
		r.Notes = slices.Concat(b.guesses(r.Waiters[:1]), b.findings(r.Holders), b.unheld(in), b.signalNotes(slices.Concat(r.Waiters[:1], r.Holders)), b.endOfChain(*r), b.unmoved(slices.Concat(r.Holders, r.Waiters)))
	}
	return reports
}

func (b *builder) unheld(in *instance) []string {
	switch {
	case !in.open() || in.Name == "":
		return nil
	case in.left != "":
		return []string{"it is the lock " + in.left}
	case b.incomplete:
		return append(b.leakNotes(in), "no goroutine that could be read holds it; the holder may be among the frames that are missing or do not match")
	}
	return []string{"no goroutine in the dump holds it", "it was left locked, as by a recovered panic or a hand-off, or was changing hands as the dump was taken"}
}

func (b *builder) leakNotes(in *instance) (notes []string) {
	for _, f := range b.reading.Leaks(in.Name) {
		notes = append(notes, fmt.Sprintf("this could explain it: %s at %s: %s", f.Check, f.At, f.Message))
	}
	return notes
}

// signalNotes lists the lines that would end the waits of a chain.
func (b *builder) signalNotes(chain []graph.Goroutine) (notes []string) {
	for _, g := range chain {
		if a := b.byID[g.ID]; a.Await != nil && g.Wait != nil {
			for _, c := range a.Await.Cases() {
				if note := "the wait for " + c.Name + " ends when " + steps(c.Signals()); len(c.Signals()) > 0 && len(notes) < 2*maxNamed && !slices.Contains(notes, note) {
					notes = append(notes, note)
				}
			}
		}
	}
	return notes
}

// asleep reports the runtime's own verdict, where nothing else explains it.
func (b *builder) asleep() graph.Report {
	r := graph.Report{Kind: graph.Deadlock, Locks: b.snapshot.Locks}
	for _, a := range b.actors {
		if len(a.Calls) > 0 {
			g := b.goroutine(a)
			g.State, g.Stack = state(a), a.Calls
			r.Holders, r.Stuck = append(r.Holders, g), append(r.Stuck, g.ID)
		}
	}
	r.Holders = graph.Group(r.Holders)
	return r
}
