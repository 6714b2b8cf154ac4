// Package here stands in for the package of that name, which needs a module and
// assembly. Neither can be built in a directory that only an overlay has.
package here

import "runtime"

// Callers records the stack from the caller of the calling function. Where it
// is not inlined, the stack starts one frame earlier, in the tracker.
func Callers(pcs *[12]uintptr) { runtime.LockgraphCallers(pcs, len(pcs)) }

// Nearest is Callers for at most n frames.
func Nearest(pcs *[12]uintptr, n int) { runtime.LockgraphCallers(pcs, n) }
