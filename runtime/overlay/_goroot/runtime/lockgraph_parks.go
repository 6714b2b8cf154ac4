package runtime

import (
	"internal/stringslite"
	"unsafe"
)

// LockgraphPark is seam.Park.
type LockgraphPark = struct {
	Goroutine, Since int64
	Test             string
	Objects          []uintptr
	IsTest           bool
	Timer, Leaked    bool
}

// LockgraphParks is seam.Runtime.Parks.
func LockgraphParks(prove bool) (parks []LockgraphPark, asleep bool) {
	if prove && gcController.gcPercent.Load() >= 0 { // Who turns the collector off may count on that.
		goroutineLeakGC()
	}
	// C that has been called may have started threads that call back. One call starts cgo itself.
	asleep = NumCgoCall() <= 1 && !islibrary && !isarchive
	stw := stopTheWorld(stwAllGoroutinesStack)
	now := nanotime()
	forEachGRace(func(gp *g) {
		if status := readgstatus(gp) &^ _Gscan; status == _Gdead || status == _Gdeadextra || isSystemGoroutine(gp, false) || lockgraphOurs(gp.startpc) {
			return
		}
		asleep = asleep && lockgraphAsleep(gp)
		parks = append(parks, lockgraphPark(gp, now))
	})
	asleep = asleep && !lockgraphTimers()
	startTheWorld(stw)
	return parks, asleep
}

// lockgraphAsleep reports whether only another goroutine, or a timer, can wake gp.
func lockgraphAsleep(gp *g) bool {
	if status := readgstatus(gp) &^ _Gscan; status != _Gwaiting && status != _Gleaked || gp.bubble != nil {
		return false
	}
	switch why := gp.waitreason; why {
	case waitReasonChanReceiveNilChan, waitReasonChanSendNilChan, waitReasonSelectNoCases, waitReasonSemacquire, waitReasonCoroutine:
		return true
	default:
		return why.isChanWait() || why.isSyncWait()
	}
}

func lockgraphPark(gp *g, now int64) LockgraphPark {
	p := LockgraphPark{Goroutine: int64(gp.goid), Leaked: readgstatus(gp)&^_Gscan == _Gleaked}
	if t := gp.lockgraphTest; t != nil {
		p.Test, p.IsTest = t.name, t.goid == gp.goid
	}
	if !lockgraphAsleep(gp) {
		return p
	}
	if gp.waitsince == 0 {
		gp.waitsince = now
	}
	p.Since = gp.waitsince
	if gp.waitreason.isSyncWait() && gp.waiting != nil {
		p.Objects = append(p.Objects, gp.waiting.elem.uintptr())
	}
	for sg := gp.waiting; sg != nil && gp.waitreason.isChanWait(); sg = sg.waitlink {
		if c := sg.c.get(); c != nil {
			p.Objects, p.Timer = append(p.Objects, uintptr(unsafe.Pointer(c))), p.Timer || c.timer != nil && c.timer.when > 0
		}
	}
	return p
}

// lockgraphTimers reports whether a timer of the program's is going to send, or to call a function.
func lockgraphTimers() bool {
	for _, pp := range allp {
		for _, entry := range pp.timers.heap {
			t := entry.timer
			if t.state&timerZombie != 0 || t.when <= 0 {
				continue
			}
			f, calls := t.arg.(func())
			if t.isChan || calls && !lockgraphOurs(**(**uintptr)(unsafe.Pointer(&f))) {
				return true
			}
		}
	}
	return false
}

// lockgraphOurs reports whether a function is the tracker's, or the end of a test's time.
func lockgraphOurs(pc uintptr) bool {
	name := funcname(findfunc(pc))
	return stringslite.HasPrefix(name, "debug/lockgraph/") || stringslite.HasPrefix(name, "testing.(*M).startAlarm.") ||
		stringslite.HasSuffix(name, "/lockgraph/runtime/internal/track.ring") || stringslite.HasSuffix(name, "/lockgraph/runtime/internal/track.timeHolds")
}
