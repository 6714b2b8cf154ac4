package link

import (
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

type pendingKey struct {
	slot   ident.Class
	method string
	held   token.Position
	holds  int
}

// unresolved notes a call under a lock whose callee is not known here.
func (l *linker) unresolved(call *summary.Effect) {
	for _, h := range call.Held {
		if h.Own && !l.open[h.Trace] {
			l.open[h.Trace] = true
			l.Open = append(l.Open, h)
		}
	}
	slot, _ := call.Target.Path.Slot()
	if slot.IsZero() || !l.world.Bindable(slot) {
		return
	}
	key := pendingKey{slot, call.Call.Method, call.Held[len(call.Held)-1].Trace.Last().Position, len(call.Held)}
	if !l.pending[key] {
		l.pending[key] = true
		pending := flow.Exported(*call)
		pending.When = nil
		l.Pending = append(l.Pending, pending)
	}
}

// resume follows the pending calls of imports into the bindings that no single
// import could see with them.
func (l *linker) resume(together func(a, b string) bool) {
	for _, u := range l.world.Units {
		isNew := func(b *summary.Binding) bool { return b.Site != nil && !together(u.Path, b.Site.Pkg) }
		news := map[ident.Class]bool{}
		hasNews := func(slot ident.Class) bool {
			if _, known := news[slot]; !known {
				news[slot] = slices.ContainsFunc(l.world.Bindings(slot), func(b summary.Binding) bool { return isNew(&b) })
			}
			return news[slot]
		}
		for _, call := range u.PendingThrough(hasNews) {
			l.resumeCall(call, isNew)
		}
	}
}

func (l *linker) resumeCall(call summary.Effect, only func(*summary.Binding) bool) {
	x := summary.Expansion{World: l.world, Slots: true, Only: only}
	x.Yield = func(e summary.Effect) {
		if x.Via != nil && len(e.Held) > 0 {
			l.effect(origin{via: x.Via.Site}, &e)
		}
	}
	x.Expand(call)
}
