package summary

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// A Value is what is known of an expression: which object it is, and what can
// be called through it. The zero Value is unknown. Values are immutable.
type Value struct {
	Path  ident.Path
	Shape *Shape
}

// A Shape is the known content of a value.
type Shape struct {
	Type    ident.TypeID // the concrete type, if it has been put in an interface
	Pointer bool

	Func   FuncID // for a func value, whose first parameters are Bound
	Method string // for a method value of the interface Bound[0]
	Bound  []Value

	Items      []Value // the elements of a collection; else the values that it may be
	Collection bool
	Listed     bool // Items are exactly the elements, in order

	Fields []Member // of a struct made by a literal
}

// A Member is a field and the value that it was made with.
type Member struct {
	At    ident.Path // an unknown root and the one step to the field
	Value Value
}

const (
	maxItems = 16
	maxShape = 4 // levels of values within values that cross a function's border
)

// Param returns the value of parameter i.
func Param(i int) Value { return Value{Path: ident.At(ident.Root{Kind: ident.Param, Index: i})} }

// Result returns the path of result i.
func Result(i int) ident.Path { return ident.At(ident.Root{Kind: ident.Result, Index: i}) }

// Owner is the path of the object that has a binding's slot.
var Owner = ident.At(ident.Root{Kind: ident.Owner})

// Typed returns v with its concrete type.
func (v Value) Typed(t ident.TypeID, pointer bool) Value {
	var shape Shape
	if v.Shape != nil {
		shape = *v.Shape
	}
	shape.Type, shape.Pointer = t, pointer
	return Value{v.Path, &shape}
}

// Informative reports whether v says anything outside the function that has it.
func (v Value) Informative() bool {
	switch v.Path.Kind() {
	case ident.Param, ident.Global, ident.Owner:
		return true
	case ident.Const:
		return false
	}
	return v.Shape != nil || v.Path.Last().Kind == ident.Down || v.Path.Depth() > 1
}

// Choices returns the values that v may be.
func (v Value) Choices() []Value {
	if s := v.Shape; s != nil && !s.Collection && len(s.Items) > 0 && s.Type.Name == "" {
		return s.Items
	}
	return []Value{v}
}

// Elements returns what the collection v may hold.
func (v Value) Elements() []Value {
	switch {
	case v.Shape != nil && v.Shape.Collection:
		return v.Shape.Items
	case v.Path.Kind() == ident.Const:
		return nil
	}
	return []Value{{Path: v.Path.Then(ident.Step{Kind: ident.Elem})}}
}

// Collect returns a collection of the items, known by path.
func Collect(path ident.Path, items []Value) Value {
	return Value{path, &Shape{Items: distinct(items), Collection: true}}
}

// OneOf returns a value that may be any of the choices, nil aside. If they do
// not agree on a path, it has the one given.
func OneOf(path ident.Path, choices []Value) Value {
	choices = slices.DeleteFunc(slices.Clone(choices), func(v Value) bool { return v.Path == ident.Nil })
	if len(choices) == 1 {
		return choices[0]
	}
	if agreed, ok := agree(choices); ok {
		path = agreed
	}
	items := distinct(choices)
	switch {
	case len(items) == 0:
		return Value{Path: path}
	case len(items) == 1 && (items[0].Shape != nil || items[0].Path.Unkeyed() == path.Unkeyed()):
		return Value{path, items[0].Shape}
	}
	return Value{path, &Shape{Items: items}}
}

func agree(choices []Value) (ident.Path, bool) {
	if len(choices) == 0 {
		return ident.Path{}, false
	}
	path := choices[0].Path
	for _, v := range choices[1:] {
		if v.Path != path {
			if path = path.Unkeyed(); v.Path.Unkeyed() != path {
				return ident.Path{}, false
			}
		}
	}
	return path, true
}

func distinct(values []Value) (kept []Value) {
	for _, v := range values {
		for _, c := range v.Choices() {
			if len(kept) < maxItems && c.Informative() && !slices.Contains(kept, c) {
				kept = append(kept, c)
			}
		}
	}
	return kept
}

// Map returns v with each value in it, itself included, replaced by what f
// makes of its path. A shape that v has goes before the one that f gives.
func (v Value) Map(f func(ident.Path) Value) Value { return v.mapTo(f, maxShape) }

func (v Value) mapTo(f func(ident.Path) Value, depth int) Value {
	base := f(v.Path)
	if v.Shape == nil || depth == 0 {
		return base
	}
	s := *v.Shape
	if s.Func.Name == "" && s.Method == "" && len(s.Items)+len(s.Fields) == 0 && !s.Collection {
		if base.Shape == nil {
			return Value{base.Path, v.Shape}
		}
		return base.Typed(s.Type, s.Pointer)
	}
	each := func(values []Value) []Value {
		mapped := make([]Value, len(values))
		for i, item := range values {
			mapped[i] = item.mapTo(f, depth-1)
		}
		return mapped
	}
	s.Bound, s.Items, s.Fields = each(s.Bound), each(s.Items), slices.Clone(s.Fields)
	if !s.Listed {
		s.Items = distinct(s.Items)
	}
	for i, m := range s.Fields {
		s.Fields[i].Value = m.Value.mapTo(f, depth-1)
	}
	return Value{base.Path, &s}
}

// Walk calls visit for v and each value within it.
func (v Value) Walk(visit func(Value)) {
	visit(v)
	if v.Shape == nil {
		return
	}
	for _, part := range slices.Concat(v.Shape.Bound, v.Shape.Items) {
		part.Walk(visit)
	}
	for _, m := range v.Shape.Fields {
		m.Value.Walk(visit)
	}
}

// Export returns p as a function's callers may see it: without its locals.
func Export(p ident.Path) ident.Path {
	switch {
	case p.Kind() == ident.Local && p.Root().Index >= 0:
		return p.Forget()
	case p.Keyed() && p.Mentions(func(r ident.Root) bool { return r.Kind == ident.Local }):
		return p.Unkeyed()
	}
	return p
}

// Export returns v as a function's callers may see it.
func (v Value) Export() Value {
	return v.Map(func(p ident.Path) Value { return Value{Path: Export(p)} })
}
