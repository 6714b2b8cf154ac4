//go:build (amd64 || arm64) && gc && !purego

package here

// Nearest is [Callers] for at most n frames. N must be positive and fit in pcs.
//
// It follows frame pointers. It stays within the goroutine's stack, since
// beyond a cgo callback they lead into C, which need not keep them.
//
//go:noescape
func Nearest(pcs *[12]uintptr, n int)
