package lock_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

func TestDeadlockInBubbleIsReportedInRealTime(t *testing.T) {
	in := watch(t)
	a, b := mutex("a"), mutex("b")
	bubble := start(func() {
		synctest.Test(t, func(*testing.T) {
			meet := barrier(2)
			other := start(func() { cross(a, b, meet) })
			cross(b, a, meet)
			<-other
		})
	})
	wantRing(t, in.next(graph.Deadlock), "holds a at first, awaits b at second", "holds b at first, awaits a at second")
	a.Unlock()
	b.Unlock()
	receive(t, bubble)
	in.withdrawn()
}

func TestFakeHourIsNoStall(t *testing.T) {
	watch(t)
	synctest.Test(t, func(t *testing.T) {
		var m lock.Mutex
		began := time.Now()
		m.Lock()
		waited := make(chan time.Duration)
		for range 2 {
			go func() {
				nest(&m)
				waited <- time.Since(began)
			}()
		}
		time.Sleep(time.Hour)
		m.Unlock()
		if first, second := <-waited, <-waited; first != time.Hour || second != time.Hour {
			t.Errorf("they waited %v and %v, want an hour", first, second)
		}
	})
}

func TestDeadlineInBubbleIsFake(t *testing.T) {
	watch(t)
	synctest.Test(t, func(t *testing.T) {
		var m lock.Mutex
		<-start(m.Lock)
		defer m.Unlock()
		began := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if wantError(t, m.LockContext(ctx), context.DeadlineExceeded); time.Since(began) != time.Minute {
			t.Errorf("gave up after %v", time.Since(began))
		}
	})
}

func TestErrDeadlockInBubble(t *testing.T) {
	watch(t)
	synctest.Test(t, func(t *testing.T) {
		var m lock.Mutex
		m.Lock()
		defer m.Unlock()
		wantError(t, m.LockContext(t.Context()), lock.ErrDeadlock)
	})
}

func TestHolderOutsideBubbleStopsItsClock(t *testing.T) {
	var m lock.Mutex
	m.Lock()
	bubble := start(func() {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			if nest(&m); time.Since(began) != 0 {
				t.Errorf("%v passed", time.Since(began))
			}
		})
	})
	awaitQueue(t, &m, 1)
	time.Sleep(5 * grace)
	m.Unlock()
	receive(t, bubble)
}

func TestCycleInBubble(t *testing.T) {
	in := learn(t)
	synctest.Test(t, func(*testing.T) {
		var a, b lock.Mutex
		nest(&a, &b)
		nest(&b, &a)
		lock.Flush()
	})
	if r := in.next(graph.Cycle); time.Since(r.Time) > patience {
		t.Errorf("the report is dated %v", r.Time)
	}
}

// Whoever took the lock, it is released from outside.
func TestWaitDoesNotMoveTheBubblesClock(t *testing.T) {
	for name, take := range map[string]func(*lock.Mutex){
		"the bubble's own runner": (*lock.Mutex).Lock,
		"a goroutine that exited": func(m *lock.Mutex) { <-start(m.Lock) },
	} {
		m := new(lock.Mutex)
		take(m)
		go func() {
			awaitQueue(t, m, 1)
			time.Sleep(10 * grace)
			m.Unlock()
		}()
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			if nest(m); time.Since(began) != 0 {
				t.Errorf("taken by %s: %v passed", name, time.Since(began))
			}
		})
	}
}

func TestHandoffInBubbleTakesFakeTime(t *testing.T) {
	watch(t)
	synctest.Test(t, func(t *testing.T) {
		var m lock.Mutex
		began := time.Now()
		m.Lock()
		go func() { time.Sleep(time.Hour); m.Unlock() }()
		if nest(&m); time.Since(began) != time.Hour {
			t.Errorf("%v passed", time.Since(began))
		}
	})
}

func TestBubbleAtTodaysDateIsStillABubble(t *testing.T) {
	today := time.Now().Round(0)
	synctest.Test(t, func(t *testing.T) {
		if time.Sleep(time.Until(today)); !sys.InBubble() {
			t.Error("the tracker would set its alarm by the fake clock")
		}
	})
	if sys.InBubble() {
		t.Error("the test itself is said to be in a bubble")
	}
}
