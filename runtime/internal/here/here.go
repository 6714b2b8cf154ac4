// Package here says which goroutine is running and where, in a few nanoseconds
// on amd64 and arm64. Elsewhere, and with the build tag purego, it asks the
// runtime for the callers, which takes most of a microsecond.
package here

import "github.com/lockgraph/lockgraph/runtime/internal/sys"

// ID returns the runtime's number for the calling goroutine.
func ID() int64 {
	if id := QuickID(); id != 0 {
		return id
	}
	return sys.OwnHeader().ID
}

// agreesElsewhere repeats a check on a new goroutine. The main goroutine's
// number, 1, could match another field by chance.
func agreesElsewhere(check func() bool) bool {
	agrees := make(chan bool)
	go func() { agrees <- check() }()
	return <-agrees
}

// Callers fills pcs with return addresses, innermost first, starting in the
// caller of the function that calls it. A zero ends them if there are fewer.
// That function must not be inlined, or its caller's place would be missing.
func Callers(pcs *[12]uintptr) { Nearest(pcs, len(pcs)) }
