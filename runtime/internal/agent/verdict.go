package agent

// This file decides when a test fails, and prints why.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/suppress"
)

// SetRunningTests gives the agent a way to list the tests that a hang cuts short.
func (a *Agent) SetRunningTests(list func() []string) { a.running = list }

// A hangID identifies a deadlock or a stuck wait by the lowest goroutine in it.
type hangID graph.GoroutineID

func idOf(r graph.Report) hangID {
	lowest := r.Waiters[0].ID
	for _, g := range r.Waiters {
		lowest = min(lowest, g.ID)
	}
	return hangID(lowest)
}

// print writes a report, but a hang only once for as long as it stands.
func (a *Agent) print(r graph.Report) (printed bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if r.Kind != graph.Stall && len(r.Waiters) > 0 {
		// Only what has been printed needs withdrawing.
		if a.printed[idOf(r)] != r.Withdrawn {
			return false
		}
		a.printed[idOf(r)] = !r.Withdrawn
	}
	fmt.Fprintln(a.stderr, r)
	return true
}

// mayBeHandOff reports whether r is a deadlock that another goroutine's Unlock
// could yet end. A pool's permits are tracked to their real holders.
func mayBeHandOff(r graph.Report) bool {
	return r.Kind == graph.Deadlock && !r.Withdrawn && !slices.ContainsFunc(r.Locks, func(l graph.Lock) bool { return l.Kind == graph.Pool })
}

// judge acts on a tracker's report in a test. It prints it here because the reason for a
// failure must not be throttled, or go only to a logger. What may be a hand-off
// is kept back until it fails the test, or the process ends for another cause.
func (a *Agent) judge(r graph.Report) {
	predicts := r.Kind == graph.Cycle || r.Kind == graph.Reread
	if a.abrupt || !predicts && (!mayBeHandOff(r) || a.patience == 0) {
		a.print(r)
	}
	if predicts {
		a.predict(r)
	} else if r.Kind == graph.Deadlock && !r.Withdrawn && a.patience > 0 {
		a.expect(r)
	}
}

// Failed reports whether the tests must fail although they may have passed, and
// says why. If goroutines are deadlocked, it waits to see whether that lasts.
func (a *Agent) Failed(passed bool) bool {
	if a.tracker == nil || !a.test {
		return false
	}
	a.awaitAbort()
	if a.provoked != nil {
		a.outlastDelays(lastMoves)
		a.judgeSurrender()
	}
	a.tracker.Flush()
	a.withdrawGuesses()
	a.outlastRings()
	if passed && a.leaks && a.judgeLeaks() {
		a.mu.Lock()
		a.condemned = true
		a.mu.Unlock()
	}
	return a.judgePredictions()
}

// Dying prints what a test was still waiting to judge.
func (a *Agent) Dying() {
	if a.tracker == nil || !a.test {
		return
	}
	for _, r := range a.waits().Deadlocks() {
		if age(r) >= graph.Settle && !r.Likely && !a.suppressions.Matches(r) {
			a.speller.nameReport(&r)
			a.print(r)
		}
	}
	a.judgePredictions()
	a.saveOutcome()
}

func (a *Agent) abort(why string, causes ...graph.Report) {
	a.aborting.Lock()
	defer a.aborting.Unlock()
	if a.aborted {
		return
	}
	a.aborted = true
	lines := slices.Concat(message{"FAIL: " + why}, a.whileRunning())
	for _, r := range causes {
		if a.print(r); len(r.Waiters) > 0 {
			lines = append(lines, suppressHint(r))
		}
	}
	a.noteHang(causes...)
	a.Dying()
	a.tell(lines)
	a.exit(1)
}

// awaitAbort never returns if another goroutine is about to end the process.
func (a *Agent) awaitAbort() {
	a.aborting.Lock()
	defer a.aborting.Unlock()
}

// runningNames lists the running tests that have no running subtest.
func (a *Agent) runningNames() (names []string) {
	running := a.running()
	for _, test := range running {
		name, _, _ := strings.Cut(test, " ") // Its duration follows.
		if !slices.ContainsFunc(running, func(other string) bool { return strings.HasPrefix(other, name+"/") }) {
			names = append(names, name)
		}
	}
	return names
}

func (a *Agent) whileRunning() (lines message) {
	for _, name := range a.runningNames() {
		lines = append(lines, "while running "+name)
	}
	return lines
}

func suppressHint(r graph.Report) string {
	return "if it is not yours to fix, add to .lockgraph-suppress: " + suppress.Rule(r)
}

// A message is a heading, and the lines below it.
type message []string

func (a *Agent) tell(lines message) { a.warn("%s", strings.Join(lines, "\n    ")) }
