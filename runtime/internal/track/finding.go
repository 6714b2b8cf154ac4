package track

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A finding is a private copy of a cycle or a reread.
type finding struct {
	edges   []edgeSample
	writers []writerSample
}

type edgeSample struct {
	from, to           instance
	fromWay, toWay     Way
	fromStack, toStack *Stack
	grouped            bool
	goroutine          int64
	gates              gates
}

type writerSample struct {
	lock  instance
	stack *Stack
}

// newFinding copies a cycle, oldest edge first: the one that closed it is last.
//
//go:norace
func newFinding(last *path, closer *writer) *finding {
	f := new(finding)
	for p := last; p != nil; p = p.before {
		f.edges = append(f.edges, p.edge.sample())
		w := p.writer
		if p.before == nil {
			w = closer
		}
		if w != nil {
			f.writers = append(f.writers, writerSample{p.edge.from.node.current(), w.stack})
		}
	}
	slices.Reverse(f.edges[:len(f.edges)-1])
	return f
}

//go:norace
func (e *edge) sample() edgeSample {
	return edgeSample{e.from.node.current(), e.to.node.current(), e.fromWay, e.toWay, e.fromStack, e.toStack, e.grouped, e.goroutine, e.gates}
}

// otherGates returns the gates that the model lists: exclusive, and not from.
//
//go:norace
func (e *edgeSample) otherGates() (ids []graph.LockID) {
	for _, g := range e.gates {
		if !g.shared() && g.id() != e.from.id {
			ids = append(ids, graph.LockID(g.id()))
		}
	}
	return ids
}

// unreported reports whether a cycle's stacks are new. It spares the making of a
// report each time one bug recurs between other instances.
//
//go:norace
func (o *orderGraph) unreported(last *path) bool {
	var k key
	var distinct index[struct{}]
	for p := last; p != nil; p = p.before {
		if sites := p.edge.sites(); distinct.get(sites) == nil {
			distinct.add(sites, new(struct{}))
			k[0] += mix(mix(0, sites[0]), sites[1])
			if o.convicted.get(sites) == nil {
				o.convicted.add(sites, new(struct{}))
			}
		}
	}
	if o.reported.get(k) != nil {
		return false
	}
	o.reported.add(k, new(struct{}))
	return true
}

func address(s *Stack) uint64 { return uint64(uintptr(unsafe.Pointer(s))) }

// submit reports the finding, unless one with the same call sites has been.
func (f *finding) submit() {
	p := snapshotOf(nil)
	r := graph.Report{Kind: graph.Cycle}
	var holds []*Stack
	for i := range f.edges {
		r.Edges, holds = append(r.Edges, p.edge(&f.edges[i])), append(holds, f.edges[i].fromStack)
	}
	if len(r.Edges) == 1 {
		r.Kind = graph.Reread
	}
	for _, w := range f.writers {
		r.Writers = append(r.Writers, graph.Hold{Lock: graph.LockID(w.lock.id), Stack: p.stacks.of(load(w.stack))})
	}
	// A lock that has been handed off before may be again, by the very holds in the cycle.
	r.Locks, r.Likely = p.Locks, slices.ContainsFunc(p.Locks, func(l graph.Lock) bool { return l.HandedOff })
	reports.predict(r, holds)
}

// sites identifies the bug behind a cycle, whatever its length and instances.
func sites(edges []graph.Edge) string {
	var pairs []string
	for _, e := range edges {
		pairs = append(pairs, fmt.Sprint(e.FromStack.Site(), e.ToStack.Site(), beyondHelpers(e.FromStack, e.ToStack)))
	}
	slices.Sort(pairs)
	return strings.Join(slices.Compact(pairs), "\n")
}

// beyondHelpers returns the place that asked for an edge's second lock. Where both
// are taken through one helper, or through methods that wrap a lock, the sites
// alone would make all of a program's bugs one.
func beyondHelpers(from, to graph.Stack) graph.Frame {
	from, to = unwrapped(from), unwrapped(to)
	// How much of a stack is recorded varies, so its length says nothing.
	for i := range min(len(from), len(to)) {
		if to[i] != from[i] {
			return to[i]
		}
	}
	return to.Site()
}

func unwrapped(s graph.Stack) graph.Stack {
	for len(s) > 1 && (strings.HasSuffix(s[0].Func, ".Lock") || strings.HasSuffix(s[0].Func, ".RLock")) {
		s = s[1:]
	}
	return s
}

func (d *reportLog) firstAt(sites string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	first := !d.shown[sites]
	d.shown[sites] = true
	return first
}

//go:norace
func load(s *Stack) Stack { return *s }

// edge returns the edge as the model has it, and lists its locks.
func (p *snapshot) edge(e *edgeSample) graph.Edge {
	return graph.Edge{
		From: p.list(e.from, e.fromWay), To: p.list(e.to, e.toWay),
		FromMode: e.fromWay.mode(), ToMode: e.toWay.mode(),
		FromStack: p.stacks.of(load(e.fromStack)), ToStack: p.stacks.of(load(e.toStack)),
		Goroutine: graph.GoroutineID(e.goroutine), Gates: e.otherGates(), InOrder: e.grouped,
	}
}
