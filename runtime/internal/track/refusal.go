package track

import (
	"time"
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// A refusal says that callers have given up waiting for a lock. If they all have
// deadlines, no wait ever lasts long enough to be a stall. So it is one when they
// go on giving up for that long, while the lock is never once released.
type refusal struct {
	// use and goroutine tell of the latest caller.
	use
	goroutine int64
	// since is when the present holds were first seen after a caller had given up,
	// or zero until then. Count is of the callers after that.
	since   int64
	count   int
	stalled bool
}

// A refusalTable has a refusal for each lock, for as long as its holds last.
type refusalTable struct {
	mu     sys.Mutex
	byLock index[refusal]
	// due is when to look at the holds again.
	due int64
}

var refusals = refusalTable{due: never}

func keyOf(n *node) key { return key{uint64(uintptr(unsafe.Pointer(n)))} }

// GiveUp is EndWait for a wait whose context has ended.
//
//go:norace
func (g *Goroutine) GiveUp() {
	w := g.current().wait
	refused := use{lock: w.lock.node(), way: w.way, stack: w.stack}
	g.EndWait()
	wakeBy(refusals.add(refused, g.id))
}

//go:norace
func (t *refusalTable) add(u use, goroutine int64) (due int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.byLock.get(keyOf(u.lock))
	if r == nil {
		r = new(refusal)
		t.byLock.add(keyOf(u.lock), r)
	}
	r.use, r.goroutine, r.count = u, goroutine, r.count+1
	t.due = min(t.due, uptime()+firstLook())
	return t.due
}

//go:norace
func (t *refusalTable) drop(n *node) {
	t.mu.Lock()
	t.byLock.remove(keyOf(n))
	t.mu.Unlock()
}

// holdsByLock lists when each hold of each lock was first seen.
func holdsByLock(samples []sample) map[*node][]moment {
	holds := map[*node][]moment{}
	for _, s := range samples {
		for _, h := range s.holds {
			holds[h.lock] = append(holds[h.lock], h.seen)
		}
	}
	return holds
}

// stands reports whether the holds that have lasted since then exclude a caller.
//
//go:norace
func (r *refusal) stands(holds []moment, since int64) bool {
	needed := 1
	if r.lock.pool != nil {
		needed = r.lock.pool.capacity
	}
	for _, seen := range holds {
		if int32(momentOf(since)-seen) >= 0 {
			needed--
		}
	}
	return needed <= 0
}

// review is the watchdog's look at the refusals. It returns when to look again,
// and whether one has lasted as long as a stall.
//
//go:norace
func (t *refusalTable) review(now, stall int64) (next int64, overdue bool) {
	t.mu.Lock()
	if next = t.due; next > now {
		t.mu.Unlock()
		return next, false
	}
	t.due = never
	t.mu.Unlock()
	holds := holdsByLock(sampleAll())
	now = uptime()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.byLock.values() {
		if !r.renew(holds[r.lock], now) {
			t.byLock.remove(keyOf(r.lock))
		} else if stall > 0 && r.count > 0 && !r.stalled {
			overdue = overdue || now-r.since >= stall
			t.due = min(t.due, now+min(max(stall-(now-r.since), 0), longestSleep))
		}
	}
	return t.due, overdue
}

// renew starts the refusal afresh if the lock has changed hands, and reports
// whether it is worth keeping.
//
//go:norace
func (r *refusal) renew(holds []moment, now int64) bool {
	if r.since != 0 && r.stands(holds, r.since) {
		return true
	}
	recent := r.count > 0
	r.since, r.count, r.stalled = now, 0, false
	return recent && r.stands(holds, now)
}

// markStalled returns the locks whose refusals have just become stalls.
//
//go:norace
func (t *refusalTable) markStalled(after time.Duration) (locks []*node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.byLock.values() {
		if !r.stalled && r.since != 0 && r.count > 0 && uptime()-r.since >= int64(after) {
			r.stalled, locks = true, append(locks, r.lock)
		}
	}
	return locks
}

//go:norace
func (t *refusalTable) sample() (samples []refusal) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.byLock.values() {
		if r.since != 0 && r.count > 0 {
			samples = append(samples, *r)
		}
	}
	return samples
}

// addRefused adds the refusals that still stand, and drops the others.
func (p *snapshot) addRefused() {
	samples := refusals.sample()
	if len(samples) == 0 {
		return
	}
	holds := holdsByLock(p.samples)
	for _, r := range samples {
		if !r.stands(holds[r.lock], r.since) {
			refusals.drop(r.lock)
			continue
		}
		wait := graph.Wait{Lock: p.lock(&r.use), Mode: r.way.mode(), Stack: p.stacks.of(r.stack), For: time.Duration(uptime() - r.since), GaveUp: true}
		p.Refused = append(p.Refused, graph.Goroutine{ID: graph.GoroutineID(r.goroutine), More: r.count - 1, Wait: &wait})
	}
}
