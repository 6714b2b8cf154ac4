package track

import (
	"runtime"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// findStalls reports each lock that has been waited for too long, unless a wait
// for it that was reported earlier still lasts.
func (d *watchdog) findStalls(after time.Duration) {
	refused := refusals.markStalled(after)
	p := snapshotOf(sampleAll())
	p.addRefused()
	news := p.markStalled(after, refused)
	if len(news) == 0 {
		return
	}
	d.addLiveStacks(p)
	for _, r := range p.Stalls(after) {
		if news[r.Waiters[0].Wait.Lock] {
			reports.submit(r)
		}
	}
}

// markStalled marks the waits that have lasted too long, and returns the locks
// for which they are the first. A wait that may yet prove to be a deadlock stays.
func (p *snapshot) markStalled(after time.Duration, refused []*node) map[graph.LockID]bool {
	news, old := map[graph.LockID]bool{}, map[graph.LockID]bool{}
	for i, g := range p.Goroutines {
		if _, deadlocked := p.deadlockOf(g.ID); g.Wait == nil || g.Wait.For < after || deadlocked {
			continue
		}
		if s := &p.samples[i]; s.wait.stalled {
			old[g.Wait.Lock] = true
		} else {
			news[g.Wait.Lock] = true
			s.waitID().markStalled()
		}
	}
	for _, n := range refused {
		news[graph.LockID(n.current().id)] = true
	}
	for lock := range old {
		delete(news, lock)
	}
	return news
}

// Live stacks stop the world for about 5 ms per 1,000 goroutines.
const (
	// With up to fewGoroutines, every burst of stalls gets them.
	fewGoroutines = 1_000
	// With up to manyGoroutines, they take at most a hundredth of the time.
	manyGoroutines = 10_000
)

// addLiveStacks says what each holder that is not waiting for a lock does now.
func (d *watchdog) addLiveStacks(p *snapshot) {
	start, n := uptime(), runtime.NumGoroutine()
	if n > manyGoroutines || n > fewGoroutines && start < d.stacksAfter {
		return
	}
	live := liveGoroutines()
	d.stacksAfter = start + 100*(uptime()-start)
	for i := range p.Goroutines {
		if g := &p.Goroutines[i]; g.Wait == nil && g.ID > 0 {
			now, alive := live[int64(g.ID)]
			g.State, g.Stack, g.Exited = now.State, now.stack(), !alive
		}
	}
}
