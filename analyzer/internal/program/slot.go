package program

import (
	"cmp"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// stored returns what a binding puts in the slot at target.
func (p *Program) stored(b *record.Binding, target summary.Value, call *summary.Call) summary.Value {
	_, owner := target.Path.Slot()
	value := (&Substitution{program: p, owner: summary.Value{Path: owner, Assumes: target.Assumes}}).Value(b.Value)
	if value.Path.IsZero() && call.Method != "" {
		value.Path, value.Assumes = target.Path, value.Assumes|target.Assumes
	}
	return value
}

// Sealed returns the one implementation that is ever put in the interface at
// target, if no importer can put another there.
func (p *Program) Sealed(target summary.Value, call *summary.Call) (summary.Value, bool) {
	slot, _ := target.Path.Slot()
	bindings := p.Stored(slot)
	if call.Method == "" || len(bindings) == 0 || bindings[0].Value.Shape == nil || countTargets(bindings) > 1 || p.Settable(slot) {
		return target, false
	}
	return p.stored(&bindings[0], target, call).Assuming(assume.OnlyCallback), true
}

// anyInstance returns what it takes for a callback that is stored in a slot of
// some object to be the one that is called.
func anyInstance(slot ident.Class, targets int, call *summary.Effect) assume.Set {
	assumes := assume.OnlyCallback
	if targets > 1 && call.Call.Method != "" {
		assumes = assume.AnyImplementation
	} else if targets > 1 {
		assumes = assume.AnyCallback
	}
	if call.Trace.Last.When.Any(func(c *summary.Condition) bool { return c.Nested && c.Field.Owner() == slot.Owner() }) {
		assumes |= assume.TaggedHook
	}
	return assumes
}

// dispatchTable is the number of callbacks past which a slot, such as the handler
// of a message bus, says little about any one call.
const dispatchTable = 8

// countTargets counts the different functions and types that are bound, as far as
// that matters.
func countTargets(bindings []record.Binding) int {
	var targets []summary.FuncID
	for i := 0; i < len(bindings) && len(targets) <= dispatchTable; i++ {
		var target summary.FuncID
		if s := bindings[i].Value.Shape; s != nil {
			target = cmp.Or(s.Func, summary.FuncID{Type: s.Type})
		}
		if !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	return len(targets)
}
