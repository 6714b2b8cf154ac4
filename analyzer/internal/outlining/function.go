// Package outlining builds the outline of each function, in one pass over its SSA.
//
// Of `x := c.done; close(x)` it keeps the close alone, with the slot of the field
// done for its operand: a value that is only read from somewhere needs no node.
package outlining

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/values"
)

type builder struct {
	*Package
	*outline.Func
	fn    *ssa.Function
	nodes map[ssa.Value]outline.Node
	slots map[string]outline.Node
	made  map[ssa.Value]int   // the op that yields a value, counted from 1
	cases map[*ssa.Select]int // the index of the first op of each
	// tuples holds the nodes of the values that have several.
	tuples map[ssa.Value][]outline.Operand
	block  int
	site   int
	waits  bool // it counts among [outline.Package.Waiting]
}

// Add outlines fn. Sites gives the place of its instructions among the sites of its [record.Func].
func (p *Package) Add(fn *ssa.Function, sites map[ssa.Instruction]int) {
	id := values.IDOf(fn)
	if p.Funcs.Get(id) != nil {
		return
	}
	b := &builder{Package: p, Func: &outline.Func{ID: id, Captured: len(fn.FreeVars), Results: fn.Signature.Results().Len()}, fn: fn,
		nodes: map[ssa.Value]outline.Node{}, slots: map[string]outline.Node{}, made: map[ssa.Value]int{}, cases: map[*ssa.Select]int{}, tuples: map[ssa.Value][]outline.Operand{}}
	b.declare()
	b.Blocks = make([][]int, len(fn.Blocks))
	for _, block := range fn.DomPreorder() {
		b.block = block.Index
		for _, next := range block.Succs {
			b.Blocks[b.block] = append(b.Blocks[b.block], next.Index)
		}
		for _, instr := range block.Instrs {
			b.site = sites[instr]
			b.add(instr)
			b.addAccess(instr)
		}
	}
	b.joinPhis()
	b.addBranches()
	p.Funcs.Set(id, b.Func)
	if p.Size++; b.waits {
		p.Waiting++
	}
}

func (b *builder) declare() {
	for _, v := range b.fn.FreeVars {
		b.nodes[v], b.Params = b.newNode(), append(b.Params, outline.OtherParam)
	}
	for _, v := range b.fn.Params {
		b.nodes[v], b.Params = b.newNode(), append(b.Params, paramKind(v.Type()))
	}
	for i := range b.Results {
		t := b.fn.Signature.Results().At(i).Type()
		if ch, ok := t.Underlying().(*types.Chan); ok && ch.Dir() == types.RecvOnly && b.content(t) == own {
			b.ReceiveOnly = append(b.ReceiveOnly, i)
		}
	}
	b.Nodes += b.Results
	if syntax := b.fn.Syntax(); syntax != nil {
		_, b.LoopBody = syntax.(*ast.RangeStmt)
		start := b.fset.Position(syntax.Pos())
		b.File, b.End = start.Filename, b.line(syntax.End()-1)
		b.Files.Set(b.File, append(b.Files.Get(b.File), outline.Span{Func: b.ID, First: start.Line, Last: b.End}))
	}
}

func paramKind(t types.Type) outline.ParamKind {
	switch t.Underlying().(type) {
	case *types.Pointer:
		return outline.PointerParam
	case *types.Interface:
		if !isTypeParam(t) {
			return outline.InterfaceParam
		}
	}
	return outline.OtherParam
}

func (b *builder) add(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case ssa.CallInstruction:
		b.addCall(instr)
	case *ssa.MakeClosure:
		b.addClosure(instr)
	case *ssa.MakeChan:
		b.addMake(instr, channelOf(instr))
	case *ssa.Alloc:
		b.addAlloc(instr)
	case *ssa.MakeInterface, *ssa.ChangeInterface:
		b.box(instr.(ssa.Value), *instr.Operands(nil)[0])
	case *ssa.Store:
		b.addStore(instr)
	case *ssa.MapUpdate:
		b.move(instr.Key, instr.Map)
		b.move(instr.Value, instr.Map)
	case *ssa.Return:
		b.addReturn(instr)
	default:
		b.addComm(instr)
	}
}

