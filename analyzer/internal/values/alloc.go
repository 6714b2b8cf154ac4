package values

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// alloc evaluates a variable that lives in memory, or a new object.
func (f *Func) alloc(v *ssa.Alloc) summary.Value {
	t, _ := ident.Deref(v.Type())
	stores := storesTo(v)
	switch t := t.Underlying().(type) {
	case *types.Array:
		return f.array(v, t)
	case *types.Struct:
		if len(stores) == 1 && !isConst(stores[0].Val) && f.variable(v) == "" {
			return f.copyOf(v, stores[0].Val)
		}
		return f.object(v)
	}
	if len(stores) == 1 && !written(v) && (refers(t) || stores[0].Block() == v.Block()) {
		return f.copyOf(v, stores[0].Val)
	}
	var choices []summary.Value
	for _, store := range stores {
		if ident.Element(t) != nil {
			choices = append(choices, f.Value(store.Val).Elements()...)
		} else if callable(t) {
			choices = append(choices, f.Value(store.Val))
		}
	}
	if ident.Element(t) != nil {
		return summary.Collect(f.Local(v), choices)
	}
	return summary.Value{Path: f.Local(v), Shape: summary.OneOf(ident.Path{}, choices).Shape}
}

func (f *Func) copyOf(v *ssa.Alloc, source ssa.Value) summary.Value {
	if !refers(source.Type()) {
		return summary.Value{Path: f.Subject(source)}
	}
	value := f.Value(source)
	if value.Path.IsZero() && value.Shape == nil {
		value.Path = f.Local(v)
	}
	return value
}

func isConst(v ssa.Value) bool {
	_, ok := v.(*ssa.Const)
	return ok
}

func storesTo(addr ssa.Value) (stores []*ssa.Store) {
	for _, use := range *addr.Referrers() {
		if store, ok := use.(*ssa.Store); ok && store.Addr == addr {
			stores = append(stores, store)
		}
	}
	return stores
}

// written reports whether code outside the function that has the variable at
// addr may assign to it.
func written(addr ssa.Value) bool {
	for _, use := range *addr.Referrers() {
		switch use := use.(type) {
		case *ssa.UnOp, *ssa.DebugRef:
		case *ssa.Store:
			if use.Addr != addr && !callable(addr.Type()) {
				return true
			}
		case *ssa.MakeClosure:
			captured := use.Fn.(*ssa.Function).FreeVars[slices.Index(use.Bindings, addr)]
			if len(storesTo(captured)) > 0 || written(captured) {
				return true
			}
		default:
			return true
		}
	}
	return false
}

// Volatile reports whether the variable at path can change during any call,
// so that nothing can be remembered of it.
func (f *Func) Volatile(path ident.Path) bool {
	if path.Depth() > 0 {
		return false
	}
	root := path.Root()
	if root.Kind == ident.Param && root.Index < len(f.SSA.FreeVars) {
		captured := f.SSA.FreeVars[root.Index]
		return len(storesTo(captured)) > 0
	}
	cell, ok := f.Definition(root).(*ssa.Alloc)
	return ok && written(cell)
}

// array evaluates an array, such as that of a variadic call.
func (f *Func) array(v *ssa.Alloc, t *types.Array) summary.Value {
	if !refers(t) {
		return f.opaque(v)
	}
	items := f.putInto(v)
	if v.Comment == "varargs" && int64(len(items)) == t.Len() {
		return summary.Value{Path: f.Local(v), Shape: &summary.Shape{Items: items, Collection: true, Listed: true}}
	}
	if len(items) == 0 {
		return f.opaque(v)
	}
	return summary.Collect(f.Local(v), items)
}

// object evaluates a new struct, with the fields that are set once to something
// from outside or something to call.
func (f *Func) object(v *ssa.Alloc) summary.Value {
	stored := map[int][]*ssa.Store{}
	var order []int
	for _, use := range *v.Referrers() {
		if addr, ok := use.(*ssa.FieldAddr); ok {
			if stores := storesTo(addr); len(stores) > 0 && refers(stores[0].Val.Type()) {
				order, stored[addr.Field] = append(order, addr.Field), append(stored[addr.Field], stores...)
			}
		}
	}
	var members []summary.Member
	for _, field := range order {
		stores := stored[field]
		if len(stores) > 1 || ident.Element(stores[0].Val.Type()) != nil || f.pkg.Program.Exceeds(bound.Choices, len(members)+1) {
			continue
		}
		step, ok := f.pkg.step(v.Type(), field)
		if value := f.Value(stores[0].Val); ok && step.Field().Indirect && lasting(value) {
			members = append(members, summary.Member{At: ident.Path{}.Then(step), Value: value})
		}
	}
	if len(members) == 0 {
		return f.opaque(v)
	}
	return summary.Value{Path: f.Local(v), Shape: &summary.Shape{Fields: members}}
}

func lasting(v summary.Value) bool {
	if s := v.Shape; s != nil && (s.Func.Name != "" || s.Type.Name != "") {
		return true
	}
	kind := v.Path.Kind()
	return kind == ident.Param || kind == ident.Global || kind == ident.Local && v.Path.Depth() > 0
}

// Returned returns result i of ret. A function with deferred calls keeps its
// results in variables; this looks through them to the value just assigned.
func Returned(ret *ssa.Return, i int) ssa.Value {
	load, ok := ret.Results[i].(*ssa.UnOp)
	if !ok || load.Op != token.MUL {
		return ret.Results[i]
	}
	if _, cell := load.X.(*ssa.Alloc); cell {
		for _, instr := range slices.Backward(ret.Block().Instrs) {
			if store, ok := instr.(*ssa.Store); ok && store.Addr == load.X {
				return store.Val
			}
		}
	}
	return load
}
