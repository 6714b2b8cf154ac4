package link

import (
	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/values"
)

var (
	either  = record.Part{Kind: record.Either}
	earlier = record.Part{Kind: record.Earlier}
	later   = record.Part{Kind: record.Later}
	nothing record.Part
)

// tellApart gives the ends of an edge within one class the parts that
// distinguish its two objects. It returns false if the edge says nothing.
func (l *linker) tellApart(p *pair, e *record.Edge) bool {
	if !p.held.Mode.Mutex() {
		return false
	}
	from, to := e.From.Role, e.To.Role
	e.From.Role, e.To.Role = ident.Role{}, ident.Role{}
	if e.From.Part, e.To.Part = l.parts(p); e.From.Part == later && from.Excludes(to) {
		e.From.Part, e.To.Part = record.Part{Kind: record.Kept, Field: from.Class}, record.Part{Kind: record.Kept, Field: to.Class}
	}
	if e.From.Part == either && !p.site.Shuffled(p.held, p.take.Target.Path) {
		e.Assumes |= l.prog.Assume(assume.Swappable)
		if p.site.Func.SSA.Parent() != nil { // a literal has one user, such as a sort, which calls it in turn
			e.Assumes |= assume.Overlap
		}
	}
	return e.From.Part != nothing
}

func (l *linker) parts(p *pair) (from, to record.Part) {
	held, taken := p.held.Path, p.take.Target.Path
	switch {
	case p.take.Ordered:
		return earlier, later
	case p.site != nil && p.interchangeable():
		return either, either
	}
	if from, to = elements(held, taken); from != nothing {
		return from, to
	}
	if from, to = l.lineage(held.Object(), taken.Object()); from != nothing {
		return from, to
	}
	if to, from = l.lineage(taken.Object(), held.Object()); from != nothing {
		return from, to
	}
	if p.site != nil && p.variable(held) && p.variable(taken) && !p.held.Many {
		return p.named(held), p.named(taken)
	}
	if p.take.Nested {
		return nothing, nothing
	}
	return later, earlier
}

// elements names the parts of two locks that differ only in a constant key.
func elements(a, b ident.Path) (aPart, bPart record.Part) {
	for a.Depth() > 0 && a.Last() == b.Last() {
		a, b = a.Parent(), b.Parent()
	}
	x, y := a.Last().Key, b.Last().Key
	if !a.Parent().Same(b.Parent()) || x.Kind() != ident.Const || y.Kind() != ident.Const {
		return nothing, nothing
	}
	collection, _ := a.Slot()
	return record.Part{Kind: record.Element, Field: collection, Key: x.Root().Name}, record.Part{Kind: record.Element, Field: collection, Key: y.Root().Name}
}

// interchangeable reports whether two runs of the code can take the same two
// locks in opposite orders.
func (p *pair) interchangeable() bool {
	path := p.take.Target.Path
	if p.site.Shuffled(p.held, path) {
		return true
	}
	return p.site.Func.Root() && p.site.Peers(p.held, path) && !p.captured(p.held.Path) && !p.captured(path)
}

// captured reports whether a closure has the object from the function around
// it, which is the one that chooses.
func (p *pair) captured(path ident.Path) bool {
	return path.Kind() == ident.Param && path.Root().Index < len(p.site.Func.SSA.FreeVars) && !path.Keyed()
}

// variable reports whether the lock is in an object that one local value
// names, whichever way the function has branched.
func (p *pair) variable(path ident.Path) bool {
	if p.captured(path) {
		return path.Object().Depth() == 0 && !p.site.Func.Volatile(path.Base())
	}
	if path.Kind() != ident.Local || !path.Exact() || path.Object().Depth() > 0 {
		return false
	}
	_, chosen := p.site.Func.Definition(path.Root()).(*ssa.Phi)
	return !chosen
}

func (p *pair) named(path ident.Path) record.Part {
	if fn := p.site.Func.SSA; p.captured(path) {
		// Every closure that captures the variable knows it by its declaration.
		declared := fn.Prog.Fset.Position(fn.FreeVars[path.Root().Index].Pos())
		return record.Part{Kind: record.Captured, Func: values.IDOf(fn.Parent()), Local: declared.Offset}
	}
	return record.Part{Kind: record.Variable, Func: p.site.Func.ID, Local: path.Root().Index}
}

// lineage names the parts of two objects of which far is reached from near. A
// field that points back, such as parent, leads against the field it undoes.
func (l *linker) lineage(near, far ident.Path) (nearPart, farPart record.Part) {
	if near.IsZero() || far.Depth() <= near.Depth() || !far.HasPrefix(near) {
		return nothing, nothing
	}
	link := firstLink(near, far)
	if link.IsZero() {
		return nothing, nothing
	}
	traits := l.prog.Traits(link)
	if traits.Back != 0 && !traits.Via.IsZero() {
		return record.Part{Kind: record.Below, Field: traits.Via}, record.Part{Kind: record.Above, Field: traits.Via}
	}
	return record.Part{Kind: record.Above, Field: link}, record.Part{Kind: record.Below, Field: link}
}

// firstLink returns the field by which far leaves near.
func firstLink(near, far ident.Path) ident.Class {
	for _, step := range far.Steps(near.Depth()) {
		if step.Kind == ident.Down && !step.Field().Embedded {
			return step.Field().Class()
		}
	}
	return ident.Class{}
}
