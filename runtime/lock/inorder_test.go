package lock_test

import (
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/internal/here"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

type account struct {
	lock.Mutex
	balance int
}

func TestRandomTransfers(t *testing.T) {
	if track.Enabled {
		learn(t)
	}
	accounts := make([]account, 20)
	var wg sync.WaitGroup
	for seed := range uint64(1000) {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(seed, 2))
			for range 50 {
				from, to, amount := &accounts[random.IntN(len(accounts))], &accounts[random.IntN(len(accounts))], random.IntN(100)
				release := lock.InOrder(from, &to.Mutex)
				from.balance -= amount
				to.balance += amount
				release()
			}
		})
	}
	wg.Wait()
	total, moved := 0, false
	for i := range accounts {
		total, moved = total+accounts[i].balance, moved || accounts[i].balance != 0
	}
	if total != 0 || !moved {
		t.Errorf("the total is %d, and money moved is %t", total, moved)
	}
}

func TestNamesDecideTheOrder(t *testing.T) {
	locks := make([]lock.Mutex, 2)
	water, fire := &locks[0], &locks[1]
	water.SetName("water")
	fire.SetName("fire")
	for _, passed := range [][]sync.Locker{{water, fire}, {fire, water}} {
		fire.Lock()
		done := start(func() { inOrder(passed...) })
		awaitQueue(t, fire, 1)
		if !lock.Idle(water) {
			t.Error("water was taken before fire")
		}
		fire.Unlock()
		receive(t, done)
	}
}

// Ways to reach a lock.
type (
	tryLocker interface {
		sync.Locker
		TryLock() bool
	}
	padded struct {
		_ int
		sync.RWMutex
	}
	deep struct {
		_ int
		padded
	}
	byPointer      struct{ *sync.RWMutex }
	byInterface    struct{ sync.Locker }
	generic[T any] struct {
		_ T
		lock.RWMutex
	}
	// shadowing has two locks, of which the language picks the shallower.
	shadowing struct {
		padded
		lock.Mutex
	}
)

func TestOneLockReachedInManyWays(t *testing.T) {
	var d deep
	var g generic[string]
	var s shadowing
	var m sync.Mutex
	for name, test := range map[string]struct {
		whole tryLocker
		ways  []sync.Locker
	}{
		"sync":      {&d.RWMutex, []sync.Locker{d.RLocker(), &d, &d.padded, byPointer{&d.RWMutex}, &byInterface{d.RLocker()}}},
		"ours":      {&g.RWMutex, []sync.Locker{g.RLocker(), &g, byInterface{&g}, g.RLocker()}},
		"shadowing": {&s.Mutex, []sync.Locker{&s, &s.Mutex}},
		"twice":     {&m, []sync.Locker{&m, &m}},
	} {
		release := lock.InOrder(test.ways...)
		if rw, ok := test.whole.(interface{ TryRLock() bool }); test.whole.TryLock() || ok && rw.TryRLock() {
			t.Errorf("%s: not held for writing", name)
		}
		if release(); !test.whole.TryLock() {
			t.Errorf("%s: not released", name)
		}
		test.whole.Unlock()
	}
}

func TestReadSidesAreShared(t *testing.T) {
	var ours lock.RWMutex
	var theirs sync.RWMutex
	defer lock.InOrder(ours.RLocker(), theirs.RLocker(), ours.RLocker())()
	receive(t, start(func() { inOrder(theirs.RLocker(), ours.RLocker()) }))
	if ours.TryLock() || theirs.TryLock() {
		t.Error("a writer got in")
	}
}

func TestReleaseIsIdempotent(t *testing.T) {
	var a, b lock.Mutex
	first := lock.InOrder(&a, &b)
	first()
	second := lock.InOrder(&a, &b)
	first()
	a.AssertHeld()
	b.AssertHeld()

	var wg sync.WaitGroup
	wg.Go(second)
	wg.Go(second)
	wg.Wait()
	if !lock.Idle(&a) || !lock.Idle(&b) {
		t.Error("still held")
	}
	lock.InOrder()()
}

// Lockers that cannot be placed.
type (
	delegating         struct{ mu *lock.Mutex }
	overriding         struct{ lock.Mutex }
	overridingT[T any] struct{ sync.Mutex }
	aroundOverriding   struct{ overriding }
)

func (d delegating) Lock()      { d.mu.Lock() }
func (d delegating) Unlock()    { d.mu.Unlock() }
func (o *overriding) Unlock()   { o.Mutex.Unlock() }
func (o *overridingT[T]) Lock() { o.Mutex.Lock() }

func TestInOrderRefuses(t *testing.T) {
	good := new(lock.Mutex)
	for want, bad := range map[string][]sync.Locker{
		"is nil": {nil, (*lock.Mutex)(nil), (*sync.RWMutex)(nil), (*account)(nil), byPointer{}, byInterface{}},
		"no place in the order": {
			delegating{good}, &delegating{good}, new(overriding), new(overridingT[int]), new(aroundOverriding), byInterface{delegating{good}},
		},
	} {
		for _, l := range bad {
			got := panicOf(func() { lock.InOrder(good, l) })
			if !strings.HasPrefix(got, "lock: InOrder: lock 2 of 2 ") || !strings.Contains(got, want) || !lock.Idle(good) {
				t.Errorf("%T: the panic is %q, want %q and nothing taken", l, got, want)
			}
		}
	}
}

var escaped func()

func TestAllocations(t *testing.T) {
	if sys.Race || here.QuickID() == 0 {
		t.Skip("the race detector and the portable path allocate")
	}
	for _, learning := range []bool{false, true} {
		restore := lock.Configure(lock.LearnOrder(learning))
		var a, b, x, y account
		var rw lock.RWMutex
		for name, test := range map[string]struct {
			most float64
			f    func()
		}{
			"nested": {0, func() {
				a.Lock()
				b.Lock()
				rw.RLock()
				a.Unlock()
				rw.RUnlock()
				b.Unlock()
			}},
			"TryLock":  {0, func() { a.TryLock(); a.Unlock() }},
			"context":  {0, func() { _ = rw.LockContext(t.Context()); rw.Unlock() }},
			"InOrder":  {1, func() { escaped = lock.InOrder(&x.Mutex, &y.Mutex); escaped() }},
			"embedded": {1, func() { escaped = lock.InOrder(&x, &y); escaped() }},
		} {
			if got := testing.AllocsPerRun(100, test.f); got > test.most {
				t.Errorf("%s, learning %t: %v allocations, want at most %v", name, learning, got, test.most)
			}
		}
		restore()
	}
}
