package alias

import (
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// Part solves the part of a program that some functions make: those of the package
// own, and of some of its imports.
//
// The rest is out of sight. It can call what the packages export and any func that
// it is given, with unknown arguments, and what those return escapes to it; so does
// whatever is in an exported field or variable, or in an empty interface. But a
// function of an import that own calls is taken to have no other callers.
func Part(own *record.Record, imports []*record.Record, funcs []summary.FuncID) *Program {
	records := map[string]*record.Record{own.Path: own}
	for _, r := range imports {
		records[r.Path] = r
	}
	p := New(records)
	p.partial = true
	p.openEmptyInterfaces()
	for _, id := range funcs {
		p.Func(id)
	}
	p.Solve()
	isOwn := func(call *Op) bool { return call.Func.Record == own }
	for _, f := range p.Funcs {
		if f.exported() && (f.Record == own || !slices.ContainsFunc(f.Callers, isOwn)) {
			p.expose(f)
		}
	}
	p.Solve()
	return p
}

// receivedSlot has the channels from which code out of sight can only receive.
const receivedSlot = "received"

// Received reports whether code out of sight can receive from the object, although that has not escaped.
func (p *Program) Received(object int) bool { return p.slot(receivedSlot).has.Has(object) }

func (f *Func) exported() bool {
	return token.IsExported(f.ID.Name) && token.IsIdentifier(f.ID.Name) && (f.Record.Name != "main" || f.ID.Type.Name != "")
}

func (p *Program) openEmptyInterfaces() {
	unknown := p.number(outline.Object{Kind: outline.Unknown})
	p.connect(p.slot(outline.AnySlot), p.slot(escapedSlot), false)
	p.add(p.slot(outline.AnySlot+"func"), unknown)
	p.add(p.slot(outline.AnySlot+"chan"), unknown)
	p.watch(p.slot(escapedSlot), func(object int) {
		if o := p.objects[object]; o.Kind == outline.Function {
			p.expose(p.Func(o.ID))
		}
	})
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
		to := escapedSlot
		if slices.Contains(f.ReceiveOnly, i) {
			to = receivedSlot
		}
		p.connect(f.node(outline.Node(1+len(f.Params)+i)), p.slot(to), false)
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
