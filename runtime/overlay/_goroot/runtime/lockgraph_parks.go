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
	asleep = !lockgraphMarkTimed() && asleep
	forEachGRace(func(gp *g) {
		timed := gp.lockgraphTimed
		gp.lockgraphTimed = false
		if status := readgstatus(gp) &^ _Gscan; status == _Gdead || status == _Gdeadextra || isSystemGoroutine(gp, false) || lockgraphOurs(gp.startpc) {
			return
		}
		asleep = asleep && lockgraphAsleep(gp)
		parks = append(parks, lockgraphPark(gp, now, timed))
	})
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

func lockgraphPark(gp *g, now int64, timed bool) LockgraphPark {
	p := LockgraphPark{Goroutine: int64(gp.goid), Timer: timed, Leaked: readgstatus(gp)&^_Gscan == _Gleaked}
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
			p.Objects = append(p.Objects, uintptr(unsafe.Pointer(c)))
		}
	}
	return p
}

// lockgraphMarkTimed marks the goroutines that a timer is going to wake. It reports
// whether there is one, or a timer is going to call a function of the program's.
func lockgraphMarkTimed() (pending bool) {
	lockgraphEachTimer(func(t *timer, c *hchan) {
		if f, calls := t.arg.(func()); calls {
			pending = pending || !lockgraphOurs(**(**uintptr)(unsafe.Pointer(&f)))
		} else if c != nil {
			for sg := c.recvq.first; sg != nil; sg = sg.next {
				sg.g.lockgraphTimed, pending = true, true
			}
		}
	})
	return pending
}

// lockgraphOurs reports whether a function is the tracker's, or the end of a test's time.
func lockgraphOurs(pc uintptr) bool {
	name := funcname(findfunc(pc))
	return stringslite.HasPrefix(name, "debug/lockgraph/") || stringslite.HasPrefix(name, "testing.(*M).startAlarm.") ||
		stringslite.HasSuffix(name, "/lockgraph/runtime/internal/track.ring") || stringslite.HasSuffix(name, "/lockgraph/runtime/internal/track.timeHolds")
}
