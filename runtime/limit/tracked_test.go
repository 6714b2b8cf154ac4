//go:build !lockgraph_off

package limit_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
	"github.com/lockgraph/lockgraph/runtime/limit"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

// watch makes the tracker quick, and returns its reports. A stall is reported
// at once, so its report also shows that the tracker has judged a wait.
func watch(t *testing.T) <-chan graph.Report {
	reports := make(chan graph.Report, 100)
	track.Forget()
	t.Cleanup(lock.Configure(
		lock.ReportTo(func(r graph.Report) { reports <- r }),
		lock.Grace(time.Millisecond), lock.StallAfter(20*time.Millisecond),
	))
	return reports
}

// next returns the next report of a kind. A stall may come before a deadlock, but not the reverse.
func next(t *testing.T, reports <-chan graph.Report, kind graph.Kind) graph.Report {
	t.Helper()
	for {
		select {
		case r := <-reports:
			if r.Kind == kind && !r.Withdrawn {
				return r
			}
			if r.Kind == graph.Deadlock && !r.Withdrawn {
				t.Fatalf("unexpected report:\n%s", r)
			}
		case <-time.After(time.Minute):
			t.Fatalf("no %s was reported", kind)
		}
	}
}

func spawn(call func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	return result
}

// awaitWaiters returns once the tracker has n waiters on record.
func awaitWaiters(n int) {
	notWaiting := func(g graph.Goroutine) bool { return g.Wait == nil }
	for graph.Count(slices.DeleteFunc(lock.Snapshot().Goroutines, notWaiting)) < n {
		runtime.Gosched()
	}
}

// holdThen takes a permit in a new goroutine, which goes on to call f when the returned func is called.
func holdThen(ctx context.Context, s *limit.Semaphore, f func() error) (proceed func(), result <-chan error) {
	holding, gate := make(chan struct{}), make(chan struct{})
	result = spawn(func() error {
		return s.Do(ctx, func() error {
			close(holding)
			<-gate
			return f()
		})
	})
	<-holding
	return func() { close(gate) }, result
}

func checkResult(t *testing.T, who string, result <-chan error, want error) {
	t.Helper()
	if err := <-result; !errors.Is(err, want) {
		t.Errorf("%s got %v, want %v", who, err, want)
	}
}

func TestNestedDoIsADeadlockOnceEveryHolderNests(t *testing.T) {
	reports := watch(t)
	s := limit.NewSemaphore(2, limit.Name("db"))
	nest := func() error { return s.Do(t.Context(), nothing) }
	startFirst, first := holdThen(t.Context(), s, nest)
	startSecond, second := holdThen(t.Context(), s, nest)

	startFirst()
	next(t, reports, graph.Stall) // the second holder could still break the cycle
	startSecond()
	checkResult(t, "the waiter that closed the deadlock", second, limit.ErrDeadlock)
	checkResult(t, "the earlier waiter", first, nil)
	if r := next(t, reports, graph.Deadlock).String(); !strings.Contains(r, "every permit of db") || !strings.Contains(r, "tracked_test.go:") {
		t.Errorf("the report names no pool or no call site:\n%s", r)
	}
	checkUsage(t, s, usage{0, 2, 0})
}

func TestPoolAndLockInBothOrders(t *testing.T) {
	for _, closer := range []string{"the pool's waiter", "the lock's waiter"} {
		t.Run(closer, func(t *testing.T) {
			reports := watch(t)
			var mu lock.Mutex
			s := limit.NewSemaphore(1)
			wantLock, holder := holdThen(t.Context(), s, func() error { mu.Lock(); mu.Unlock(); return nil })
			locked, gate := make(chan struct{}), make(chan struct{})
			waiter := spawn(func() error {
				mu.Lock()
				defer mu.Unlock()
				close(locked)
				<-gate
				return s.Do(t.Context(), mustNotRun(t))
			})
			<-locked
			steps := []func(){wantLock, func() { close(gate) }}
			if closer == "the lock's waiter" {
				slices.Reverse(steps)
			}
			steps[0]()
			awaitWaiters(1)
			steps[1]()
			checkResult(t, "the pool's waiter", waiter, lock.ErrDeadlock)
			checkResult(t, "the permit's holder", holder, nil)
			if r := next(t, reports, graph.Deadlock); len(r.Waiters) != 2 {
				t.Errorf("want a ring of two:\n%s", r)
			}
		})
	}
}

func TestBareAcquireHasNoKnownHolder(t *testing.T) {
	reports := watch(t)
	s := limit.NewSemaphore(1)
	releases := make(chan func(), 1)
	result := spawn(func() error {
		release, err := s.Acquire(t.Context())
		releases <- release
		return errors.Join(err, s.Do(t.Context(), nothing))
	})
	if r := next(t, reports, graph.Stall).String(); !strings.Contains(r, "1 taken at") {
		t.Errorf("the stall does not say where the permit was taken:\n%s", r)
	}
	(<-releases)()
	checkResult(t, "the waiter", result, nil)
}

func TestDeadlockInABubble(t *testing.T) {
	watch(t)
	synctest.Test(t, func(t *testing.T) {
		s, began := limit.NewSemaphore(1), time.Now()
		if err := s.Do(t.Context(), func() error { return s.Do(t.Context(), mustNotRun(t)) }); !errors.Is(err, limit.ErrDeadlock) || time.Since(began) != 0 {
			t.Errorf("Do = %v after %v, want ErrDeadlock at once", err, time.Since(began))
		}
	})
}

func pump(ctx context.Context, b *limit.Bulkhead[string], f func() error) error {
	return b.Do(ctx, "deck", f)
}

func aim(ctx context.Context, b *limit.Bulkhead[string]) error {
	return b.Do(ctx, "deck", nothing)
}

func TestStallNamesTheNoisyNeighbour(t *testing.T) {
	reports := watch(t)
	b := limit.NewBulkhead(map[string]int{"deck": 3}, limit.Name("ship"))
	var holding sync.WaitGroup
	slow := make(chan struct{})
	holding.Add(2)
	for range 2 {
		spawn(func() error { return pump(t.Context(), b, func() error { holding.Done(); <-slow; return nil }) })
	}
	holding.Wait()
	defer mustAcquire(t, compartment(t, b, "deck"))()
	starved := spawn(func() error { return aim(t.Context(), b) })

	r := next(t, reports, graph.Stall)
	close(slow)
	checkResult(t, "the starved call", starved, nil)
	i := slices.IndexFunc(r.Holders, func(g graph.Goroutine) bool { return strings.HasSuffix(g.Holds[0].Stack.Site().Func, ".pump") })
	if i < 0 || !strings.Contains(r.Summary(), "ship/deck, with 3 of 3 permits in use, 2 taken at "+r.Holders[i].Holds[0].Stack.Site().Short()) {
		t.Errorf("the summary does not blame pump:\n%s", r)
	}
	if site := r.Waiters[0].Wait.Stack.Site(); !strings.HasSuffix(site.Func, ".aim") {
		t.Errorf("%s starves, want aim", site.Func)
	}
}

func TestIdlePoolIsInTheSnapshot(t *testing.T) {
	b := limit.NewBulkhead(map[string]int{"mast": 4}, limit.Name("yacht"))
	listed := func(l graph.Lock) bool { return l.Name == "yacht/mast" && l.Bulkhead == "yacht" && l.Capacity == 4 }
	if locks := lock.Snapshot().Locks; !slices.ContainsFunc(locks, listed) {
		t.Errorf("the compartment is not among %+v", locks)
	}
	runtime.KeepAlive(b)
}
