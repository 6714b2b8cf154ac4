package sys

import (
	"sync/atomic"
	"unsafe"
)

// A Mutex guards short sections of bookkeeping. Nothing tracks it, and the race
// detector does not see it. So it must be a global variable, and what it guards
// must be touched only by functions marked go:norace, which use no map and do
// not copy or append to a shared slice: the runtime checks those itself.
type Mutex struct {
	// users counts the holder and those asleep, or about to be.
	users atomic.Int32
	sema  Sema
}

// Lock takes the mutex.
func (m *Mutex) Lock() {
	Hide()
	if !m.users.CompareAndSwap(0, 1) {
		m.lockSlow()
	}
	Show()
}

// spinLimit is far longer than any section, so a goroutine sleeps only when the
// holder has lost its processor.
const spinLimit = 2000

func (m *Mutex) lockSlow() {
	for range spinLimit {
		if m.users.Load() == 0 && m.users.CompareAndSwap(0, 1) {
			return
		}
	}
	if m.users.Add(1) > 1 {
		m.sema.Wait()
	}
}

// Unlock releases the mutex.
func (m *Mutex) Unlock() {
	Hide()
	if m.users.Add(-1) > 0 {
		m.sema.Post(true)
	}
	Show()
}

// A VisibleMutex is a [Mutex] that the race detector does see, so it can guard
// ordinary code. It orders the goroutines that take it, and so has no place on
// the path of a lock operation that reports nothing.
type VisibleMutex struct{ mu Mutex }

// Lock takes the mutex.
func (m *VisibleMutex) Lock() {
	m.mu.Lock()
	Acquire(unsafe.Pointer(m))
}

// Unlock releases the mutex.
func (m *VisibleMutex) Unlock() {
	Release(unsafe.Pointer(m))
	m.mu.Unlock()
}

// Fence keeps the loads and stores after it from passing those before it.
func Fence() {
	var word atomic.Int32
	Hide()
	word.Add(1)
	Show()
}
