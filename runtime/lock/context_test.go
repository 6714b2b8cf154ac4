package lock_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

// A contextForm is a way to wait for a lock, with the side that keeps it waiting.
type contextForm struct {
	whole, blocker, side sync.Locker
	take                 func(context.Context) error
}

func forEachForm(t *testing.T, test func(*testing.T, contextForm)) {
	m, rw := mutex("m"), rwmutex("rw")
	for name, form := range map[string]contextForm{
		"Mutex":               {m, m, m, m.LockContext},
		"writer after writer": {rw, rw, rw, rw.LockContext},
		"writer after reader": {rw, rw.RLocker(), rw, rw.LockContext},
		"reader after writer": {rw, rw, rw.RLocker(), rw.RLockContext},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, form)
			if !lock.Idle(form.whole) {
				t.Fatal("the lock is not idle afterwards")
			}
		})
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got error %v, want %v", got, want)
	}
}

func TestDoneContextTakesNothing(t *testing.T) {
	forEachForm(t, func(t *testing.T, f contextForm) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		wantError(t, f.take(ctx), context.Canceled)
	})
}

func TestContextWaitSucceeds(t *testing.T) {
	forEachForm(t, func(t *testing.T, f contextForm) {
		f.blocker.Lock()
		result := attempt(t.Context(), func(ctx context.Context) error {
			defer f.side.Unlock()
			return f.take(ctx)
		})
		awaitQueue(t, f.whole, 1)
		f.blocker.Unlock()
		wantError(t, receive(t, result), nil)
	})
}

func TestCancelledWaitLeavesNothing(t *testing.T) {
	forEachForm(t, func(t *testing.T, f contextForm) {
		goroutines := runtime.NumGoroutine()
		ctx, cancel := context.WithCancel(t.Context())
		f.blocker.Lock()
		result := attempt(ctx, f.take)
		awaitQueue(t, f.whole, 1)
		cancel()
		wantError(t, receive(t, result), context.Canceled)
		eventually(t, "its goroutines have gone", func() bool { return runtime.NumGoroutine() <= goroutines })
		if waits := lock.Snapshot().Stalls(0); len(waits) > 0 {
			t.Errorf("still waiting:\n%s", waits[0])
		}
		f.blocker.Unlock()
	})
}

// The release may reach the first waiter before its cancellation does.
func TestCancelledWaitPassesItsTurnOn(t *testing.T) {
	forEachForm(t, func(t *testing.T, f contextForm) {
		for range 20 {
			ctx, cancel := context.WithCancel(t.Context())
			f.blocker.Lock()
			result := attempt(ctx, f.take)
			awaitQueue(t, f.whole, 1)
			next := start(func() { nest(f.whole) })
			awaitQueue(t, f.whole, 2)
			cancel()
			f.blocker.Unlock()
			wantError(t, receive(t, result), context.Canceled)
			receive(t, next)
		}
	})
}

func TestReadersFollowWriterThatLeft(t *testing.T) {
	var rw lock.RWMutex
	ctx, cancel := context.WithCancel(t.Context())
	rw.RLock()
	defer rw.RUnlock()
	writer := attempt(ctx, rw.LockContext)
	awaitQueue(t, &rw, 1)
	if rw.TryRLock() {
		t.Fatal("a reader passed the waiting writer")
	}
	reader := start(func() { nest(rw.RLocker()) })
	awaitQueue(t, &rw, 2)
	cancel()
	wantError(t, receive(t, writer), context.Canceled)
	receive(t, reader)
}

func TestContextWaitsQueueWithTheRest(t *testing.T) {
	var m lock.Mutex
	var served []int
	var wg sync.WaitGroup
	m.Lock()
	for i := range 6 {
		wg.Go(func() {
			if i%2 == 0 {
				m.Lock()
			} else {
				wantError(t, m.LockContext(t.Context()), nil)
			}
			served = append(served, i)
			m.Unlock()
		})
		awaitQueue(t, &m, i+1)
	}
	m.Unlock()
	wg.Wait()
	if !slices.IsSorted(served) {
		t.Errorf("served in the order %v", served)
	}
}

