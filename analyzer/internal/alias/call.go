package alias

import (
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// escapedSlot has the objects that code out of sight can signal.
const escapedSlot = "escaped"

// Role returns what the op does as a call of a library function.
func (op *Op) Role() known.Role {
	if op.Kind != outline.Call {
		return known.NoRole
	}
	return op.role
}

// A call is an op with the values that it passes and gets back, which a library function may hold back.
type call struct {
	*Op
	args, results []outline.Operand
	anyArity      bool
}

func (p *Program) readOp(op *Op) {
	c := call{Op: op, args: op.Args, results: op.Results}
	switch {
	case op.Kind == outline.Bind:
		if f := p.Func(op.Callee); f != nil {
			p.pass(op, op.Args, f, 0)
		}
	case op.Kind == outline.Send:
		p.send(op.Func.node(op.Args[0].Node), op.Func.node(op.Value.Node))
	case op.Kind == outline.Recv:
		p.receive(op, op.Func.node(op.Results[0].Node))
	case op.Kind != outline.Call:
	case op.Callee.Name == "":
		p.callValue(c, op.Func.node(op.Value.Node))
	case op.Callee.Type == (ident.TypeID{}) && len(op.Args) > 0:
		p.invoke(c, op.Func.node(op.Args[0].Node), op.Callee.Name)
	default:
		p.callFunc(c, op.Callee)
	}
}

// Sent stands for an unknown value in a channel, which leaves the channel itself known.
var Sent = outline.Object{Kind: outline.Unknown, Elem: "sent"}

func (p *Program) send(value, channel *node) {
	p.watch(value, func(object int) {
		if p.objects[object].Kind == outline.Unknown {
			object = p.number(Sent)
		}
		p.add(channel, object)
	})
}

// receive yields what a channel holds, without the channel.
func (p *Program) receive(op *Op, value *node) {
	if value == nil {
		return
	}
	p.watch(op.Func.node(op.Value.Node), func(object int) {
		switch o := p.objects[object]; {
		case o == Sent:
			p.add(value, p.number(outline.Object{Kind: outline.Unknown}))
		case o.Kind != outline.Channel && o.Kind != outline.Buffered || o.Elem != op.Comm.Elem || o.Elem == "chan":
			p.add(value, object)
		}
	})
}

func (p *Program) pass(op *Op, args []outline.Operand, f *Func, first int) {
	for i, arg := range args {
		if arg.Node != 0 && first+i >= 0 && first+i < len(f.Params) {
			p.connect(op.Func.node(arg.Node), f.node(outline.Node(1+first+i)), arg.Shared)
		}
	}
}

func (p *Program) callValue(c call, value *node) {
	p.watch(value, func(object int) {
		switch o := p.objects[object]; {
		case o.Kind == outline.Function && o.ID.Type == (ident.TypeID{}):
			p.invoke(c, p.slot(outline.BoundSlot+o.ID.Name), o.ID.Name)
		case o.Kind == outline.Function:
			p.callFunc(c, o.ID)
		case o.Kind == outline.Context && len(c.args) <= 1:
			c.Cancels = append(c.Cancels, object)
		case o.Kind == outline.Unknown:
			p.callUnseen(c)
		}
	})
}

func (p *Program) invoke(c call, receiver *node, method string) {
	p.watch(receiver, func(object int) {
		switch o := p.objects[object]; {
		case p.partial && (o.Kind == outline.Unknown || o.Kind == outline.Boxed && p.records[o.ID.Type.Pkg] == nil):
			p.callUnseen(c)
		case o.Kind == outline.Boxed:
			p.dispatch(c, o.ID.Type, method, maxEmbedding)
		case method == "Done" && len(c.results) == 1 && (o.Kind >= outline.Context || o.Kind == outline.Unknown):
			p.add(c.Func.node(c.results[0].Node), object)
		}
	})
}

// dispatch calls a type's method, or else that of each embedded field that has one.
func (p *Program) dispatch(c call, t ident.TypeID, method string, depth int) {
	if _, declared := slices.BinarySearch(p.declared(t), method); declared {
		p.callFunc(c, summary.FuncID{Type: t, Name: method})
		return
	}
	if known.Awaited(t) && len(c.args) > 0 { // a WaitGroup or the like behind an interface
		p.connect(c.Func.node(c.args[0].Node), p.slot(escapedSlot), false)
	}
	for _, e := range p.embeds(t) {
		switch slot := p.slot(e.Slot); {
		case known.Awaited(e.Type) && known.RoleOf(summary.FuncID{Type: e.Type, Name: method}) != known.NoRole:
			p.connect(slot, p.slot(escapedSlot), false)
		case e.Type.Name != "" && depth > 0:
			p.dispatch(c, e.Type, method, depth-1)
		case e.Type.Name == "" && !c.dispatched[slot]:
			if c.dispatched == nil {
				c.dispatched = map[*node]bool{}
			}
			c.dispatched[slot] = true
			p.invoke(c, slot, method)
		}
	}
}

func (p *Program) callFunc(c call, id summary.FuncID) {
	if c.role != known.NoRole && id == c.Callee {
		p.callLibrary(c.Op, c.role)
		return
	}
	f := p.Func(id)
	switch {
	case f == nil && known.Opaque(id.Type.Pkg):
		p.callOpaque(c, id)
	case f == nil:
		p.callUnseen(c)
	case !c.fits(f) || c.Callee != id && slices.Contains(c.Callees, f):
	default:
		c.Callees, f.Callers = append(c.Callees, f), append(f.Callers, c.Op)
		p.pass(c.Op, c.args, f, len(f.Params)-len(c.args))
		for i, result := range c.results[:min(len(c.results), f.Results)] {
			if result.Node != 0 {
				p.connect(f.node(outline.Node(1+len(f.Params)+i)), c.Func.node(result.Node), result.Shared)
			}
		}
	}
}

// fits reports whether f takes as many arguments as the call has, with or without what it has bound.
func (c call) fits(f *Func) bool {
	bound := len(f.Params) - len(c.args)
	return c.anyArity || bound == 0 || bound == f.Captured || bound == 1 && f.ID.Type.Name != "" && c.Callee.Name == ""
}

// callUnseen is a call of code without source, which may keep what it gets and return anything.
func (p *Program) callUnseen(c call) {
	for _, arg := range c.args {
		p.connect(c.Func.node(arg.Node), p.slot(escapedSlot), false)
	}
	for _, result := range c.results {
		p.add(c.Func.node(result.Node), p.number(outline.Object{Kind: outline.Unknown}))
	}
}

// callOpaque is a call into sync, fmt or the like. It may call the funcs that it
// gets and write to a writer; and what one method of a type takes, another may return.
func (p *Program) callOpaque(c call, id summary.FuncID) {
	if id != c.Callee { // as a value, so its receiver is not in sight
		return
	}
	kept := p.slot(id.Type.Pkg + "." + id.Type.Name)
	for _, arg := range c.args {
		if n := c.Func.node(arg.Node); id.Type.Pkg == "fmt" {
			p.invoke(call{Op: c.Op, anyArity: true}, n, "Write")
		} else if id.Type.Pkg == "sync/atomic" {
			p.connect(n, kept, false)
		} else {
			p.callValue(call{Op: c.Op, anyArity: true}, n)
		}
	}
	for _, result := range c.results {
		p.connect(kept, c.Func.node(result.Node), false)
	}
}

func (p *Program) callLibrary(op *Op, role known.Role) {
	var first, last *node
	if len(op.Args) > 0 {
		first, last = op.Func.node(op.Args[0].Node), op.Func.node(op.Args[len(op.Args)-1].Node)
	}
	switch callback := (call{Op: op, anyArity: true}); role {
	case known.MakesVariable, known.MakesContext, known.MakesEndless, known.MakesTimer, known.PassesOn:
		p.makeResults(op, role, first)
	case known.CallsLater:
		p.Later = append(p.Later, op)
		p.callValue(callback, op.Func.node(op.Args[1].Node))
	case known.CallsNow, known.GroupGo, known.Borrows:
		if op.Callee.Type.Pkg != known.SQL {
			p.callValue(callback, last)
		}
	case known.Notifies:
		p.connect(first, p.slot(escapedSlot), false)
	case known.Reflects:
		p.connect(p.slot(outline.AnySlot+"chan"), p.slot(escapedSlot), false)
	case known.ReflectsCall:
		p.callByReflection(callback)
	}
}

var made = map[known.Role]outline.ObjectKind{
	known.MakesVariable: outline.Variable, known.MakesContext: outline.Context, known.MakesEndless: outline.Endless, known.MakesTimer: outline.Timer,
}

func (p *Program) makeResults(op *Op, role known.Role, parent *node) {
	for i, result := range op.Results {
		n := op.Func.node(result.Node)
		if role == known.MakesVariable && i > 0 { // the context of a group
			p.add(n, p.number(outline.Object{Kind: outline.Unknown}))
		} else if role == known.MakesEndless {
			p.add(n, p.number(outline.Object{Kind: outline.Endless}))
		} else if role != known.PassesOn {
			p.add(n, p.number(outline.Object{Kind: made[role], ID: op.Func.ID, Op: op.Index + 1}))
		}
		if i == 0 && (role == known.PassesOn || role == known.MakesContext) {
			p.connect(parent, n, false)
		}
	}
}

// callByReflection may call any func, and any exported method of the user's, that is in an empty interface.
func (p *Program) callByReflection(c call) {
	p.callValue(c, p.slot(outline.AnySlot+"func"))
	p.watch(p.slot(outline.AnySlot), func(object int) {
		t := p.objects[object].ID.Type
		if r := p.records[t.Pkg]; p.objects[object].Kind == outline.Boxed && r != nil && !r.Std {
			p.eachMethod(t, maxEmbedding, func(name string) {
				if token.IsExported(name) {
					p.dispatch(c, t, name, maxEmbedding)
				}
			})
		}
	})
}
