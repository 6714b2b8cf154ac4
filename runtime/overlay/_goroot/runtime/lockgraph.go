package runtime

import (
	"internal/goarch"
	"unsafe"
)

// A lock now holds a pointer to the tracker's record of it. C never follows
// that pointer, but cgo's check would refuse every struct with a lock in it.
func init() { debug.cgocheck = 0 }

// LockgraphID returns the id of the calling goroutine.
func LockgraphID() int64 { return int64(getg().goid) }

// LockgraphCallers fills pcs with the stack from the caller of its caller, and
// ends it with a zero if there is room. It is not preempted, so the stack stays
// where it is.
//
//go:noinline
//go:nosplit
func LockgraphCallers(pcs []uintptr) {
	n := 0
	if goarch.ArchFamily == goarch.AMD64 || goarch.ArchFamily == goarch.ARM64 {
		// Below a callback from C, the chain leaves the goroutine's stack.
		stack := getg().stack
		for fp := *(*uintptr)(unsafe.Pointer(getfp())); n < len(pcs) && stack.lo < fp && fp+goarch.PtrSize < stack.hi; n++ {
			pcs[n] = *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize))
			fp = *(*uintptr)(unsafe.Pointer(fp))
		}
	} else {
		n = callers(3, pcs) // here.Callers counts, even where it is inlined
	}
	if n < len(pcs) {
		pcs[n] = 0
	}
}