func TestOwnLockGivesErrDeadlock(t *testing.T) {
	watch(t)
	forEachForm(t, func(t *testing.T, f contextForm) {
		f.blocker.Lock()
		defer f.blocker.Unlock()
		wantError(t, f.take(context.Background()), lock.ErrDeadlock)
	})
}

// Whichever wait closes the cycle, the newest that can fail does, and only it.
func TestErrDeadlockBreaksCycle(t *testing.T) {
	for _, test := range []struct {
		name             string
		breakable, fails [2]bool
	}{
		{"both", [2]bool{true, true}, [2]bool{false, true}},
		{"the closer", [2]bool{false, true}, [2]bool{false, true}},
		{"the other", [2]bool{true, false}, [2]bool{true, false}},
	} {
		t.Run(test.name, func(t *testing.T) {
			watch(t, lock.LearnOrder(true))
			locks, holding := [2]*lock.Mutex{mutex("a"), mutex("b")}, barrier(2)
			var results [2]<-chan error
			for i, own := range locks {
				results[i] = attempt(t.Context(), func(ctx context.Context) error {
					own.Lock() // own
					defer own.Unlock()
					holding()
					for lock.Queued(own) < i {
						runtime.Gosched()
					}
					return visit(ctx, locks[1-i], test.breakable[i])
				})
			}
			for i, result := range results {
				var deadlock *lock.DeadlockError
				if err := receive(t, result); errors.As(err, &deadlock) != test.fails[i] {
					t.Errorf("side %d got error %v", i, err)
				} else if err != nil {
					wantRing(t, deadlock.Report, "holds a at own, awaits b at other", "holds b at own, awaits a at other")
				}
			}
		})
	}
}

func visit(ctx context.Context, m *lock.Mutex, breakable bool) (err error) {
	if breakable {
		err = m.LockContext(ctx) // other
	} else {
		m.Lock() // other
	}
	if err == nil {
		m.Unlock()
	}
	return err
}

func TestBystanderGetsNoErrDeadlock(t *testing.T) {
	in := watch(t)
	m := mutex("m")
	stuck := start(func() { cross(m, m, func() {}) })
	in.next(graph.Deadlock)
	ctx, cancel := context.WithCancel(t.Context())
	result := attempt(ctx, m.LockContext)
	awaitQueue(t, m, 2)
	in.settled()
	cancel()
	wantError(t, receive(t, result), context.Canceled)
	m.Unlock()
	receive(t, stuck)
	in.withdrawn()
}

func TestInOrderContextRollsBack(t *testing.T) {
	locks := []*lock.RWMutex{rwmutex("a"), rwmutex("b"), rwmutex("c")}
	last := slices.MaxFunc(locks, lock.CompareOrder)
	ctx, cancel := context.WithCancel(t.Context())
	last.Lock()
	result := attempt(ctx, func(ctx context.Context) error {
		release, err := lock.InOrderContext(ctx, locks[2], locks[1].RLocker(), locks[0])
		if release != nil {
			t.Error("there is a release func")
		}
		return err
	})
	awaitQueue(t, last, 1)
	cancel()
	wantError(t, receive(t, result), context.Canceled)
	last.Unlock()

	release, err := lock.InOrderContext(t.Context(), locks[0], locks[1])
	wantError(t, err, nil)
	locks[0].AssertHeld()
	release()
	if i := slices.IndexFunc(locks, func(m *lock.RWMutex) bool { return !lock.Idle(m) }); i >= 0 {
		t.Errorf("lock %d is still held", i)
	}
}

func TestInOrderContextReportsDeadlock(t *testing.T) {
	watch(t)
	a, b := mutex("a"), mutex("b")
	b.Lock()
	defer b.Unlock()
	_, err := lock.InOrderContext(t.Context(), b, a)
	if wantError(t, err, lock.ErrDeadlock); !lock.Idle(a) {
		t.Error("a is still held")
	}
}

func TestInOrderContextRefusesSync(t *testing.T) {
	ours := new(lock.Mutex)
	_, err := lock.InOrderContext(t.Context(), ours, new(sync.Mutex))
	if err == nil || !strings.Contains(err.Error(), "*sync.Mutex") || !lock.Idle(ours) {
		t.Errorf("got error %v", err)
	}
}