func (b *builder) emit(op outline.Op, pos token.Pos) {
	op.Block, op.Site, op.Line = b.block, b.site, b.line(pos)
	b.Ops = append(b.Ops, op)
}

func (b *builder) addComm(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Send:
		op := b.comm(outline.Send, instr.Chan, instr.Pos())
		op.Args = []outline.Operand{b.operand(instr.X)}
		b.emit(op, instr.Pos())
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			op := b.comm(outline.Recv, instr.X, instr.Pos())
			op.Results = []outline.Operand{b.element(instr.X)}
			b.tuples[instr] = op.Results
			op.Comm.Ranges = instr.Block().Comment == "rangechan.loop"
			b.emit(op, instr.Pos())
			b.made[instr] = len(b.Ops)
		}
	case *ssa.Select:
		b.tuples[instr] = make([]outline.Operand, 2) // the index, and whether it received
		b.cases[instr] = len(b.Ops)
		for _, s := range instr.States {
			op := b.comm(outline.Recv, s.Chan, s.Pos)
			if s.Send != nil {
				op.Kind, op.Args = outline.Send, []outline.Operand{b.operand(s.Send)}
			} else {
				op.Results = []outline.Operand{b.element(s.Chan)}
				b.tuples[instr] = append(b.tuples[instr], op.Results[0])
			}
			op.Comm.Cases, op.Comm.Blocks = len(instr.States), instr.Blocking
			b.emit(op, instr.Pos())
		}
	}
}

func (b *builder) comm(kind outline.OpKind, ch ssa.Value, pos token.Pos) outline.Op {
	b.waits = true
	return outline.Op{Kind: kind, Value: b.operand(ch), Comm: &outline.Comm{
		Name: spell(ch), Elem: elemOf(ch.Type()), Line: b.line(pos), Cases: 1, Blocks: kind != outline.Close, Field: b.justRead(ch),
	}}
}

// element returns a new operand for what is received from ch.
func (b *builder) element(ch ssa.Value) outline.Operand {
	if t, ok := ch.Type().Underlying().(*types.Chan); ok && b.content(t.Elem()) == nothing {
		return outline.Operand{}
	}
	return outline.Operand{Node: b.newNode()}
}

// justRead reports whether v is loaded from a field or package variable in the block at hand.
func (b *builder) justRead(v ssa.Value) bool {
	load, ok := v.(*ssa.UnOp)
	if !ok || load.Block().Index != b.block {
		return false
	}
	switch load.X.(type) {
	case *ssa.FieldAddr, *ssa.Global:
		return true
	}
	return false
}

func channelOf(instr *ssa.MakeChan) outline.Object {
	o := outline.Object{Kind: outline.Buffered, Elem: elemOf(instr.Type())}
	if size, ok := instr.Size.(*ssa.Const); ok {
		if o.Size = int(size.Int64()); o.Size == 0 {
			o.Kind = outline.Channel
		}
	}
	return o
}

func (b *builder) addAlloc(instr *ssa.Alloc) {
	elem, _ := ident.Deref(instr.Type())
	if _, isStruct := elem.Underlying().(*types.Struct); isStruct && instr.Heap {
		b.addMake(instr, outline.Object{Kind: outline.Variable})
	}
}

func (b *builder) addMake(v ssa.Value, o outline.Object) {
	t := ident.TypeOf(v.Type())
	b.emit(outline.Op{Kind: outline.Make, Callee: summary.FuncID{Type: t}}, v.Pos())
	o.ID, o.Op, b.made[v] = b.ID, len(b.Ops), len(b.Ops)
	if o.Kind != outline.Variable || tracked(t) {
		b.seed(b.node(v), o)
	}
}

func (b *builder) addStore(instr *ssa.Store) {
	_, channel := instr.Val.Type().Underlying().(*types.Chan)
	if c, ok := instr.Val.(*ssa.Const); ok && channel && c.IsNil() {
		b.seed(b.node(instr.Addr), outline.Object{Kind: outline.NilChannel, ID: b.ID, Line: b.line(instr.Pos())})
	}
	b.move(instr.Val, instr.Addr)
}

