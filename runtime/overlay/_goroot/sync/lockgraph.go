package sync

// This is sync's side of the seam that package seam describes.

import (
	isync "internal/sync"
	"unsafe"
)

// lockgraphBareMutex is a mutex that the tracker does not see.
type lockgraphBareMutex = isync.Mutex

// lockgraphState is seam.State.
type lockgraphState [2]unsafe.Pointer

// The values of seam.Side.
const (
	lockgraphMutex uint8 = iota
	lockgraphWrite
	lockgraphRead
)

// lockgraphHooks is seam.Installed. It is nil until the tracker has started.
//
//go:linkname lockgraphHooks lockgraph/v1.hooks
var lockgraphHooks *struct {
	took, tried, waits, woke, releases func(state unsafe.Pointer, side uint8)
}

func (m *Mutex) lockgraphState() unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(m), unsafe.Sizeof(*m)-unsafe.Sizeof(lockgraphState{}))
}

func (rw *RWMutex) lockgraphState() unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(rw), unsafe.Sizeof(*rw)-unsafe.Sizeof(lockgraphState{}))
}

// TryLock tries to lock m and reports whether it succeeded.
//
//go:noinline
func (m *Mutex) TryLock() bool {
	ok := m.lockgraphTryLock()
	if h := lockgraphHooks; ok && h != nil {
		h.tried(m.lockgraphState(), lockgraphMutex)
	}
	return ok
}

// TryLock tries to lock rw for writing and reports whether it succeeded.
//
//go:noinline
func (rw *RWMutex) TryLock() bool {
	ok := rw.lockgraphTryLock()
	if h := lockgraphHooks; ok && h != nil {
		h.tried(rw.lockgraphState(), lockgraphWrite)
	}
	return ok
}

// TryRLock tries to lock rw for reading and reports whether it succeeded.
//
//go:noinline
func (rw *RWMutex) TryRLock() bool {
	ok := rw.lockgraphTryRLock()
	if h := lockgraphHooks; ok && h != nil {
		h.tried(rw.lockgraphState(), lockgraphRead)
	}
	return ok
}
