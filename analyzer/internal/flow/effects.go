package flow

import (
	"cmp"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// An effectSet gathers effects, without those that others imply. What is past a
// bound is dropped, never blurred.
type effectSet struct {
	index  map[effectKey]int
	groups [][]summary.Effect
	prog   *program.Program
}

type effectKey struct {
	kindKey
	target, held, arg ident.Path
	callback          summary.FuncID
	origin            *summary.Site // of a communication, whose select has cases elsewhere
}

// A kindKey is what effects share that compete for room.
type kindKey struct {
	op       summary.Op
	mode     summary.Mode
	class    ident.Class
	method   string
	dispatch summary.Dispatch
	ordered  bool
	named    bool
	holding  bool
	retaken  bool
}

func keyOf(e *summary.Effect) effectKey {
	key := effectKey{kindKey: kindKey{op: e.Op, mode: e.Mode, ordered: e.Ordered, holding: len(e.Held) > 0, retaken: e.Retaken}, target: e.Target.Path}
	if len(e.Held) > 0 {
		key.held = e.Held[len(e.Held)-1].Path
	}
	if e.Op.Comm() {
		key.origin = e.Trace.Last
	}
	if e.Op == summary.Invoke {
		key.method, key.dispatch = e.Call.Method, e.Call.Dispatch
		for _, arg := range e.Call.Args {
			if arg.Shape != nil && arg.Shape.Func.Name != "" {
				key.callback = arg.Shape.Func
			} else if arg.Path.Kind() == ident.Param && key.arg.IsZero() {
				key.arg = arg.Path
			}
		}
	}
	return key
}

// implies reports whether a happens whenever b does, with at least as much held.
func implies(a, b *summary.Effect) bool {
	return !a.Assumes.Weaker(b.Assumes) && (!a.Nested || b.Nested) && len(a.Held) >= len(b.Held) && a.When.Within(b.When) &&
		within(a.Released, b.Released, func(a, b summary.Lock) bool { return a == b })
}

func (set *effectSet) add(e summary.Effect) {
	key := keyOf(&e)
	i, ok := set.index[key]
	if !ok {
		if set.index == nil {
			set.index = map[effectKey]int{}
		}
		set.index[key], set.groups = len(set.groups), append(set.groups, []summary.Effect{e})
		return
	}
	group := set.groups[i]
	for j := range group {
		if implies(&group[j], &e) && (!implies(&e, &group[j]) || !e.Trace.Plainer(group[j].Trace)) {
			return
		}
	}
	group = append(slices.DeleteFunc(group, func(old summary.Effect) bool { return implies(&e, &old) }), e)
	slices.SortStableFunc(group, func(a, b summary.Effect) int { return cmp.Compare(len(a.When), len(b.When)) })
	if set.prog.Exceeds(bound.Instances, len(group)) {
		group = group[:len(group)-1]
	}
	set.groups[i] = group
}

// A quota is the effects of a summary that share one bound.
type quota struct {
	op     summary.Op
	nested bool // takes under another lock, whose edges say most of what they would
}

// best returns the effects that fit within the bounds, the nearest first.
func (set *effectSet) best() (effects []summary.Effect) {
	slices.SortStableFunc(set.groups, func(a, b []summary.Effect) int { return cmp.Compare(distance(a), distance(b)) })
	ofKind, used := map[kindKey]int{}, map[quota]int{}
	for _, group := range set.groups {
		e := &group[0]
		kind := keyOf(e).kindKey
		if kind.class, kind.named = set.prog.Class(e.Target.Path), e.Target.Path.Exact(); e.Op == summary.Invoke {
			kind.class, _ = e.Target.Path.Slot()
		}
		// One that callers cannot name says less, and a call is expanded again under each lock.
		if ofKind[kind] == 0 && (!kind.named || e.Op == summary.Invoke) {
			ofKind[kind]++
		}
		if ofKind[kind]++; !kind.class.IsZero() && set.prog.Exceeds(bound.Instances, ofKind[kind]) {
			continue
		}
		q, limit := quota{min(e.Op, summary.Send), e.Op == summary.Take && allNested(group)}, bound.Effects
		if q == (quota{op: summary.Take}) {
			limit = bound.Takes
		}
		if used[q]++; !set.prog.Exceeds(limit, used[q]) {
			effects = append(effects, group...)
		}
	}
	return slices.Clip(effects)
}

// distance ranks a group: a lock of the caller's own object goes before one
// that is far away or taken under another.
func distance(group []summary.Effect) int {
	d := 4*group[0].Target.Path.Depth() + min(group[0].Trace.Len(), 12) + 2*max(0, group[0].Trace.Conditions()-4)
	if allNested(group) {
		d += 6
	}
	return d
}

func allNested(group []summary.Effect) bool {
	return !slices.ContainsFunc(group, func(e summary.Effect) bool { return !e.Nested })
}
