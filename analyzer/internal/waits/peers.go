package waits

import (
	"go/token"
	"iter"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// An operation is a communication, as seen by the function nearest to it that
// knows on what.
type operation struct {
	site
	summary.Effect
}

func sitesOf(funcs []*record.Func) iter.Seq[site] {
	return func(yield func(site) bool) {
		for _, fn := range funcs {
			for _, s := range fn.Sites {
				if !yield(site{s, fn}) {
					return
				}
			}
		}
	}
}

// gather lists the operations on each class.
func (f *finder) gather(funcs []*record.Func) {
	type key struct {
		class ident.Class
		op    summary.Op
		at    token.Position
		by    *record.Site // that gives a group its job
	}
	index := map[key]int{}
	for s := range sitesOf(funcs) {
		f.sites[s.At.Position] = s
		for _, op := range f.operations(s, nil) {
			class := f.prog.Class(op.Target.Path)
			k := key{class, op.Op, op.Trace.Last.Position, nil}
			if len(op.Comm.Needs) > 0 {
				k.by = s.Site
			}
			if i, seen := index[k]; !seen {
				index[k], f.ops[class] = len(f.ops[class]), append(f.ops[class], op)
			} else if op.Trace.Len() < f.ops[class][i].Trace.Len() {
				f.ops[class][i] = op
			}
			f.incomplete = f.incomplete || lost(&op)
		}
	}
}

// lost reports whether op is on a channel that only a caller can name, and a
// bound has kept it from the summary of its function.
func lost(op *operation) bool {
	return op.Op != summary.Done && op.Op != summary.Wait && !op.Target.Path.Settled() && op.fn.Bounds != 0 && len(op.States) > 0 &&
		!slices.ContainsFunc(op.fn.Summary.Effects, func(e summary.Effect) bool {
			return e.Op == op.Op && e.Target.Path == summary.Export(op.Target.Path) && e.Trace.Last.Position == op.Trace.Last.Position
		})
}

func (f *finder) operations(s site, held []summary.Hold) (ops []operation) {
	if s.Communicates {
		f.expand(s, held, summary.Op.Comm, func(e summary.Effect) { ops = append(ops, operation{s, e}) })
	}
	return ops
}

func (f *finder) expand(s site, held []summary.Hold, wants func(summary.Op) bool, yield func(summary.Effect)) {
	defer f.prog.Note(&s.fn.Notes)()
	x := program.Expansion{Program: f.prog, Wants: func(e *summary.Effect) bool { return wants(e.Op) }, Yield: func(e summary.Effect) {
		if wants(e.Op) {
			yield(e)
		}
	}}
	x.Site(s.At, s.Effects, held)
}

// takesAt returns the locks that the site takes, itself or in what it calls or starts.
func (f *finder) takesAt(s site) []summary.Effect {
	takes, seen := f.takes[s.Site]
	if !seen {
		f.expand(s, nil, func(op summary.Op) bool { return op == summary.Take }, func(e summary.Effect) { takes = append(takes, e) })
		f.takes[s.Site] = takes
	}
	return takes
}
