package values

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// Value returns what is known of v.
func (f *Func) Value(v ssa.Value) summary.Value {
	value, ok := f.memo[v]
	if ok && value == (summary.Value{}) {
		return f.circular(v)
	}
	if !ok {
		f.memo[v] = summary.Value{}
		if value = f.eval(v); value.Shape != nil && !value.Shape.Listed && f.pkg.Program.Exceeds(bound.Choices, len(value.Shape.Items)) {
			value = f.opaque(v)
		}
		f.memo[v] = value
	}
	return value
}

// Local returns the path that stands for v and nothing else.
func (f *Func) Local(v ssa.Value) ident.Path {
	path, ok := f.index[v]
	if !ok {
		root := ident.Root{Kind: ident.Local, Index: len(f.locals)}
		if name := f.variable(v); name != "" {
			root.Pkg, root.Name = f.pkg.Record.Path, f.Name()+"."+name
		}
		path = ident.At(root)
		f.locals, f.index[v] = append(f.locals, v), path
	}
	return path
}

// variable names v if it is a local lock or channel, which is a class of its own.
func (f *Func) variable(v ssa.Value) string {
	switch v := v.(type) {
	case *ssa.MakeChan:
		return f.pkg.nameAt(v.Pos())
	case *ssa.Alloc:
		t, _ := ident.Deref(v.Type())
		_, pointer := ident.Deref(t)
		if !pointer && (known.Synchronizes(ident.TypeOf(t)) || ident.IsMutex(t)) {
			return f.pkg.nameAt(v.Pos())
		}
	}
	return ""
}

func (f *Func) opaque(v ssa.Value) summary.Value { return summary.Value{Path: f.Local(v)} }

// circular returns a value that is defined in terms of itself, as the address of
// a field is when another field is set from it. The circle is cut at the object.
func (f *Func) circular(v ssa.Value) summary.Value {
	switch v.(type) {
	case *ssa.FieldAddr, *ssa.MakeInterface, *ssa.ChangeType, *ssa.ChangeInterface:
		return f.eval(v)
	}
	return f.opaque(v)
}

func (f *Func) eval(v ssa.Value) summary.Value {
	switch v := v.(type) {
	case *ssa.Parameter:
		return summary.Param(len(f.SSA.FreeVars) + slices.Index(f.SSA.Params, v))
	case *ssa.FreeVar:
		return summary.Param(slices.Index(f.SSA.FreeVars, v))
	case *ssa.Const:
		return summary.Value{Path: constant(v)}
	case *ssa.Global:
		return summary.Value{Path: ident.At(ident.Root{Kind: ident.Global, Pkg: v.Pkg.Pkg.Path(), Name: v.Name()})}
	case *ssa.Function:
		return summary.Value{Shape: &summary.Shape{Func: IDOf(v)}}
	case *ssa.MakeClosure:
		return f.closure(v)
	case *ssa.MakeInterface:
		return f.typed(v.X)
	case *ssa.Alloc:
		return f.alloc(v)
	case *ssa.Phi:
		return f.phi(v)
	case *ssa.Call:
		return f.result(v, v, 0)
	case *ssa.Extract:
		return f.extract(v)
	case *ssa.MakeSlice, *ssa.MakeMap:
		return f.collection(v)
	}
	return f.derived(v)
}

// derived evaluates a value that is, or is part of, another.
func (f *Func) derived(v ssa.Value) summary.Value {
	switch v := v.(type) {
	case *ssa.FieldAddr:
		return f.field(v, v.X, v.Field)
	case *ssa.Field:
		return f.field(v, v.X, v.Field)
	case *ssa.IndexAddr:
		return f.element(v, v.X, v.Index)
	case *ssa.Index:
		return f.element(v, v.X, v.Index)
	case *ssa.Lookup:
		return f.element(v, v.X, v.Index)
	case *ssa.ChangeType:
		return f.Value(v.X)
	case *ssa.ChangeInterface:
		return f.Value(v.X)
	case *ssa.TypeAssert:
		return f.Value(v.X)
	case *ssa.Slice:
		if v.Low == nil && v.High == nil {
			return f.Value(v.X)
		}
		return f.collection(v)
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return f.Value(v.X)
		}
		if v.Op == token.ARROW {
			return f.element(v, v.X, v)
		}
	}
	return f.opaque(v)
}

func constant(c *ssa.Const) ident.Path {
	if c.Value == nil {
		return ident.Nil
	}
	return ident.At(ident.Root{Kind: ident.Const, Name: c.Value.ExactString()})
}

