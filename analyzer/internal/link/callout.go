package link

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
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
