package values

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A store is one assignment to a field, element or global, by the function or
// by a callee.
type store struct {
	summary.Store
	instr ssa.Instruction
}

// A scan gathers what one function stores and returns.
type scan struct {
	writes []write
	*Func
	stores  []store
	homes   map[ident.Path]ident.Path // where each local object is first put
	returns []*ssa.Return

	ownership assume.Set // what the homes rest on
}

// Flow returns what f returns and what it stores for its callers, or nil if
// that is nothing of use. The first call also records f's bindings.
func (f *Func) Flow() *summary.Flow {
	if f.flowing {
		return f.flow
	}
	f.flowing = true
	defer f.pkg.Program.Note(&f.Notes)()
	s := scan{Func: f, homes: map[ident.Path]ident.Path{}}
	for _, block := range f.SSA.Blocks {
		for _, instr := range block.Instrs {
			if f.Has(instr) {
				s.visit(instr)
			}
		}
	}
	s.findOwners()
	for _, w := range s.writes {
		s.noteTraits(w.store, w.at)
	}
	s.noteLinks()
	flow := s.results()
	for _, st := range s.stores {
		s.bind(st)
		if st.Kind == 0 || !s.fromCaller(st) {
			continue
		}
		if slot, _ := st.At.Slot(); slot.Pkg == s.pkg.Record.Path && (st.Value.Shape == nil || st.Value.Shape.Type.Name == "") {
			s.pkg.traits.of(slot).open = true
		}
		if !f.pkg.Program.Exceeds(bound.Effects, len(flow.Stores)+1) {
			flow.Stores = append(flow.Stores, s.export(st))
		}
	}
	if flow.New || len(flow.Stores) > 0 || slices.ContainsFunc(flow.Returns, summary.Value.Informative) {
		f.flow = flow
	}
	return f.flow
}

func (s *scan) visit(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Return:
		if instr.Block() != s.SSA.Recover {
			s.returns = append(s.returns, instr)
		}
	case *ssa.Store:
		if refers(instr.Val.Type()) {
			if at := s.Address(instr.Addr); !at.IsZero() {
				s.assign(instr, at, instr.Val)
				s.writes = append(s.writes, write{instr, at})
			}
		}
	case *ssa.MapUpdate:
		if v := entry(instr); refers(v.Type()) {
			s.assign(instr, s.Value(instr.Map).Path.Then(ident.Step{Kind: ident.Elem}), v)
		}
	case *ssa.Send:
		if callable(instr.X.Type()) {
			s.assign(instr, s.Value(instr.Chan).Path.Then(ident.Step{Kind: ident.Elem}), instr.X)
		}
	case *ssa.MakeClosure: // such as a functional option, whose caller is out of sight
		if shape := s.Value(instr).Shape; shape != nil {
			s.inherit(instr, s.pkg.flow(shape.Func), shape.Bound, 0)
		}
	case ssa.CallInstruction:
		s.call(instr)
	}
}

// Address returns the path of the field, element or global at addr, not that
// of what it is known to hold. It is zero for any other address.
func (f *Func) Address(addr ssa.Value) ident.Path {
	switch addr := addr.(type) {
	case *ssa.Global:
		return f.Value(addr).Path
	case *ssa.IndexAddr:
		return f.Value(addr.X).Path.Then(ident.Step{Kind: ident.Elem, Key: f.Value(addr.Index).Path})
	case *ssa.FieldAddr:
		if step, ok := f.pkg.step(addr.X.Type(), addr.Field); ok {
			return f.Value(addr.X).Path.Then(step)
		}
	}
	return ident.Path{}
}

func (s *scan) assign(instr ssa.Instruction, at ident.Path, v ssa.Value) {
	value, kind := s.Value(v), slotKind(v.Type())
	if isChan(v.Type()) {
		kind = summary.Shared
	}
	if types.IsInterface(v.Type()) && ident.Locks(v.Type()) {
		s.add(instr, summary.Store{Kind: summary.Locker, At: at, Value: value})
	}
	s.add(instr, summary.Store{Kind: kind, At: at, Value: value})
}

func (s *scan) add(instr ssa.Instruction, st summary.Store) {
	items := st.Value.Choices()
	if shape := st.Value.Shape; shape != nil && shape.Collection {
		items, st.At = st.Value.Elements(), st.At.Then(ident.Step{Kind: ident.Elem})
	}
	for _, st.Value = range items {
		s.stores = append(s.stores, store{st, instr})
		object := st.Value.Path
		if _, housed := s.homes[object]; !housed && object.Kind() == ident.Local && object.Depth() == 0 && st.At.Base() != object {
			if slot, _ := st.At.Slot(); !slot.IsZero() {
				s.homes[object] = st.At
			}
		}
	}
}

