// Package here stands in for the package of that name, which needs a module and
// assembly. Neither can be built in a directory that only an overlay has.
package here

import "runtime"

// ID returns the id of the calling goroutine.
func ID() int64 { return runtime.LockgraphID() }

// Callers records the stack from the caller of the calling function. Where it
// is not inlined, the stack starts one frame earlier, in the tracker.
func Callers(pcs *[12]uintptr) { runtime.LockgraphCallers(pcs[:]) }
