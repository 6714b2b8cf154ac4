//go:build (amd64 || arm64) && gc && !purego

package here

// walk follows frame pointers. It stays within the goroutine's stack, since
// beyond a cgo callback they lead into C, which need not keep them.
//
//go:noescape
func walk(pcs *[12]uintptr, n int)
