package summary

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// A Value is what is known of an expression: which object it is, and what can
// be called through it. The zero Value is unknown. Values are immutable.
type Value struct {
	Path  ident.Path
	Shape *Shape

	Assumes assume.Set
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
	return Value{v.Path, &shape, v.Assumes}
}

// Informative reports whether v says anything outside the function that has it.
func (v Value) Informative() bool {
	switch v.Path.Kind() {
	case ident.Param, ident.Global, ident.Owner:
		return true
	case ident.Const:
		return false
	}
	return v.Shape != nil || v.Path.Last().Kind == ident.Down || v.Path.Depth() > 1 || v.Path.Root().Name != ""
}

// Choices returns the values that v may be.
func (v Value) Choices() []Value {
	if s := v.Shape; s != nil && !s.Collection && len(s.Items) > 0 && s.Type.Name == "" {
		return assuming(s.Items, v.Assumes)
	}
	return []Value{v}
}

// Elements returns what the collection v may hold.
func (v Value) Elements() []Value {
	switch {
	case v.Shape != nil && v.Shape.Collection:
		return assuming(v.Shape.Items, v.Assumes)
	case v.Path.Kind() == ident.Const:
		return nil
	}
	return []Value{{Path: v.Path.Then(ident.Step{Kind: ident.Elem}), Assumes: v.Assumes}}
}

// Collect returns a collection of the items, known by path.
func Collect(path ident.Path, items []Value) Value {
	return Value{Path: path, Shape: &Shape{Items: Distinct(items), Collection: true}}
}

// OneOf returns a value that may be any of the choices, nil aside. If they do
// not agree on a path, it has the one given.
func OneOf(path ident.Path, choices []Value) Value {
	choices = slices.DeleteFunc(slices.Clone(choices), func(v Value) bool { return v.Path == ident.Nil })
	if len(choices) == 1 {
		return choices[0]
	}
	one := Value{Path: path}
	if agreed, ok := agree(choices); ok {
		one.Path = agreed
		for _, v := range choices {
			one.Assumes |= v.Assumes
		}
	}
	switch items := Distinct(choices); {
	case len(items) == 0:
	case len(items) == 1 && (items[0].Shape != nil || items[0].Path.Unkeyed() == one.Path.Unkeyed()):
		one.Shape, one.Assumes = items[0].Shape, one.Assumes|items[0].Assumes
	default:
		one.Shape = &Shape{Items: items}
	}
	return one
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

// Distinct returns the choices of the values that say something, each once.
func Distinct(values []Value) (kept []Value) {
	seen := map[Value]bool{}
	for _, v := range values {
		for _, c := range v.Choices() {
			if c.Informative() && !seen[c] {
				seen[c], kept = true, append(kept, c)
			}
		}
	}
	return kept
}

// Assuming returns v with further assumptions.
func (v Value) Assuming(more assume.Set) Value { return Value{v.Path, v.Shape, v.Assumes | more} }

func assuming(values []Value, more assume.Set) []Value {
	if more == 0 {
		return values
	}
	values = slices.Clone(values)
	for i := range values {
		values[i].Assumes |= more
	}
	return values
}

// Walk calls visit for v and for each value within it, once for each shape.
func (v Value) Walk(visit func(Value)) {
	seen := map[*Shape]bool{}
	for queue := []Value{v}; len(queue) > 0; queue = queue[1:] {
		visit(queue[0])
		if s := queue[0].Shape; s != nil && !seen[s] {
			seen[s], queue = true, slices.Concat(queue, s.Bound, s.Items)
			for _, m := range s.Fields {
				queue = append(queue, m.Value)
			}
		}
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
