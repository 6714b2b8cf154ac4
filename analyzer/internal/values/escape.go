package values

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// SharedAt returns the instructions that may let another goroutine reach the
// object whose part is at path. It reports false unless f made that object.
func (f *Func) SharedAt(path ident.Path) (at []ssa.Instruction, made bool) {
	for _, step := range path.Steps(0) {
		if step.Kind != ident.Down || step.Field().Indirect {
			return nil, false
		}
	}
	v := f.Definition(path.Root())
	if _, unshared := f.made(v); !unshared {
		return nil, false
	}
	return f.escapesOf(v), true
}

// Makes reports whether path starts at an object that f makes.
func (f *Func) Makes(path ident.Path) bool {
	isNew, _ := f.made(f.Definition(path.Root()))
	return isNew
}

// made reports whether v is a new object, and one that nobody else has yet.
func (f *Func) made(v ssa.Value) (isNew, unshared bool) {
	switch v := v.(type) {
	case *ssa.Alloc:
		t, _ := ident.Deref(v.Type())
		_, cell := ident.Deref(t)
		return !cell && !callable(t), !cell && !callable(t)
	case *ssa.Extract:
		if v.Index == 0 {
			return f.made(v.Tuple)
		}
	case *ssa.Call:
		if flow, _ := f.calledFlow(&v.Call); flow != nil {
			return flow.New, flow.Unshared
		}
	}
	return false, false
}

func (f *Func) escapesOf(v ssa.Value) []ssa.Instruction {
	at, ok := f.escapes[v]
	if !ok {
		if f.escapes == nil {
			f.escapes = map[ssa.Value][]ssa.Instruction{}
		}
		f.escapes[v] = nil
		e := escape{f: f, object: v, seen: map[ssa.Value]bool{}}
		e.follow(v)
		at, f.escapes[v] = e.at, e.at
	}
	return at
}

// An escape follows the references to one object.
type escape struct {
	f      *Func
	object ssa.Value
	seen   map[ssa.Value]bool
	at     []ssa.Instruction
}

func (e *escape) follow(v ssa.Value) {
	if e.seen[v] {
		return
	}
	e.seen[v] = true
	for _, use := range *v.Referrers() {
		if e.shares(use, v) {
			e.at = append(e.at, use)
		}
	}
}

func (e *escape) shares(use ssa.Instruction, v ssa.Value) bool {
	switch use := use.(type) {
	case *ssa.FieldAddr, *ssa.MakeInterface, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.Phi, *ssa.TypeAssert:
		e.follow(use.(ssa.Value))
	case *ssa.UnOp:
		if _, field := v.(*ssa.FieldAddr); !field && use.Op == token.MUL {
			e.follow(use)
		}
	case *ssa.MakeClosure:
		e.follow(use)
		fn := use.Fn.(*ssa.Function)
		return fn.Parent() != nil && e.f.pkg.byID[IDOf(fn)].passesOn(slices.Index(use.Bindings, v))
	case *ssa.Store:
		return use.Val == v && e.stored(use)
	case *ssa.Call, *ssa.Defer:
		return e.passed(use.(ssa.CallInstruction).Common(), v)
	case *ssa.Go, *ssa.Send, *ssa.MapUpdate, *ssa.Select:
		return true
	}
	return false
}

func (e *escape) stored(store *ssa.Store) bool {
	addr := store.Addr
	for {
		field, ok := addr.(*ssa.FieldAddr)
		if !ok {
			break
		}
		addr = field.X
	}
	if cell, ok := store.Addr.(*ssa.Alloc); ok {
		e.follow(cell)
		return false
	}
	if element, ok := addr.(*ssa.IndexAddr); ok && printed(element.X) {
		return false
	}
	return !e.seen[addr]
}

// printed reports whether v is the array of a call's ...any operands.
func printed(v ssa.Value) bool {
	array, ok := v.(*ssa.Alloc)
	if !ok || array.Comment != "varargs" {
		return false
	}
	t, _ := ident.Deref(array.Type())
	operand, ok := ident.Element(t).Underlying().(*types.Interface)
	return ok && operand.Empty()
}

// passed judges a call by the callee's source if that is at hand. If not, a
// method keeps its receiver to itself and may pass on any other argument.
func (e *escape) passed(call *ssa.CallCommon, v ssa.Value) bool {
	i := slices.Index(call.Args, v)
	callee := call.StaticCallee()
	if i < 0 || callee == nil {
		return i >= 0
	}
	if f := e.f.pkg.byID[IDOf(callee)]; f != nil {
		return f.passesOn(len(f.SSA.FreeVars) + i)
	}
	return !e.f.pkg.Program.Assuming(assume.PrivateReceiver, i == 0 && callee.Signature.Recv() != nil)
}

func (f *Func) passesOn(param int) bool {
	return f == nil || param >= len(f.SSA.FreeVars)+len(f.SSA.Params) || len(f.escapesOf(f.Param(param))) > 0
}
