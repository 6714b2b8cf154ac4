// Package here says which goroutine is running and where, in a few nanoseconds
// on amd64 and arm64. Elsewhere, and with the build tag purego, it asks the
// runtime, which takes microseconds.
package here

// Callers fills pcs with return addresses, innermost first, starting in the
// caller of the function that calls it. A zero ends them if there are fewer.
// That function must not be inlined, or its caller's place would be missing.
func Callers(pcs *[12]uintptr) { Nearest(pcs, len(pcs)) }
