package link

import (
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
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
	if slot.IsZero() || !l.prog.Bindable(slot) {
		return
	}
	key := pendingKey{slot, call.Call.Method, call.Held[len(call.Held)-1].Trace.Last.Position, len(call.Held)}
	if !l.pending[key] {
		l.pending[key] = true
		pending := l.prog.ExportEffect(*call)
		pending.When = nil
		l.Pending.Set(slot, append(l.Pending.Get(slot), pending))
	}
}

// resume follows the pending calls of the layers below into the bindings that no
// single one could see with them.
func (l *linker) resume() {
	for _, below := range l.prog.View[:len(l.prog.View)-1] {
		seen := map[record.LayerID]bool{}
		isNew := func(b *record.Binding) bool {
			id := record.LayerOf(b.Site)
			if _, asked := seen[id]; !asked {
				seen[id] = l.prog.SeenBelow(below.LayerID, id)
			}
			return !seen[id]
		}
		for _, slot := range below.Pending.Keys() {
			if slices.ContainsFunc(l.prog.Stored(slot), func(b record.Binding) bool { return isNew(&b) }) {
				for _, call := range below.Pending.Get(slot) {
					l.resumeCall(call, isNew)
				}
			}
		}
	}
}

func (l *linker) resumeCall(call summary.Effect, only func(*record.Binding) bool) {
	x := program.Expansion{Program: l.prog, Slots: true, Only: only, Wants: isTake}
	x.Yield = func(e summary.Effect) {
		if x.Via != nil && len(e.Held) > 0 {
			l.effect(origin{via: x.Via}, e)
		}
	}
	x.Expand(call)
}
