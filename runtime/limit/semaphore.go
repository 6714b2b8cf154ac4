package limit

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/lockgraph/lockgraph/runtime/internal/here"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
)

// ErrFull means that a call was turned away instead of queued:
// no permit was free, and the caller or the queue's bound did not let it wait.
var ErrFull = errors.New("limit: no permit is free")

// ErrDeadlock means that a wait would never have ended: every permit is held by
// a goroutine that is stuck behind the caller. It is the same as lock.ErrDeadlock.
// The error that wraps it describes the deadlock.
var ErrDeadlock = track.ErrDeadlock

// holdFrames is how much of a holder's stack is recorded: enough to get past a
// Bulkhead and a helper of the user's own, to the call site that is to blame.
const holdFrames = 4

// A Semaphore is a pool of permits, served first come, first served.
// A released permit goes straight to the longest waiter; nobody overtakes.
//
// Releasing a permit happens before the acquisition that reuses it, in the
// terms of the Go memory model.
type Semaphore struct {
	capacity   int
	maxWaiting int
	errFull    error
	pool       *track.Pool

	// demand is the number of holders plus the number of waiters. Up to
	// capacity it changes without mu; beyond, only under mu and with waiters.
	demand  atomic.Int64
	mu      sync.Mutex
	waiters queue
}

// NewSemaphore returns a semaphore with capacity permits.
// It panics unless capacity is positive.
func NewSemaphore(capacity int, options ...Option) *Semaphore {
	mustBePositive("NewSemaphore", "capacity", capacity)
	c := configure(options)
	if len(c.failFast) > 0 {
		panic("limit: NewSemaphore: FailFast names compartments of a Bulkhead; use MaxWaiting(0)")
	}
	return newSemaphore(c.name, "", capacity, c.maxWaiting)
}

func newSemaphore(name, bulkhead string, capacity, maxWaiting int) *Semaphore {
	s := &Semaphore{capacity: capacity, maxWaiting: maxWaiting, errFull: ErrFull}
	s.pool = track.NewPool(name, bulkhead, capacity, s.InFlight)
	if name != "" {
		s.errFull = fmt.Errorf("%w in %q", ErrFull, name)
	}
	return s
}

// Do waits for a permit, calls f, and returns its error.
// The permit is released when f returns or panics.
//
// Without calling f, Do returns the error of ctx if that ends first,
// [ErrFull] if the queue is at its bound, and [ErrDeadlock] if the wait closes a deadlock.
func (s *Semaphore) Do(ctx context.Context, f func() error) error {
	if err := s.acquire(ctx); err != nil {
		return err
	}
	return s.run(f)
}

// TryDo is [Semaphore.Do] for a caller that will not wait:
// when no permit is free it returns [ErrFull] and does not call f.
func (s *Semaphore) TryDo(f func() error) error {
	if !s.tryAcquire() {
		return s.refusal()
	}
	return s.run(f)
}

func (s *Semaphore) refusal() error {
	mustBeMade(s.errFull != nil, "Semaphore")
	return s.errFull
}

// run calls f, with a permit that the caller has taken, and releases it.
//
//go:noinline
func (s *Semaphore) run(f func() error) error {
	var g *track.Goroutine
	if track.Enabled {
		if g = track.Cached(here.QuickID()); g == nil {
			g = track.Self(here.ID())
		}
		here.Nearest(g.Hold(s.pool), holdFrames)
	}
	defer s.finish(g)
	return f()
}

func (s *Semaphore) finish(g *track.Goroutine) {
	g.Drop(s.pool)
	s.release()
}

// Acquire waits for a permit as [Semaphore.Do] does, and returns the func that
// releases it, or nil and an error. Any goroutine may call release, any number of times.
//
// Such a permit has no known holder, so it never counts toward a deadlock.
// Prefer Do where the permit is released by the function that took it.
func (s *Semaphore) Acquire(ctx context.Context) (release func(), err error) {
	if err := s.acquire(ctx); err != nil {
		return nil, err
	}
	var at track.Stack
	callers(&at)
	loan := s.pool.Lend(&at)
	var released atomic.Bool
	return func() {
		if released.CompareAndSwap(false, true) {
			s.pool.Return(loan)
			s.release()
		}
	}, nil
}

// InFlight returns the number of permits that are taken.
func (s *Semaphore) InFlight() int {
	return min(int(s.demand.Load()), s.capacity)
}

// Free returns the number of permits that are not taken.
func (s *Semaphore) Free() int {
	return s.capacity - s.InFlight()
}

// Waiting returns the length of the queue.
func (s *Semaphore) Waiting() int {
	return max(int(s.demand.Load())-s.capacity, 0)
}

func (s *Semaphore) acquire(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.tryAcquire() {
		return nil
	}
	w, err := s.join()
	if w == nil {
		return err
	}
	return s.wait(ctx, w)
}

func (s *Semaphore) tryAcquire() bool {
	for {
		demand := s.demand.Load()
		if demand >= int64(s.capacity) {
			return false
		}
		if s.demand.CompareAndSwap(demand, demand+1) {
			return true
		}
	}
}

// join queues the caller. It returns no waiter if the queue is at its bound,
// which is an error, or if a permit came free meanwhile, which it takes.
func (s *Semaphore) join() (*waiter, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiters.len() >= s.maxWaiting {
		if s.tryAcquire() {
			return nil, nil
		}
		return nil, s.refusal()
	}
	if s.demand.Add(1) <= int64(s.capacity) {
		return nil, nil
	}
	return s.waiters.join(), nil
}

func (s *Semaphore) wait(ctx context.Context, w *waiter) error {
	var g *track.Goroutine
	if track.Enabled {
		g = track.Self(here.ID())
	}
	var at track.Stack
	callers(&at)
	err := g.Await(ctx, s.pool, &at, w.turn)
	if err == nil {
		err = ctx.Err()
	}
	if err != nil {
		s.giveUp(w)
	}
	return err
}

//go:noinline
func callers(at *track.Stack) {
	if track.Enabled {
		here.Callers(at)
	}
}

// giveUp leaves the queue. A permit that was handed to w meanwhile is passed on.
func (s *Semaphore) giveUp(w *waiter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-w.turn:
		s.handOver()
	default:
		s.waiters.leave(w)
		s.demand.Add(-1)
	}
}

func (s *Semaphore) release() {
	for demand := s.demand.Load(); demand <= int64(s.capacity); demand = s.demand.Load() {
		if s.demand.CompareAndSwap(demand, demand-1) {
			return
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handOver()
}

// handOver releases a permit, to the longest waiter if there is one. The caller holds s.mu.
func (s *Semaphore) handOver() {
	s.demand.Add(-1)
	if w := s.waiters.first(); w != nil {
		s.waiters.leave(w)
		close(w.turn)
	}
}
