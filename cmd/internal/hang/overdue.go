package hang

// This file is about tests that have run out of time. Each gets a lead, even where nothing is proved.

import (
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// overdue reports whether the actor runs or serves a test that has run out of time.
func (b *builder) overdue(a *actor) bool {
	return b.dump.Cause == dump.TimedOut && (a.suspect || a.Test && len(b.dump.Tests) == 0)
}

func suspectsFirst(actors []*actor) []*actor {
	if actors[0].suspect || !slices.ContainsFunc(actors, func(a *actor) bool { return a.suspect }) {
		return actors
	}
	return slices.SortedStableFunc(slices.Values(actors), func(a, b *actor) int { return count(b.suspect) - count(a.suspect) })
}

// busyTests returns a report for each overdue test that waits for nothing that the source shows.
func (b *builder) busyTests() (reports []graph.Report) {
	for _, a := range b.actors {
		if a.Test && b.overdue(a) && a.wait == nil && len(a.Calls) > 0 && (a.Await == nil || !a.Await.Idle() && len(a.Await.Cases()) == 0 && !a.stuck) {
			own := max(slices.Index(a.Calls, a.Own()), 0)
			r := graph.Report{Kind: graph.Stall, Holders: []graph.Goroutine{{ID: a.id, State: state(a), Stack: a.Calls[own:]}}}
			r.Notes = b.endOfChain(r)
			reports = append(reports, r)
		}
	}
	return reports
}

// outside says, by a goroutine's state, what it waits for beyond the process.
var outside = map[string]string{"IO wait": "I/O", "syscall": "a system call"}

// endOfChain points to where a chain leaves what the dump can show.
func (b *builder) endOfChain(r graph.Report) []string {
	for _, g := range slices.Backward(r.Holders) {
		if a := b.byID[g.ID]; g.Wait == nil && outside[a.State] != "" {
			what := outside[a.State]
			if slices.ContainsFunc(a.Stack, func(f stacks.Frame) bool { return f.Package() == "os/signal" }) {
				what = "a signal from the system"
			} else if own := slices.Index(a.Calls, a.Own()); own > 0 {
				what += " in " + a.Calls[own-1].ShortFunc()
			}
			return []string{fmt.Sprintf("the chain ends outside the process: %s waits for %s at %s, and it cannot be proved that this never ends", g, what, a.Own())}
		}
	}
	return nil
}

// maxLeads bounds the chains for the tests in question, beyond one for each of them.
const maxLeads = 3

// narrow keeps what concerns the tests in question: their own chains, the chains of
// goroutines that serve them and are in no other, and the hangs that any of those meet.
func (b *builder) narrow(hangs, stalls []graph.Report) (keptHangs, keptStalls []graph.Report) {
	if len(b.dump.Tests) == 0 {
		return hangs, stalls
	}
	shown := map[graph.GoroutineID]bool{}
	for _, ofTests := range []bool{true, false} {
		for _, r := range stalls {
			chain := slices.Concat(r.Waiters, r.Holders)
			first := slices.IndexFunc(chain[:max(len(r.Waiters), 1)], func(g graph.Goroutine) bool {
				return b.byID[g.ID].suspect && b.byID[g.ID].Test == ofTests && (ofTests || !shown[g.ID])
			})
			if first >= 0 && (ofTests || len(keptStalls) < len(b.dump.Tests)+maxLeads) {
				keptStalls = append(keptStalls, r)
				for _, g := range chain {
					shown[g.ID] = true
				}
			}
		}
	}
	return slices.DeleteFunc(hangs, func(r graph.Report) bool {
		return !slices.ContainsFunc(r.Stuck, func(id graph.GoroutineID) bool { return shown[id] || b.byID[id].suspect })
	}), keptStalls
}
