package flow

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// nearPanic is the longest chain to a panic that is taken for more than an assertion.
const nearPanic = 3

// liftPanic keeps with a panic the holds that no deferred call releases, and
// reports whether it leaves the function.
func (s *Site) liftPanic(c *Context, e *summary.Effect, own []summary.Hold) bool {
	f := s.Func
	held := slices.Concat(filter(own, func(h summary.Hold) bool { return f.paired[h.Trace.Site] && !h.Fresh }), e.Held)
	held = filter(held, func(h summary.Hold) bool { return h.Mode != summary.Once && h.Mode != summary.Permit }) // Do gives them back
	for _, site := range c.defers {
		for _, r := range slices.Concat(site.releases(), site.handsOff) {
			held = f.pkg.Program.Without(held, []summary.Lock{r.Lock})
		}
	}
	if slices.ContainsFunc(c.defers, func(site *Site) bool { return site.recovers }) {
		if len(held) == 0 {
			f.harmless = append(f.harmless, e.Trace.Last)
		}
		for _, h := range held {
			f.panicked = union(f.panicked, []leak{{kind: record.Recovered, hold: h, leaves: e.Trace}}, func(a, b leak) bool {
				return a.hold.Trace.Last == b.hold.Trace.Last
			})
		}
		return false
	}
	e.Held, e.Released = held, nil
	*e = f.pkg.Program.ExportEffect(*e)
	return true
}

// panicLeaks returns the locks that a panic leaves held when f recovers from it.
// The panic is plainly what f recovers from only if it is near, and the only one.
// A test that recovers expects its panic, and shows no fault of the program.
func (f *Func) panicLeaks() []leak {
	if f.pkg.Program.Test {
		return nil
	}
	leaks := slices.Clone(f.panicked)
	for i, l := range leaks {
		other := slices.ContainsFunc(f.harmless, func(at *summary.Site) bool { return at.Position != l.leaves.Last.Position })
		if other || l.leaves.Len() > nearPanic {
			leaks[i].hold.Assumes |= f.pkg.Program.Assume(assume.RaisedPanic)
		}
	}
	return leaks
}
