package runtime

import (
	"internal/goarch"
	"unsafe"
)

// LockgraphSelf is seam.Runtime.Self. A g is never freed, so its address will do.
func LockgraphSelf() uintptr { return uintptr(unsafe.Pointer(getg())) }

// LockgraphLives is seam.Runtime.Lives.
func LockgraphLives(self uintptr, id int64) bool {
	gp := guintptr(self).ptr()
	return int64(gp.goid) == id && readgstatus(gp)&^_Gscan != _Gdead
}

var lockgraphImmortal uintptr = 1

// LockgraphWatch is seam.Runtime.Watch. The word is the handle of a weak pointer
// to the start of the allocation, which all the locks of a slice share: each
// further handle in a span makes the next slower to add.
func LockgraphWatch(p unsafe.Pointer) *uintptr {
	span := spanOfHeap(uintptr(p))
	if span == nil || span.isUserArenaChunk {
		return &lockgraphImmortal
	}
	offset := uintptr(p) - span.base() - span.objIndex(uintptr(p))*span.elemsize
	return (*uintptr)(unsafe.Pointer(getOrAddWeakHandle(unsafe.Add(p, -int(offset)))))
}

// LockgraphID returns the id of the calling goroutine.
func LockgraphID() int64 { return int64(getg().goid) }

// LockgraphCallers fills pcs with at most that many frames of the stack from the caller of its caller, and
// ends it with a zero if there is room. It is not preempted, so the stack stays
// where it is.
//
//go:noinline
//go:nosplit
func LockgraphCallers(pcs *[12]uintptr, most int) {
	if goarch.ArchFamily != goarch.AMD64 && goarch.ArchFamily != goarch.ARM64 {
		// here.Callers counts, even where it is inlined.
		if n := callers(3, pcs[:]); n < len(pcs) {
			pcs[n] = 0
		}
		return
	}
	// Below a callback from C, the chain leaves the goroutine's stack.
	fp := *(*uintptr)(unsafe.Pointer(getfp()))
	lowest, room := fp, getg().stack.hi-goarch.PtrSize-fp
	next, end := unsafe.Pointer(pcs), uintptr(unsafe.Pointer(pcs))+uintptr(most)*goarch.PtrSize
	for ; fp-lowest < room; fp = *(*uintptr)(unsafe.Pointer(fp)) {
		*(*uintptr)(next) = *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize))
		if uintptr(next)+goarch.PtrSize == end {
			if most < len(pcs) {
				pcs[most] = 0
			}
			return
		}
		next = add(next, goarch.PtrSize)
	}
	*(*uintptr)(next) = 0
}
