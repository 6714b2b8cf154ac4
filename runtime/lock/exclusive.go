package lock

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// state is a lock without its tracking. It admits goroutines by the same policy
// as package sync, whose own locks cannot serve because a wait for them cannot
// be given up.
//
// Its words are used only between sys.Hide and sys.Show: the race detector is
// told of each acquisition and release, and must learn nothing else.
type state struct {
	// exclusive is the whole of a Mutex, and admits an RWMutex's writers one by one.
	exclusive atomic.Int32
	// shared counts an RWMutex's readers.
	shared atomic.Int32
}

// The bits of state.exclusive.
const (
	locked int32 = 1 << iota
	// queued says that the line of owners is not empty.
	queued
	// contending says that some waiter is awake, so a release need wake no other.
	contending
	// fair says that the lock passes straight to the front of the queue. It is
	// slower than letting a running goroutine take it, so it is set only once a
	// waiter has starved. It implies queued.
	fair
)

// starvation is how long a waiter competes before it demands fairness.
const starvation = int64(time.Millisecond)

func (s *state) tryOwn() bool {
	for {
		old := s.exclusive.Load()
		if old&(locked|fair) != 0 {
			return false
		}
		if s.exclusive.CompareAndSwap(old, old|locked) {
			return true
		}
	}
}

// own takes the exclusive word, and reports false if the claim was given up.
func (s *state) own(c *claim) bool {
	// mine is the contending bit while this goroutine is the one it stands for.
	var mine int32
	for spins := 0; ; {
		old := s.exclusive.Load()
		switch {
		case old&(locked|fair) == 0:
			if s.exclusive.CompareAndSwap(old, old&^mine|locked) {
				return true
			}
		case old&fair == 0 && sys.CanSpin(spins):
			if old&(queued|contending) == queued && s.exclusive.CompareAndSwap(old, old|contending) {
				mine = contending
			}
			sys.Spin()
			spins++
		default:
			switch o, slept := s.queueUp(c, mine); {
			case slept && o != retry:
				return o == granted
			case slept:
				mine, spins = contending, 0
			}
		}
	}
}

// queueUp sleeps in the line of owners, unless the lock has come free. A pending
// outcome says that the claim was given up.
//
//go:norace
func (s *state) queueUp(c *claim, mine int32) (o outcome, slept bool) {
	l := s.bucket()
	w := c.visibly(l)
	again, want := w.outcome == retry, queued
	if again && sys.Now()-w.since > starvation {
		want |= fair
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// The lock is busy at the moment that mine is dropped, so its holder, or the
	// next, wakes somebody: a waiter that gives up loses nobody's wake-up.
	if old := s.exclusive.Load(); old&(locked|fair) == 0 || !s.exclusive.CompareAndSwap(old, old&^mine|want) {
		return pending, false
	}
	l.enqueue(w, line{s, owners}, again)
	if o = w.sleep(); o == pending && l.dequeue(w) {
		s.exclusive.And(^(queued | fair))
	}
	return o, true
}

// visibly is prepare, which calls the context, for use between Hide and Show.
func (c *claim) visibly(l *bucket) *waiter {
	sys.Show()
	defer sys.Hide()
	return c.prepare(l)
}

func (s *state) disown() {
	if now := s.exclusive.Add(-locked); now != 0 {
		s.disownSlow(now)
	}
}

func (s *state) disownSlow(now int32) {
	if now&locked != 0 {
		sys.Show()
		new(sync.Mutex).Unlock() // the same fatal error
	}
	if now&(queued|contending) == queued || now&fair != 0 {
		s.wakeOwner()
	}
}

// wakeOwner lets the first in line have the lock, or compete for it.
//
//go:norace
func (s *state) wakeOwner() {
	l := s.bucket()
	l.mu.Lock()
	for {
		old := s.exclusive.Load()
		if old&(locked|queued) != queued || old&(contending|fair) == contending {
			l.mu.Unlock()
			return
		}
		w := l.first(line{s, owners})
		next, o := w.turn(old)
		if s.exclusive.CompareAndSwap(old, next) {
			l.dequeue(w)
			w.finish(o, o == granted)
			return
		}
	}
}

// turn returns the exclusive word and the outcome that come of waking the
// waiter, which is first in line.
//
//go:norace
func (w *waiter) turn(old int32) (next int32, o outcome) {
	next, o = old|contending, retry
	if old&fair != 0 {
		next, o = old|locked, granted
		if sys.Now()-w.since < starvation {
			next &^= fair
		}
	}
	if w.next == nil {
		next &^= queued | fair
	}
	return next, o
}
