package summary

import (
	"go/token"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// A Library describes functions whose source is not analyzed.
type Library interface {
	// Summary returns nil for a function that it does not know. It may
	// spread a variadic argument, and so returns the arguments to use.
	Summary(id FuncID, args []Value) (*Summary, []Value)
	Flow(id FuncID) *Flow

	// Locker describes the method of an interface whose value is unknown,
	// if it is one of a lock's.
	Locker(method string) *Summary
}

// A World is the units that one package, or one program, can see. It is for
// one goroutine at a time.
type World struct {
	Units []*Unit // the one under analysis, if any, last

	// Local, if set, gives the summaries of the last unit while they are
	// being made.
	Local func(FuncID) *Summary

	library  Library
	byPath   map[string]*Unit
	bindings map[ident.Class][]Binding
	classes  map[ident.Path]ident.Class
	aliases  map[ident.Path]ident.Path
}

// NewWorld returns a world of the units.
func NewWorld(library Library, units []*Unit) *World {
	w := &World{Units: units, library: library, byPath: map[string]*Unit{}, classes: map[ident.Path]ident.Class{}}
	for _, u := range units {
		w.byPath[u.Path] = u
	}
	w.Index()
	return w
}

// Index must be called after bindings are added to a unit.
func (w *World) Index() {
	w.bindings, w.aliases = map[ident.Class][]Binding{}, map[ident.Path]ident.Path{}
	for _, u := range w.Units {
		for _, b := range u.Bindings {
			w.bindings[b.Slot] = append(w.bindings[b.Slot], b)
		}
	}
}

// Bindings returns the values that the slot is known to be given.
func (w *World) Bindings(slot ident.Class) []Binding { return w.bindings[slot] }

// Tracks reports whether bindings to the slot are recorded. Those of the
// standard library are not: one log.Logger says nothing about another.
func (w *World) Tracks(slot ident.Class) bool {
	u := w.byPath[slot.Pkg]
	return u != nil && !slot.IsZero() && (!u.Std || u == w.Units[len(w.Units)-1])
}

// Foreign reports whether the class is private to a module other than the one
// under analysis.
func (w *World) Foreign(c ident.Class) bool {
	u := w.byPath[c.Pkg]
	return u != nil && u.Module != w.Units[len(w.Units)-1].Module && !u.Classes[c].Reachable
}

// Bindable reports whether a call through the slot can ever be resolved.
func (w *World) Bindable(slot ident.Class) bool {
	exported := token.IsExported(slot.Name[strings.LastIndex(slot.Name, ".")+1:])
	return w.Tracks(slot) && (exported || len(w.bindings[slot]) > 0 || w.Traits(slot).Open)
}

func (w *World) summary(id FuncID, args []Value) (*Summary, []Value) {
	if s, spread := w.library.Summary(id, args); s != nil {
		return s, spread
	}
	u := w.byPath[id.Type.Pkg]
	switch {
	case u == nil:
		return nil, nil
	case w.Local != nil && u == w.Units[len(w.Units)-1]:
		return w.Local(id), args
	}
	return u.summary(id), args
}

// Flow returns what is known of where a function's parameters end up, or nil.
func (w *World) Flow(id FuncID) *Flow {
	if f := w.library.Flow(id); f != nil {
		return f
	}
	if u := w.byPath[id.Type.Pkg]; u != nil {
		return u.withTables().Flows[id]
	}
	return nil
}

// Type returns what is known of a defined type, or nil.
func (w *World) Type(id ident.TypeID) *Type {
	if u := w.byPath[id.Pkg]; u != nil {
		return u.withTables().Types[id]
	}
	return nil
}

// Traits returns what is known of a field or variable.
func (w *World) Traits(c ident.Class) Traits {
	if u := w.byPath[c.Pkg]; u != nil {
		return u.withTables().Fields[c]
	}
	return Traits{}
}

// Use returns what all units together do with a class of locks.
func (w *World) Use(c ident.Class) (use Use, known bool) {
	for _, u := range w.Units {
		if one, ok := u.Classes[c]; ok {
			use, known = use.With(one), true
		}
	}
	return use, known
}

// With returns what u and v do together.
func (u Use) With(v Use) Use {
	return Use{u.Written || v.Written, u.Embedded || v.Embedded, u.Reachable || v.Reachable, u.HandedOff || v.HandedOff}
}

// Class is [ident.Path.Class], remembered.
func (w *World) Class(p ident.Path) ident.Class {
	class, ok := w.classes[p]
	if !ok {
		class = p.Class()
		w.classes[p] = class
	}
	return class
}

// Role is [ident.Path.Role], with what the stores show.
func (w *World) Role(p ident.Path) ident.Role {
	role := p.Role()
	role.Sole = role.Sole || w.Traits(role.Class).Sole
	return role
}

// MayBeSame reports whether two paths that differ can still be one lock.
// Distinct parameters, and distinct roles, are taken to be distinct.
func (w *World) MayBeSame(p, q ident.Path) bool {
	bare := func(p ident.Path) bool { return p.Kind() == ident.Param && p.Object().Depth() == 0 }
	if w.Class(p) != w.Class(q) || bare(p) && bare(q) && p != q {
		return false
	}
	return !w.Role(p).Excludes(w.Role(q))
}

// Select returns the part of v that the step leads to.
func (w *World) Select(v Value, step ident.Step) Value {
	switch {
	case step == ident.LockerStep:
		return Value{Path: w.lockOf(v)}
	case v.Shape == nil:
	case step.Kind == ident.Down:
		if i := slices.IndexFunc(v.Shape.Fields, func(m Member) bool { return m.At.Last() == step }); i >= 0 {
			return v.Shape.Fields[i].Value
		}
	case step.Kind == ident.Elem && v.Shape.Collection && len(v.Shape.Items) > 0:
		return element(v, step)
	}
	return Value{Path: w.then(v.Path, step)}
}

func element(collection Value, step ident.Step) Value {
	own := collection.Path.Then(step)
	item := OneOf(own, collection.Shape.Items)
	if !collection.Shape.Listed {
		item.Path = item.Path.Unkeyed()
	}
	if kind := item.Path.Kind(); kind == ident.Unknown || kind == ident.Local && !collection.Shape.Listed {
		item.Path = own
	}
	return item
}

// lockOf returns the lock that v's Lock method takes.
func (w *World) lockOf(v Value) ident.Path {
	if v.Path.Last().Kind == ident.Reader {
		return v.Path
	}
	if id, receiver, ok := w.Method(v, "Lock"); ok && id.Name != "" {
		s, args := w.summary(id, []Value{receiver})
		if s != nil && len(s.Outcomes) == 1 && len(s.Outcomes[0].Holds) == 1 {
			return w.Frame(args).Path(s.Outcomes[0].Holds[0].Path)
		}
	}
	return v.Path.Then(ident.LockerStep)
}

// then is [ident.Path.Then], but a back-pointer leads to where p came from.
func (w *World) then(p ident.Path, step ident.Step) ident.Path {
	if step.Kind != ident.Down || p.Depth() == 0 {
		return p.Then(step)
	}
	field := step.Field()
	if !field.Indirect || field.Target.Name == "" {
		return p.Then(step)
	}
	if traits := w.Traits(field.Class()); traits.Back {
		if origin, ok := w.cameFrom(p, field.Target, traits.Via); ok {
			return origin
		}
	}
	return p.Then(step)
}

// cameFrom returns the nearest object of type t on p, provided that p only
// descends from it: a sideways step may lead to what another t owns.
func (w *World) cameFrom(p ident.Path, t ident.TypeID, via ident.Class) (ident.Path, bool) {
	for ; p.Depth() > 0; p = p.Parent() {
		step := p.Last()
		field := step.Field()
		switch {
		case step.Kind == ident.Elem:
		case step.Kind != ident.Down:
			return p, false
		case field.Owner == t && !via.IsZero():
			return p.Parent(), via == field.Class()
		case field.Owner == field.Target || w.Traits(field.Class()).Back:
			return p, false
		case field.Owner == t:
			return p.Parent(), true
		}
	}
	return p, false
}

// Canonical returns the one name of a lock that may be reached through a
// pointer to it, a Cond or its read side.
func (w *World) Canonical(l Lock) Lock {
	l.Path = w.Alias(l.Path)
	if l.Path.Last().Kind == ident.Reader {
		return Lock{w.Alias(l.Path.Parent()), Read}
	}
	return l
}

// Alias returns what p refers to, if every store into its field agrees on that.
func (w *World) Alias(p ident.Path) ident.Path {
	alias, ok := w.aliases[p]
	if !ok {
		w.aliases[p] = p // a ring of aliases ends here
		alias = w.alias(p)
		w.aliases[p] = alias
	}
	return alias
}

func (w *World) alias(p ident.Path) ident.Path {
	var target ident.Path
	for _, b := range w.bindings[w.Class(p)] {
		switch to := b.Value.Path; {
		case b.Kind == Callable:
		case w.Class(to).IsZero() || w.Class(to) == b.Slot:
			return p
		case target.IsZero() || target == to:
			target = to
		case w.Class(target) == w.Class(to):
			target = to.Forget()
		default:
			return p
		}
	}
	if target.IsZero() || p.Last().Kind == ident.Reader {
		return p
	}
	frame := Frame{world: w, owner: p.Object()}
	return w.Alias(frame.Path(target).Join(p.Inside()))
}
