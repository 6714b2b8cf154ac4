package lock

import (
	"context"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
	"github.com/lockgraph/lockgraph/runtime/internal/track"
)

// bare says that nothing is to be done besides taking the lock.
const bare = !track.Enabled && !sys.Race

// A Mutex is a [sync.Mutex] whose holder and waiters are known.
//
// The zero value is unlocked. It must not be copied after first use. It orders
// memory as sync's does, and any goroutine may unlock it: see [Mutex.AllowHandoff].
type Mutex struct{ core core }

// Lock locks m, waiting until it is free. If that wait is part of a deadlock,
// the deadlock is reported and the wait goes on.
func (m *Mutex) Lock() {
	if !bare {
		lockMutex(&m.core)
	} else if !m.core.exclusive.CompareAndSwap(0, locked) {
		m.core.contend(track.Exclusive)
	}
}

// Unlock unlocks m. It is a fatal error if m is not locked.
func (m *Mutex) Unlock() {
	if !bare {
		unlockMutex(&m.core, 0)
	} else if !m.core.exclusive.CompareAndSwap(locked, 0) { // unlike disown, this inlines
		m.core.release(track.Exclusive)
	}
}

// TryLock locks m if it is free, and reports whether it did.
func (m *Mutex) TryLock() bool { return m.core.try(track.Exclusive) }

// LockContext locks m, queuing as Lock does, unless it first has to give up. It
// returns ctx.Err() if ctx is done, even if m is free, and a [*DeadlockError] if
// the wait is part of a deadlock that no hand-off explains. After an error it has changed nothing.
func (m *Mutex) LockContext(ctx context.Context) error {
	return m.core.takeContext(ctx, track.Exclusive)
}

// SetName names m in reports and gives it its place in [InOrder]'s order. Call
// it before m is first used.
func (m *Mutex) SetName(name string) { m.core.setName(name) }

// AllowHandoff declares that one goroutine may lock m and another unlock it.
// The goroutine that took m then says nothing of who will release it, so m is
// never part of a deadlock or a cycle, although a wait for it can be a stall.
//
// The first hand-off that is seen has the same effect. Before that, it is needed
// only where the call that took m passes it on through a channel or a timer, and
// then waits without having returned: that looks just like a deadlock.
func (m *Mutex) AllowHandoff() { m.core.tracked.AllowHandoff() }

// AssertHeld panics unless the calling goroutine holds m. If m is handed off,
// or tracking is compiled out, it only checks that m is locked.
func (m *Mutex) AssertHeld() { m.core.assertHeld(track.Exclusive, track.Exclusive, "AssertHeld") }
