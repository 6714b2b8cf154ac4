//go:build race

package sys

import (
	"runtime"
	"unsafe"
)

// Race says whether the race detector is on.
const Race = true

// Hide keeps the race detector from seeing this goroutine synchronize, until [Show].
func Hide() { runtime.RaceDisable() }

// Show undoes one [Hide].
func Show() { runtime.RaceEnable() }

// Acquire tells the race detector that every [Release] of p has happened before.
func Acquire(p unsafe.Pointer) { runtime.RaceAcquire(p) }

// Release is the other half of [Acquire].
func Release(p unsafe.Pointer) { runtime.RaceReleaseMerge(p) }
