package waits

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/link"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// maxCallers bounds how far above an operation its need of a lock is looked for.
const maxCallers = 3

// A question asks whether a peer needs the lock that a waiter holds.
type question struct {
	lock     ident.Class
	role     ident.Role
	held     summary.Hold
	wait     *link.Wait
	buffered bool
}

func (f *finder) conflicts(q *question, l summary.Lock) bool {
	return f.world.Class(l.Path) == q.lock && (l.Mode != summary.Read || q.held.Mode != summary.Read) && !q.role.Excludes(f.world.Role(l.Path))
}

// needs reports whether the goroutine of op can be held up by the lock.
func (f *finder) needs(op *operation, q *question) (Peer, bool) {
	peer := Peer{Op: op.Op, Trace: op.Trace}
	if f.sameGoroutine(op, q.wait) || q.wait.Op == summary.Send && q.buffered && !op.Comm.Looped {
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
	return f.inCallers(op.site.Func, q, maxCallers)
}

// beforeSite looks in the site's own function.
func (f *finder) beforeSite(site *flow.Site, q *question) *summary.Trace {
	return f.takeIn(site.Func, q, func(other *flow.Site) bool { return runsBefore(other, site) })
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
			if !take.Async && f.conflicts(q, take.Lock()) && where(site) {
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
	whole := slices.ContainsFunc(op.Comm.Needs, func(n summary.Need) bool { return n.Before })
	for _, take := range f.takesAt(op.site) {
		if take.Async && f.conflicts(q, take.Lock()) && f.leadsTo(take.Trace, op.Trace, whole) {
			return take.Trace
		}
	}
	return nil
}

// leadsTo reports whether one goroutine runs take and then op. If whole is set,
// op is the end of the goroutine that its last step starts.
func (f *finder) leadsTo(take, op *summary.Trace, whole bool) bool {
	for take != nil && op != nil && take.Site.Position == op.Site.Position {
		take, op = take.Next, op.Next
	}
	if take == nil || f.starts(take) {
		return false
	}
	if op == nil {
		return whole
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

// inCallers returns a take if every caller of fn has one before the call.
func (f *finder) inCallers(fn *flow.Func, q *question, depth int) (first *summary.Trace) {
	if depth == 0 || fn.Root() {
		return nil
	}
	for _, site := range fn.Callers {
		if site.Async() {
			return nil
		}
		take := f.beforeSite(site, q)
		if take == nil {
			take = f.inCallers(site.Func, q, depth-1)
		}
		if first = take; take == nil {
			return nil
		}
	}
	return first
}
