package values

import (
	"go/types"
	"maps"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// describeTypes records the package's types, and the locks that they and its
// variables declare.
func (p *Package) describeTypes() {
	scope := p.ssa.Pkg.Scope()
	for _, name := range scope.Names() {
		switch obj := scope.Lookup(name).(type) {
		case *types.TypeName:
			if named, ok := obj.Type().(*types.Named); ok && !obj.IsAlias() && !types.IsInterface(named) {
				p.describe(named)
				p.declareFields(ident.Path{}, named, true)
			}
		case *types.Var:
			p.declare(ident.At(ident.Root{Kind: ident.Global, Pkg: p.Unit.Path, Name: name}), obj, obj.Exported())
			if _, direct := obj.Type().Underlying().(*types.Struct); direct {
				p.Unit.Fields[ident.Class{Pkg: p.Unit.Path, Name: name}] = summary.Traits{Sole: true}
			}
		}
	}
}

func (p *Package) describe(named *types.Named) {
	t := &summary.Type{}
	for m := range named.Methods() {
		_, pointer := ident.Deref(m.Signature().Recv().Type())
		t.Methods = append(t.Methods, summary.Method{Name: m.Name(), Pointer: pointer})
	}
	if s, ok := named.Underlying().(*types.Struct); ok {
		for i := range s.NumFields() {
			if f, _ := ident.FieldOf(named, i); f.Embedded || f.Rendered && f.Target.Name != "" {
				t.Fields = append(t.Fields, f)
			}
		}
	}
	p.Unit.Types[ident.TypeOf(named)] = t
}

func (p *Package) declareFields(at ident.Path, t types.Type, reachable bool) {
	s, ok := t.Underlying().(*types.Struct)
	for i := 0; ok && i < s.NumFields(); i++ {
		step, _ := p.step(t, i)
		p.declare(at.Then(step), s.Field(i), reachable && s.Field(i).Exported())
	}
}

// declare records the class of v, a field or variable at path, if it is a lock.
func (p *Package) declare(at ident.Path, v *types.Var, reachable bool) {
	t := v.Type()
	if elem := ident.Element(t); elem != nil {
		t = elem
	}
	t, _ = ident.Deref(t)
	if _, anonymous := types.Unalias(t).(*types.Struct); anonymous {
		p.declareFields(at, t, reachable)
	} else if known.Synchronizes(ident.TypeOf(t)) || ident.IsMutex(t) || types.IsInterface(t) && ident.Locks(t) {
		p.Unit.Classes[at.Class()] = summary.Use{Embedded: v.Embedded(), Reachable: reachable}
	}
}

// implementers returns the visible types that declare every method of iface.
func (p *Package) implementers(iface *types.Interface, method string) (ids []ident.TypeID) {
	if p.methods == nil {
		p.indexMethods()
	}
	for _, id := range p.methods[method] {
		t := p.World.Type(id)
		lacks := func(m *types.Func) bool {
			return !slices.ContainsFunc(t.Methods, func(has summary.Method) bool { return has.Name == m.Name() })
		}
		embeds := slices.ContainsFunc(t.Fields, func(f ident.Field) bool { return f.Embedded && f.Target.Pkg != "sync" })
		if embeds || !slices.ContainsFunc(slices.Collect(iface.Methods()), lacks) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (p *Package) indexMethods() {
	p.methods = map[string][]ident.TypeID{}
	for _, u := range p.World.Units {
		if u.Std && u != p.Unit {
			continue
		}
		byName := func(a, b ident.TypeID) int { return ident.Class(a).Compare(ident.Class(b)) }
		for _, id := range slices.SortedFunc(maps.Keys(u.AllTypes()), byName) {
			for _, m := range u.AllTypes()[id].Methods {
				p.methods[m.Name] = append(p.methods[m.Name], id)
			}
		}
	}
}

// refers reports whether values of type t can lead to a lock, a channel or
// something to call.
func refers(t types.Type) bool {
	for range 4 {
		elem := ident.Element(t)
		if elem == nil {
			break
		}
		if m, ok := t.Underlying().(*types.Map); ok && refers(m.Key()) {
			return true
		}
		t = elem
	}
	t, _ = ident.Deref(t)
	_, basic := t.Underlying().(*types.Basic)
	return !basic && !IsError(t)
}

// IsError reports whether t is the type error.
func IsError(t types.Type) bool { return t == types.Universe.Lookup("error").Type() }

// slotKind says what a field or variable of type t is a slot for, or zero.
func slotKind(t types.Type) summary.SlotKind {
	elem, pointer := ident.Deref(t)
	ch, isChan := t.Underlying().(*types.Chan)
	switch {
	case ident.TypeOf(t) == ident.TypeID{Pkg: "sync", Name: "Cond"}:
		return summary.CondVar
	case callable(t), isChan && callable(ch.Elem()):
		return summary.Callable
	case isChan, pointer && (known.Synchronizes(ident.TypeOf(t)) || ident.IsMutex(elem)):
		return summary.Shared
	}
	return 0
}

func callable(t types.Type) bool {
	for range 4 {
		if elem := ident.Element(t); elem != nil {
			t = elem
		}
	}
	t, _ = ident.Deref(t)
	_, isFunc := t.Underlying().(*types.Signature)
	return isFunc || types.IsInterface(t) && !IsError(t)
}
