package program

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// Map returns v with each value in it, itself included, replaced by what f
// makes of its path. A shape that v has goes before the one that f gives.
func (p *Program) Map(v summary.Value, f func(ident.Path) summary.Value) summary.Value {
	return p.mapAt(1, v, f)
}

func (p *Program) mapAt(depth int, v summary.Value, f func(ident.Path) summary.Value) summary.Value {
	base := f(v.Path).Assuming(v.Assumes)
	if v.Shape == nil || p.Exceeds(bound.Depth, depth) {
		return base
	}
	s := *v.Shape
	if s.Func.Name == "" && s.Method == "" && len(s.Items)+len(s.Fields) == 0 && !s.Collection {
		if base.Shape != nil {
			return base.Typed(s.Type, s.Pointer)
		}
		base.Shape = v.Shape
		return base
	}
	each := func(values []summary.Value) []summary.Value {
		values = slices.Clone(values)
		for i := range values {
			values[i] = p.mapAt(depth+1, values[i], f)
		}
		return values
	}
	s.Bound, s.Items, s.Fields = each(s.Bound), each(s.Items), slices.Clone(s.Fields)
	if !s.Listed {
		s.Items = summary.Distinct(s.Items)
	}
	for i, m := range s.Fields {
		s.Fields[i].Value = p.mapAt(depth+1, m.Value, f)
	}
	base.Shape = &s
	return base
}

// Export returns v as a function's callers may see it: without its locals.
func (p *Program) Export(v summary.Value) summary.Value {
	return p.Map(v, func(path ident.Path) summary.Value { return summary.Value{Path: summary.Export(path)} })
}

// ExportEffect returns e as it stands outside its function.
func (p *Program) ExportEffect(e summary.Effect) summary.Effect {
	if e.Op == summary.Invoke {
		e.Target, e.Call = p.Export(e.Target), e.Call.Map(p.Export)
	} else {
		e.Target = summary.Value{Path: summary.Export(e.Target.Path), Assumes: e.Target.Assumes}
	}
	if short := p.shortened(e.Target.Path); short != e.Target.Path {
		e.Target.Path, e.Blurred = short, true
	}
	e.Held = slices.Clone(e.Held)
	for i := range e.Held {
		e.Held[i].Path, e.Held[i].Own = summary.Export(e.Held[i].Path), false
	}
	released := e.Released
	e.Released = nil
	for _, r := range released {
		e.Released = union(e.Released, []summary.Lock{{Path: p.shortened(summary.Export(r.Path)), Mode: r.Mode}})
	}
	return e
}

// shortened forgets the start of a long path, so that recursion over a list
// comes to rest. A path that names no one object has less to lose.
func (p *Program) shortened(path ident.Path) ident.Path {
	if path.Exact() && p.Exceeds(bound.Depth, path.Depth()) || !path.Exact() && path.Depth() >= p.limits[bound.Depth] {
		return path.Forget()
	}
	return path
}
