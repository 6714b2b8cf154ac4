package link

import (
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// supplied reports whether an unresolved call is of a func that code out of sight
// chooses: a parameter of a function that it can call, or a field that it can set.
func (l *linker) supplied(f *flow.Func, call *summary.Effect) bool {
	if call.Call.Method != "" || call.Call.Dispatch != summary.Direct {
		return false
	}
	if slot, _ := call.Target.Path.Slot(); !slot.IsZero() {
		return l.prog.Settable(slot)
	}
	return call.Target.Path.Kind() == ident.Param && call.Target.Path.Root().Index >= len(f.SSA.FreeVars) && f.Exported()
}

// callout notes a call under the innermost mutex that the site's function holds.
func (l *linker) callout(site *flow.Site, held []summary.Hold, c record.Callout) {
	for _, h := range slices.Backward(held) {
		if h.Own && h.Mode.Mutex() && !h.Fresh && !l.called[site] {
			c.Held, c.Assumes = site.Func.Op(h.Lock, h.Trace), (c.Assumes|h.Assumes)&^assume.OfInstances
			l.called[site], l.Callouts = true, append(l.Callouts, c)
		}
	}
}

// reenter finds the relocks of a hook that an importer sets, and that is given an
// object while that object is locked. It can do little with it but call its methods.
func (l *linker) reenter(at origin, call *summary.Effect) {
	if slot, _ := call.Target.Path.Slot(); slot.IsZero() || call.Trace.Len() > 2 {
		return // a func that is passed for one call is there to run under the lock; one far below is seldom reached under it
	}
	for _, h := range call.Held {
		for _, arg := range call.Call.Args {
			if owner := l.prog.Class(h.Path).Owner(); arg.Path.Same(h.Path.Object()) && l.prog.Type(owner) != nil {
				l.callMethods(at, *call, h, arg.Typed(owner, true))
			}
		}
	}
}

func (l *linker) callMethods(at origin, call summary.Effect, h summary.Hold, object summary.Value) {
	x := program.Expansion{Program: l.prog, Wants: isTake, Yield: func(e summary.Effect) {
		if e.Op == summary.Take && len(e.Held) > 0 && e.Target.Path.Same(h.Path) && e.Trace.Len() > call.Trace.Len() && e.Trace.Last != h.Trace.Last {
			e.Assumes |= l.prog.Assume(assume.HookCallsBack)
			l.pair(at, h, &e)
		}
	}}
	for _, m := range l.prog.Type(object.Shape.Type).Methods {
		if token.IsExported(m.Name) {
			call.Target, call.Call, call.Held = object, &summary.Call{Method: m.Name}, []summary.Hold{h}
			x.Expand(call)
		}
	}
}
