// Package locktest fails tests on lockgraph's reports, under plain go test.
//
// It sees the locks of package lock and the pools of package limit. To check
// sync's locks as well, run the tests with lockgraph test.
package locktest

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
)

// Check turns on order learning until the test ends, and fails the test on any
// report made meanwhile, but only logs a stall, or a deadlock that a hand-off
// could explain. If a certain deadlock keeps the test from ending for three
// seconds more, it panics rather than leave the test to time out.
//
// Reports belong to the process, so tests that run in parallel fail together.
func Check(t testing.TB) {
	t.Helper()
	t.Cleanup(watch(func(r graph.Report) {
		if !isFault(r) {
			t.Log(r)
		} else {
			t.Error(r)
		}
	}))
}

// Main is [Check] for all of a package's tests. It runs them, and returns the
// status for [os.Exit]:
//
//	func TestMain(m *testing.M) { os.Exit(locktest.Main(m)) }
func Main(m *testing.M) int {
	var faults []string
	stop := watch(func(r graph.Report) {
		if isFault(r) {
			faults = append(faults, string(r.Kind)+": "+r.Summary())
		}
	})
	status := m.Run()
	stop()
	for _, fault := range faults {
		fmt.Fprintln(os.Stderr, "FAIL: locktest:", fault)
		status = max(status, 1)
	}
	return status
}

func isFault(r graph.Report) bool { return r.Kind != graph.Stall && !r.Likely && !r.Withdrawn }

// hopeless is how long a reported deadlock may last.
const hopeless = 3 * time.Second

// A watcher passes on reports until it is stopped.
type watcher struct {
	mu sync.Mutex
	// tell is nil once it is stopped.
	tell func(graph.Report)
}

func watch(tell func(graph.Report)) (stop func()) {
	w := &watcher{tell: tell}
	stopLearning, stopIntercepting := learn(), track.Intercept(w.intercept)
	return func() {
		stopIntercepting()
		stopLearning()
		w.mu.Lock()
		defer w.mu.Unlock()
		w.tell = nil
	}
}

func (w *watcher) intercept(r *graph.Report) (keep bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.tell != nil {
		w.tell(*r)
	}
	if r.Kind == graph.Deadlock && isFault(*r) {
		ring := r.Waiters
		time.AfterFunc(hopeless, func() { w.giveUp(ring[0].ID) })
	}
	return true
}

// giveUp panics if the goroutine is still deadlocked and the test has not ended.
func (w *watcher) giveUp(id graph.GoroutineID) {
	standing := track.Standing()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range standing {
		if w.tell != nil && r.Waiters[0].ID == id {
			panic("locktest: still deadlocked: " + r.Summary())
		}
	}
}

// learners counts the watchers, which share the one setting.
var learners struct {
	mu    sync.Mutex
	count int
	// before is the setting that the first of them found.
	before bool
}

func learn() (stop func()) {
	learners.mu.Lock()
	defer learners.mu.Unlock()
	if learners.count++; learners.count == 1 {
		track.Forget() // or a bug would fail only the first test that has it
		track.Configure(func(s *track.Settings) { learners.before, s.Order = s.Order, true })
	}
	return func() {
		learners.mu.Lock()
		defer learners.mu.Unlock()
		if learners.count--; learners.count == 0 {
			track.Configure(func(s *track.Settings) { s.Order = learners.before })
		}
	}
}
