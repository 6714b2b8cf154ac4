//go:build !(amd64 || arm64) || !gc || purego

package here

import "runtime"

// Nearest is [Callers] where a few frames would do. The runtime counts inlined
// calls as frames, so those might all be lockgraph's own: it records all that fit.
func Nearest(pcs *[12]uintptr, _ int) {
	// The race detector checks the runtime's writes, and pcs may be shared.
	var own [len(pcs)]uintptr
	runtime.Callers(3, own[:])
	store(pcs, &own)
}

//go:norace
func store(to, from *[12]uintptr) { *to = *from }
