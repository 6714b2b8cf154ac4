package lock_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/track"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

var operations = flag.Int("operations", 200_000, "how many contended operations the stress test makes")

// A guarded is a lock with counters that show whether it ever failed to exclude.
type guarded struct {
	lock.RWMutex
	first, second int
}

func TestContendedWithCancellationsAndSnapshots(t *testing.T) {
	if track.Enabled {
		learn(t)
	}
	const workers = 16
	var outer lock.Mutex
	var inner [2]guarded
	var writes, cancelled atomic.Int64
	var wg sync.WaitGroup
	for seed := range uint64(workers) {
		wg.Go(func() {
			w := worker{t: t, Rand: rand.New(rand.NewPCG(seed, 3))}
			for range *operations / workers {
				w.operate(&outer, &inner[w.IntN(2)])
			}
			writes.Add(w.writes)
			cancelled.Add(w.cancelled)
		})
	}
	snapshotUntil(t, start(wg.Wait))
	if got := inner[0].first + inner[1].first; int64(got) != writes.Load() || cancelled.Load() == 0 {
		t.Errorf("%d of %d writes remain, and %d waits were cancelled", got, writes.Load(), cancelled.Load())
	}
	if !lock.Idle(&outer) || !lock.Idle(&inner[0]) || !lock.Idle(&inner[1]) {
		t.Error("a lock is not idle")
	}
}

func snapshotUntil(t *testing.T, done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case <-time.After(time.Millisecond):
			if found := lock.Snapshot().Verdict().Deadlocks; len(found) > 0 {
				t.Errorf("a snapshot shows:\n%s", found[0])
			}
		}
	}
}

type worker struct {
	t *testing.T
	*rand.Rand
	writes, cancelled int64
}

func (w *worker) operate(outer *lock.Mutex, g *guarded) {
	if w.IntN(8) == 0 {
		if !w.take(outer.Lock, outer.LockContext) {
			return
		}
		defer outer.Unlock()
	}
	if w.IntN(3) == 0 {
		w.write(g)
	} else if w.take(g.RLock, g.RLockContext) {
		if g.first != g.second {
			w.t.Error("a reader saw half a write")
		}
		g.RUnlock()
	}
}

func (w *worker) write(g *guarded) {
	if !w.take(g.Lock, g.LockContext) {
		return
	}
	defer g.Unlock()
	g.first++
	if w.IntN(64) == 0 {
		runtime.Gosched()
	}
	g.second++
	w.writes++
}

func (w *worker) take(plain func(), withContext func(context.Context) error) bool {
	if w.IntN(16) > 0 {
		plain()
		return true
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(w.IntN(50))*time.Microsecond)
	defer cancel()
	err := withContext(ctx)
	if err != nil {
		wantError(w.t, err, context.DeadlineExceeded)
		w.cancelled++
	}
	return err == nil
}
