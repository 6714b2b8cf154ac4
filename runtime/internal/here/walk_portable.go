//go:build !(amd64 || arm64) || !gc || purego

package here

import "runtime"

// inlined is how many of lockgraph's own calls may have no frame. The runtime counts
// them all the same.
const inlined = 1

// Nearest is [Callers] for about n frames, each of which takes time.
func Nearest(pcs *[12]uintptr, n int) {
	// The race detector checks the runtime's writes, and pcs may be shared.
	var own [len(pcs)]uintptr
	runtime.Callers(3, own[:min(n+inlined, len(own))])
	store(pcs, &own)
}

//go:norace
func store(to, from *[12]uintptr) { *to = *from }
