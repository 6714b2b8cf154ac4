package waits

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// routine is the most conditional calls behind which a peer is taken to need a
// lock. It is few, since the wait must come at the right time as well.
const routine = 2

// A question asks whether a peer needs the lock that a waiter holds.
type question struct {
	lock     ident.Class
	role     ident.Role
	held     summary.Hold
	wait     *operation
	buffered bool
}

// fills reports whether the wait is a send that blocks only once a buffer is
// full. That is taken for possible only if nothing rations the sends.
func (q *question) fills() bool { return q.wait.Op == summary.Send && q.buffered }

// once reports whether the waiter passes a test of a flag that it then changes, so
// that it comes to the wait only once.
func (q *question) once() bool {
	return q.wait.At.When.Any(func(c *summary.Condition) bool {
		return !c.Value.IsZero() && slices.ContainsFunc(q.held.Trace.Last.Sets, func(s summary.Setting) bool { return s.Field == c.Field && s.Value != c.Value })
	})
}

// steady reports whether every step runs each time its function or loop does.
func (f *finder) steady(t *summary.Trace) bool {
	for step := range t.Sites() {
		if s, own := f.sites[step.Position]; step.Branch && (!own || !s.EveryTurn) {
			return false
		}
	}
	return true
}

func (f *finder) conflicts(q *question, l summary.Lock) bool {
	return f.prog.Class(l.Path) == q.lock && (l.Mode != summary.Read || q.held.Mode != summary.Read) && !q.role.Excludes(f.prog.Role(l.Path))
}

// needs reports whether the goroutine of op can be held up by the lock.
func (f *finder) needs(op *operation, q *question) (peer, bool) {
	other := peer{trace: op.Trace}
	if f.sameGoroutine(op, q.wait) || q.fills() && (!op.Comm.Looped || !f.steady(q.wait.Trace) || q.once()) {
		return other, false
	}
	levels := f.goroutine(op)
	if other.take = f.before(op, levels, q); other.take == nil && q.wait.Op == summary.Send && op.Comm.Looped && !op.Comm.Drains {
		other.take, other.after = f.after(levels, q), true
	}
	return other, other.take != nil
}

// sameGoroutine reports whether a function on the way to the wait makes the
// operation too, as with a channel that serves as a semaphore.
func (f *finder) sameGoroutine(op, w *operation) bool {
	makes := func(step *summary.Site) bool {
		s, own := f.sites[step.Position]
		return own && slices.ContainsFunc(s.fn.Sites, func(other *record.Site) bool {
			return slices.ContainsFunc(f.operations(site{other, s.fn}, nil), func(o operation) bool {
				return !o.Async && o.Op == op.Op && o.Trace.Last.Position == op.Trace.Last.Position
			})
		})
	}
	return !op.Async && w.Trace.Find(makes) != nil
}

// goroutine returns the sites on the way to op that run in its goroutine.
func (f *finder) goroutine(op *operation) (levels []site) {
	if op.Async && (len(op.Comm.Needs) > 0 || !f.starts(op.Trace)) {
		return nil // a library starts it
	}
	for step := range op.Trace.Sites() {
		switch s, own := f.sites[step.Position]; {
		case !own:
		case s.Async:
			levels = nil
		default:
			levels = append(levels, s)
		}
	}
	return levels
}

func (f *finder) before(op *operation, levels []site, q *question) *summary.Trace {
	for _, s := range levels {
		if take := f.beforeSite(s, q); take != nil {
			return take
		}
	}
	if op.Async {
		return f.inStarted(op, q)
	}
	return nil
}

// beforeSite looks in the site's own function.
func (f *finder) beforeSite(s site, q *question) *summary.Trace {
	if take := f.heldAt(s, q); take != nil {
		return take
	}
	return f.takeIn(s.fn, q, func(other site) bool {
		return runsBefore(other, s) && (q.wait.Op == summary.Wait || !preamble(other))
	})
}

// preamble reports whether the site comes before a loop that serves a channel.
// Its goroutine is past it by the time that others use the channel.
func preamble(s site) bool {
	return !s.Looped && !s.Deferred && slices.ContainsFunc(s.fn.Sites, func(later *record.Site) bool {
		return later.Communicates && later.Looped && s.fn.Precedes(s.Site, later)
	})
}

func (f *finder) heldAt(s site, q *question) *summary.Trace {
	for i := range s.States {
		for _, h := range s.States[i].Held {
			if f.conflicts(q, h.Lock) {
				return h.Trace
			}
		}
	}
	return nil
}

func (f *finder) after(levels []site, q *question) *summary.Trace {
	for _, s := range levels {
		if take := f.takeIn(s.fn, q, func(other site) bool { return runsBefore(s, other) }); take != nil {
			return take
		}
	}
	return nil
}

func (f *finder) takeIn(fn *record.Func, q *question, where func(site) bool) *summary.Trace {
	for s := range sitesOf([]*record.Func{fn}) {
		for _, take := range f.takesAt(s) {
			if !take.Async && take.Trace.Conditions() <= routine && f.conflicts(q, take.Lock()) && where(s) {
				return take.Trace
			}
		}
	}
	return nil
}

// runsBefore reports whether a can run before b in one call of their function.
func runsBefore(a, b site) bool {
	switch {
	case a.Deferred && b.Deferred:
		return a.fn.Precedes(b.Site, a.Site)
	case a.Deferred:
		return false
	case b.Deferred:
		return a.fn.Precedes(a.Site, b.Site) || a.fn.Precedes(b.Site, a.Site)
	default:
		return a.fn.Precedes(a.Site, b.Site)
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
	x := program.Expansion{Program: f.prog, Yield: func(e summary.Effect) {
		if e.Op == summary.Take && !e.Async && e.Trace.Conditions() <= routine+op.Trace.Conditions() && f.conflicts(q, e.Lock()) && (take == nil || e.Trace.Plainer(take)) {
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
	a, b := f.sites[take.Site.Position], f.sites[op.Site.Position]
	return a.fn != nil && a.fn == b.fn && !f.starts(op) && runsBefore(a, b)
}

func (f *finder) starts(t *summary.Trace) bool {
	for step := range t.Sites() {
		if s, own := f.sites[step.Position]; own && s.Async {
			return true
		}
	}
	return false
}
