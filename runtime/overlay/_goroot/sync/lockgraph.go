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
}

// The patched files import nothing new, so they call these.

func (m *Mutex) lockgraphAddress() unsafe.Pointer { return unsafe.Pointer(m) }

func (rw *RWMutex) lockgraphAddress() unsafe.Pointer { return unsafe.Pointer(rw) }

func lockgraphID() int64 { return runtime.LockgraphID() }

// TryLock tries to lock m and reports whether it succeeded.
//
//go:noinline
func (m *Mutex) TryLock() bool {
	ok := m.lockgraphTryLock()
	if h := lockgraphHooks; ok && h != nil {
		h.tried(m.lockgraphAddress(), lockgraphMutex, lockgraphID())
	}
	return ok
}

// TryLock tries to lock rw for writing and reports whether it succeeded.
//
//go:noinline
func (rw *RWMutex) TryLock() bool {
	ok := rw.lockgraphTryLock()
	if h := lockgraphHooks; ok && h != nil {
		h.tried(rw.lockgraphAddress(), lockgraphWrite, lockgraphID())
	}
	return ok
}

// TryRLock tries to lock rw for reading and reports whether it succeeded.
//
//go:noinline
func (rw *RWMutex) TryRLock() bool {
	ok := rw.lockgraphTryRLock()
	if h := lockgraphHooks; ok && h != nil {
		h.tried(rw.lockgraphAddress(), lockgraphRead, lockgraphID())
	}
	return ok
}
