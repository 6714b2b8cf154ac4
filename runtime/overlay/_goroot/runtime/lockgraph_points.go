package runtime

// Only a build for lockgraph provoke calls anything here. A goroutine that comes to a
// scheduling point may be made to sleep, as if it had been preempted there.

import (
	"internal/stringslite"
	"unsafe"
)

// LockgraphVisit is schedule.Visit.
type LockgraphVisit = struct {
	Op           uint8
	Goroutine    int64
	Stack        uint64
	Objects      [8]uintptr
	Sends, Recvs int
}

var lockgraphScheduler func(LockgraphVisit) (prefer int)

// LockgraphSchedule is schedule.Runtime.Install.
func LockgraphSchedule(visit func(LockgraphVisit) int) { lockgraphScheduler = visit }

// LockgraphPoint is called before an operation of package sync.
func LockgraphPoint(op uint8, object uintptr) {
	lockgraphVisit(LockgraphVisit{Op: op, Objects: [8]uintptr{object}})
}

func lockgraphChanPoint(op uint8, c *hchan, caller uintptr) {
	if !lockgraphInRuntime(caller) {
		lockgraphVisit(LockgraphVisit{Op: op, Objects: [8]uintptr{uintptr(unsafe.Pointer(c))}})
	}
}

func lockgraphSelectPoint(op uint8, cases []scase, sends int, caller uintptr) (prefer int) {
	if lockgraphInRuntime(caller) {
		return 0
	}
	v := LockgraphVisit{Op: op, Sends: sends, Recvs: len(cases) - sends}
	for i := range min(len(cases), len(v.Objects)) {
		v.Objects[i] = uintptr(unsafe.Pointer(cases[i].c))
	}
	// The compiler lists the sends in order, and then the receives backward.
	if prefer = lockgraphVisit(v); prefer > sends {
		prefer = len(cases) + 1 - (prefer - sends)
	}
	return prefer
}

// lockgraphPrefer has a select poll one case first. Any order is one that it might have drawn.
func lockgraphPrefer(order []uint16, prefer int) {
	for i, c := range order {
		if int(c)+1 == prefer {
			order[0], order[i] = order[i], order[0]
		}
	}
}

// lockgraphInRuntime spares the runtime's own channels, which it uses where nothing may allocate.
func lockgraphInRuntime(pc uintptr) bool {
	return stringslite.HasPrefix(funcname(findfunc(pc)), "runtime.")
}

func lockgraphVisit(v LockgraphVisit) int {
	gp := getg()
	if lockgraphScheduler == nil || gp != gp.m.curg || !canPreemptM(gp.m) {
		return 0
	}
	var pcs [12]uintptr
	LockgraphCallers(&pcs, 8)
	for i := 0; i < 8 && pcs[i] != 0; i++ {
		v.Stack = (v.Stack ^ uint64(pcs[i])) * 0x9e3779b97f4a7c15
		v.Stack ^= v.Stack >> 32
	}
	v.Goroutine = int64(gp.goid)
	return lockgraphScheduler(v)
}

// LockgraphSleep is schedule.Runtime.Sleep. A synctest bubble takes the goroutine
// to be running meanwhile, so its clock stands still.
func LockgraphSleep(ns int64) {
	gp := getg()
	bubble, timer := gp.bubble, gp.timer
	if bubble != nil {
		gp.bubble, gp.timer = nil, nil
	}
	if timeSleep(ns); bubble != nil {
		gp.bubble, gp.timer = bubble, timer
	}
}
