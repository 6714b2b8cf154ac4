package program

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// An Expansion turns an Invoke into the effects of what it calls.
type Expansion struct {
	Program *Program

	// Yield receives each effect, in the terms of the Invoke. That includes
	// each call that stays unresolved.
	Yield func(summary.Effect)

	// Wants, if set, picks the effects of callees that are worth translating.
	Wants func(*summary.Effect) bool

	// Slots makes it follow the calls through fields and variables that are
	// made under a lock.
	Slots bool

	// Only, if set, picks the bindings of the first slot that is followed.
	Only func(*record.Binding) bool
	// Via is where the first slot was bound, while Yield sees what that leads to.
	Via *summary.Site

	steps     int
	callbacks int
	open      []ident.Class // the slots being followed
	seen      map[visit]bool
}

type visit struct {
	at       ident.Path
	method   string
	dispatch summary.Dispatch
	nested   bool
	held     int
}

// Site yields what a site's own effects amount to while some locks are held.
func (x *Expansion) Site(at *summary.Site, effects []summary.Effect, held []summary.Hold) {
	trace := summary.At(at)
	for _, e := range effects {
		if e.Trace = trace; !e.Async {
			e.Held = held
		}
		if e.Op == summary.Invoke {
			x.Expand(e)
		} else {
			x.Yield(e)
		}
	}
}

// Expand yields the effects of call.
func (x *Expansion) Expand(call summary.Effect) {
	if x.callbacks == 0 {
		x.steps = 0
		clear(x.seen)
	}
	if x.Program.Exceeds(bound.Callbacks, x.callbacks+len(x.open)) {
		return
	}
	x.callbacks++
	defer func() { x.callbacks-- }()

	callees := x.Program.Resolve(call.Target, call.Call, func(target summary.Value, rest *summary.Call) {
		open := call
		open.Target, open.Call = target, rest
		x.Yield(open)
		if x.Slots && len(open.Held) > 0 {
			x.follow(open)
		}
	})
	for _, callee := range callees {
		if callee.Summary != nil {
			x.enter(call, callee)
		}
	}
}

func (x *Expansion) enter(call summary.Effect, callee Callee) {
	substitution := x.Program.Substitution(callee.Args)
	call.Assumes |= callee.Assumes
	for i := range callee.Summary.Effects {
		effect := &callee.Summary.Effects[i]
		if x.Wants != nil && !x.Wants(effect) && !x.mayLead(effect) {
			continue
		}
		if x.steps++; x.Program.Exceeds(bound.Steps, x.steps) {
			return
		}
		switch e, possible := substitution.within(&call, effect); {
		case !possible:
		case e.Op == summary.Invoke:
			x.Expand(e)
		default:
			x.Yield(e)
		}
	}
}

// mayLead reports whether an effect of a callee is a call that this expansion can resolve.
func (x *Expansion) mayLead(e *summary.Effect) bool {
	path := e.Target.Path
	return e.Op == summary.Invoke && (x.Slots || e.Target.Shape != nil || path.Kind() == ident.Param && path.Depth() <= 1)
}

// follow expands a call through a slot once for each binding of the slot.
func (x *Expansion) follow(call summary.Effect) {
	p, target := x.Program, call.Target
	slot, owner := target.Path.Slot()
	bindings := p.Stored(slot)
	if len(bindings) == 0 || slices.Contains(x.open, slot) || !x.first(&call) {
		return
	}
	targets := countTargets(bindings)
	if p.Assuming(assume.DispatchTable, targets > dispatchTable) {
		call.Held = slices.DeleteFunc(slices.Clone(call.Held), func(h summary.Hold) bool { return !h.Path.Object().Same(owner) })
		if len(x.open) > 0 || len(call.Held) == 0 {
			return
		}
	}
	call.Assumes |= p.Assume(anyInstance(slot, targets, &call))
	x.open = append(x.open, slot)
	role := p.Role(target.Path)
	for i := range bindings {
		if b := &bindings[i]; b.Kind == summary.Callable && !role.Excludes(p.Role(b.Role)) && x.choose(b) {
			call.Target = p.stored(b, target, call.Call)
			x.Expand(call)
		}
	}
	if x.open = x.open[:len(x.open)-1]; len(x.open) == 0 {
		x.Via = nil
	}
}

func (x *Expansion) choose(b *record.Binding) bool {
	if len(x.open) > 1 {
		return true
	}
	x.Via = b.Site
	return x.Only == nil || x.Only(b)
}

func (x *Expansion) first(call *summary.Effect) bool {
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
