package lock_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

// patience is how long a test waits for what must happen, however busy the machine.
const patience = 30 * time.Second

// grace is short so that tests are quick. Handshakes, not it, make them right.
const grace = 10 * time.Millisecond

// An inbox collects the reports made during one test.
type inbox struct {
	t       *testing.T
	reports chan graph.Report
}

// watch sends reports to an inbox, and fails the test if any is left unread.
func watch(t *testing.T, options ...lock.Option) *inbox {
	t.Helper()
	needTracking(t)
	in := &inbox{t, make(chan graph.Report, 1000)}
	track.Forget()
	restore := lock.Configure(slices.Concat([]lock.Option{
		lock.ReportTo(func(r graph.Report) { in.reports <- r }), lock.Grace(grace), lock.LearnOrder(false),
	}, options)...)
	t.Cleanup(func() {
		in.quiet()
		restore()
	})
	return in
}

func needTracking(t *testing.T) {
	t.Helper()
	if !track.Enabled {
		t.Skip("tracking is compiled out")
	}
}

// next returns the next report, which must be of that kind.
func (in *inbox) next(kind graph.Kind) graph.Report {
	in.t.Helper()
	r := receive(in.t, in.reports)
	if r.Kind != kind || r.Withdrawn {
		in.t.Fatalf("want a %s report, got:\n%s", kind, r)
	}
	return r
}

// withdrawn reads the withdrawal of a deadlock.
func (in *inbox) withdrawn() {
	in.t.Helper()
	if r := receive(in.t, in.reports); !r.Withdrawn {
		in.t.Fatalf("want a withdrawal, got:\n%s", r)
	}
}

// quiet fails the test if a report has been made and not read.
func (in *inbox) quiet() {
	in.t.Helper()
	lock.Flush()
	for len(in.reports) > 0 {
		in.t.Errorf("unexpected report:\n%s", <-in.reports)
	}
}

// settled is quiet, after time for the watchdog to look at the waits under way.
func (in *inbox) settled() {
	in.t.Helper()
	time.Sleep(5 * grace)
	in.quiet()
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(patience):
		t.Fatal("timed out")
		panic("unreachable")
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// awaitQueue returns once n goroutines sleep in the queues of a lock.
func awaitQueue(t *testing.T, l sync.Locker, n int) {
	t.Helper()
	eventually(t, "the waiters have queued", func() bool { return lock.Queued(l) == n })
}

func mutex(name string) *lock.Mutex {
	m := new(lock.Mutex)
	m.SetName(name)
	return m
}

func rwmutex(name string) *lock.RWMutex {
	m := new(lock.RWMutex)
	m.SetName(name)
	return m
}

// start runs f on a goroutine, and returns a channel that is closed when it ends.
func start(f func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return done
}

// attempt runs f on a goroutine, and returns a channel for its error.
func attempt(ctx context.Context, f func(context.Context) error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- f(ctx) }()
	return result
}

// barrier returns a func that returns once it has been called n times.
func barrier(n int) func() {
	var wg sync.WaitGroup
	wg.Add(n)
	return func() {
		wg.Done()
		wg.Wait()
	}
}

// panicOf returns what f panics with.
func panicOf(f func()) (message string) {
	defer func() { message, _ = recover().(string) }()
	f()
	return ""
}

// forget lets a bug at the same call sites be reported again.
func forget() { track.Forget() }

// discard drops the reports made so far.
func (in *inbox) discard() {
	for lock.Flush(); len(in.reports) > 0; {
		<-in.reports
	}
}

// awaitWithdrawals returns once every deadlock that has ended is withdrawn.
func awaitWithdrawals(t *testing.T) {
	t.Helper()
	eventually(t, "every deadlock is withdrawn", func() bool {
		track.Standing() // waits for the watchdog, which may be amid a report
		return !slices.ContainsFunc(lock.Snapshot().Reports, func(r graph.Report) bool { return r.Kind == graph.Deadlock && !r.Withdrawn })
	})
	track.Standing()
}
