package lock_test

import (
	"fmt"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/here"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

func heap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestHeapComesBack(t *testing.T) {
	million := 1_000_000
	if testing.Short() || sys.Race || here.QuickID() == 0 {
		million = 50_000
	}
	var outer, inner lock.Mutex
	for name, churn := range map[string]func(){
		"nested locks": func() {
			for range million / 2 {
				nest(&outer, new(lock.RWMutex), new(lock.Mutex), &inner)
			}
		},
		"goroutines": func() { inBatches(million, func() { nest(&outer, &inner) }) },
		"dropped while locked, or handed off": func() {
			inBatches(million/10, func() { new(lock.Mutex).Lock() })
			inBatches(million/10, func() { m := new(lock.Mutex); <-start(m.Lock); m.Unlock() })
		},
	} {
		t.Run(name, func(t *testing.T) {
			learn(t)
			before := heap()
			churn()
			eventually(t, "the heap is back within 2 MB", func() bool { return heap()-before < 2<<20 })
			t.Logf("the heap is %d kB larger", (heap()-before)>>10)
		})
	}
}

// inBatches keeps few goroutines alive at once: the runtime never frees its own
// record of one.
func inBatches(n int, f func()) {
	const batch = 100
	for range n / batch {
		var wg sync.WaitGroup
		for range batch {
			wg.Go(f)
		}
		wg.Wait()
	}
}

func TestOwnerIsNotKeptAlive(t *testing.T) {
	var lasting lock.Mutex
	for name, use := range map[string]func(*testing.T, *account){
		"nested":  func(_ *testing.T, a *account) { a.SetName("a"); nest(&lasting, a) },
		"InOrder": func(_ *testing.T, a *account) { lock.InOrder(a, new(lock.Mutex))() },
		"locked":  func(_ *testing.T, a *account) { a.Lock() },
		"awaited": func(t *testing.T, a *account) {
			a.Lock()
			done := start(func() { nest(a) })
			awaitQueue(t, a, 1)
			a.Unlock()
			<-done
		},
	} {
		t.Run(name, func(t *testing.T) {
			learn(t)
			var collected atomic.Bool
			a := new(account)
			runtime.AddCleanup(a, func(b *atomic.Bool) { b.Store(true) }, &collected)
			use(t, a)
			eventually(t, "it is collected and forgotten", func() bool {
				runtime.GC()
				return collected.Load() && len(lock.Snapshot().Goroutines) == 0
			})
		})
	}
}

// A hold that lasts through collections no longer points to its lock.
func TestOldHoldStillCounts(t *testing.T) {
	in := watch(t)
	m := new(lock.Mutex)
	m.Lock()
	eventually(t, "the hold is swept", func() bool { runtime.GC(); return lock.Remembered(m) })
	m.AssertHeld()
	m.Unlock()

	done := start(func() {
		cross(m, m, func() {
			for range 5 {
				runtime.GC()
			}
		})
	})
	in.next(graph.Deadlock) // so the Unlock was not taken for a hand-off
	m.Unlock()
	receive(t, done)
	in.withdrawn()
}

func TestSnapshotListsEveryHold(t *testing.T) {
	needTracking(t)
	locks := make([]lock.RWMutex, 1000)
	held := func() (n int) {
		for _, g := range lock.Snapshot().Goroutines {
			n += len(g.Holds)
		}
		return n
	}
	for i := range locks {
		locks[i].RLock()
	}
	inBatches(5000, func() { nest(new(lock.Mutex)) }) // makes records retire
	for i := range locks {
		if i%100 == 0 && held() != len(locks)-i {
			t.Errorf("after %d releases it lists %d holds", i, held())
		}
		locks[i*7%len(locks)].RUnlock()
	}
	if held() != 0 {
		t.Errorf("it still lists %d holds", held())
	}
}

func dropLocked() {
	job := new(struct {
		mu lock.Mutex
		_  [64]byte
	})
	job.mu.Lock()
}

// peakAfter prints the most heap that the process has had, in MB.
func peakAfter(repeat func(times int)) {
	repeat(1_000_000)
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Print(stats.HeapSys >> 20)
}

// Kept, they would take 200 MB at least.
func TestMillionLocksDroppedWhileHeldAreNeverAllKept(t *testing.T) {
	if needTracking(t); testing.Short() || sys.Race {
		t.Skip("slow")
	}
	for _, program := range []string{"drop", "drop and exit"} {
		out, _ := run(t, program)
		peak, err := strconv.Atoi(out)
		if t.Logf("%s: %s MB", program, out); err != nil || peak > 120 {
			t.Errorf("%s: the heap reached %s MB", program, out)
		}
	}
}
