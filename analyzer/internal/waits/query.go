package waits

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

// maxQueryCalls is how far below the holder of a connection another query is looked for.
const maxQueryCalls = 3

// nestedQueries returns the places that ask a database for a connection while they have one.
// A connection has no object, so the database must be the same by its path or its class.
func (f *finder) nestedQueries() (found []record.Stall) {
	for _, fn := range f.Funcs {
		for i := range fn.Ops {
			outer := &fn.Ops[i]
			if !asksDatabase(outer) || outer.Role() != known.Acquires {
				continue
			}
			for _, op := range f.connected(outer) {
				if inner := f.query(outer, op, maxQueryCalls); inner != nil {
					link := record.Link{Kind: record.Shares, Has: record.Op{Trace: f.trace(outer)}, Parked: record.Op{Trace: f.trace(inner...)}}
					if f.concerns(link.Has.Trace, link.Parked.Trace) {
						found = append(found, record.Stall{Links: []record.Link{link}, Assumes: assume.FullPool})
					}
					break
				}
			}
		}
	}
	return found
}

func calls(op *alias.Op, typ string, names ...string) bool {
	return op.Callee.Type == ident.TypeID{Pkg: known.SQL, Name: typ} && (names == nil || slices.Contains(names, op.Callee.Name))
}

func asksDatabase(op *alias.Op) bool {
	return calls(op, "DB") && op.Role() != known.NoRole && !op.Async
}

// connected returns the ops that run while the connection of outer is surely kept: between two
// calls of its rows' Next, or before its transaction is committed.
func (f *finder) connected(outer *alias.Op) (ops []*alias.Op) {
	fn := outer.Func
	on := func(op *alias.Op) bool { return len(op.Args) > 0 && source(op, op.Args[0].Origin) == outer }
	ends := func(op *alias.Op) bool { return op == outer || on(op) && op.Role() == known.Releases && !op.Deferred }
	for i := range fn.Ops {
		if use := &fn.Ops[i]; on(use) && (calls(use, "Rows", "Next") || calls(use, "Tx", "Commit") && !use.Deferred) {
			from := outer
			if use.Callee.Name == "Next" {
				from = use
			}
			since := from.After(ends)
			for j, sooner := range use.Before(ends) {
				if op := &fn.Ops[j]; sooner && since[j] && !op.Deferred {
					ops = append(ops, op)
				}
			}
		}
	}
	return ops
}

// query returns the chain by which op asks the database of outer, whenever nothing fails; or nil.
func (f *finder) query(outer, op *alias.Op, depth int) []*alias.Op {
	if asksDatabase(op) && f.sameDatabase(outer, op) {
		return []*alias.Op{op}
	}
	if depth == 0 || starts(op) || len(op.Callees) > 1 && op.Func != outer.Func || len(op.Callees) > maxCallees {
		return nil
	}
	for _, callee := range op.Callees {
		for i := range callee.Ops {
			if inner := f.query(outer, &callee.Ops[i], depth-1); inner != nil && unconditional(inner[0]) {
				return append([]*alias.Op{op}, inner...)
			}
		}
	}
	return nil
}

func unconditional(op *alias.Op) bool {
	for e := range (alias.Search{Avoid: op.Is}).Departures(op.Func, alias.Point{}) {
		if e.Kind != outline.Failed && e.Kind != outline.Exhausted && (alias.Search{Returns: true}).Finds(op.Func, e.To) {
			return false
		}
	}
	return true
}

func (f *finder) sameDatabase(a, b *alias.Op) bool {
	if f.site(a) == nowhere || f.site(b) == nowhere {
		return false
	}
	p, q := f.site(a).Effects[0].Call.Args[0].Path, f.site(b).Effects[0].Call.Args[0].Path
	if a.Func == b.Func {
		return p.Same(q)
	}
	return !f.prog.Class(p).IsZero() && f.prog.Class(p) == f.prog.Class(q) && p.Depth() == q.Depth()
}
