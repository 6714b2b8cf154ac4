package lock

import (
	"context"
	"time"
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/internal/here"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
)

// A claim is one call's attempt to take a lock that was busy. Most succeed by
// spinning, so it sets up a wait only when it has to sleep.
type claim struct {
	// ctx is nil unless the claim can be given up.
	ctx  context.Context
	lock *track.Lock
	way  track.Way
	at   track.Stack

	waiter  *waiter
	record  *track.Goroutine
	stopCtx func() bool
}

// prepare returns the claim's waiter, beginning the wait if it has not begun.
//
//go:norace
func (c *claim) prepare(l *bucket) *waiter {
	if c.waiter != nil {
		return c.waiter
	}
	w := l.newWaiter()
	c.waiter, w.since = w, sys.Now()
	if c.ctx != nil && c.ctx.Done() != nil {
		c.stopCtx = context.AfterFunc(c.ctx, w.cancel)
	}
	if sys.InBubble() {
		w.bubble = newBubble()
	}
	if track.Enabled {
		c.record = track.Self(here.ID())
		c.record.Wait(c.lock.Ref(), c.way, &c.at, w)
	}
	return w
}

// end ends the wait, if one began, and says why the lock was not taken.
//
//go:norace
func (c *claim) end(taken bool) (err error) {
	w := c.waiter
	if w == nil {
		return nil
	}
	if track.Enabled && !taken && w.deadlock == nil {
		c.record.GiveUp()
	} else if track.Enabled {
		c.record.EndWait()
	}
	if !taken && w.deadlock != nil {
		err = w.deadlock.Received()
	} else if !taken {
		err = c.ctx.Err()
	}
	if c.stopCtx == nil || c.stopCtx() {
		w.deadlock, w.bubble = nil, nil
		w.bucket.recycle(w)
	}
	return err
}

// An outcome is what became of a waiter's place in a queue.
type outcome uint8

const (
	pending outcome = iota
	// retry says that the lock was released, and the waiter must compete for it.
	retry
	// granted says that what it waited for was passed to it.
	granted
	// admitted is granted for a reader, who then waits for nothing more.
	admitted
)

// A waiter is a goroutine in the queues of one bucket, whose mutex guards it.
type waiter struct {
	bucket     *bucket
	queue      *queue
	prev, next *waiter
	outcome    outcome
	since      int64
	// asleep says that it needs a post to wake.
	asleep bool
	sema   sys.Sema
	// cancelled and deadlock are its reasons to give up.
	cancelled bool
	deadlock  *track.DeadlockError
	// bubble is nil outside synctest bubbles.
	bubble *bubble
}

// sleep returns once the waiter has an outcome or a reason to give up. The bucket's
// mutex is held before and after, so the two cannot cross: if the outcome is
// pending, the waiter is still in its queue.
//
//go:norace
func (w *waiter) sleep() outcome {
	for w.outcome == pending && !w.cancelled && w.deadlock == nil {
		if b := w.bubble; b != nil && b.napping {
			w.bucket.mu.Unlock()
			b.nap()
			w.bucket.mu.Lock()
			b.napping = false
			continue
		}
		w.asleep = true
		w.bucket.mu.Unlock()
		w.sema.Wait()
		w.bucket.mu.Lock()
	}
	return w.outcome
}

// rouse makes sleep look again, once the caller has posted if it returns true.
//
//go:norace
func (w *waiter) rouse() (post bool) {
	if b := w.bubble; b != nil && b.napping && !w.asleep {
		b.interrupt()
	}
	post, w.asleep = w.asleep, false
	return post
}

//go:norace
func (w *waiter) wake() {
	if w.rouse() {
		w.sema.Post(false)
	}
}

// finish gives a dequeued waiter its outcome, and releases the bucket's mutex.
//
//go:norace
func (w *waiter) finish(o outcome, yield bool) {
	w.outcome = o
	post := w.rouse()
	w.bucket.mu.Unlock()
	if post {
		w.sema.Post(yield)
	}
}

//go:norace
func (w *waiter) cancel() {
	w.bucket.mu.Lock()
	w.cancelled = true
	w.wake()
	w.bucket.mu.Unlock()
}

// Over implements track.Sleeper.
//
//go:norace
func (w *waiter) Over() bool { return w.outcome == admitted || w.cancelled || w.deadlock != nil }

// Break implements track.Sleeper.
//
//go:norace
func (w *waiter) Break(err *track.DeadlockError) {
	w.bucket.mu.Lock()
	w.deadlock = err
	w.wake()
	w.bucket.mu.Unlock()
}

// Bubble implements track.Sleeper.
//
//go:norace
func (w *waiter) Bubble() int64 {
	if w.bubble == nil {
		return 0
	}
	return w.bubble.id
}

// Nap implements track.Sleeper.
//
//go:norace
func (w *waiter) Nap() {
	w.bucket.mu.Lock()
	if w.asleep {
		w.wake()
		w.bubble.napping = true
	}
	w.bucket.mu.Unlock()
}

// A bubble lets a waiter in a synctest bubble block durably, so that fake time
// passes. It cannot always wait so: only the bubble's own goroutines could wake it.
type bubble struct {
	id      int64
	napping bool
	alarm   chan struct{}
}

func newBubble() *bubble {
	b := &bubble{id: sys.OwnHeader().Bubble, alarm: make(chan struct{}, 1)}
	sys.Release(unsafe.Pointer(b))
	return b
}

// nap lasts until it is interrupted, or for a fake day.
//
//go:norace
func (b *bubble) nap() {
	select {
	case <-b.alarm:
	case <-time.After(24 * time.Hour):
	}
}

// interrupt ends a nap, if the caller is allowed to.
//
//go:norace
func (b *bubble) interrupt() {
	if sys.OwnHeader().Bubble != b.id {
		return
	}
	sys.Acquire(unsafe.Pointer(b))
	select {
	case b.alarm <- struct{}{}:
	default:
	}
}
