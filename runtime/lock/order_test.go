package lock_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/limit"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

func learn(t *testing.T) *inbox {
	t.Helper()
	return watch(t, lock.LearnOrder(true))
}

// nest takes the locks in turn, and releases them.
func nest(locks ...sync.Locker) {
	for _, l := range locks {
		l.Lock() // nest
	}
	for _, l := range slices.Backward(locks) {
		l.Unlock()
	}
}

func wantEdges(t *testing.T, r graph.Report, want ...string) {
	t.Helper()
	locks := graph.Index(r.Locks)
	var got []string
	for _, e := range r.Edges {
		got = append(got, fmt.Sprintf("%s%s>%s%s", locks[e.From], side(e.FromMode), locks[e.To], side(e.ToMode)))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the edges are %q, want %q, in:\n%s", got, want, r)
	}
}

func TestCycleHasBothStacksOfEachEdge(t *testing.T) {
	in := learn(t)
	a, b := mutex("a"), mutex("b")
	inner := func(m *lock.Mutex) {
		m.Lock() // inner
		m.Unlock()
	}
	a.Lock() // a outside
	inner(b) // b inside
	a.Unlock()
	in.quiet()
	b.Lock() // b outside
	inner(a) // a inside
	b.Unlock()

	r := in.next(graph.Cycle)
	wantEdges(t, r, "a>b", "b>a")
	var got []string
	for _, e := range r.Edges {
		got = append(got, mark(t, e.FromStack), mark(t, e.ToStack), mark(t, e.ToStack[1:]))
	}
	if want := []string{"a outside", "inner", "b inside", "b outside", "inner", "a inside"}; !slices.Equal(got, want) {
		t.Errorf("the stacks lead to %q, want %q", got, want)
	}
}

func TestLongCycle(t *testing.T) {
	in := learn(t)
	locks := make([]lock.Mutex, 3000)
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(locks)) {
		in.quiet()
		nest(&locks[i], &locks[(i+1)%len(locks)])
	}
	if r := in.next(graph.Cycle); len(r.Edges) != len(locks) {
		t.Errorf("the cycle has %d edges, want %d", len(r.Edges), len(locks))
	}
}

func TestOneReportForEachBug(t *testing.T) {
	in := learn(t)
	accounts, random := make([]lock.Mutex, 50), rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		pair := random.Perm(len(accounts))
		nest(&accounts[pair[0]], &accounts[pair[1]])
	}
	in.next(graph.Cycle)
	in.quiet()

	var a, b lock.Mutex
	nest(&a, &b)
	cross(&b, &a, func() {})
	b.Unlock()
	in.next(graph.Cycle)
}

func with(l sync.Locker, f func()) {
	l.Lock()
	defer l.Unlock()
	f()
}

// A wrapped is a program's own mutex type.
type wrapped struct{ rw lock.RWMutex }

func (w *wrapped) Lock()  { w.rw.Lock() }
func (w *wrapped) RLock() { w.rw.RLock() }

func TestBugsBehindOneHelperStayApart(t *testing.T) {
	in := learn(t)
	for _, bug := range []func(a, b *wrapped){
		func(a, b *wrapped) { with(&a.rw, func() { with(&b.rw, func() {}) }) },
		func(a, b *wrapped) { with(&a.rw, func() { with(&b.rw, func() {}) }) },
		func(a, b *wrapped) { a.Lock(); b.RLock(); b.rw.RUnlock(); a.rw.Unlock() },
		func(a, b *wrapped) { a.Lock(); b.RLock(); b.rw.RUnlock(); a.rw.Unlock() },
	} {
		var a, b, c, d wrapped
		bug(&a, &b)
		bug(&b, &a)
		in.next(graph.Cycle)
		bug(&c, &d)
		bug(&d, &c)
		in.quiet()
	}
}

func TestWriterBeforeOrAfter(t *testing.T) {
	for _, test := range []struct {
		kind  graph.Kind
		reads func(a, b *lock.RWMutex)
	}{
		{graph.Reread, func(a, _ *lock.RWMutex) { nest(a.RLocker(), a.RLocker()) }},
		{graph.Cycle, func(a, b *lock.RWMutex) { nest(a.RLocker(), b); nest(b.RLocker(), a.RLocker()) }},
	} {
		for _, writerFirst := range []bool{true, false} {
			in := learn(t)
			var a, b lock.RWMutex
			steps := []func(){func() { test.reads(&a, &b) }, func() {
				a.Lock() // writer
				a.Unlock()
			}}
			if writerFirst {
				slices.Reverse(steps)
			}
			steps[0]()
			in.quiet()
			steps[1]()
			if r := in.next(test.kind); len(r.Writers) != 1 || mark(t, r.Writers[0].Stack) != "writer" {
				t.Errorf("the writer is missing from:\n%s", r)
			}
			in.quiet()
		}
	}
}

// trying is a Locker that only tries, and patient one that waits with a context.
type (
	trying  struct{ *lock.RWMutex }
	patient struct{ *lock.RWMutex }
)

func (l trying) Lock() {
	if !l.TryLock() {
		panic("the lock is busy")
	}
}

func (l patient) Lock() {
	if err := l.LockContext(context.Background()); err != nil {
		panic(err)
	}
}

func inOrder(locks ...sync.Locker) { lock.InOrder(locks...)() }

