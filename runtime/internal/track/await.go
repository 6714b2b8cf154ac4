package track

import (
	"context"
	"time"
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// Await waits for one of the pool's permits, which the closing of ready, or a
// value on it, grants. It fails with the context's error or a *DeadlockError.
func (g *Goroutine) Await(ctx context.Context, p *Pool, at *Stack, ready <-chan struct{}) error {
	done := ctx.Done() // may take a lock, so not during the wait
	w := &poolWait{bubbled: Enabled && sys.InBubble()}
	if Enabled && !w.bubbled {
		w.broken = make(chan struct{})
		sys.Release(unsafe.Pointer(w))
	}
	if Enabled {
		g.Wait(p.lock.Ref(), permit|Try, at, w)
	}
	if w.bubbled && g.current().holdsAny() {
		breakDeadlocks() // at once, so that no fake time need pass
	}
	granted := w.sleep(ready, done)
	if Enabled && !granted && w.verdict() == nil {
		g.GiveUp()
	} else if Enabled {
		g.EndWait()
	}
	if err := w.verdict(); err != nil && !granted {
		return err.Received()
	} else if !granted {
		return ctx.Err()
	}
	return nil
}

// A poolWait is the Sleeper of a wait for a permit.
type poolWait struct {
	err *DeadlockError
	// broken is nil in a synctest bubble, where nobody outside may close it.
	broken  chan struct{}
	bubbled bool
}

// bubbleChecks is enough doublings of the grace period to span years.
const bubbleChecks = 28

// sleep reports whether the permit came.
//
// In a bubble the wait is durable, so synctest would panic at a deadlock before
// the watchdog saw it. There the waiter searches for itself, as fake time passes.
func (w *poolWait) sleep(ready, done <-chan struct{}) bool {
	for checks := 0; w.verdict() == nil; checks++ {
		var check <-chan time.Time
		if w.bubbled && checks < bubbleChecks {
			check = time.After(graph.Settle << checks)
		}
		select {
		case <-ready:
			return true
		case <-done:
			return false
		case <-w.broken:
		case <-check:
			breakDeadlocks()
		}
	}
	return false
}

//go:norace
func (w *poolWait) verdict() *DeadlockError { return w.err }

//go:norace
func (w *poolWait) Over() bool { return w.err != nil }

//go:norace
func (w *poolWait) Break(err *DeadlockError) {
	first := w.err == nil
	w.err = err
	if first && w.broken != nil {
		sys.Acquire(unsafe.Pointer(w))
		close(w.broken)
	}
}

func (w *poolWait) Bubble() int64 { return 0 }

func (w *poolWait) Nap() {}

// breakDeadlocks resolves the deadlock that stops the caller, which is in a bubble
// and so cannot wait out a grace period.
func breakDeadlocks() {
	theWatchdog.mu.Lock()
	defer theWatchdog.mu.Unlock()
	p, self := snapshotOf(sampleWaiters(never, false)), sys.OwnHeader().ID
	if r, ok := p.deadlockOf(graph.GoroutineID(self)); ok {
		if victim, ok := p.newestBreakable(*r); ok && victim.id == self {
			p.resolve(*r, victim)
		}
	}
}
