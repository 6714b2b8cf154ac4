//go:build !(amd64 || arm64) || !gc || purego

package here

import "runtime"

// walk counts inlined calls as frames, so n of them might all be lockgraph's
// own. It records as many as fit.
func walk(pcs *[12]uintptr, _ int) {
	// The race detector checks the runtime's writes, and pcs may be shared.
	var own [len(pcs)]uintptr
	runtime.Callers(4, own[:])
	store(pcs, &own)
}

//go:norace
func store(to, from *[12]uintptr) { *to = *from }
