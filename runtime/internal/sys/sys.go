// Package sys gives locks and the tracker what they need of the Go runtime
// without going through package sync, which the overlay tracks, and without
// showing the race detector an ordering that the user's program does not have.
//
// The functions that it links to are among those that the runtime promises to
// keep (go.dev/issue/67401).
package sys

import (
	_ "unsafe" // for go:linkname
)

// Now returns real monotonic time in nanoseconds, also in a synctest bubble.
//
//go:linkname Now runtime.nanotime
func Now() int64

// CanSpin reports whether a goroutine that has spun that many times for a lock
// should spin again rather than sleep.
//
//go:linkname CanSpin sync.runtime_canSpin
func CanSpin(spins int) bool

// Spin idles the processor for a moment.
//
//go:linkname Spin sync.runtime_doSpin
func Spin()

//go:linkname semacquire sync.runtime_Semacquire
func semacquire(count *uint32)

//go:linkname semrelease sync.runtime_Semrelease
func semrelease(count *uint32, handoff bool, skipframes int)

// A Sema is a counting semaphore that starts at zero. Unlike a channel it
// belongs to no synctest bubble, so any goroutine may post to it.
type Sema struct{ count uint32 }

// Wait sleeps until the count is positive, and takes one from it.
func (s *Sema) Wait() { semacquire(&s.count) }

// Post adds one to the count. With yield, the goroutine that it wakes runs at
// once in the caller's place.
func (s *Sema) Post(yield bool) { semrelease(&s.count, yield, 0) }
