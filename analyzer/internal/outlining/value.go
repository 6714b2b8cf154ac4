package outlining

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/values"
)

func (b *builder) newNode() outline.Node {
	b.Nodes++
	return outline.Node(b.Nodes)
}

func (b *builder) slot(name string) outline.Node {
	if b.slots[name] == 0 {
		b.slots[name] = b.newNode()
		b.Slots = append(b.Slots, outline.Slot{Node: b.slots[name], Name: name})
	}
	return b.slots[name]
}

func (b *builder) seed(n outline.Node, o outline.Object) outline.Node {
	if n != 0 {
		b.Seeds = append(b.Seeds, outline.Seed{Node: n, Object: o})
	}
	return n
}

func (b *builder) move(from, to ssa.Value) {
	if b.node(from) != 0 {
		b.moveTo(b.operand(from), b.node(to))
	}
}

func (b *builder) moveTo(from outline.Operand, to outline.Node) {
	if from.Node != 0 && to != 0 && from.Node != to {
		b.Moves = append(b.Moves, outline.Move{From: from, To: to})
	}
}

func (b *builder) operand(v ssa.Value) outline.Operand {
	return outline.Operand{Node: b.node(v), Origin: b.origin(v), Shared: b.content(v.Type()) == shared}
}

func (b *builder) operands(vs []ssa.Value) []outline.Operand {
	operands := make([]outline.Operand, len(vs))
	for i, v := range vs {
		operands[i] = b.operand(v)
	}
	return operands
}

// node returns the node of v. What is read from a variable or a collection has that one's node.
func (b *builder) node(v ssa.Value) outline.Node {
	if b.content(v.Type()) == nothing {
		return 0
	}
	n, ok := b.nodes[v]
	if !ok {
		n = b.findNode(v)
		b.nodes[v] = n
	}
	return n
}

func (b *builder) findNode(v ssa.Value) outline.Node {
	switch v := v.(type) {
	case *ssa.Const:
		return 0
	case *ssa.Global:
		return b.variable(v.String(), ident.TypeID{}, v.Type(), v.Object() != nil && importable(v.Object()))
	case *ssa.Function:
		return b.seed(b.newNode(), outline.Object{Kind: outline.Function, ID: b.function(v)})
	case *ssa.MakeClosure:
		return b.node(v.Fn)
	case *ssa.FieldAddr:
		return b.field(v.X, v.Field)
	case *ssa.Field:
		return b.field(v.X, v.Field)
	case *ssa.TypeAssert:
		return b.asserted(v)
	case *ssa.Extract:
		return b.extracted(v)
	case *ssa.UnOp:
		if v.Op == token.ARROW {
			return b.tuples[v][0].Node
		}
	case *ssa.Alloc, *ssa.Phi, *ssa.Call, *ssa.MakeChan, *ssa.MakeMap, *ssa.MakeSlice, *ssa.MakeInterface:
		return b.newNode()
	}
	return b.source(v)
}

// source returns the node of the first operand of a load, an index, a conversion or the like.
func (b *builder) source(v ssa.Value) outline.Node {
	if instr, ok := v.(ssa.Instruction); ok {
		if operands := instr.Operands(nil); len(operands) > 0 && b.node(*operands[0]) != 0 {
			return b.node(*operands[0])
		}
	}
	return b.seed(b.newNode(), outline.Object{Kind: outline.Unknown}) // as from an unsafe.Pointer
}

func (b *builder) extracted(v *ssa.Extract) outline.Node {
	switch tuple := v.Tuple.(type) {
	case *ssa.Call, *ssa.Select, *ssa.UnOp:
		return b.tuples[tuple][v.Index].Node
	case *ssa.TypeAssert:
		return b.asserted(tuple)
	case *ssa.Next:
		return b.source(tuple.Iter)
	}
	return b.source(v.Tuple)
}

func (b *builder) field(object ssa.Value, index int) outline.Node {
	t, _ := ident.Deref(object.Type())
	s, ok := t.Underlying().(*types.Struct)
	if owner := ident.TypeOf(t); ok && !known.Awaited(owner) {
		f := s.Field(index)
		return b.variable(b.slotOf(f, owner), owner, types.NewPointer(f.Type()), importable(f) && (token.IsExported(owner.Name) || f.Pkg().Path() != b.ID.Type.Pkg))
	}
	return b.node(object) // a timer stands for its channel
}

func importable(v types.Object) bool { return v.Exported() && v.Pkg().Name() != "main" }

// variable returns the slot of a field or package variable, which may be a WaitGroup or the like itself.
func (b *builder) variable(name string, owner ident.TypeID, address types.Type, open bool) outline.Node {
	if n := b.slots[name]; n != 0 {
		return n
	}
	n := b.slot(name)
	b.Slots[len(b.Slots)-1].Open = open
	t, _ := ident.Deref(address)
	if _, pointer := ident.Deref(t); !pointer && tracked(ident.TypeOf(t)) {
		b.seed(n, outline.Object{Kind: outline.Variable, ID: summary.FuncID{Type: owner, Name: name}})
	}
	return n
}

// box follows x into an interface.
func (b *builder) box(boxed, x ssa.Value) {
	t, to := x.Type(), b.node(boxed)
	if types.IsInterface(t) && !isTypeParam(t) && to != 0 {
		return // they have one node
	}
	typ, hasMethods := b.boxed(t)
	if to == 0 && (hasMethods || b.node(x) != 0) && isAny(boxed.Type()) {
		to = b.slot(outline.AnySlot)
	}
	if hasMethods {
		b.seed(to, typ)
		b.instantiate(typ.ID.Type.Pkg, typeArguments(t))
	}
	from := b.receiver(x)
	from.Shared = false
	b.moveTo(from, to)
}

