//go:build purego && !go1.28 && !wasm && gc

package here

// Without assembly, the way to the runtime's record of a goroutine is through that
// of its thread. Where the fields lie is found by search, and checked on another
// goroutine. The search is built only for releases that it has been tested on.

import (
	"runtime"
	"runtime/debug"
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

//go:linkname getm runtime.getm
func getm() uintptr

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

// QuickID is [ID] without its fallback. It returns zero where it cannot tell.
func QuickID() int64 {
	if found.current == 0 {
		return 0
	}
	return load[int64](pinnedWord(found.current) + found.id)
}

// A route is the offset of the current goroutine in a thread's record, and of the
// number in that goroutine's.
type route struct{ current, id uintptr }

var found = search()

const (
	wordSize = unsafe.Sizeof(uintptr(0))
	// threadOffset is where a goroutine's record points back to its thread's. The
	// runtime fixes it for the sake of the linker.
	threadOffset = 6 * wordSize
	// searched is how many bytes of each record are tried, well within both.
	searched = 36 * wordSize
)

func search() route {
	// The thread's first goroutine is its own, for the scheduler.
	for current := wordSize; current < 2*searched; current += wordSize {
		if !pointsBack(current) {
			continue
		}
		for id := uintptr(0); id < searched; id += wordSize {
			works := func() bool { return pointsBack(current) && load[int64](pinnedWord(current)+id) == sys.OwnHeader().ID }
			if works() && agreesElsewhere(works) {
				return route{current, id}
			}
		}
	}
	return route{}
}

// pointsBack reports whether a word of the thread's record leads to one of its
// goroutines. It may be no pointer at all.
func pointsBack(offset uintptr) (does bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	g := pinnedWord(offset)
	return g%wordSize == 0 && load[uintptr](g+threadOffset) == getm()
}

// pinnedWord reads the record of a thread that the goroutine cannot leave meanwhile.
func pinnedWord(offset uintptr) uintptr {
	procPin()
	word := load[uintptr](getm() + offset)
	procUnpin()
	return word
}

//go:norace
//go:nocheckptr
func load[T int64 | uintptr](address uintptr) T {
	return *(*T)(unsafe.Add(unsafe.Pointer(nil), address))
}
