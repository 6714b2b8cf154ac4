package waits

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/link"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// maxDoubt is stricter than for other chains: the wait must come at the right time as well.
const maxDoubt = 2

// A question asks whether a peer needs the lock that a waiter holds.
type question struct {
	lock     ident.Class
	role     ident.Role
	held     summary.Hold
	wait     *link.Wait
	buffered bool
}

// fills reports whether the wait is a send that blocks only once a buffer is
// full. That is taken for possible only if nothing rations the sends.
func (q *question) fills() bool { return q.wait.Op == summary.Send && q.buffered }

// steady reports whether every step runs each time its function or loop does.
func (f *finder) steady(t *summary.Trace) bool {
	for step := range t.Sites() {
		if site := f.sites[step.Pos()]; step.Branch && (site == nil || !site.EveryTurn()) {
			return false
		}
	}
	return true
}

func (f *finder) conflicts(q *question, l summary.Lock) bool {
	return f.world.Class(l.Path) == q.lock && (l.Mode != summary.Read || q.held.Mode != summary.Read) && !q.role.Excludes(f.world.Role(l.Path))
}

// needs reports whether the goroutine of op can be held up by the lock.
func (f *finder) needs(op *operation, q *question) (Peer, bool) {
	peer := Peer{Trace: op.Trace}
	if f.sameGoroutine(op, q.wait) || q.fills() && (!op.Comm.Looped || !f.steady(q.wait.Trace)) {
		return peer, false
	}
	levels := f.goroutine(op)
	if peer.Take = f.before(op, levels, q); peer.Take == nil && q.wait.Op == summary.Send && op.Comm.Looped && !op.Comm.Drains {
		peer.Take, peer.After = f.after(levels, q), true
	}
	return peer, peer.Take != nil
}

// sameGoroutine reports whether the waiter's own function makes the operation,
// as with a channel that serves as a semaphore.
func (f *finder) sameGoroutine(op *operation, w *link.Wait) bool {
	return !op.Async && slices.ContainsFunc(w.Site.Func.Sites, func(s *flow.Site) bool {
		return slices.ContainsFunc(f.operations(s), func(o operation) bool {
			return !o.Async && o.Op == op.Op && o.Trace.Last().Position == op.Trace.Last().Position
		})
	})
}

// goroutine returns the sites on the way to op that run in its goroutine.
func (f *finder) goroutine(op *operation) (levels []*flow.Site) {
	if op.Async && !f.starts(op.Trace) {
		return nil // a library starts it
	}
	for step := range op.Trace.Sites() {
		switch site := f.sites[step.Pos()]; {
		case site == nil:
		case site.Async():
			levels = nil
		default:
			levels = append(levels, site)
		}
	}
	return levels
}

func (f *finder) before(op *operation, levels []*flow.Site, q *question) *summary.Trace {
	for _, site := range levels {
		if take := f.beforeSite(site, q); take != nil {
			return take
		}
	}
	if op.Async {
		return f.inStarted(op, q)
	}
	return nil
}

// beforeSite looks in the site's own function.
func (f *finder) beforeSite(site *flow.Site, q *question) *summary.Trace {
	if take := f.heldAt(site, q); take != nil {
		return take
	}
	return f.takeIn(site.Func, q, func(other *flow.Site) bool {
		return runsBefore(other, site) && (q.wait.Op == summary.Wait || !preamble(other))
	})
}

// preamble reports whether the site comes before a loop that serves a channel.
// Its goroutine is past it by the time that others use the channel.
func preamble(site *flow.Site) bool {
	return !site.Looped() && !site.Deferred() && slices.ContainsFunc(site.Func.Sites, func(s *flow.Site) bool {
		return s.Communicates && s.Looped() && flow.Precedes(site.Instr, s.Instr)
	})
}

func (f *finder) heldAt(site *flow.Site, q *question) *summary.Trace {
	for i := range site.Contexts {
		for _, h := range site.Contexts[i].Held {
			if f.conflicts(q, h.Lock) {
				return h.Trace
			}
		}
	}
	return nil
}

func (f *finder) after(levels []*flow.Site, q *question) *summary.Trace {
	for _, site := range levels {
		if take := f.takeIn(site.Func, q, func(other *flow.Site) bool { return runsBefore(site, other) }); take != nil {
			return take
		}
	}
	return nil
}

func (f *finder) takeIn(fn *flow.Func, q *question, where func(*flow.Site) bool) *summary.Trace {
	for _, site := range fn.Sites {
		for _, take := range f.takesAt(site) {
			if !take.Async && take.Trace.Doubt() <= maxDoubt && f.conflicts(q, take.Lock()) && where(site) {
				return take.Trace
			}
		}
	}
	return nil
}

// runsBefore reports whether a can run before b in one call of their function.
func runsBefore(a, b *flow.Site) bool {
	switch {
	case a.Deferred() && b.Deferred():
		return flow.Precedes(b.Instr, a.Instr)
	case a.Deferred():
		return false
	case b.Deferred():
		return flow.Precedes(a.Instr, b.Instr) || flow.Precedes(b.Instr, a.Instr)
	default:
		return flow.Precedes(a.Instr, b.Instr)
	}
}

// inStarted looks at the goroutine from where it is started, which alone knows
// the locks that it gets as arguments or captures.
func (f *finder) inStarted(op *operation, q *question) *summary.Trace {
	if len(op.Comm.Needs) > 0 {
		return f.inJob(op, q)
	}
	for _, take := range f.takesAt(op.site) {
		if take.Async && f.conflicts(q, take.Lock()) && f.leadsTo(take.Trace, op.Trace) {
			return take.Trace
		}
	}
	return nil
}

// inJob looks in the function that a group was given to run.
func (f *finder) inJob(op *operation, q *question) (take *summary.Trace) {
	x := summary.Expansion{World: f.world, Yield: func(e summary.Effect) {
		if e.Op == summary.Take && !e.Async && e.Trace.Doubt() <= maxDoubt+op.Trace.Doubt() && f.conflicts(q, e.Lock()) && (take == nil || e.Trace.Plainer(take)) {
			take = e.Trace
		}
	}}
	for _, need := range op.Comm.Needs {
		if need.Op == summary.Invoke && need.Before {
			x.Expand(need.Effect)
		}
	}
	return take
}

// leadsTo reports whether one goroutine runs take and then op.
func (f *finder) leadsTo(take, op *summary.Trace) bool {
	for take != nil && op != nil && take.Site.Position == op.Site.Position {
		take, op = take.Next, op.Next
	}
	if take == nil || op == nil || f.starts(take) {
		return false
	}
	a, b := f.sites[take.Site.Pos()], f.sites[op.Site.Pos()]
	return a != nil && b != nil && a.Func == b.Func && !f.starts(op) && runsBefore(a, b)
}

func (f *finder) starts(t *summary.Trace) bool {
	for step := range t.Sites() {
		if site := f.sites[step.Pos()]; site != nil && site.Async() {
			return true
		}
	}
	return false
}
