//go:build !race

package sys

import "unsafe"

// Race says whether the race detector is on.
const Race = false

// Hide keeps the race detector from seeing this goroutine synchronize, until [Show].
func Hide() {}

// Show undoes one [Hide].
func Show() {}

// Acquire tells the race detector that every [Release] of p has happened before.
func Acquire(unsafe.Pointer) {}

// Release is the other half of [Acquire].
func Release(unsafe.Pointer) {}