func (b *builder) addReturn(instr *ssa.Return) {
	if instr.Pos().IsValid() {
		b.emit(outline.Op{Kind: outline.Return}, instr.Pos())
	}
	for i, v := range instr.Results {
		from := b.operand(v)
		if _, isNil := v.(*ssa.Const); i == 0 && !isNil {
			b.Returns = append(b.Returns, from.Origin)
		}
		b.moveTo(from, outline.Node(1+len(b.Params)+i))
	}
}

func (b *builder) addClosure(instr *ssa.MakeClosure) {
	id := values.IDOf(instr.Fn.(*ssa.Function))
	if id.Type == (ident.TypeID{}) && len(instr.Bindings) == 1 { // an interface's method
		b.moveTo(b.operand(instr.Bindings[0]), b.slot(outline.BoundSlot+id.Name))
		return
	}
	b.emit(outline.Op{Kind: outline.Bind, Callee: id, Args: b.operands(instr.Bindings)}, instr.Pos())
}

func (b *builder) addCall(instr ssa.CallInstruction) {
	call := instr.Common()
	op := outline.Op{Args: b.operands(call.Args)}
	switch callee := call.Value.(type) {
	case *ssa.Builtin:
		if b.addBuiltin(instr, callee.Name()); callee.Name() != "close" {
			return
		}
		op = b.comm(outline.Close, call.Args[0], call.Pos())
	case *ssa.Function:
		op.Callee = b.function(callee)
		b.waits = b.waits || max(known.RoleOf(op.Callee), known.StandIn(op.Callee)).Synchronizes()
		if op.Callee.Name == "Add" && known.Awaited(op.Callee.Type) && isNegative(call.Args[1]) {
			op.Callee.Name = "Done"
		}
	case *ssa.MakeClosure:
		op.Callee, op.Args = values.IDOf(callee.Fn.(*ssa.Function)), append(b.operands(callee.Bindings), op.Args...)
	default:
		op.Value = b.operand(callee)
	}
	if call.IsInvoke() {
		op.Callee, op.Value, op.Args = summary.FuncID{Name: call.Method.Name()}, outline.Operand{}, append([]outline.Operand{b.receiver(call.Value)}, b.operands(call.Args)...)
	}
	_, op.Async = instr.(*ssa.Go)
	_, op.Deferred = instr.(*ssa.Defer)
	if v := instr.Value(); v != nil {
		op.Results, b.made[v] = b.results(v), len(b.Ops)+1
	}
	b.emit(op, cmp.Or(values.CallPos(instr), instr.Pos()))
}

func (b *builder) addBuiltin(instr ssa.CallInstruction, name string) {
	switch args := instr.Common().Args; {
	case name == "copy":
		b.move(args[1], args[0])
	case name == "append" && instr.Value() != nil:
		b.move(args[0], instr.Value())
		b.move(args[1], instr.Value())
	}
}

func isNegative(v ssa.Value) bool {
	if c, ok := v.(*ssa.Const); ok {
		return constant.Sign(c.Value) < 0
	}
	negation, ok := v.(*ssa.UnOp)
	return ok && negation.Op == token.SUB
}

// results returns an operand for each result of a call, or nil if none holds anything.
func (b *builder) results(call *ssa.Call) []outline.Operand {
	tuple, several := call.Type().(*types.Tuple)
	if !several && b.node(call) != 0 {
		return []outline.Operand{{Node: b.node(call), Shared: b.content(call.Type()) == shared}}
	}
	for i := 0; several && i < tuple.Len(); i++ {
		if holds := b.content(tuple.At(i).Type()); holds != nothing {
			if b.tuples[call] == nil {
				b.tuples[call] = make([]outline.Operand, tuple.Len())
			}
			b.tuples[call][i] = outline.Operand{Node: b.newNode(), Shared: holds == shared}
		}
	}
	return b.tuples[call]
}

// joinPhis comes last, since a loop's values are used before they are defined.
func (b *builder) joinPhis() {
	for _, block := range b.fn.Blocks {
		for _, instr := range block.Instrs {
			phi, ok := instr.(*ssa.Phi)
			if !ok {
				break
			}
			for _, v := range phi.Edges {
				b.move(v, phi)
			}
		}
	}
}
