package link

import (
	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/values"
)

var (
	either  = summary.Part{Kind: summary.Either}
	earlier = summary.Part{Kind: summary.Earlier}
	later   = summary.Part{Kind: summary.Later}
	nothing summary.Part
)

// tellApart gives the ends of an edge within one class the parts that
// distinguish its two objects. It returns false if the edge says nothing.
func (l *linker) tellApart(p *Pair, e *summary.Edge) bool {
	if !p.Held.Mode.Mutex() {
		return false
	}
	from, to := e.From.Role, e.To.Role
	e.From.Role, e.To.Role = ident.Role{}, ident.Role{}
	if e.From.Part, e.To.Part = l.parts(p); e.From.Part == later && from.Excludes(to) {
		e.From.Part, e.To.Part = summary.Part{Kind: summary.Kept, Field: from.Class}, summary.Part{Kind: summary.Kept, Field: to.Class}
	}
	return e.From.Part != nothing
}

func (l *linker) parts(p *Pair) (from, to summary.Part) {
	held, taken := p.Held.Path, p.Take.Target.Path
	switch {
	case p.Take.Ordered:
		return earlier, later
	case p.Site != nil && p.interchangeable():
		return either, either
	}
	if from, to = l.lineage(held.Object(), taken.Object()); from != nothing {
		return from, to
	}
	if to, from = l.lineage(taken.Object(), held.Object()); from != nothing {
		return from, to
	}
	if p.Site != nil && p.variable(held) && p.variable(taken) && !p.Held.Many {
		return p.named(held), p.named(taken)
	}
	if p.Take.Nested {
		return nothing, nothing
	}
	return later, earlier
}

// interchangeable reports whether two runs of the code can take the same two
// locks in opposite orders.
func (p *Pair) interchangeable() bool {
	path := p.Take.Target.Path
	if p.Site.Shuffled(p.Held, path) {
		return true
	}
	return p.Site.Func.Root() && p.Site.Peers(p.Held, path) && !p.captured(p.Held.Path) && !p.captured(path)
}

// captured reports whether a closure has the object from the function around
// it, which is the one that chooses.
func (p *Pair) captured(path ident.Path) bool {
	return path.Kind() == ident.Param && path.Root().Index < len(p.Site.Func.SSA.FreeVars) && !path.Keyed()
}

// variable reports whether the lock is in an object that one local value
// names, whichever way the function has branched.
func (p *Pair) variable(path ident.Path) bool {
	if p.captured(path) {
		return path.Object().Depth() == 0 && !p.Site.Func.Volatile(path.Base())
	}
	if path.Kind() != ident.Local || !path.Exact() || path.Object().Depth() > 0 {
		return false
	}
	_, chosen := p.Site.Func.Definition(path.Root()).(*ssa.Phi)
	return !chosen
}

func (p *Pair) named(path ident.Path) summary.Part {
	if fn := p.Site.Func.SSA; p.captured(path) {
		// Every closure that captures the variable knows it by its declaration.
		declared := fn.Prog.Fset.Position(fn.FreeVars[path.Root().Index].Pos())
		return summary.Part{Kind: summary.Captured, Func: values.IDOf(fn.Parent()), Local: declared.Offset}
	}
	return summary.Part{Kind: summary.Variable, Func: p.Site.Func.ID, Local: path.Root().Index}
}

// lineage names the parts of two objects of which far is reached from near. A
// field that points back, such as parent, leads against the field it undoes.
func (l *linker) lineage(near, far ident.Path) (nearPart, farPart summary.Part) {
	if near.IsZero() || far.Depth() <= near.Depth() || !far.HasPrefix(near) {
		return nothing, nothing
	}
	link := firstLink(near, far)
	if link.IsZero() {
		return nothing, nothing
	}
	traits := l.world.Traits(link)
	if traits.Back && !traits.Via.IsZero() {
		return summary.Part{Kind: summary.Below, Field: traits.Via}, summary.Part{Kind: summary.Above, Field: traits.Via}
	}
	return summary.Part{Kind: summary.Above, Field: link}, summary.Part{Kind: summary.Below, Field: link}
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
