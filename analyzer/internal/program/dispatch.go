package program

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A Callee is a function that a call can reach, with its arguments.
type Callee struct {
	ID      summary.FuncID
	Summary *summary.Summary // nil if it does nothing to locks
	Args    []summary.Value
	Assumes assume.Set
}

// Method finds the method of v's concrete type. If it is promoted from an
// embedded interface, the receiver is that field and the ID is zero.
func (p *Program) Method(v summary.Value, name string) (id summary.FuncID, receiver summary.Value, found bool) {
	if v.Shape == nil || v.Shape.Type.Name == "" {
		return summary.FuncID{}, v, false
	}
	seen := map[ident.TypeID]bool{}
	for level := []summary.Value{v}; len(level) > 0; {
		var next []summary.Value
		for _, v := range level {
			if p.declares(v.Shape, name) {
				return summary.FuncID{Type: v.Shape.Type, Name: name}, v, true
			}
			if !seen[v.Shape.Type] {
				seen[v.Shape.Type], next = true, append(next, p.fields(v, func(f ident.Field) bool { return f.Embedded })...)
			}
		}
		if level = slices.DeleteFunc(slices.Clone(next), isInterface); len(level) == 0 && len(next) > 0 {
			return summary.FuncID{}, next[0], true
		}
	}
	return summary.FuncID{}, v, false
}

func isInterface(v summary.Value) bool { return v.Shape == nil || v.Shape.Type.Name == "" }

func (p *Program) declares(s *summary.Shape, name string) bool {
	if t := p.Type(s.Type); t != nil {
		return slices.ContainsFunc(t.Methods, func(m record.Method) bool { return m.Name == name && (s.Pointer || !m.Pointer) })
	}
	described, _ := p.library.Summary(summary.FuncID{Type: s.Type, Name: name}, nil)
	return described != nil
}

// fields returns the chosen fields of v, each with its concrete type.
func (p *Program) fields(v summary.Value, choose func(ident.Field) bool) (values []summary.Value) {
	t := p.Type(v.Shape.Type)
	if t == nil {
		return nil
	}
	for _, f := range t.Fields {
		if !choose(f) {
			continue
		}
		field := p.Select(v, ident.FieldStep(ident.Down, f))
		if f.Target.Name != "" {
			field = field.Typed(f.Target, f.Indirect || v.Shape.Pointer)
		}
		values = append(values, field)
	}
	return values
}

// Resolve returns the functions that a call of target can reach. It passes
// each part that it cannot resolve to open, which may be nil.
func (p *Program) Resolve(target summary.Value, call *summary.Call, open func(summary.Value, *summary.Call)) []Callee {
	r := resolver{program: p, open: open}
	r.resolve(target, call, 0)
	return r.callees
}

type resolver struct {
	program *Program
	open    func(summary.Value, *summary.Call)
	callees []Callee

	rendering []ident.TypeID // the structs whose fields are being rendered
}

func (r *resolver) resolve(target summary.Value, call *summary.Call, depth int) {
	if target.Path.Kind() == ident.Const && target.Shape == nil || r.program.Exceeds(bound.Callbacks, depth) {
		return
	}
	for _, v := range target.Choices() {
		switch s := v.Shape; {
		case call.Dispatch != summary.Direct:
			r.render(v, call, depth)
		case call.Method != "":
			r.method(v, call, depth)
		case s != nil && s.Func.Name != "":
			r.add(v, s.Func, slices.Concat(s.Bound, call.Args))
		case s != nil && s.Method != "":
			r.resolve(s.Bound[0].Assuming(v.Assumes), &summary.Call{Method: s.Method, Args: call.Args}, depth+1)
		default:
			r.unresolved(v, call)
		}
	}
}

func (r *resolver) add(target summary.Value, id summary.FuncID, args []summary.Value) {
	s, args := r.program.summary(id, args)
	r.callees = append(r.callees, Callee{id, s, args, target.Assumes})
}

func (r *resolver) unresolved(v summary.Value, call *summary.Call) {
	if r.open != nil {
		r.open(v, call)
	}
}

func (r *resolver) method(v summary.Value, call *summary.Call, depth int) {
	id, receiver, found := r.program.Method(v, call.Method)
	switch {
	case found && id.Name != "":
		r.add(v, id, slices.Concat([]summary.Value{receiver}, call.Args))
	case found:
		r.resolve(receiver, call, depth+1)
	case !isInterface(v):
	case len(call.Args) == 0 && r.program.library.Locker(call.Method) != nil:
		locker := r.program.library.Locker(call.Method)
		r.callees = append(r.callees, Callee{summary.FuncID{Name: call.Method}, locker, []summary.Value{v}, r.program.Assume(assume.LockerByName)})
	default:
		r.unresolved(v, call)
	}
}
