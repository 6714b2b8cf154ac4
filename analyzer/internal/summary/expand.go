package summary

import (
	"cmp"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// Bounds on one expansion.
const (
	maxCallbacks = 6     // callbacks within callbacks
	maxSlots     = 3     // of those, the ones found through bindings
	maxSteps     = 20000 // effects translated

	// A slot with more bindings than this, such as the handler of a message
	// bus, says little about any one call: it is followed only for a lock of
	// the object that has the slot.
	maxBindings = 8
)

// An Expansion turns an Invoke into the effects of what it calls.
type Expansion struct {
	World *World

	// Yield receives each effect, in the terms of the Invoke. That includes
	// each call that stays unresolved.
	Yield func(Effect)

	// Enter, if set, sees each function that is reached.
	Enter func(call *Effect, callee Callee)

	// Doubted, if set, sees each effect, in its function's terms, that is left
	// out because its chain is past [MaxDoubt].
	Doubted func(*Effect)
	// Slots makes it follow the calls through fields and variables that are
	// made under a lock.
	Slots bool

	// Only, if set, picks the bindings of the first slot that is followed.
	Only func(*Binding) bool
	// Via is the binding of the first slot, while Yield sees what it leads to.
	Via *Binding
	// Cut is set if a bound ended the expansion early.
	Cut bool

	steps     int
	callbacks int
	open      []ident.Class // the slots being followed
	seen      map[visit]bool
}

type visit struct {
	at       ident.Path
	method   string
	dispatch Dispatch
	nested   bool
	held     int
}

// Expand yields the effects of call.
func (x *Expansion) Expand(call Effect) {
	if x.callbacks == 0 {
		x.steps = 0
		clear(x.seen)
	}
	if x.callbacks > maxCallbacks {
		return
	}
	x.callbacks++
	defer func() { x.callbacks-- }()

	callees := x.World.Resolve(call.Target, call.Call, func(target Value, rest *Call) {
		open := call
		open.Target, open.Call = target, rest
		x.Yield(open)
		if x.Slots && len(open.Held) > 0 {
			x.follow(open)
		}
	})
	for _, callee := range callees {
		x.enter(&call, callee)
	}
}

func (x *Expansion) enter(call *Effect, callee Callee) {
	if x.Enter != nil {
		x.Enter(call, callee)
	}
	if callee.Summary == nil {
		return
	}
	frame := x.World.Frame(callee.Args)
	for i := range callee.Summary.Effects {
		if x.steps++; x.steps > maxSteps {
			x.Cut = true
			return
		}
		if call.Trace.Doubt()+len(x.open)+callee.Summary.Effects[i].Trace.Doubt() > MaxDoubt {
			if x.Doubted != nil {
				x.Doubted(&callee.Summary.Effects[i])
			}
			continue
		}
		switch e, possible := frame.within(call, &callee.Summary.Effects[i]); {
		case !possible:
		case e.Op == Invoke:
			x.Expand(e)
		default:
			x.Yield(e)
		}
	}
}

// follow expands a call through a slot once for each binding of the slot.
func (x *Expansion) follow(call Effect) {
	at := call.Target.Path
	slot, owner := at.Slot()
	bindings := x.World.Bindings(slot)
	if len(bindings) == 0 || len(x.open) >= maxSlots || slices.Contains(x.open, slot) || !x.first(&call) {
		return
	}
	if wide(bindings) {
		call.Held = slices.DeleteFunc(slices.Clone(call.Held), func(h Hold) bool { return !h.Path.Object().Same(owner) })
		if len(x.open) > 0 || len(call.Held) == 0 {
			return
		}
	}
	x.open = append(x.open, slot)
	frame, role := Frame{world: x.World, owner: owner}, x.World.Role(at)
	for i := range bindings {
		if b := &bindings[i]; b.Kind == Callable && !role.Excludes(x.World.Role(b.Role)) && x.choose(b) {
			call.Target = frame.Value(b.Value)
			if call.Target.Path.IsZero() && call.Call.Method != "" {
				call.Target.Path = at
			}
			x.Expand(call)
		}
	}
	if x.open = x.open[:len(x.open)-1]; len(x.open) == 0 {
		x.Via = nil
	}
}

func (x *Expansion) choose(b *Binding) bool {
	if len(x.open) > 1 {
		return true
	}
	x.Via = b
	return x.Only == nil || x.Only(b)
}

func wide(bindings []Binding) bool {
	if len(bindings) <= maxBindings {
		return false
	}
	targets := map[FuncID]bool{}
	for _, b := range bindings {
		if s := b.Value.Shape; s != nil {
			targets[cmp.Or(s.Func, FuncID{Type: s.Type})] = true
		}
	}
	return len(targets) > maxBindings
}

func (x *Expansion) first(call *Effect) bool {
	key := visit{call.Target.Path, call.Call.Method, call.Call.Dispatch, call.Nested, len(call.Held)}
	if x.seen[key] {
		return false
	}
	if x.seen == nil {
		x.seen = map[visit]bool{}
	}
	x.seen[key] = true
	return true
}
