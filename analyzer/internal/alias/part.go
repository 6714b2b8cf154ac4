package alias

import (
	"go/token"

	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// Part solves the part of a program that one package makes with some of its imports.
//
// The rest is out of sight. It can call what the package exports and any func that
// it is given, with unknown arguments, and what those return escapes to it; so does
// whatever is in an exported field or variable, or in an empty interface.
//
// Of an import, it reads what the package calls; and if that handles a channel or
// the like, all else there that does.
func Part(own *record.Record, funcs []summary.FuncID, imports []*record.Record) *Program {
	records := map[string]*record.Record{own.Path: own}
	for _, r := range imports {
		records[r.Path] = r
	}
	p := New(records)
	p.partial = true
	p.connect(p.slot(outline.AnySlot), p.slot(escapedSlot), false)
	for _, kind := range []string{"func", "chan"} {
		p.add(p.slot(outline.AnySlot+kind), p.number(outline.Object{Kind: outline.Unknown}))
	}
	p.watch(p.slot(escapedSlot), func(object int) {
		if o := p.objects[object]; o.Kind == outline.Function {
			p.expose(p.Func(o.ID))
		}
	})
	for _, id := range funcs {
		if f := p.Func(id); token.IsExported(id.Name) && token.IsIdentifier(id.Name) && (own.Name != "main" || id.Type.Name != "") {
			p.expose(f)
		}
	}
	for p.Solve() {
		for _, r := range imports {
			p.complete(r)
		}
	}
	return p
}

// complete reads all the functions of r that wait or signal, if one has been read.
func (p *Program) complete(r *record.Record) {
	waiting, reached := r.Outlines.Waiting.Get(), false
	for _, id := range waiting {
		reached = reached || p.funcs[id] != nil
	}
	for i := 0; reached && i < len(waiting); i++ {
		p.Func(waiting[i])
	}
}

func (p *Program) expose(f *Func) {
	if f == nil || f.Exposed {
		return
	}
	f.Exposed = true
	for i := f.Captured; i < len(f.Params); i++ {
		p.add(f.node(outline.Node(1+i)), p.number(outline.Object{Kind: outline.Unknown}))
	}
	for i := range f.Results {
		p.connect(f.node(outline.Node(1+len(f.Params)+i)), p.slot(escapedSlot), false)
	}
}

func (p *Program) openSlots(f *Func) {
	for _, s := range f.Slots {
		if n := f.nodes[s.Node]; s.Open && !n.open {
			n.open = true
			p.add(n, p.number(outline.Object{Kind: outline.Unknown}))
			p.connect(n, p.slot(escapedSlot), false)
		}
	}
}
