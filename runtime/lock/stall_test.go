package lock_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

// stallNow makes every wait under way a stall, and returns the one report.
func stallNow(t *testing.T, in *inbox) graph.Report {
	t.Helper()
	t.Cleanup(lock.Configure(lock.StallAfter(grace)))
	r := in.next(graph.Stall)
	in.settled()
	return r
}

func TestStallShowsWhatTheHolderDoes(t *testing.T) {
	in := watch(t)
	m, holding, resume := mutex("m"), make(chan struct{}), make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		m.Lock() // taken
		close(holding)
		<-resume // idling
		m.Unlock()
	})
	<-holding
	for range 3 {
		wg.Go(func() { nest(m) })
	}
	awaitQueue(t, m, 3)

	r := stallNow(t, in)
	if got, want := story(t, r, slices.Concat(r.Holders, r.Waiters)), []string{"awaits m at nest", "holds m at taken"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q, in:\n%s", got, want, r)
	}
	if h := r.Holders[0]; h.State != "chan receive" || mark(t, h.Stack) != "idling" || graph.Count(r.Waiters) != 3 {
		t.Errorf("got:\n%s", r)
	}

	wg.Go(func() { nest(m) }) // the same stall
	awaitQueue(t, m, 4)
	in.settled()
	close(resume)
	wg.Wait()
}

func TestStallOnLeakedLock(t *testing.T) {
	in := watch(t)
	rw := rwmutex("rw")
	<-start(func() { rw.RLock() }) // leaked
	done := start(func() { nest(rw) })
	awaitQueue(t, rw, 1)
	r := stallNow(t, in)
	if got := story(t, r, r.Holders); !slices.Equal(got, []string{"holds rw(r) at leaked"}) || !strings.Contains(r.Summary(), "has exited") {
		t.Errorf("got:\n%s", r)
	}
	rw.RUnlock()
	receive(t, done)
}

func TestStallOnHandedOffLockNamesLatestTaker(t *testing.T) {
	in := watch(t)
	m := mutex("m")
	m.Lock() // earlier
	<-start(m.Unlock)
	m.Lock() // latest
	done := start(func() { nest(m) })
	awaitQueue(t, m, 1)
	if r := stallNow(t, in); !slices.Equal(story(t, r, r.Holders), []string{"holds m at latest"}) {
		t.Errorf("got:\n%s", r)
	}
	m.Unlock()
	receive(t, done)
}

func TestStallCanBecomeDeadlock(t *testing.T) {
	in := watch(t)
	a, b, holding, stalled := mutex("a"), mutex("b"), barrier(2), barrier(2)
	one := start(func() { cross(a, b, holding) })
	two := start(func() { cross(b, a, func() { holding(); stalled() }) })
	awaitQueue(t, b, 1)
	stallNow(t, in)
	stalled()
	in.next(graph.Deadlock)
	in.settled()
	defer lock.Configure(lock.StallAfter(0))()
	a.Unlock()
	b.Unlock()
	receive(t, one)
	receive(t, two)
	in.withdrawn()
}

// knock waits for a lock with a short deadline, over and over, until it is stopped.
func knock(t *testing.T, m *lock.Mutex) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := start(func() {
		for ctx.Err() == nil {
			brief, cancel := context.WithTimeout(ctx, time.Millisecond)
			if m.LockContext(brief) == nil { // knocking
				m.Unlock()
			}
			cancel()
		}
	})
	return func() { cancel(); <-done }
}

func TestCallersThatAllTimeOutAreAStall(t *testing.T) {
	in := watch(t, lock.StallAfter(30*grace))
	m := mutex("m")
	m.Lock() // for good
	stop := knock(t, m)
	r := in.next(graph.Stall)
	if got, want := story(t, r, r.Holders), []string{"holds m at for good"}; !slices.Equal(got, want) || !strings.Contains(r.Summary(), "giving up") {
		t.Errorf("got:\n%s", r)
	}
	if health := lock.Snapshot().Verdict().Health(); health != graph.Stalled {
		t.Errorf("the verdict is %s", health)
	}
	in.settled()
	stop()
	m.Unlock()
	if stalls := lock.Snapshot().Stalls(0); len(stalls) > 0 {
		t.Errorf("after the release:\n%s", stalls[0])
	}
}

func TestCallersThatTimeOutOnABusyLockAreNoStall(t *testing.T) {
	watch(t, lock.StallAfter(time.Second))
	m := mutex("m")
	defer knock(t, m)()
	for range 50 {
		m.Lock()
		time.Sleep(3 * grace)
		m.Unlock()
	}
}
