// Package values tells which object an SSA value is and what can be called
// through it. It ignores control flow, and runs before any lock is followed:
// it finds what functions return and store, and what each slot is bound to.
//
// From the constructor
//
//	func New(pool *Pool) *Conn {
//		c := &Conn{pool: pool}
//		c.onClose = func() { c.pool.put(c) }
//		return c
//	}
//
// it learns a flow (the result is new, and its pool is parameter 0), a binding
// (the slot Conn.onClose is given that literal, with c being the slot's owner)
// and a trait (only a constructor sets Conn.pool, so it may point back).
package values

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A Package is the functions of the package under analysis.
type Package struct {
	Program *program.Program
	Record  *record.Record
	Locator

	ssa       *ssa.Package
	files     []*ast.File
	byID      map[summary.FuncID]*Func
	steps     map[fieldKey]ident.Step
	syntax    map[token.Pos]ast.Node
	variables map[token.Pos]string
	methods   map[string][]ident.TypeID // the types that have a method of each name
	traits    traits
	bound     map[bindingKey]bool
}

type fieldKey struct {
	of    types.Type
	index int
}

// A Func is one function, with what is known of its values.
type Func struct {
	SSA *ssa.Function
	ID  summary.FuncID
	record.Notes

	pkg     *Package
	memo    map[ssa.Value]summary.Value
	locals  []ssa.Value
	index   map[ssa.Value]ident.Path
	sites   map[token.Pos]*summary.Site
	escapes map[ssa.Value][]ssa.Instruction
	flow    *summary.Flow
	flowing bool
	last    *ssa.BasicBlock // see mainLine

	conditions map[*ssa.BasicBlock]*summary.Condition
	doom       []bool // by block
	settings   []setting
}

// New describes the types of pkg in the record that prog is for.
func New(prog *program.Program, pkg *ssa.Package, funcs []*ssa.Function, files []*ast.File, locator Locator) *Package {
	p := &Package{
		Program: prog, Record: prog.Record, ssa: pkg, files: files, Locator: locator,
		byID: map[summary.FuncID]*Func{}, steps: map[fieldKey]ident.Step{}, bound: map[bindingKey]bool{},
	}
	p.describeTypes(p.findConversions(funcs))
	return p
}

// Add finds the flows, bindings and traits of the program's layer, and returns
// its functions: in source order, each followed by its literals. All must be the
// declared functions of the package and its initializer.
func (p *Package) Add(all []*ssa.Function) (funcs []*Func) {
	p.methods = nil
	for _, fn := range all {
		funcs = p.add(funcs, fn)
	}
	for _, f := range funcs {
		if flow := f.Flow(); flow != nil {
			p.Record.Flows.Set(f.ID, flow)
		}
	}
	p.traits.conclude(p.Record)
	p.Program.Enter(p.Program.Layer)
	for _, f := range funcs {
		clear(f.memo) // made before back-pointers were known
	}
	return funcs
}

func (p *Package) add(funcs []*Func, fn *ssa.Function) []*Func {
	if len(fn.Blocks) > 0 && p.inLayer(fn.Pos()) {
		f := &Func{SSA: fn, ID: IDOf(fn), pkg: p, memo: map[ssa.Value]summary.Value{}, index: map[ssa.Value]ident.Path{}}
		funcs, p.byID[f.ID] = append(funcs, f), f
	}
	for _, literal := range fn.AnonFuncs {
		funcs = p.add(funcs, literal)
	}
	return funcs
}

// inLayer reports whether the code at pos belongs to the layer at hand. The
// package's initializer has no position, and parts in both.
func (p *Package) inLayer(pos token.Pos) bool {
	return !pos.IsValid() || summary.IsTestFile(p.ssa.Prog.Fset.Position(pos).Filename) == p.Program.Test
}

// Has reports whether an instruction of f belongs to the layer at hand.
func (f *Func) Has(instr ssa.Instruction) bool {
	return f.SSA.Pos().IsValid() || f.pkg.inLayer(instr.Pos())
}

// IDOf names a function. An instance or wrapper has the name of the function
// that it stands for.
func IDOf(fn *ssa.Function) summary.FuncID {
	if fn.Parent() != nil {
		return summary.FuncID{Type: IDOf(fn.Parent()).Type, Name: fn.Name()}
	}
	obj, _ := fn.Object().(*types.Func)
	switch {
	case obj == nil && fn.Pkg == nil, obj != nil && obj.Pkg() == nil:
		return summary.FuncID{Name: fn.Name()}
	case obj == nil || obj.Name() == "init" && obj.Signature().Recv() == nil:
		return summary.FuncID{Type: ident.TypeID{Pkg: fn.Pkg.Pkg.Path()}, Name: fn.Name()}
	case obj.Signature().Recv() != nil:
		return summary.FuncID{Type: ident.TypeOf(obj.Signature().Recv().Type()), Name: obj.Name()}
	}
	return summary.FuncID{Type: ident.TypeID{Pkg: obj.Pkg().Path()}, Name: obj.Name()}
}

func (f *Func) outermost() *ssa.Function {
	fn := f.SSA
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	return fn
}

// Name returns the name of the declared function that f is or lies within.
func (f *Func) Name() string {
	name, _, _ := strings.Cut(f.outermost().Name(), "#")
	if f.ID.Type.Name != "" {
		return f.ID.Type.Name + "." + name
	}
	return name
}

// Exported reports whether other packages can call f by name.
func (f *Func) Exported() bool { return f.SSA.Parent() == nil && token.IsExported(f.ID.Name) }

// Param returns the captured variable or parameter that a Param root stands for.
func (f *Func) Param(index int) ssa.Value {
	if captured := len(f.SSA.FreeVars); index >= captured {
		return f.SSA.Params[index-captured]
	}
	return f.SSA.FreeVars[index]
}

// Definition returns the value that a Local root of f stands for, or nil.
func (f *Func) Definition(root ident.Root) ssa.Value {
	if root.Kind != ident.Local || root.Index < 0 {
		return nil
	}
	return f.locals[root.Index]
}

func (p *Package) step(of types.Type, index int) (ident.Step, bool) {
	owner, _ := ident.Deref(of) // each mention of *T is a type of its own
	key := fieldKey{owner, index}
	if step, ok := p.steps[key]; ok {
		return step, true
	}
	field, ok := ident.FieldOf(of, index)
	if !ok {
		return ident.Step{}, false
	}
	if t := p.Program.Type(field.Owner); t != nil {
		field.Owner = cmp.Or(t.Like, field.Owner)
	}
	p.steps[key] = ident.FieldStep(ident.Down, field)
	return p.steps[key], true
}

func (p *Package) flow(id summary.FuncID) *summary.Flow {
	if flow := p.Program.Flow(id); flow != nil {
		return flow
	}
	if f := p.byID[id]; f != nil {
		return f.Flow()
	}
	return nil
}
