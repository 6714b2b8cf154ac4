package track

// Any goroutine may unlock a mutex, so a ring of waits can be legal, and no time
// limit tells a slow hand-off from a deadlock. This file weighs the evidence that
// there is. It rests on the assumption of the "running taker": a call that took a
// lock, has not returned, and has started no goroutine since that still runs,
// will release that lock itself. Every other hold may have been handed off.
//
// The assumption is wrong where such a call has sent the duty over a channel, or
// given it to a timer. That takes AllowHandoff.

import (
	"runtime"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// maxDepth bounds the search for a taker. One that is deeper is not found.
const maxDepth = 1 << 10

// wholeStack returns the caller's stack if at is only the start of it and there
// is a hold to judge. It reuses the room of the goroutine's last wait.
//
//go:norace
func (g *Goroutine) wholeStack(at *Stack) (pcs []uintptr) {
	if g.wait != nil {
		pcs = g.wait.whole[:0]
	}
	if at[len(at)-1] == 0 || !g.holdsAny() {
		return pcs
	}
	for size := max(cap(pcs), 4*len(at)); ; size *= 2 {
		if cap(pcs) < size {
			pcs = make([]uintptr, size)
		}
		if n := runtime.Callers(1, pcs[:size]); n < size || size >= maxDepth {
			return pcs[:n]
		}
	}
}

// A call is a frame, with the place within its line.
type call struct {
	graph.Frame
	pc uintptr
}

// A callChain is a stack from the function that asked for a lock.
type callChain struct {
	calls []call
	// inOrder says that it asked through InOrder, for several at once.
	inOrder bool
}

func chainOf(pcs []uintptr) (c callChain) {
	frames := runtime.CallersFrames(append(pcs[:len(pcs):len(pcs)], 0))
	for more := true; more; {
		var raw runtime.Frame
		raw, more = frames.Next()
		switch f := (graph.Frame{Func: raw.Function, File: raw.File, Line: raw.Line}); {
		case ours(f):
			c.inOrder = c.inOrder || len(c.calls) == 0 && strings.Contains(f.Func, "InOrder")
		case f.File != "" && !generated(f) && (len(c.calls) > 0 || !wrapsLock(f)):
			c.calls = append(c.calls, call{f, raw.PC})
		}
	}
	return c
}

// wrapsLock is the assumption of the "named wrapper": a function that is called
// what a lock's own methods are takes the lock for its caller, as they do.
func wrapsLock(f graph.Frame) bool {
	name := strings.ToLower(f.Func[strings.LastIndexByte(f.Func, '.')+1:])
	return f.Func == "sync.(*Cond).Wait" ||
		slices.Contains([]string{"lock", "rlock", "trylock", "tryrlock", "lockcontext", "rlockcontext"}, name)
}

// within reports whether the call that made the hold is still under way. A
// goroutine that is back at the very same place has been round a loop, or called
// the function again, unless that place is one call of InOrder.
func (wait callChain) within(hold callChain, sameLock bool) bool {
	for i := 0; i < len(wait.calls) && len(hold.calls) > 0; i++ {
		now, then := wait.calls[i], hold.calls[0]
		movedOn := now.pc != then.pc || i == 0 && wait.inOrder && !sameLock
		if now.Func == then.Func && movedOn && sameCallers(wait.calls[i+1:], hold.calls[1:]) {
			return true
		}
	}
	return false
}

// sameCallers compares as much as was recorded of both.
func sameCallers(a, b []call) bool {
	n := min(len(a), len(b))
	return slices.EqualFunc(a[:n], b[:n], func(a, b call) bool { return a.Frame == b.Frame })
}

// chains makes each distinct chain once.
type chains map[uint64]callChain

func (known chains) of(pcs []uintptr) callChain {
	if end := slices.Index(pcs, 0); end >= 0 {
		pcs = pcs[:end]
	}
	var hash uint64
	for _, pc := range pcs {
		hash = mix(hash, uint64(pc))
	}
	c, ok := known[hash]
	if !ok {
		c = chainOf(pcs)
		known[hash] = c
	}
	return c
}

// markHandoffs marks the holds that keep a goroutine waiting, but may be another's
// to release than their waiting holder's.
func (p *snapshot) markHandoffs() {
	awaited := map[graph.LockID]bool{}
	for _, g := range p.Goroutines {
		if g.Wait != nil {
			awaited[g.Wait.Lock] = true
		}
	}
	for i, g := range p.Goroutines {
		for j, h := range g.Holds {
			if s := &p.samples[i]; g.Wait != nil && awaited[h.Lock] && s.holds[j].way.Side() != permit {
				g.Holds[j].MaybeHandedOff = s.wait.delegated ||
					!p.chains.of(s.wait.callers()).within(p.chains.of(s.holds[j].stack[:]), h.Lock == g.Wait.Lock)
			}
		}
	}
}

// judgedDeadlocks is Deadlocks, once it has been seen which goroutines the
// members of new rings have started. That stops the world, so among very many
// goroutines the takers alone are the evidence.
func (p *snapshot) judgedDeadlocks() []graph.Report {
	found := p.Deadlocks()
	news := slices.DeleteFunc(slices.Clone(found), func(r graph.Report) bool { return r.Likely || p.reported(r) != nil })
	if len(news) == 0 || runtime.NumGoroutine() > manyGoroutines {
		return found
	}
	children := movingChildren(liveGoroutines(), found)
	for _, r := range news {
		for _, g := range slices.Concat(r.Waiters, r.Holders) {
			p.markDelegated(&p.samples[p.place[g.ID]], children[int64(g.ID)])
		}
	}
	p.markHandoffs()
	return p.Deadlocks()
}

// movingChildren lists, by parent, the goroutines that no deadlock stops.
func movingChildren(live map[int64]liveGoroutine, deadlocks []graph.Report) map[int64][]liveGoroutine {
	for _, r := range deadlocks {
		for _, id := range r.Stuck {
			delete(live, int64(id))
		}
	}
	children := map[int64][]liveGoroutine{}
	for _, g := range live {
		parent, _ := g.origin()
		children[parent] = append(children[parent], g)
	}
	return children
}

func (p *snapshot) markDelegated(s *sample, children []liveGoroutine) {
	for i := range s.holds {
		taker := p.chains.of(s.holds[i].stack[:]).calls
		if len(taker) > 0 && slices.ContainsFunc(children, func(g liveGoroutine) bool { return g.startedAfter(taker[0].Frame) }) {
			s.wait.delegated = true
			s.waitID().markDelegated()
		}
	}
}

// startedAfter reports whether the goroutine's go statement, or a closure that it
// runs, lies further on in the function of a site.
func (g liveGoroutine) startedAfter(site graph.Frame) bool {
	_, creator := g.origin()
	return slices.ContainsFunc(append(g.stack(), creator), func(f graph.Frame) bool {
		return f.Line >= site.Line && (f == creator && f.Func == site.Func || strings.HasPrefix(f.Func, site.Func+"."))
	})
}

// handoffSites remembers, by hash, the places whose locks other goroutines release.
// A hand-off says more of the place than of the lock: a producer that locks each
// new job for a worker does not nest its jobs. It is only a cache.
var handoffSites [256]uint64

//go:norace
func (h *Hold) site() (hash uint64, slot *uint64) {
	for i := 0; i < NearDepth && h.Stack[i] != 0; i++ {
		hash = step(hash, uint64(h.Stack[i]))
	}
	return hash | 1, &handoffSites[hash>>8%uint64(len(handoffSites))]
}

// noteHandoff is for a hold that has ended. That was a hand-off if its lock lives.
//
//go:norace
func (h *Hold) noteHandoff(n *node) {
	if hash, slot := h.site(); !n.dead {
		*slot = hash
	}
}

// jobSite returns the hold's site if locks are taken there for others to release,
// and otherwise zero.
//
//go:norace
func (h *Hold) jobSite() uint64 {
	if hash, slot := h.site(); *slot == hash {
		return hash
	}
	return 0
}

//go:norace
func (h *Hold) takenAt(site uint64) bool {
	hash, _ := h.site()
	return hash == site
}
