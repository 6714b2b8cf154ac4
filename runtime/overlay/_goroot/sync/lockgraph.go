package sync

// This is sync's side of the seam that package seam describes.

import (
	isync "internal/sync"
	"runtime"
	"unsafe"
)

// lockgraphBareMutex is a mutex that the tracker does not see.
type lockgraphBareMutex = isync.Mutex

// The values of seam.Side.
const (
	lockgraphMutex uint8 = iota
	lockgraphWrite
	lockgraphRead
)

// lockgraphHooks is seam.Installed. It is nil until the tracker has started.
//
//go:linkname lockgraphHooks lockgraph/v2.hooks
var lockgraphHooks *struct {
	took, tried, waits, woke, releases func(lock unsafe.Pointer, side uint8, goroutine int64)
	recycles                           func(value any)
	records                            *runtime.LockgraphRecords
	epoch                              *uint32
}

func lockgraphLockIdle(m *Mutex) bool { return isync.LockgraphLockIdle(&m.mu) }

// TryLock tries to lock m and reports whether it succeeded.
//
//go:noinline
func (m *Mutex) TryLock() bool {
	ok := m.lockgraphTryLock()
	if h := lockgraphHooks; ok && h != nil {
		h.tried(unsafe.Pointer(m), lockgraphMutex, runtime.LockgraphID())
	}
	return ok
}

// TryLock tries to lock rw for writing and reports whether it succeeded.
//
//go:noinline
func (rw *RWMutex) TryLock() bool {
	ok := rw.lockgraphTryLock()
	if h := lockgraphHooks; ok && h != nil {
		h.tried(unsafe.Pointer(rw), lockgraphWrite, runtime.LockgraphID())
	}
	return ok
}

// TryRLock tries to lock rw for reading and reports whether it succeeded.
//
//go:noinline
func (rw *RWMutex) TryRLock() bool {
	ok := rw.lockgraphTryRLock()
	if h := lockgraphHooks; ok && h != nil {
		h.tried(unsafe.Pointer(rw), lockgraphRead, runtime.LockgraphID())
	}
	return ok
}

// lockgraphPoint is a scheduling point, in a build for lockgraph provoke.
func lockgraphPoint[T any](op uint8, object *T) {
	runtime.LockgraphPoint(op, uintptr(unsafe.Pointer(object)))
}
