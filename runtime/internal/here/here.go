// Package here says which goroutine is running and where, in a few nanoseconds
// on amd64 and arm64. Elsewhere, and with the build tag purego, it asks the
// runtime, which takes a hundred times as long.
package here

// Callers fills pcs with return addresses, innermost first, starting in the
// caller of the function that calls it. A zero ends them if there are fewer.
func Callers(pcs *[12]uintptr) { walk(pcs, len(pcs)) }

// Nearest is [Callers] for at most n frames. N must be positive and fit in pcs.
func Nearest(pcs *[12]uintptr, n int) { walk(pcs, n) }
