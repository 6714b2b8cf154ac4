package agent

// This file decides when a test fails.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/suppress"
)

// recheck is how often a standing deadlock is looked at.
const recheck = 100 * time.Millisecond

// A ring identifies a deadlock by the lowest goroutine in it.
type ring graph.GoroutineID

func ringOf(r graph.Report) ring {
	lowest := r.Waiters[0].ID
	for _, g := range r.Waiters {
		lowest = min(lowest, g.ID)
	}
	return ring(lowest)
}

// age returns how long a deadlock has been closed: its shortest wait.
func age(r graph.Report) time.Duration {
	shortest := r.Waiters[0].Wait.For
	for _, g := range r.Waiters {
		shortest = min(shortest, g.Wait.For)
	}
	return shortest
}

// SetRunningTests gives the agent a way to list the tests that a deadlock cuts short.
func (a *Agent) SetRunningTests(list func() []string) { a.running = list }

// print writes a report, but a deadlock only once for as long as it stands.
func (a *Agent) print(r graph.Report) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if r.Kind == graph.Deadlock && len(r.Waiters) > 0 {
		// Only what has been printed needs withdrawing.
		if a.printed[ringOf(r)] != r.Withdrawn {
			return
		}
		a.printed[ringOf(r)] = !r.Withdrawn
	}
	fmt.Fprintln(a.stderr, r)
}

// mayBeHandOff reports whether r is a deadlock that another goroutine's Unlock
// could yet end. A pool's permits are tracked to their real holders.
func mayBeHandOff(r graph.Report) bool {
	return r.Kind == graph.Deadlock && !r.Withdrawn && !slices.ContainsFunc(r.Locks, func(l graph.Lock) bool { return l.Kind == graph.Pool })
}

// judge acts on a report in a test. It prints it here because the reason for a
// failure must not be throttled, or go only to a logger. What may be a hand-off
// is kept back until it fails the test, or the process ends for another cause.
func (a *Agent) judge(r graph.Report) {
	if !mayBeHandOff(r) || a.patience == 0 || a.abrupt {
		a.print(r)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case r.Withdrawn:
	case r.Kind == graph.Cycle, r.Kind == graph.Reread:
		a.faults = append(a.faults, a.causeOf(r))
	// Any other is over at once, and may come from a bubble, where a timer is lost.
	case (mayBeHandOff(r) || r.Likely) && a.verdict == nil:
		a.verdict = time.AfterFunc(0, a.watchDeadlocks)
	}
}

// watchDeadlocks repeats while a deadlock stands. Between its turns it has no
// goroutine, which a test might take for a leak.
func (a *Agent) watchDeadlocks() {
	a.mu.Lock()
	a.verdict = nil
	a.mu.Unlock()
	if !a.checkDeadlocks() {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.verdict == nil {
		a.verdict = time.AfterFunc(recheck, a.watchDeadlocks)
	}
}

// checkDeadlocks ends the process if a deadlock has lasted too long, and
// otherwise reports whether one stands that still might.
func (a *Agent) checkDeadlocks() (standing bool) {
	if a.patience == 0 {
		return false
	}
	deadlocks := a.deadlocks()
	if i := slices.IndexFunc(deadlocks, func(r graph.Report) bool { return age(r) >= a.patience }); i >= 0 {
		a.abort(deadlocks[i])
		return false
	}
	return len(deadlocks) > 0
}

// deadlocks returns those that stand now, however young, and are not suppressed.
func (a *Agent) deadlocks() []graph.Report {
	deadlocks := slices.DeleteFunc(a.waits().Deadlocks(), a.suppressions.Matches)
	for i := range deadlocks {
		a.speller.nameReport(&deadlocks[i])
	}
	return deadlocks
}

// Dying prints the deadlocks that a test was still waiting to judge.
func (a *Agent) Dying() {
	if a.tracker == nil || !a.test {
		return
	}
	for _, r := range a.deadlocks() {
		if age(r) >= graph.Settle {
			a.print(r)
		}
	}
}

func (a *Agent) abort(r graph.Report) {
	a.aborting.Lock()
	defer a.aborting.Unlock()
	if !a.aborted {
		a.aborted = true
		a.print(r)
		a.Dying()
		a.tellFaults()
		heading := fmt.Sprintf("FAIL: a deadlock has lasted %v (LOCKGRAPH=deadlock=DURATION sets that limit)", a.patience)
		a.tell(slices.Concat(message{heading}, a.whileRunning(), message{suppressHint(r)}))
		a.exit(1)
	}
}

// Failed reports whether the tests must fail although they may have passed, and
// says why. If goroutines are deadlocked, it waits to see whether that lasts.
func (a *Agent) Failed() bool {
	if a.tracker == nil || !a.test {
		return false
	}
	a.tracker.Flush()
	for a.checkDeadlocks() {
		time.Sleep(recheck)
	}
	return a.tellFaults()
}

// tellFaults gives each cycle and reread once as a cause of failure, and
// reports whether there has been any.
func (a *Agent) tellFaults() bool {
	a.mu.Lock()
	untold, some := slices.Clone(a.faults[a.told:]), len(a.faults) > 0
	a.told = len(a.faults)
	a.mu.Unlock()
	for _, cause := range untold {
		a.tell(cause)
	}
	return some
}

// causeOf says why a cycle or reread fails the tests. It names the test because
// tools that read -json hide the output of one that passed, and the report with it.
func (a *Agent) causeOf(r graph.Report) message {
	heading := fmt.Sprintf("FAIL: the %s at %s, reported above, can hang another run", r.Kind, siteOf(r))
	return slices.Concat(message{heading, r.Summary()}, a.whileRunning(), message{suppressHint(r)})
}

// whileRunning lists the running tests that have no running subtest.
func (a *Agent) whileRunning() message {
	var lines message
	running := a.running()
	for _, test := range running {
		name, _, _ := strings.Cut(test, " ") // Its duration follows.
		if !slices.ContainsFunc(running, func(other string) bool { return strings.HasPrefix(other, name+"/") }) {
			lines = append(lines, "while running "+name)
		}
	}
	return lines
}

func siteOf(r graph.Report) string {
	if len(r.Edges) == 0 {
		return graph.Frame{}.String()
	}
	return r.Edges[0].ToStack.Site().Short()
}

func suppressHint(r graph.Report) string {
	return "if it is not yours to fix, add to .lockgraph-suppress: " + suppress.Rule(r)
}

// A message is a heading, and the lines below it.
type message []string

func (a *Agent) tell(lines message) { a.warn("%s", strings.Join(lines, "\n    ")) }

// TimedOut prints who holds and who waits, which the goroutine dump will not say.
func (a *Agent) TimedOut() {
	if a.tracker == nil {
		return
	}
	a.warn("who holds and who waits, at the timeout\n%s", describeWaits(a.waits()))
	a.saveGraph()
}

// describeWaits gives no verdict where it has no cause: the test has hung.
func describeWaits(s graph.Snapshot) string {
	if !slices.ContainsFunc(s.Goroutines, func(g graph.Goroutine) bool { return g.Wait != nil }) {
		return "    no goroutine waits for a mutex or a pool, so the cause is something that is not watched:\n" +
			"    a channel, a WaitGroup, a Cond, I/O or slow code; lockgraph explain reads the dump below"
	}
	// The earlier reports have been printed, and by now every wait is a stall.
	s.Reports, s.StallAfter = nil, time.Nanosecond
	var text strings.Builder
	_ = s.WriteText(&text)
	return text.String()
}
