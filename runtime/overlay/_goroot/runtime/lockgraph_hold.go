package runtime

// These list and end a goroutine's only hold, as seam.Record describes. They are
// here because only the runtime knows the goroutine without a call.

import (
	"internal/goarch"
	"unsafe"
)

// LockgraphRecords is what seam.Hooks.Records points to.
type LockgraphRecords [1 << 17]*lockgraphRecord

// lockgraphRecord is seam.Record.
type lockgraphRecord struct {
	goroutine uint64
	count     int
	first     *lockgraphHold
	_         [2]int
	group     uint16
}

// lockgraphHold is seam.Hold. Its stamp is the epoch, the side and the zeros.
type lockgraphHold struct {
	lock  unsafe.Pointer
	stamp uint64
	stack [12]uintptr
	seen  uint32
}

// lockgraphQuick says that there are frame pointers, and that the epoch is the low
// half of a stamp.
const lockgraphQuick = goarch.ArchFamily == goarch.AMD64 || goarch.ArchFamily == goarch.ARM64

// LockgraphPush lists a hold if the goroutine has no other, and reports whether it
// did. It is LockgraphCallers unrolled, since the walk is most of what a lock costs.
//
//go:noinline
//go:nosplit
func LockgraphPush(records *LockgraphRecords, lock unsafe.Pointer, stamp uint64) bool {
	if !lockgraphQuick {
		return false
	}
	fp, gp := getfp(), getg()
	r := records[gp.goid%uint64(len(records))]
	if r == nil || r.goroutine != gp.goid || r.count != 0 || r.group != 0 {
		return false
	}
	h := r.first
	r.count, h.stamp, h.seen, h.lock = 1, stamp, 0, add(lock, 1)
	lowest, room := fp, gp.stack.hi-goarch.PtrSize-fp
	h.stack[0] = *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize))
	fp = *(*uintptr)(unsafe.Pointer(fp))
	h.stack[1] = *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize))
	if fp = *(*uintptr)(unsafe.Pointer(fp)); fp-lowest >= room {
		h.stack[2] = 0
		return true
	}
	h.stack[2] = *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize))
	if fp = *(*uintptr)(unsafe.Pointer(fp)); fp-lowest >= room {
		h.stack[3] = 0
		return true
	}
	h.stack[3] = *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize))
	if fp = *(*uintptr)(unsafe.Pointer(fp)); fp-lowest >= room {
		h.stack[4] = 0
		return true
	}
	h.stack[4] = *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize))
	if fp = *(*uintptr)(unsafe.Pointer(fp)); fp-lowest >= room {
		h.stack[5] = 0
		return true
	}
	h.stack[5] = *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize))
	if fp = *(*uintptr)(unsafe.Pointer(fp)); fp-lowest >= room {
		h.stack[6] = 0
		return true
	}
	h.stack[6] = *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize))
	if fp = *(*uintptr)(unsafe.Pointer(fp)); fp-lowest >= room {
		h.stack[7] = 0
		return true
	}
	h.stack[7] = *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize))
	if fp = *(*uintptr)(unsafe.Pointer(fp)); fp-lowest >= room {
		h.stack[8] = 0
		return true
	}
	h.stack[8] = *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize))
	h.stack[9] = 0
	return true
}

// LockgraphPop ends the goroutine's only hold if that is of the lock, and reports
// whether it did.
func LockgraphPop(records *LockgraphRecords, lock unsafe.Pointer, epoch uint32) bool {
	id := getg().goid
	r := records[id%uint64(len(records))]
	if !lockgraphQuick || r == nil || r.goroutine != id || r.count != 1 || r.first.lock != unsafe.Add(lock, 1) || uint32(r.first.stamp) != epoch {
		return false
	}
	r.first.lock, r.count = nil, 0
	return true
}
