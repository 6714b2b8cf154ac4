package values

import (
	"go/types"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// describeTypes records the package's types, and the locks that they and its
// variables declare.
func (p *Package) describeTypes(like map[ident.TypeID]ident.TypeID) {
	scope := p.ssa.Pkg.Scope()
	for _, name := range scope.Names() {
		switch obj := scope.Lookup(name).(type) {
		case *types.TypeName:
			if named, ok := obj.Type().(*types.Named); ok && !obj.IsAlias() && !types.IsInterface(named) {
				p.describe(named, like[ident.TypeOf(named)])
				p.declareFields(ident.Path{}, named, true)
			}
		case *types.Var:
			p.declare(ident.At(ident.Root{Kind: ident.Global, Pkg: p.Record.Path, Name: name}), obj, obj.Exported())
			if _, direct := obj.Type().Underlying().(*types.Struct); direct {
				p.Record.Fields.Set(ident.Class{Pkg: p.Record.Path, Name: name}, record.Traits{Sole: true})
			}
		}
	}
}

func (p *Package) describe(named *types.Named, like ident.TypeID) {
	t := &record.Type{Like: like}
	p.Record.Types.Set(ident.TypeOf(named), t)
	for m := range named.Methods() {
		_, pointer := ident.Deref(m.Signature().Recv().Type())
		t.Methods = append(t.Methods, record.Method{Name: m.Name(), Pointer: pointer, Params: m.Signature().Params().Len(), Results: m.Signature().Results().Len()})
	}
	if s, ok := named.Underlying().(*types.Struct); ok {
		for i := range s.NumFields() {
			step, _ := p.step(named, i)
			if f := step.Field(); f.Embedded || f.Rendered && f.Target.Name != "" {
				t.Fields = append(t.Fields, f)
			}
		}
	}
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
		p.Program.Classes[at.Class()] = record.Use{Embedded: v.Embedded(), Reachable: reachable}
	}
}

// implementers returns the visible types that declare every method of iface.
func (p *Package) implementers(iface *types.Interface, method string) (ids []ident.TypeID) {
	if p.methods == nil {
		p.indexMethods()
	}
	for _, id := range p.methods[method] {
		t := p.Program.Type(id)
		lacks := func(m *types.Func) bool {
			return !slices.ContainsFunc(t.Methods, func(has record.Method) bool {
				return has.Name == m.Name() && has.Params == m.Signature().Params().Len() && has.Results == m.Signature().Results().Len()
			})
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
	for _, l := range p.Program.View {
		if l.Test || l.Record.Std && l.Record != p.Record {
			continue
		}
		for id, t := range l.Record.Types.All() {
			for _, m := range t.Methods {
				p.methods[m.Name] = append(p.methods[m.Name], id)
			}
		}
	}
}

// innermost returns what t holds through any number of collections, and whether
// some map among those has keys that refer.
func innermost(t types.Type) (elem types.Type, keys bool) {
	var seen []types.Type // a type can be its own element
	for ident.Element(t) != nil && !slices.Contains(seen, t) {
		m, isMap := t.Underlying().(*types.Map)
		keys = keys || isMap && !plain(m.Key())
		seen, t = append(seen, t), ident.Element(t)
	}
	t, _ = ident.Deref(t)
	return t, keys
}

func plain(t types.Type) bool {
	if array, ok := t.Underlying().(*types.Array); ok {
		return plain(array.Elem())
	}
	t, _ = ident.Deref(t)
	return isBasic(t) || IsError(t)
}

// refers reports whether values of type t can lead to a lock, a channel or
// something to call.
func refers(t types.Type) bool {
	t, keys := innermost(t)
	return keys || !isBasic(t) && !IsError(t)
}

func isChan(t types.Type) bool {
	_, ok := t.Underlying().(*types.Chan)
	return ok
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
	t, _ = innermost(t)
	_, isFunc := t.Underlying().(*types.Signature)
	return isFunc || types.IsInterface(t) && !IsError(t)
}
