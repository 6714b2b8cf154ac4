// Package alias finds which objects the operands of a whole program may be, and
// with that what each call may call.
//
// It is Andersen's analysis made field-based, as in VTA: a field is one variable
// for all the structs that have it. In
//
//	c.done = make(chan bool)    // in Dial
//	go c.loop()
//	close(c.done)               // in loop
//
// the operand of close is the object of that make, and no other. Functions are
// read as calls to them turn up, so the cost follows the code that can run.
//
// It takes for granted that an error's methods, the methods that package fmt
// calls, and finalizers signal nothing.
package alias

import (
	"go/token"
	"slices"

	"golang.org/x/tools/container/intsets"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A Program is the functions that have been read, and their objects.
type Program struct {
	records map[string]*record.Record
	funcs   map[summary.FuncID]*Func
	// Funcs lists the functions in the order in which they were read.
	Funcs []*Func
	// Later lists the calls that timers and the like can make at any time.
	Later []*Op

	slots   map[string]*node
	objects []outline.Object
	numbers map[outline.Object]int
	methods map[string]map[string][]string // by package and type

	partial bool // see [Part]

	unread []*Func
	dirty  []*node
}

// A Func is a function that can run.
type Func struct {
	*outline.Func
	Record  *record.Record
	Ops     []Op
	Callers []*Op
	Exposed bool // in a [Part], code out of sight can call it

	nodes []*node
	graph *graph
}

// An Op is an operation in its function.
type Op struct {
	*outline.Op
	Func    *Func
	Index   int
	Callees []*Func
	// Cancels lists the contexts whose cancel func it may call.
	Cancels []int

	role       known.Role
	dispatched map[*node]bool // the embedded interfaces that the call has gone on through
}

// A node is a set of objects. What it gains flows on to next, and is told to its watchers.
type node struct {
	has, fresh intsets.Sparse
	next       []*node
	watchers   []func(object int)
	fed        bool // something is assigned to it
	open       bool // code out of sight reads and writes it
}

// New returns a program with the given packages, of which nothing is read yet.
func New(records map[string]*record.Record) *Program {
	p := &Program{
		records: records, funcs: map[summary.FuncID]*Func{}, slots: map[string]*node{},
		numbers: map[outline.Object]int{}, methods: map[string]map[string][]string{},
	}
	p.watch(p.slot(outline.AnySlot), p.sortBoxed)
	return p
}

// Func returns a function, or nil if it has no source. It counts as one that can run.
func (p *Program) Func(id summary.FuncID) *Func {
	f, seen := p.funcs[id]
	if r := p.records[id.Type.Pkg]; !seen && r != nil {
		if o := r.Outlines.Funcs.Get(id); o != nil {
			f = &Func{Func: o, Record: r, Ops: make([]Op, len(o.Ops)), nodes: make([]*node, 1+o.Nodes)}
			for i := range f.Ops {
				f.Ops[i] = Op{Op: &o.Ops[i], Func: f, Index: i, role: p.roleOf(o.Ops[i].Callee)}
			}
			for _, s := range f.Slots {
				f.nodes[s.Node] = p.slot(s.Name)
			}
			p.Funcs, p.unread = append(p.Funcs, f), append(p.unread, f)
		}
		p.funcs[id] = f
	}
	return f
}

func (p *Program) roleOf(id summary.FuncID) known.Role {
	if role := known.StandIn(id); role != known.NoRole && p.records[id.Type.Pkg] == nil {
		return role
	}
	return known.RoleOf(id)
}

// Solve reads all that the functions asked for so far can call, and reports whether there were any.
func (p *Program) Solve() (grew bool) {
	for grew = len(p.unread) > 0; len(p.unread)+len(p.dirty) > 0; {
		for ; len(p.unread) > 0; p.unread = p.unread[1:] {
			p.read(p.unread[0])
		}
		for ; len(p.dirty) > 0; p.dirty = p.dirty[1:] {
			p.propagate(p.dirty[0])
		}
	}
	return grew
}

func (p *Program) read(f *Func) {
	for _, s := range f.Seeds {
		p.add(f.node(s.Node), p.number(s.Object))
	}
	if p.partial {
		p.openSlots(f)
	}
	for _, m := range f.Moves {
		p.connect(f.node(m.From.Node), f.node(m.To), m.From.Shared)
	}
	for i := range f.Ops {
		p.readOp(&f.Ops[i])
	}
}

func (f *Func) node(n outline.Node) *node {
	if n != 0 && f.nodes[n] == nil {
		f.nodes[n] = new(node)
	}
	return f.nodes[n]
}

func (p *Program) slot(name string) *node {
	if p.slots[name] == nil {
		p.slots[name] = new(node)
	}
	return p.slots[name]
}

func (p *Program) number(o outline.Object) int {
	n, ok := p.numbers[o]
	if !ok {
		n, p.objects = len(p.objects), append(p.objects, o)
		p.numbers[o] = n
	}
	return n
}

// Object returns the object that has a number.
func (p *Program) Object(number int) outline.Object { return p.objects[number] }

// Objects returns the numbers of the objects that an operand of f may be, or hold.
func (f *Func) Objects(operand outline.Operand) []int {
	if n := f.nodes[operand.Node]; n != nil {
		return n.has.AppendTo(nil)
	}
	return nil
}

// Unset reports whether nothing in the program gives a value to the variable of a channel operation.
func (op *Op) Unset() bool {
	n := op.Func.nodes[op.Value.Node]
	return n != nil && !n.fed && n.has.IsEmpty()
}

// NilTestedIn reports whether f compares the variable of a channel operation with nil.
func (op *Op) NilTestedIn(f *Func) bool {
	return slices.ContainsFunc(f.Branches, func(b outline.Branch) bool {
		return b.Kind == outline.IsNil && f.nodes[b.Node] == op.Func.nodes[op.Value.Node]
	})
}

// SameVariable reports whether two channel operations read their channels from one variable or field.
func (op *Op) SameVariable(other *Op) bool {
	return op.Comm != nil && other.Comm != nil && op.Func.nodes[op.Value.Node] == other.Func.nodes[other.Value.Node]
}

// Escapes reports whether code out of sight has the object.
func (p *Program) Escapes(object int) bool { return p.slot(escapedSlot).has.Has(object) }

func (p *Program) add(n *node, object int) {
	if n != nil && n.has.Insert(object) {
		if n.fresh.IsEmpty() {
			p.dirty = append(p.dirty, n)
		}
		n.fresh.Insert(object)
	}
}

func (p *Program) addAll(n *node, objects *intsets.Sparse) {
	if objects.SubsetOf(&n.has) {
		return
	}
	var gained intsets.Sparse
	if gained.Difference(objects, &n.has); n.fresh.IsEmpty() {
		p.dirty = append(p.dirty, n)
	}
	n.has.UnionWith(&gained)
	n.fresh.UnionWith(&gained)
}

func (p *Program) connect(from, to *node, both bool) {
	if from == nil || to == nil || from == to {
		return
	}
	from.next, to.fed = append(from.next, to), true
	if p.addAll(to, &from.has); both {
		p.connect(to, from, false)
	}
}

// watch tells watcher of each object that n has or gains, once.
func (p *Program) watch(n *node, watcher func(object int)) {
	if n == nil {
		return
	}
	var settled intsets.Sparse
	settled.Difference(&n.has, &n.fresh)
	n.watchers = append(n.watchers, watcher)
	for _, object := range settled.AppendTo(nil) {
		watcher(object)
	}
}

func (p *Program) propagate(n *node) {
	var fresh intsets.Sparse
	fresh.Copy(&n.fresh)
	n.fresh.Clear()
	for _, next := range n.next {
		p.addAll(next, &fresh)
	}
	if watchers := n.watchers; len(watchers) > 0 {
		for _, object := range fresh.AppendTo(nil) {
			for _, watcher := range watchers {
				watcher(object)
			}
		}
	}
}

// sortBoxed files an object that is put in an empty interface under each assertion that could get it out.
func (p *Program) sortBoxed(object int) {
	switch o := p.objects[object]; o.Kind {
	case outline.Function:
		p.add(p.slot(outline.AnySlot+"func"), object)
	case outline.Boxed:
		p.eachMethod(o.ID.Type, maxEmbedding, func(name string) { p.add(p.slot(outline.AnySlot+name), object) })
	case outline.Context, outline.Timer, outline.Endless:
		p.add(p.slot(outline.AnySlot+"Deadline"), object)
		p.add(p.slot(outline.AnySlot+"func"), object)
		fallthrough
	default:
		p.add(p.slot(outline.AnySlot+"chan"), object)
	}
}

// maxEmbedding ends the walk through types that embed pointers to each other.
const maxEmbedding = 6

// eachMethod visits the names of a type's methods, other than those of an embedded interface.
func (p *Program) eachMethod(t ident.TypeID, depth int, visit func(name string)) {
	for _, name := range p.declared(t) {
		visit(name)
	}
	for _, e := range p.embeds(t) {
		if depth > 0 {
			p.eachMethod(e.Type, depth-1, visit)
		}
	}
}

func (p *Program) declared(t ident.TypeID) []string {
	if r := p.records[t.Pkg]; r != nil && p.methods[t.Pkg] == nil {
		p.methods[t.Pkg] = map[string][]string{}
		for id := range r.Outlines.Funcs.Entries.Get() {
			if id.Type.Name != "" && token.IsIdentifier(id.Name) {
				p.methods[t.Pkg][id.Type.Name] = append(p.methods[t.Pkg][id.Type.Name], id.Name)
			}
		}
		for _, names := range p.methods[t.Pkg] {
			slices.Sort(names)
		}
	}
	return p.methods[t.Pkg][t.Name]
}

func (p *Program) embeds(t ident.TypeID) []outline.Embed {
	if r := p.records[t.Pkg]; r != nil {
		return r.Outlines.Embeds.Get()[t]
	}
	return nil
}
