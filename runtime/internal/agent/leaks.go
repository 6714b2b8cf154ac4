package agent

// This file is the setting leaks=1.

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/consult"
)

// judgeLeaks prints the hangs that the tests have left behind, and reports whether one is proved.
func (a *Agent) judgeLeaks() (leaked bool) {
	a.letSettle()
	s := a.survey(true)
	surveyed := s.Survey.Index()
	left := func(id graph.GoroutineID) bool { return leftBehind(surveyed[id]) }
	if !slices.ContainsFunc(s.Goroutines, func(g graph.Goroutine) bool { return waits(g) && left(g.ID) }) {
		return false
	}
	for _, h := range a.ask(consult.Question{Occasion: consult.Waiting, Snapshot: s}).Hangs {
		stopped := slices.DeleteFunc(h.Stopped, func(id graph.GoroutineID) bool { return !left(id) })
		if len(stopped) == 0 || h.Ignored || a.suppressions.Matches(h.Report) {
			continue
		}
		var tests message
		for _, id := range stopped {
			tests = append(tests, "left behind by "+surveyed[id].Test)
		}
		slices.Sort(tests)
		tests = slices.Compact(tests)
		h.Notes = append(h.Notes, tests[:min(len(tests), maxTests)]...)
		a.print(h.Report)
		if slices.ContainsFunc(stopped, func(id graph.GoroutineID) bool { return surveyed[id].Leaked }) {
			heading := fmt.Sprintf("FAIL: the goroutine at %s, reported above, can never wake (LOCKGRAPH=leaks=1)", h.Waiters[0].Wait.Stack.Site().Short())
			a.tell(message{heading, suppressHint(h.Report)})
			a.noteHang(h.Report)
			leaked = true
		}
	}
	return leaked
}

// maxTests bounds the tests that one leak names.
const maxTests = 5

func leftBehind(g graph.Surveyed) bool { return g.Test != "" && g.Test != "TestMain" }

// letSettle gives the goroutines of the last test a moment to reach the wait in which they stay.
func (a *Agent) letSettle() {
	for range 10 {
		if !slices.ContainsFunc(a.survey(false).Survey.Goroutines, func(g graph.Surveyed) bool { return leftBehind(g) && g.Since == 0 }) {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}
