package ident

import (
	"go/types"
	"reflect"
	"slices"
)

// Deref returns what t points to, or t.
func Deref(t types.Type) (elem types.Type, pointer bool) {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		return p.Elem(), true
	}
	return t, false
}

// TypeOf returns the name of the defined type that t is or points to, unless
// that is an interface.
func TypeOf(t types.Type) TypeID {
	t, _ = Deref(t)
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil || types.IsInterface(named) {
		return TypeID{}
	}
	return TypeID{named.Obj().Pkg().Path(), named.Obj().Name()}
}

// Element returns the type of the elements of a collection, or nil.
func Element(t types.Type) types.Type {
	switch t := t.Underlying().(type) {
	case *types.Slice:
		return t.Elem()
	case *types.Array:
		return t.Elem()
	case *types.Map:
		return t.Elem()
	}
	return nil
}

// FieldOf describes field i of the struct that t is or points to.
func FieldOf(t types.Type, i int) (Field, bool) {
	t, _ = Deref(t)
	s, ok := t.Underlying().(*types.Struct)
	if !ok {
		return Field{}, false
	}
	v, owner := s.Field(i), TypeOf(t)
	if owner == (TypeID{"sync", "Cond"}) && v.Name() == "L" {
		return CondStep.Field(), true
	}
	if owner.Name == "" && v.Pkg() != nil {
		owner.Pkg = v.Pkg().Path()
	}
	declared := v.Origin().Type()
	_, direct := declared.Underlying().(*types.Struct)
	held := declared
	if elem := Element(held); elem != nil && TypeOf(held).Name == "" {
		held = elem
	}
	return Field{
		Owner: owner, Name: v.Name(), Target: TypeOf(held),
		Embedded: v.Embedded(), Indirect: !direct, Inner: owner.Name == "" || IsMutex(t),
		Rendered: v.Exported() && reflect.StructTag(s.Tag(i)).Get("json") != "-",
	}, true
}

// Locks reports whether t, or a pointer to it, has Lock and Unlock methods.
func Locks(t types.Type) bool {
	has := func(name string) bool {
		obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		method, ok := obj.(*types.Func)
		return ok && method.Signature().Params().Len() == 0
	}
	return has("Lock") && has("Unlock")
}

// IsMutex reports whether t is a lock and nothing else, as opposed to an
// object with a lock. Either a lock is its only field, or it declares Lock
// itself and has at most plain bookkeeping and methods without parameters.
func IsMutex(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	s, isStruct := t.Underlying().(*types.Struct)
	if !ok || !isStruct || !Locks(t) {
		return false
	}
	methods := slices.Collect(named.Origin().Methods())
	if s.NumFields() == 1 {
		return !slices.ContainsFunc(methods, takesData)
	}
	return slices.ContainsFunc(methods, func(m *types.Func) bool { return m.Name() == "Lock" }) &&
		!slices.ContainsFunc(methods, takesData) && !slices.ContainsFunc(slices.Collect(s.Fields()), isData)
}

// takesData reports whether a method has parameters, and is more than another
// way to lock, such as with a deadline.
func takesData(m *types.Func) bool {
	return slices.ContainsFunc(slices.Collect(m.Signature().Params().Variables()), func(p *types.Var) bool {
		_, isFunc := p.Type().Underlying().(*types.Signature)
		return !isFunc && !types.IsInterface(p.Type()) && TypeOf(p.Type()).Pkg != "time"
	})
}

// isData reports whether a field is more than a lock's own bookkeeping.
func isData(v *types.Var) bool {
	t := v.Type()
	if elem := Element(t); elem != nil {
		_, isMap := t.Underlying().(*types.Map)
		_, basic := elem.Underlying().(*types.Basic)
		return isMap || !basic
	}
	target := TypeOf(t)
	_, pointer := Deref(t)
	return v.Exported() && !v.Embedded() || pointer && v.Pkg() != nil && target.Pkg == v.Pkg().Path() && !Locks(t)
}
