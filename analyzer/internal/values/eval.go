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
		value.Path = value.Path.Unkeyed()
	}
	if kind := value.Path.Kind(); looped && kind == ident.Local || kind == ident.Unknown && value.Shape == nil {
		value.Path = f.Local(v)
	}
	value.Path = value.Path.Rekeyed(f.Local(v))
	return value
}

// collection gathers what is put into the slice or map v.
func (f *Func) collection(v ssa.Value) summary.Value {
	if !refers(v.Type()) {
		return f.opaque(v)
	}
	var items []summary.Value
	parts := []ssa.Value{v}
	for i := 0; i < len(parts); i++ {
		if f.pkg.Program.Exceeds(bound.Choices, i) {
			return f.opaque(v)
		}
		sources, built := sourcesOf(parts[i])
		if !built {
			items = append(items, f.Value(parts[i]).Elements()...)
			continue
		}
		items = append(items, f.putInto(parts[i])...)
		for _, source := range sources {
			if !slices.Contains(parts, source) {
				parts = append(parts, source)
			}
		}
	}
	return summary.Collect(f.Local(v), items)
}

// sourcesOf returns the collections from which v is built, if it is built here.
func sourcesOf(v ssa.Value) (sources []ssa.Value, built bool) {
	switch v := v.(type) {
	case *ssa.MakeSlice, *ssa.MakeMap:
		return nil, true
	case *ssa.Phi:
		return v.Edges, true
	case *ssa.Slice:
		return []ssa.Value{v.X}, true
	case *ssa.Call:
		return v.Call.Args, isBuiltin(&v.Call, "append")
	}
	return nil, false
}

func isBuiltin(call *ssa.CallCommon, name string) bool {
	b, ok := call.Value.(*ssa.Builtin)
	return ok && b.Name() == name
}

// putInto returns the values that are assigned to elements of v.
func (f *Func) putInto(v ssa.Value) (items []summary.Value) {
	for _, use := range *v.Referrers() {
		switch use := use.(type) {
		case *ssa.IndexAddr:
			for _, store := range storesTo(use) {
				items = append(items, f.Value(store.Val))
			}
		case *ssa.MapUpdate:
			if use.Map == v {
				items = append(items, f.Value(entry(use)))
			}
		case *ssa.Call:
			if isBuiltin(&use.Call, "copy") && use.Call.Args[0] == v {
				items = append(items, f.Value(use.Call.Args[1]).Elements()...)
			}
		}
	}
	return items
}

// entry returns what a map is kept for: its values, or the keys of a set.
func entry(update *ssa.MapUpdate) ssa.Value {
	s, isStruct := update.Value.Type().Underlying().(*types.Struct)
	if isStruct && s.NumFields() == 0 || !refers(update.Value.Type()) {
		return update.Key
	}
	return update.Value
}

// result evaluates v, the result index of call.
func (f *Func) result(v ssa.Value, call *ssa.Call, index int) summary.Value {
	if isBuiltin(&call.Call, "append") {
		return f.collection(v)
	}
	if _, tuple := v.Type().(*types.Tuple); tuple || !refers(v.Type()) {
		return f.opaque(v)
	}
	flow, args := f.calledFlow(&call.Call)
	if flow == nil || index >= len(flow.Returns) {
		return f.opaque(v)
	}
	value := f.pkg.Program.Substitution(args).Value(flow.Returns[index])
	if kind := value.Path.Kind(); kind == ident.Unknown || kind == ident.Const {
		if slot, _ := value.Path.Slot(); !slot.IsZero() && value.Shape == nil && callable(v.Type()) {
			return value
		}
		value.Path = f.Local(v)
	}
	value.Path = value.Path.Rekeyed(f.Local(v))
	return value
}

// calledFlow returns the flow of the one function that call reaches, if any.
func (f *Func) calledFlow(call *ssa.CallCommon) (*summary.Flow, []summary.Value) {
	if callee := call.StaticCallee(); callee != nil && f.pkg.flow(IDOf(callee)) == nil {
		return nil, nil
	}
	target, details := f.Call(call)
	if callees := f.pkg.Program.Resolve(target, details, nil); len(callees) == 1 {
		return f.pkg.flow(callees[0].ID), callees[0].Args
	}
	return nil, nil
}

// Call returns the target and the details of a call.
func (f *Func) Call(call *ssa.CallCommon) (summary.Value, *summary.Call) {
	details := &summary.Call{Args: make([]summary.Value, len(call.Args))}
	callee := call.StaticCallee()
	generic := callee != nil && len(callee.TypeArgs()) > 0
	for i, arg := range call.Args {
		switch {
		case call.Signature().Variadic() && i == len(call.Args)-2 && !refers(arg.Type()):
			details.Args[i].Path = f.Subject(withoutPlainText(arg))
		case !refers(arg.Type()):
			details.Args[i].Path = f.Subject(arg)
		case generic:
			details.Args[i] = f.typed(arg)
		default:
			details.Args[i] = f.Value(arg)
		}
	}
	if call.IsInvoke() {
		details.Method = call.Method.Name()
	}
	return f.Value(call.Value), details
}

// Subject returns the path under which conditions on v are remembered. A field
// or getter that is tested as soon as it is read has its own path, so that two
// reads agree; any other value stands for itself.
func (f *Func) Subject(v ssa.Value) ident.Path {
	switch v := v.(type) {
	case *ssa.Const, *ssa.Parameter:
		return f.Value(v).Path
	case *ssa.UnOp:
		if v.Op != token.MUL {
			break
		}
		if path := f.Value(v).Path; path.Exact() && (usedAtOnce(v) || path.Depth() == 0 && path.Kind() == ident.Param) {
			return path
		}
	case *ssa.Call:
		if name, of := getter(&v.Call); of != nil && usedAtOnce(v) && f.Value(of).Path.Exact() {
			return f.Value(of).Path.Then(ident.FieldStep(ident.Getter, ident.Field{Name: name}))
		}
	}
	return f.Local(v)
}

func usedAtOnce(v ssa.Value) bool {
	uses := *v.Referrers()
	return len(uses) == 1 && uses[0].Block() == v.(ssa.Instruction).Block()
}

func getter(call *ssa.CallCommon) (name string, of ssa.Value) {
	switch {
	case call.IsInvoke() && len(call.Args) == 0:
		return call.Method.Name(), call.Value
	case len(call.Args) == 1 && (call.StaticCallee() != nil || isBuiltin(call, "len")):
		return call.Value.Name(), call.Args[0]
	}
	return "", nil
}