// receiver is operand, but gives the value of a type parameter the types that this may be.
func (b *builder) receiver(x ssa.Value) outline.Operand {
	operand := b.operand(x)
	if isTypeParam(x.Type()) {
		operand.Node = b.newNode()
		b.moveTo(b.operand(x), operand.Node)
		b.moveTo(outline.Operand{Node: b.slot(typeArgumentSlot + b.ID.Type.Pkg)}, operand.Node)
	}
	return operand
}

// typeArgumentSlot, with an import path, has the types with which anything of that package is instantiated.
const typeArgumentSlot = "type arguments "

func (b *builder) function(fn *ssa.Function) summary.FuncID {
	id := values.IDOf(fn)
	if fn.Parent() == nil {
		b.instantiate(id.Type.Pkg, fn.TypeArgs())
	}
	return id
}

func (b *builder) instantiate(pkg string, args []types.Type) {
	for _, t := range args {
		if typ, hasMethods := b.boxed(t); hasMethods {
			b.seed(b.slot(typeArgumentSlot+pkg), typ)
		} else if isTypeParam(t) {
			b.moveTo(outline.Operand{Node: b.slot(typeArgumentSlot + b.ID.Type.Pkg)}, b.slot(typeArgumentSlot+pkg))
		}
	}
}

func typeArguments(t types.Type) []types.Type {
	t, _ = ident.Deref(t)
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return slices.Collect(named.TypeArgs().Types())
	}
	return nil
}

func (b *builder) asserted(v *ssa.TypeAssert) outline.Node {
	if n := b.node(v.X); n != 0 {
		return n
	}
	n := b.newNode()
	b.moveTo(outline.Operand{Node: b.slot(outline.AnySlot + assertedKey(v.AssertedType))}, n)
	return n
}

// assertedKey says which of all that is in empty interfaces an assertion to t can yield.
func assertedKey(t types.Type) string {
	for range maxNesting {
		switch u := t.Underlying().(type) {
		case *types.Signature:
			return "func"
		case *types.Interface:
			if methods := slices.Collect(u.Methods()); len(methods) > 0 { // the longest name is the most telling
				return slices.MaxFunc(methods, func(a, b *types.Func) int { return cmp.Compare(len(a.Name()), len(b.Name())) }).Name()
			}
		case *types.Pointer, *types.Slice, *types.Map:
			t = u.(interface{ Elem() types.Type }).Elem()
		}
	}
	return "chan"
}

// origin returns the variable from which v is reached through fields.
func (b *builder) origin(v ssa.Value) outline.Origin {
	for range maxOriginSteps {
		if op := b.made[v]; op != 0 {
			return outline.Origin(-op)
		}
		switch u := v.(type) {
		case *ssa.Parameter, *ssa.FreeVar:
			return outline.Origin(b.nodes[v])
		case *ssa.Alloc:
			v = onlyValue(u)
		case *ssa.Extract:
			if choice, ok := u.Tuple.(*ssa.Select); ok {
				return outline.Origin(-1 - b.received(choice, u.Index))
			}
			v = u.Tuple
		case *ssa.FieldAddr, *ssa.Field, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface:
			v = *v.(ssa.Instruction).Operands(nil)[0]
		case *ssa.UnOp:
			if _, channel := u.X.Type().Underlying().(*types.Chan); channel {
				return 0
			}
			v = u.X
		default:
			return 0
		}
	}
	return 0
}

// received returns the index of the op that yields a member of a select's tuple, or -1.
func (b *builder) received(choice *ssa.Select, member int) int {
	next := 2 // after the index, and whether it received
	for i, s := range choice.States {
		if s.Send == nil {
			if next++; next > member && member >= 2 {
				return b.cases[choice] + i
			}
		}
	}
	return -1
}

// maxOriginSteps ends the walk through a variable that is set from itself.
const maxOriginSteps = 16

// onlyValue returns the one value that its function stores in a variable, or nil.
func onlyValue(variable *ssa.Alloc) (value ssa.Value) {
	const maxUses = 64 // keeps a function linear
	if len(*variable.Referrers()) > maxUses {
		return nil
	}
	for _, use := range *variable.Referrers() {
		if store, ok := use.(*ssa.Store); ok && store.Addr == variable {
			if value != nil {
				return nil
			}
			value = store.Val
		}
	}
	return value
}

// spell returns v as the source would, or "".
func spell(v ssa.Value) string {
	switch v := v.(type) {
	case *ssa.Parameter, *ssa.FreeVar, *ssa.Global:
		return v.Name()
	case *ssa.Alloc:
		if v.Comment != "complit" && v.Comment != "new" {
			return v.Comment
		}
	case *ssa.Phi:
		return v.Comment
	case *ssa.UnOp:
		return spell(v.X)
	case *ssa.ChangeType:
		return spell(v.X)
	case *ssa.FieldAddr:
		f, _ := ident.FieldOf(v.X.Type(), v.Field)
		return cmp.Or(spell(v.X), f.Owner.Name) + "." + f.Name
	case *ssa.Call:
		if v.Call.IsInvoke() {
			return cmp.Or(spell(v.Call.Value), "ctx") + "." + v.Call.Method.Name() + "()"
		} else if fn := v.Call.StaticCallee(); fn != nil {
			return fn.Name() + "()"
		}
	}
	return ""
}
