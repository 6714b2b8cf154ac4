package runtime

import "internal/stringslite"

// A lockgraphTest is what a goroutine inherits from the test that started it.
type lockgraphTest struct {
	name string
	goid uint64
	// glances counts those in a row at which the test was waiting.
	glances int

	// The rest is about the latest wait in which it was seen.
	since   int64
	why     waitReason
	due     int64 // when its earliest timer fires
	own     bool  // it is no wait of package testing, as for a subtest
	depth   int
	callers [32]uintptr
}

// LockgraphBeginTest marks the calling goroutine as a test's. One in a synctest bubble
// stays part of the test around it.
func LockgraphBeginTest(name string) {
	if gp := getg(); gp.bubble == nil && name != "" {
		gp.lockgraphTest = &lockgraphTest{name: name, goid: gp.goid}
	}
}

// LockgraphPause is agent.Pause.
type LockgraphPause = struct {
	Goroutine int64
	Glances   int
	Select    []uintptr
	Fired     bool
}

// LockgraphPaused is agent.Lookout.Paused.
func LockgraphPaused(name string) (p LockgraphPause) {
	gp := getg()
	t := gp.lockgraphTest
	if t == nil || t.goid != gp.goid || t.name != name {
		return p
	}
	p.Goroutine, p.Glances, t.glances = int64(gp.goid), t.glances, 0
	if t.why == waitReasonSelect {
		p.Select, p.Fired = append(p.Select, t.callers[:t.depth]...), t.due != 0 && t.due <= nanotime()
	}
	return p
}

// LockgraphGlance is agent.Lookout.Glance. It dates waits as the collector does, in a
// field that the scheduler clears whenever the goroutine runs.
func LockgraphGlance(visit func(id, since int64, test bool)) {
	now := nanotime()
	forEachGRace(func(gp *g) {
		status, t := readgstatus(gp)&^_Gscan, gp.lockgraphTest
		waits, test := status == _Gwaiting || status == _Gleaked || status == _Gsyscall, t != nil && t.goid == gp.goid
		if waits && gp.waitsince == 0 {
			gp.waitsince = now
		}
		if test && waits {
			t.glances++
			systemstack(func() { t.note(gp) })
		} else if test && status != _Grunnable {
			t.glances = 0
		}
		if since := gp.waitsince; since != 0 && lockgraphAsleep(gp) && !isSystemGoroutine(gp, false) {
			visit(int64(gp.goid), since, test && t.own)
		}
	})
}

// note records a new wait. It pins the goroutine as the collector does to scan its stack.
func (t *lockgraphTest) note(gp *g) {
	if t.since == gp.waitsince || !castogscanstatus(gp, _Gwaiting, _Gscanwaiting) {
		return
	}
	t.since, t.why, t.due, t.own, t.depth = gp.waitsince, gp.waitreason, 0, false, 0
	if lockgraphAsleep(gp) {
		t.depth = gcallers(gp, 0, t.callers[:])
		if t.why == waitReasonSelect {
			t.due = lockgraphDue(gp)
		}
	}
	casfrom_Gscanstatus(gp, _Gscanwaiting, _Gwaiting)
	for _, pc := range t.callers[:t.depth] {
		if name := funcname(findfunc(pc)); !stringslite.HasPrefix(name, "runtime.") && !stringslite.HasPrefix(name, "sync.") {
			t.own = !stringslite.HasPrefix(name, "testing.") && !stringslite.HasPrefix(name, "testing/synctest.")
			return
		}
	}
}
