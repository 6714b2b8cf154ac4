package agent

// This file explains a test that has run out of time, its own or that of go test.

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/consult"
)

// TimedOut is called before the panic of a timeout. It sums up the causes above Go's
// dump, and has them printed in full below it, where a log ends.
func (a *Agent) TimedOut() {
	if a.tracker == nil {
		return
	}
	a.aborting.Lock() // Tests that end meanwhile have timed out all the same.
	q := consult.Question{Occasion: consult.Overdue, Snapshot: a.survey(true), Tests: a.runningNames()}
	reports := reportsOf(a.ask(q))
	a.judgePredictions()
	summary := message{"the tests have timed out; the full reports follow Go's dump"}
	if len(reports) == 0 {
		summary = message{"the tests have timed out, and none is seen to wait"}
	}
	var full strings.Builder
	for _, r := range reports {
		summary = append(summary, fmt.Sprintf("%s: %s", r.Kind, r.Summary()))
		fmt.Fprintf(&full, "\n%s\n", r)
	}
	a.tell(summary)
	a.lookout.LastWords(full.String())
	a.saveGraph()
}

func reportsOf(answer consult.Answer) (reports []graph.Report) {
	for _, h := range answer.Hangs {
		reports = append(reports, h.Report)
	}
	return append(reports, answer.Leads...)
}

const (
	// longPause is how many glances must have found a test waiting, for its failure to be taken for a timeout.
	longPause = 3
	// maxLeads bounds the failures of one process that are looked into, since each takes time.
	maxLeads = 3
)

// TestFails is called as a test is marked as failed. If it seems to have given up
// waiting, its log gets the chain to what it waited for.
func (a *Agent) TestFails(test string, log io.Writer) {
	if a.tracker == nil {
		return
	}
	pause := a.lookout.Paused(test)
	if pause.Glances < longPause || a.leads.Load() >= maxLeads {
		return
	}
	if a.provoked != nil {
		a.noteSurrender(test, pause)
		return
	}
	q := consult.Question{Occasion: consult.Overdue, Snapshot: a.survey(false), Tests: []string{test}}
	if !pause.Fired && !keepsWaiting(q.Snapshot, test) || a.leads.Add(1) > maxLeads {
		return
	}
	if q.Snapshot = a.survey(true); len(pause.Select) > 0 {
		q.GaveUp = gaveUp(pause)
	}
	for _, r := range reportsOf(a.ask(q)) {
		// A select that no timer has ended may have got what it wanted.
		alone := len(r.Waiters) == 0 || int64(r.Waiters[0].ID) == pause.Goroutine && !pause.Fired && !slices.ContainsFunc(r.Holders, waits)
		if !alone && !a.suppressions.Matches(r) {
			fmt.Fprintln(log, r)
		}
	}
}

// gaveUp returns a test's goroutine as it was in its last select.
func gaveUp(pause Pause) *graph.Goroutine {
	return &graph.Goroutine{ID: graph.GoroutineID(pause.Goroutine), State: "select", Stack: stackOf(pause.Select)}
}

func waits(g graph.Goroutine) bool { return g.Wait != nil }

// keepsWaiting reports whether a goroutine that a test has started is parked, and not for more work, since before the test's pause.
func keepsWaiting(s graph.Snapshot, test string) bool {
	surveyed := s.Survey.Index()
	return slices.ContainsFunc(s.Goroutines, func(g graph.Goroutine) bool {
		return waits(g) && surveyed[g.ID].Serves(test) && !surveyed[g.ID].IsTest && surveyed[g.ID].For >= (longPause-1)*tick
	})
}

func stackOf(pcs []uintptr) (stack graph.Stack) {
	for frames, more := runtime.CallersFrames(pcs), true; more; {
		var f runtime.Frame
		if f, more = frames.Next(); !strings.HasPrefix(f.Function, "runtime.") {
			stack = append(stack, graph.Frame{Func: f.Function, File: f.File, Line: f.Line})
		}
	}
	return stack
}
