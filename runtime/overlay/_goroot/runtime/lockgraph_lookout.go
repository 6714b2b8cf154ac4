package runtime

// The lookout is the goroutine on which the agent looks for hangs. It is one of the
// runtime's own, so no dump, count or leak check shows it. Sysmon wakes it: a timer
// would keep "all goroutines are asleep" from ending the program.

import (
	"internal/runtime/atomic"
	"unsafe"
)

var lockgraphLookout struct {
	run func()
	g   guintptr
	// due is when to wake it: next once it is parked, and zero until then.
	due  atomic.Int64
	next int64
}

// LockgraphStartLookout is agent.Lookout.Start.
func LockgraphStartLookout(run func()) {
	lockgraphLookout.run = run
	go lockgraphRunLookout()
}

func lockgraphRunLookout() { lockgraphLookout.run() }

// LockgraphRest is agent.Lookout.Rest.
func LockgraphRest(ns int64) {
	lockgraphLookout.g.set(getg())
	lockgraphLookout.next = nanotime() + ns
	gopark(lockgraphParked, nil, waitReasonSleep, traceBlockSystemGoroutine, 1)
}

func lockgraphParked(*g, unsafe.Pointer) bool {
	lockgraphLookout.due.Store(lockgraphLookout.next)
	lock(&sched.lock)
	if sched.sysmonwait.Load() {
		sched.sysmonwait.Store(false)
		notewakeup(&sched.sysmonnote)
	}
	unlock(&sched.lock)
	return true
}

// lockgraphSooner bounds sysmon's sleep.
func lockgraphSooner(next int64) int64 {
	if due := lockgraphLookout.due.Load(); due != 0 {
		return min(due, next)
	}
	return next
}

// lockgraphWake is called by sysmon, which has no P and so may write no pointer.
//
//go:nowritebarrierrec
func lockgraphWake(now int64) {
	if due := lockgraphLookout.due.Load(); due == 0 || now < due {
		return
	}
	lockgraphLookout.due.Store(0)
	var list gList
	list.push(lockgraphLookout.g.ptr())
	incidlelocked(-1) // or an M that goes idle just now would see a deadlock
	injectglist(&list)
	incidlelocked(1)
}

// lockgraphLastWords is printed after the stacks of a fatal panic.
var lockgraphLastWords string

// LockgraphSetLastWords is agent.Lookout.LastWords.
func LockgraphSetLastWords(text string) { lockgraphLastWords = text }
