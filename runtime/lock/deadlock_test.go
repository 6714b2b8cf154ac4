package lock_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

// mark returns the comment at the end of a frame's line of source.
func mark(t *testing.T, stack graph.Stack) string {
	t.Helper()
	source, err := os.ReadFile(stack.Site().File)
	if err != nil {
		t.Fatal(err)
	}
	_, comment, _ := strings.Cut(strings.Split(string(source), "\n")[stack.Site().Line-1], "// ")
	return strings.TrimSpace(comment)
}

// story tells, for each goroutine, what it holds and awaits and at which marks.
func story(t *testing.T, r graph.Report, goroutines []graph.Goroutine) []string {
	t.Helper()
	locks := graph.Index(r.Locks)
	var lines []string
	for _, g := range goroutines {
		var steps []string
		for _, h := range g.Holds {
			steps = append(steps, fmt.Sprintf("holds %s%s at %s", locks[h.Lock], side(h.Mode), mark(t, h.Stack)))
		}
		if w := g.Wait; w != nil {
			steps = append(steps, fmt.Sprintf("awaits %s%s at %s", locks[w.Lock], side(w.Mode), mark(t, w.Stack)))
		}
		lines = append(lines, strings.Join(steps, ", "))
	}
	slices.Sort(lines)
	return lines
}

func side(m graph.Mode) string {
	if m == graph.Shared {
		return "(r)"
	}
	return ""
}

func wantRing(t *testing.T, r graph.Report, want ...string) {
	t.Helper()
	if got := story(t, r, r.Waiters); !slices.Equal(got, want) {
		t.Errorf("the ring is %q, want %q, in:\n%s", got, want, r)
	}
}

// cross takes first and, once everybody has met, second, which it releases.
func cross(first, second sync.Locker, meet func()) {
	first.Lock() // first
	meet()
	second.Lock() // second
	second.Unlock()
}

func TestKilns(t *testing.T) {
	in := watch(t)
	water, fire, meet := mutex("water"), mutex("fire"), barrier(2)
	one := start(func() { cross(water, fire, meet) })
	two := start(func() { cross(fire, water, meet) })

	r := in.next(graph.Deadlock)
	wantRing(t, r, "holds fire at first, awaits water at second", "holds water at first, awaits fire at second")
	if r.Bystanders != 0 || !strings.HasPrefix(r.String(), "lockgraph: deadlock: ") {
		t.Errorf("got:\n%s", r)
	}
	in.settled()
	if got := lock.Snapshot().Deadlocks(); len(got) != 1 {
		t.Errorf("the snapshot has %d deadlocks", len(got))
	}

	water.Unlock()
	fire.Unlock()
	receive(t, one)
	receive(t, two)
	in.withdrawn()
}

func TestRings(t *testing.T) {
	for _, size := range []int{3, 50} {
		in := watch(t)
		locks, meet := make([]lock.Mutex, size), barrier(size)
		var wg sync.WaitGroup
		for i := range locks {
			wg.Go(func() { cross(&locks[i], &locks[(i+1)%size], meet) })
		}
		r := in.next(graph.Deadlock)
		if len(r.Waiters) != size {
			t.Fatalf("want a ring of %d, got:\n%s", size, r)
		}
		for i, g := range r.Waiters {
			if _, ok := r.Waiters[(i+1)%size].Holding(g.Wait.Lock); !ok {
				t.Errorf("%s does not wait for the next in:\n%s", g, r)
			}
		}
		in.settled()
		for i := range locks {
			locks[i].Unlock()
		}
		wg.Wait()
		in.withdrawn()
	}
}

func TestOneGoroutine(t *testing.T) {
	m, rw, up, down := mutex("m"), rwmutex("rw"), rwmutex("up"), rwmutex("down")
	for _, test := range []struct {
		first, second sync.Locker
		want          string
	}{
		{m, m, "holds m at first, awaits m at second"},
		{rw, rw, "holds rw at first, awaits rw at second"},
		{up.RLocker(), up, "holds up(r) at first, awaits up at second"},
		{down, down.RLocker(), "holds down at first, awaits down(r) at second"},
	} {
		in := watch(t)
		done := start(func() { cross(test.first, test.second, func() {}) })
		wantRing(t, in.next(graph.Deadlock), test.want)
		in.settled()
		test.first.Unlock()
		receive(t, done)
		in.withdrawn()
	}
}