func TestOrderIdioms(t *testing.T) {
	type rw = *lock.RWMutex
	r := (*lock.RWMutex).RLocker
	for name, test := range map[string]struct{ safe, unsafe func(a, b, c rw) }{
		"gate": {
			func(a, b, c rw) { nest(c, a, b); nest(c, b, a) },
			func(a, b, _ rw) { nest(a, b) },
		},
		"gate held for reading on one side": {
			func(a, b, c rw) { nest(c, a, b); nest(r(c), b, a) },
			func(a, b, c rw) { nest(r(c), a, b) },
		},
		"gate shared by readers and their writer": {
			func(a, _, c rw) { nest(r(c), r(a), r(a)); nest(c, a) },
			func(a, _, _ rw) { nest(a) },
		},
		"TryLock": {
			func(a, b, _ rw) { nest(a, b); nest(b, trying{a}) },
			func(a, b, _ rw) { nest(trying{b}, a) },
		},
		"LockContext": {
			func(a, b, _ rw) { nest(a, b); nest(b, patient{a}) },
			func(a, b, _ rw) { nest(patient{b}, a) },
		},
		"readers without a writer": {
			func(a, b, _ rw) { nest(r(a), r(b)); nest(r(b), r(a)); nest(trying{a}); nest(b) },
			func(a, _, _ rw) { nest(a) },
		},
		"InOrder against itself": {
			func(a, b, c rw) { inOrder(a, b); inOrder(b, a); inOrder(c, b); inOrder(r(a), c) },
			func(a, b, _ rw) { nest(a, b) },
		},
		"InOrder against the other hand-written order": {
			func(a, b, _ rw) { nest(b, a) },
			func(a, b, _ rw) { inOrder(a, b) },
		},
		"InOrder under a lock": {
			func(a, b, c rw) { c.Lock(); inOrder(a, b); c.Unlock(); nest(c, a) },
			func(_, b, c rw) { nest(b, c) },
		},
		"one InOrder within another": {
			func(a, b, c rw) { defer lock.InOrder(a, b)(); inOrder(c) },
			func(a, _, c rw) { defer lock.InOrder(c)(); inOrder(a) },
		},
		"hand-off": {
			func(a, b, _ rw) { nest(b, a); a.Lock(); <-start(a.Unlock); nest(b) },
			func(a, b, _ rw) { nest(a, b) },
		},
		"hand-off before the other order": {
			func(a, b, _ rw) { a.Lock(); nest(b); <-start(a.Unlock); nest(b, a) },
			func(a, b, _ rw) { nest(a, b) },
		},
		"declared hand-off": {
			func(a, b, _ rw) { a.AllowHandoff(); nest(b, a); nest(a, b) },
			func(_, b, c rw) { nest(b, c); nest(c, b) },
		},
		"reused address": {
			func(a, b, _ rw) { nest(a, b); *a = lock.RWMutex{}; nest(b, a) },
			func(a, b, _ rw) { nest(a, b) },
		},
		"hand over hand": {
			func(a, b, c rw) {
				a.Lock()
				b.Lock()
				a.Unlock()
				c.Lock()
				b.Unlock()
				c.Unlock()
				nest(a, c)
			},
			func(a, _, c rw) { nest(c, a) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := learn(t)
			a, b, c := rwmutex("a"), rwmutex("b"), rwmutex("c")
			test.safe(a, b, c)
			in.quiet()
			test.unsafe(a, b, c)
			if got := receive(t, in.reports); got.Kind != graph.Cycle && got.Kind != graph.Reread {
				t.Errorf("got:\n%s", got)
			}
		})
	}
}

func TestPoolOfOneIsAGate(t *testing.T) {
	in := learn(t)
	invert := func(capacity int) {
		pool, a, b := limit.NewSemaphore(capacity), new(lock.Mutex), new(lock.Mutex)
		_ = pool.TryDo(func() error { nest(a, b); return nil })
		_ = pool.TryDo(func() error { nest(b, a); return nil })
	}
	invert(1)
	in.quiet()
	invert(2)
	in.next(graph.Cycle)
}

func lockers(n int) []sync.Locker {
	locks := make([]sync.Locker, n)
	for i := range locks {
		locks[i] = mutex(fmt.Sprint(i))
	}
	return locks
}

func TestDeepNesting(t *testing.T) {
	in := learn(t)
	shards := lockers(300)
	nest(shards...)
	nest(shards[3], shards[200])
	in.quiet()
	nest(shards[200], shards[3])
	in.next(graph.Cycle)

	gated := lockers(100)
	nest(gated...)
	slices.Reverse(gated[1:])
	nest(gated...)
	inOrder(lockers(100)...)
}

func TestHistoryOfLiveLocksSurvivesChurn(t *testing.T) {
	in := learn(t)
	a, b := mutex("a"), mutex("b")
	nest(new(lock.Mutex), a, b)
	for range 50_000 {
		nest(new(lock.Mutex), new(lock.Mutex))
	}
	runtime.GC()
	eventually(t, "the garbage is forgotten", func() bool { runtime.GC(); return len(lock.Snapshot().Edges) < 100 })
	nest(b, a)
	wantEdges(t, in.next(graph.Cycle), "a>b", "b>a")
}

func TestNoLearningUnlessAsked(t *testing.T) {
	watch(t)
	var a, b lock.Mutex
	nest(&a, &b)
	nest(&b, &a)
}

func TestHandoffWithdrawsWhatItsHoldPredicted(t *testing.T) {
	in := learn(t)
	a, b := rwmutex("a"), rwmutex("b")
	nest(b, a)
	a.Lock()
	nest(b)
	in.next(graph.Cycle)
	<-start(a.Unlock)
	if r := receive(t, in.reports); r.Kind != graph.Cycle || !r.Withdrawn {
		t.Errorf("want the cycle withdrawn, got:\n%s", r)
	}

	b.RLock()
	b.RLock()
	in.next(graph.Reread)
	<-start(b.RUnlock)
	<-start(b.RUnlock)
	if r := receive(t, in.reports); r.Kind != graph.Reread || !r.Withdrawn {
		t.Errorf("want the reread withdrawn, got:\n%s", r)
	}
}