func (s *scan) call(instr ssa.CallInstruction) {
	call := instr.Common()
	if _, builtin := call.Value.(*ssa.Builtin); builtin {
		return
	}
	if flow, args := s.calledFlow(call); flow != nil {
		s.inherit(instr, flow, args, 0)
		return
	}
	iface, ok := call.Value.Type().Underlying().(*types.Interface)
	if !ok || !call.IsInvoke() || !slices.ContainsFunc(call.Args, func(arg ssa.Value) bool { return callable(arg.Type()) }) {
		return
	}
	// A callback handed to an interface is kept by whichever type is behind it.
	target, details := s.Call(call)
	for _, t := range s.pkg.implementers(iface, details.Method) {
		flow := s.pkg.flow(summary.FuncID{Type: t, Name: details.Method})
		s.inherit(instr, flow, slices.Concat([]summary.Value{target}, details.Args), assume.MethodNames)
	}
}

// inherit makes a callee's stores those of the function being scanned.
func (s *scan) inherit(instr ssa.Instruction, flow *summary.Flow, args []summary.Value, assumes assume.Set) {
	if flow == nil || len(flow.Stores) == 0 {
		return
	}
	substitution := s.pkg.Program.Substitution(args)
	if call, ok := instr.(*ssa.Call); ok {
		for _, result := range Results(call) {
			substitution.Results = append(substitution.Results, s.PathOf(result))
		}
	}
	for _, st := range flow.Stores {
		at := substitution.Path(st.At)
		if st.At.Depth() > 0 { // the slot itself, whatever it is known to hold
			at = substitution.Path(st.At.Base()).Join(st.At.Unkeyed().Steps(0))
		}
		s.add(instr, summary.Store{Kind: st.Kind, At: at, Value: substitution.Value(st.Value).Assuming(s.pkg.Program.Assume(assumes))})
	}
}

// PathOf returns the path of v, which may be nil.
func (f *Func) PathOf(v ssa.Value) ident.Path {
	if v == nil {
		return ident.Path{}
	}
	return f.Value(v).Path
}

// Results returns the value of each result of call; nil for one that is unused.
func Results(call *ssa.Call) []ssa.Value {
	tuple, ok := call.Type().(*types.Tuple)
	if !ok {
		return []ssa.Value{call}
	}
	results := make([]ssa.Value, tuple.Len())
	for _, use := range *call.Referrers() {
		if extract, ok := use.(*ssa.Extract); ok {
			results[extract.Index] = extract
		}
	}
	return results
}

// results describes what the function returns.
func (s *scan) results() *summary.Flow {
	flow := &summary.Flow{}
	for i := range s.SSA.Signature.Results().Len() {
		t := s.SSA.Signature.Results().At(i).Type()
		var choices []summary.Value
		for _, ret := range s.returns {
			if !refers(t) {
				break
			} else if value := s.Value(Returned(ret, i)); ident.Element(t) != nil && ident.TypeOf(t).Name == "" {
				choices = append(choices, value.Elements()...)
			} else if value.Path != ident.Nil {
				choices = append(choices, value)
			}
		}
		if i == 0 && len(choices) > 0 && ident.Element(t) == nil {
			flow.New, flow.Unshared = s.allMade(choices)
		}
		flow.Returns = append(flow.Returns, s.exportResult(t, choices))
	}
	return flow
}

func (s *scan) exportResult(t types.Type, choices []summary.Value) summary.Value {
	for i, v := range choices {
		choices[i] = s.pkg.Program.Export(v)
	}
	if ident.Element(t) == nil || ident.TypeOf(t).Name != "" {
		return summary.OneOf(ident.Path{}, choices)
	}
	if value := summary.Collect(ident.Path{}, choices); len(value.Shape.Items) > 0 {
		return value
	}
	return summary.Value{}
}

func (s *scan) allMade(objects []summary.Value) (isNew, unshared bool) {
	unshared = true
	for _, object := range objects {
		v := s.Definition(object.Path.Root())
		made, alone := s.made(v)
		if !made || object.Path.Depth() > 0 {
			return false, false
		}
		unshared = unshared && alone && len(s.escapesOf(v)) == 0
	}
	return true, unshared
}

// fromCaller reports whether only a caller can tell what is stored.
func (s *scan) fromCaller(st store) bool {
	if slot, _ := st.At.Slot(); slot.IsZero() && st.At.Kind() != ident.Param {
		return false
	}
	value := st.Value
	if value.Shape == nil || st.Kind == summary.Locker {
		slot, _ := value.Path.Slot()
		return value.Path.Kind() == ident.Param && slot.IsZero()
	}
	found := false
	value.Walk(func(part summary.Value) {
		if part.Shape == nil && part.Path.Kind() == ident.Param && part.Path.Depth() == 0 {
			found = found || callable(s.Param(part.Path.Root().Index).Type()) || st.Kind == summary.CondVar
		}
	})
	return found
}

// export returns st in the terms of the function's callers.
func (s *scan) export(st store) summary.Store {
	rename := func(path ident.Path) summary.Value {
		for _, candidate := range []ident.Path{path, s.rehome(path)} {
			for _, ret := range s.returns {
				if len(ret.Results) > 0 && candidate.Kind() == ident.Local && candidate.Base() == s.Value(Returned(ret, 0)).Path {
					return summary.Value{Path: summary.Export(summary.Result(0).Join(candidate.Steps(0)))}
				}
			}
		}
		return summary.Value{Path: summary.Export(s.rehome(path))}
	}
	return summary.Store{Kind: st.Kind, At: rename(st.At).Path, Value: s.pkg.Program.Map(st.Value, rename)}
}