func (f *Func) closure(v *ssa.MakeClosure) summary.Value {
	fn := v.Fn.(*ssa.Function)
	shape := &summary.Shape{Func: IDOf(fn)}
	for _, b := range v.Bindings {
		shape.Bound = append(shape.Bound, f.Value(b))
	}
	if fn.Parent() == nil && len(v.Bindings) == 1 && types.IsInterface(v.Bindings[0].Type()) && fn.Object() != nil {
		shape.Func, shape.Method = summary.FuncID{}, fn.Object().Name()
	}
	return summary.Value{Shape: shape}
}

// typed returns v with its static type, or its elements with theirs.
func (f *Func) typed(v ssa.Value) summary.Value {
	value, t := f.Value(v), v.Type()
	if types.IsInterface(t) {
		return value
	}
	if id := ident.TypeOf(t); id.Name != "" {
		_, pointer := ident.Deref(t)
		return value.Typed(id, pointer)
	}
	elem := ident.Element(t)
	if elem == nil || ident.TypeOf(elem).Name == "" {
		if _, basic := t.Underlying().(*types.Basic); basic {
			return summary.Value{Path: ident.Nil} // nothing to call
		}
		return value
	}
	_, pointer := ident.Deref(elem)
	var items []summary.Value
	for _, item := range value.Elements() {
		items = append(items, item.Typed(ident.TypeOf(elem), pointer))
	}
	return summary.Collect(value.Path, items)
}

func (f *Func) field(v, of ssa.Value, index int) summary.Value {
	step, ok := f.pkg.step(of.Type(), index)
	if !ok {
		return f.opaque(v)
	}
	return f.pkg.Program.Select(f.Value(of), step)
}

func (f *Func) element(v, of, key ssa.Value) summary.Value {
	if carrier, ok := of.Type().Underlying().(*types.Chan); ok && isChan(carrier.Elem()) {
		return f.opaque(v) // a channel that is sent has nothing to do with the one that carries it
	}
	step := ident.Step{Kind: ident.Elem, Key: f.Local(v)}
	if key != v {
		step.Key = f.Value(key).Path
	}
	value := f.pkg.Program.Select(f.Value(of), step)
	value.Path = value.Path.Rekeyed(f.Local(v))
	return value
}

func (f *Func) extract(v *ssa.Extract) summary.Value {
	switch tuple := v.Tuple.(type) {
	case *ssa.Call:
		return f.result(v, tuple, v.Index)
	case *ssa.Next:
		if r, ok := tuple.Iter.(*ssa.Range); ok && v.Index > 0 && refers(v.Type()) {
			return f.element(v, r.X, v)
		}
	case *ssa.Select:
		receives := slices.DeleteFunc(slices.Clone(tuple.States), func(s *ssa.SelectState) bool { return s.Send != nil })
		if v.Index >= 2 {
			return f.element(v, receives[v.Index-2].Chan, v)
		}
	default:
		if v.Index == 0 {
			return f.Value(tuple)
		}
	}
	return f.opaque(v)
}

func (f *Func) phi(v *ssa.Phi) summary.Value {
	if !refers(v.Type()) {
		return f.opaque(v)
	}
	if ident.Element(v.Type()) != nil {
		return f.collection(v)
	}
	var choices []summary.Value
	looped := false
	phis := []*ssa.Phi{v}
	for i := 0; i < len(phis); i++ {
		if f.pkg.Program.Exceeds(bound.Choices, len(phis)+len(choices)) {
			return f.opaque(v)
		}
		looped = looped || slices.ContainsFunc(phis[i].Block().Preds, phis[i].Block().Dominates)
		for _, edge := range phis[i].Edges {
			if phi, ok := edge.(*ssa.Phi); !ok {
				choices = append(choices, f.Value(edge))
			} else if !slices.Contains(phis, phi) {
				phis = append(phis, phi)
			}
		}
	}
	value := summary.OneOf(f.Local(v), choices)
	if looped { // the value of an earlier turn is not that of this one
		value.Path, value.Shape = value.Path.Unkeyed(), f.pkg.Program.Export(value).Shape
	}
	if kind := value.Path.Kind(); looped && kind == ident.Local || kind == ident.Unknown && value.Shape == nil {
		value.Path = f.Local(v)
	}
	value.Path = value.Path.Rekeyed(f.Local(v))
	return value
}
