package lock

import (
	"context"
	"sync"

	"github.com/lockgraph/lockgraph/runtime/internal/track"
)

// An RWMutex is a [sync.RWMutex] whose holders and waiters are known.
//
// The zero value is unlocked. It must not be copied after first use. It orders
// memory as sync's does, and any goroutine may unlock it. New readers wait
// behind a waiting writer, so a goroutine must not read-lock it twice.
type RWMutex struct {
	// The field's name keeps an RWMutex from converting to a Mutex.
	rw core
}

// Lock locks m for writing, waiting until nobody else holds it.
func (m *RWMutex) Lock() {
	if !bare {
		lockWrite(&m.rw)
	} else if !m.rw.tryWrite() {
		m.rw.contend(track.Write)
	}
}

// Unlock unlocks m for writing. It is a fatal error if m is not so locked.
func (m *RWMutex) Unlock() {
	if bare {
		m.rw.unwrite()
	} else {
		unlockWrite(&m.rw, 0)
	}
}

// RLock locks m for reading, waiting while a writer holds it or waits for it.
func (m *RWMutex) RLock() {
	if !bare {
		lockRead(&m.rw)
	} else if m.rw.shared.Add(reader)&writing != 0 {
		m.rw.contend(track.Read)
	}
}

// RUnlock undoes one RLock. It is a fatal error if m is not locked for reading.
func (m *RWMutex) RUnlock() {
	if !bare {
		unlockRead(&m.rw, 0)
	} else if m.rw.shared.Add(-reader)&leaveSlowly != 0 {
		m.rw.leaveAfresh()
	}
}

// TryLock locks m for writing if it is free, and reports whether it did.
func (m *RWMutex) TryLock() bool { return m.rw.try(track.Write) }

// TryRLock locks m for reading if that needs no wait, and reports whether it did.
func (m *RWMutex) TryRLock() bool { return m.rw.try(track.Read) }

// LockContext is [Mutex.LockContext] for writing. When it gives up, the readers
// that queued behind it go in.
func (m *RWMutex) LockContext(ctx context.Context) error { return m.rw.takeContext(ctx, track.Write) }

// RLockContext is [Mutex.LockContext] for reading.
func (m *RWMutex) RLockContext(ctx context.Context) error { return m.rw.takeContext(ctx, track.Read) }

// RLocker returns a Locker whose Lock and Unlock are m's RLock and RUnlock.
func (m *RWMutex) RLocker() sync.Locker { return (*readSide)(m) }

type readSide RWMutex

// Lock does not call RLock unless it must. A hold keeps few frames, and without
// inlining that one would push out the caller's.
func (r *readSide) Lock() {
	if bare {
		(*RWMutex)(r).RLock()
	} else {
		lockRead(&r.rw)
	}
}

func (r *readSide) Unlock() { (*RWMutex)(r).RUnlock() }

// SetName is [Mutex.SetName].
func (m *RWMutex) SetName(name string) { m.rw.setName(name) }

// AllowHandoff is [Mutex.AllowHandoff], for both sides.
func (m *RWMutex) AllowHandoff() { m.rw.tracked.AllowHandoff() }

// AssertHeld is [Mutex.AssertHeld] for writing.
func (m *RWMutex) AssertHeld() { m.rw.assertHeld(track.Write, track.Write, "AssertHeld") }

// AssertRHeld is [Mutex.AssertHeld] for reading. Holding m for writing will do.
func (m *RWMutex) AssertRHeld() { m.rw.assertHeld(track.Read, track.Write, "AssertRHeld") }