func TestReaderBehindQueuedWriter(t *testing.T) {
	in := watch(t)
	rw, inside, queued := rwmutex("rw"), barrier(2), barrier(2)
	reader := start(func() { cross(rw.RLocker(), rw.RLocker(), func() { inside(); queued() }) })
	inside()
	writer := start(func() {
		rw.Lock() // writer
		rw.Unlock()
	})
	awaitQueue(t, rw, 1)
	queued()

	wantRing(t, in.next(graph.Deadlock), "awaits rw at writer", "holds rw(r) at first, awaits rw(r) at second")
	in.settled()
	rw.RUnlock()
	receive(t, reader)
	receive(t, writer)
	in.withdrawn()
}

func TestBystandersAreCountedOnce(t *testing.T) {
	in := watch(t)
	a, b, holding, queued := mutex("a"), mutex("b"), barrier(3), barrier(3)
	meet := func() { holding(); queued() }
	var wg sync.WaitGroup
	wg.Go(func() { cross(a, b, meet) })
	wg.Go(func() { cross(b, a, meet) })
	visit := func() { a.Lock(); a.Unlock() }
	holding()
	for range 5 {
		wg.Go(visit)
	}
	awaitQueue(t, a, 5)
	queued()
	if r := in.next(graph.Deadlock); len(r.Waiters) != 2 || r.Bystanders != 5 {
		t.Errorf("want a ring of 2 and 5 bystanders, got:\n%s", r)
	}

	// One that comes later is neither another deadlock nor a stall.
	restore := lock.Configure(lock.StallAfter(2 * grace))
	wg.Go(visit)
	awaitQueue(t, a, 7)
	in.settled()
	restore()
	track.Standing() // waits for the watchdog, which may have read the short threshold
	a.Unlock()
	b.Unlock()
	wg.Wait()
	in.withdrawn()
}

func TestSeparateDeadlocksAmidWork(t *testing.T) {
	in := watch(t)
	var busy lock.Mutex
	var wg sync.WaitGroup
	stop := make(chan struct{})
	for range 2 {
		wg.Go(func() {
			for running := true; running; {
				busy.Lock()
				select {
				case <-stop:
					running = false
				default:
				}
				busy.Unlock()
			}
		})
	}
	a, b := mutex("a"), mutex("b")
	wg.Go(func() { cross(a, a, func() {}) })
	wg.Go(func() { cross(b, b, func() {}) })
	if first, second := in.next(graph.Deadlock), in.next(graph.Deadlock); first.Locks[0] == second.Locks[0] {
		t.Errorf("both reports are of %s", first.Locks[0])
	}
	close(stop)
	a.Unlock()
	b.Unlock()
	wg.Wait()
	in.withdrawn()
	in.withdrawn()
}

func TestHandoffIsNoDeadlock(t *testing.T) {
	for name, teach := range map[string]func(*lock.Mutex){
		"declared": (*lock.Mutex).AllowHandoff,
		"seen":     func(m *lock.Mutex) { m.Lock(); <-start(m.Unlock) },
	} {
		t.Run(name, func(t *testing.T) {
			in := watch(t)
			m := new(lock.Mutex)
			teach(m)
			done := start(func() { cross(m, m, func() {}) })
			awaitQueue(t, m, 1)
			in.settled()
			m.Unlock()
			receive(t, done)
		})
	}
}

func TestFirstHandoffWithinGrace(t *testing.T) {
	watch(t, lock.Grace(patience))
	m := new(lock.Mutex)
	done := start(func() { cross(m, m, func() {}) })
	awaitQueue(t, m, 1)
	m.Unlock()
	receive(t, done)
}
