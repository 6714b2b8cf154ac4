package runtime

import "internal/abi"

// lockgraphEachTimer visits the timers that are set, each with the channel that it will
// send on, if any. A channel does not always know of its timer: under a go.mod from
// before Go 1.23, it is an ordinary one. The caller must not be preemptible.
func lockgraphEachTimer(visit func(*timer, *hchan)) {
	for _, pp := range allp {
		pp.timers.lock()
		for _, entry := range pp.timers.heap {
			t := entry.timer
			if t.astate.Load()&timerZombie != 0 || t.when <= 0 {
				continue
			}
			var c *hchan
			if arg := efaceOf(&t.arg); arg._type != nil && arg._type.Kind() == abi.Chan {
				c = (*hchan)(arg.data)
			}
			visit(t, c)
		}
		pp.timers.unlock()
	}
}

// lockgraphDue returns when the first timer fires that a parked goroutine waits for, tickers apart, or zero.
func lockgraphDue(gp *g) (due int64) {
	lockgraphEachTimer(func(t *timer, c *hchan) {
		for sg := gp.waiting; sg != nil && c != nil; sg = sg.waitlink {
			if sg.c.get() == c && t.period == 0 && (due == 0 || t.when < due) {
				due = t.when
			}
		}
	})
	return due
}
