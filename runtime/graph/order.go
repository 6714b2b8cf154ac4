package graph

import "slices"

// An Edge of the order graph says that To was taken while From was held.
type Edge struct {
	From     LockID `json:"from"`
	To       LockID `json:"to"`
	FromMode Mode   `json:"from_mode,omitempty"`
	ToMode   Mode   `json:"to_mode,omitempty"`
	// FromStack and ToStack are where each was taken.
	FromStack Stack `json:"from_stack,omitempty"`
	ToStack   Stack `json:"to_stack,omitempty"`
	// Goroutine is the first that was seen to do it; zero if unknown.
	Goroutine GoroutineID `json:"goroutine,omitempty"`
	// Gates lists the other locks that were held exclusively every time.
	Gates []LockID `json:"gates,omitempty"`
	// InOrder says that one call of InOrder took both. That call may take either
	// first, so such edges come in pairs, one each way.
	InOrder bool `json:"in_order,omitempty"`
	// Origin says how the edge is known.
	Origin Origin `json:"origin,omitempty"`
}

// Site returns the call that makes the edge: the one, on the way to To, in the
// function that took From. Where the stacks do not show that, it is To's site.
func (e Edge) Site() Frame {
	for _, f := range e.ToStack {
		i := slices.IndexFunc(e.FromStack, func(held Frame) bool { return held.Func == f.Func && held.File == f.File })
		if i >= 0 && e.FromStack[i] != f {
			return f
		}
	}
	return e.ToStack.Site()
}

// An Origin says how an edge is known.
type Origin string

// The origins. A running program's edges are all Observed, the zero value.
const (
	Observed Origin = ""
	// Possible is found in the source, and was not seen in a run.
	Possible Origin = "possible"
	// Exercised is found in the source, and was seen in a run.
	Exercised Origin = "exercised"
	// Unexpected was seen in a run, but is not found in the source.
	Unexpected Origin = "unexpected"
)

// An Order is the order graph of a snapshot, prepared for searching. It must not
// be used by several goroutines at once.
type Order struct {
	locks     LockIndex
	search    Search[*Edge]
	component map[LockID]int
}

// NewOrder prepares the graph of those edges, in linear time.
func NewOrder(locks []Lock, edges []Edge) *Order {
	o := &Order{locks: Index(locks), component: Components(func(yield func(from, to LockID) bool) {
		for i := 0; i < len(edges) && yield(edges[i].From, edges[i].To); i++ {
		}
	})}
	o.search.Written = func(id LockID) bool { return o.locks[id].Written }
	for i := range edges {
		if o.cyclic(edges[i]) {
			o.search.Add(edges[i].arc())
		}
	}
	return o
}

func (e *Edge) arc() *Arc[*Edge] {
	return &Arc[*Edge]{Edge: e, From: e.From, To: e.To, FromMode: e.FromMode, ToMode: e.ToMode, InOrder: e.InOrder, Gates: e.Gates}
}

func (o *Order) cyclic(e Edge) bool {
	return o.component[e.From] != 0 && o.component[e.From] == o.component[e.To]
}

// Cycle returns a shortest cycle that starts with an edge of the graph and can
// deadlock, as [Search.Cycle] defines that, or nil. An edge from a lock to itself
// is no cycle.
func (o *Order) Cycle(first Edge) (cycle []Edge) {
	if o.cyclic(first) && first.From != first.To {
		for _, e := range o.search.Cycle(first.arc()) {
			cycle = append(cycle, *e)
		}
	}
	return cycle
}
