package waits

import (
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// An operation is a communication, as seen by the function nearest to it that
// knows on what.
type operation struct {
	site *flow.Site
	summary.Effect
}

func (f *finder) gather(funcs []*flow.Func) {
	type key struct {
		class ident.Class
		op    summary.Op
		at    token.Position
		by    *flow.Site // that gives a group its job
	}
	index := map[key]int{}
	for _, fn := range funcs {
		for _, site := range fn.Sites {
			f.sites[site.Where().Pos()] = site
			for _, op := range f.operations(site) {
				class := f.world.Class(op.Target.Path)
				k := key{class, op.Op, op.Trace.Last().Position, nil}
				if len(op.Comm.Needs) > 0 {
					k.by = site
				}
				if i, seen := index[k]; !seen {
					index[k], f.ops[class] = len(f.ops[class]), append(f.ops[class], op)
				} else if op.Trace.Len() < f.ops[class][i].Trace.Len() {
					f.ops[class][i] = op
				}
			}
		}
	}
}

func (f *finder) operations(site *flow.Site) (ops []operation) {
	if site.Communicates {
		site.Expand(&summary.Expansion{World: f.world, Yield: func(e summary.Effect) {
			if e.Op.Comm() {
				ops = append(ops, operation{site, e})
			}
		}}, nil)
	}
	return ops
}

// takesAt returns the locks that the site takes, itself or in what it calls or starts.
func (f *finder) takesAt(site *flow.Site) []summary.Effect {
	takes, seen := f.takes[site]
	if !seen {
		site.Expand(&summary.Expansion{World: f.world, Yield: func(e summary.Effect) {
			if e.Op == summary.Take && !e.Fresh {
				takes = append(takes, e)
			}
		}}, nil)
		f.takes[site] = slices.Clip(takes)
	}
	return takes
}
