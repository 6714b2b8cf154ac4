package diagram

import (
	"fmt"
	"slices"

	"github.com/emicklei/dot"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// Bounds on a wait-for graph, beyond which nobody could read it. Rings are
// always drawn whole.
const (
	maxGoroutines = 200
	maxIdleLocks  = 200 // held, but wanted by nobody
)

// waits draws a wait-for graph.
type waits struct {
	g      *dot.Graph
	locks  graph.LockIndex
	nodes  map[graph.LockID]dot.Node
	wanted map[graph.LockID]bool
	// before maps each member of a ring to the one that waits for it.
	before map[graph.GoroutineID]graph.Goroutine
	// idle counts the holds of locks that nobody wants, drawn or not.
	idle int
}

func drawWaits(g *dot.Graph, s graph.Snapshot) {
	w := waits{g: g, locks: graph.Index(s.Locks), nodes: map[graph.LockID]dot.Node{}, wanted: map[graph.LockID]bool{}, before: rings(s)}
	for _, g := range s.Goroutines {
		if g.Wait != nil {
			for _, lock := range g.Wait.Locks() {
				w.wanted[lock] = true
			}
		}
	}
	members, others := w.split(s.Goroutines)
	shown := others[:min(len(others), maxGoroutines)]
	for _, g := range slices.Concat(members, shown) {
		w.goroutine(g)
	}
	if goroutines, locks := graph.Count(others[len(shown):]), max(w.idle-maxIdleLocks, 0); goroutines+locks > 0 {
		note := label(fmt.Sprintf("not drawn: %d goroutines, and %d holds that nobody waits for", goroutines, locks))
		g.Node("note").Attrs("shape", "plaintext", "label", note)
	}
}

// rings finds the deadlocks in the snapshot, and those reported whose waits go on.
func rings(s graph.Snapshot) map[graph.GoroutineID]graph.Goroutine {
	waiting := map[graph.GoroutineID]*graph.Wait{}
	for _, g := range s.Goroutines {
		waiting[g.ID] = g.Wait
	}
	over := func(g graph.Goroutine) bool {
		return g.Wait == nil || waiting[g.ID] == nil || waiting[g.ID].Lock != g.Wait.Lock
	}
	before := map[graph.GoroutineID]graph.Goroutine{}
	for _, r := range slices.Concat(s.Hangs(), s.Reports) {
		if (r.Kind == graph.Deadlock || r.Kind == graph.Stuck) && !r.Withdrawn && !slices.ContainsFunc(r.Waiters, over) {
			for i, g := range r.Waiters {
				before[r.Waiters[(i+1)%len(r.Waiters)].ID] = g
			}
		}
	}
	return before
}

// split returns the members of rings, and the other goroutines: like ones
// merged, and those who wait or are waited for first.
func (w *waits) split(all []graph.Goroutine) (members, others []graph.Goroutine) {
	var keys []string
	var idle []graph.Goroutine
	byHolds := map[string][]graph.Goroutine{}
	for _, g := range all {
		key := w.holdings(g, len(all) > maxGoroutines)
		if _, member := w.before[g.ID]; member {
			members = append(members, g)
		} else if key == "" && g.Wait == nil {
			idle = append(idle, g)
		} else if byHolds[key] = append(byHolds[key], g); len(byHolds[key]) == 1 {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		others = append(others, graph.Group(byHolds[key])...)
	}
	return members, append(others, graph.Group(idle)...)
}

// holdings returns a key that keeps g from merging with holders of other locks.
// In a crowd, only locks that somebody wants count.
func (w *waits) holdings(g graph.Goroutine, crowded bool) string {
	var key []byte
	for _, h := range g.Holds {
		if !crowded || w.wanted[h.Lock] {
			key = fmt.Append(key, h.Lock, " ")
		}
	}
	return string(key)
}

func (w *waits) goroutine(g graph.Goroutine) {
	n := w.g.Node(fmt.Sprint("goroutine ", g.ID))
	n.Attrs("label", label(g.String(), doing(g)), "style", "filled", "fillcolor", "white")
	before, member := w.before[g.ID]
	if g.Wait != nil {
		for _, lock := range g.Wait.Or {
			w.g.Edge(n, w.lock(lock)).Attr("label", "or").Dashed()
		}
		e := w.g.Edge(n, w.lock(g.Wait.Lock)).Attr("label", label(waitVerb(*g.Wait), site(g.Wait.Stack.Site()))).Dashed()
		if member {
			alarmNode(n)
			alarmNode(w.lock(g.Wait.Lock))
			alarmEdge(e)
		}
	}
	w.holds(g, n, before.Wait)
}

// holds draws what g holds. In a ring, blocked is the wait that it keeps going.
func (w *waits) holds(g graph.Goroutine, n dot.Node, blocked *graph.Wait) {
	for _, h := range g.Holds {
		if !w.wanted[h.Lock] {
			if w.idle++; w.idle > maxIdleLocks {
				continue
			}
		}
		e := w.g.Edge(w.lock(h.Lock), n).Attr("label", label(w.holdVerb(h), site(h.Stack.Site())))
		if blocked != nil && blocked.Lock == h.Lock {
			alarmEdge(e)
			blocked = nil
		}
	}
	if blocked != nil {
		alarmEdge(w.g.Edge(w.lock(blocked.Lock), n).Attr("label", label("readers queue behind")).Dotted())
	}
}

func (w *waits) lock(id graph.LockID) dot.Node {
	if _, drawn := w.nodes[id]; !drawn {
		l, use := w.locks.Get(id), ""
		if l.Kind == graph.Pool {
			use = fmt.Sprintf("%d of %d in use", l.InUse, l.Capacity)
		}
		w.nodes[id] = drawLock(w.g, fmt.Sprint("held ", id), l.String(), use)
	}
	return w.nodes[id]
}

func doing(g graph.Goroutine) string {
	switch {
	case g.Exited:
		return "has exited"
	case g.Wait != nil || g.State == "":
		return ""
	}
	return "[" + g.State + "] " + site(g.Stack.Site())
}

func waitVerb(w graph.Wait) string {
	if w.Mode == graph.Shared {
		return hedged("waits to read", w.Likely)
	}
	return hedged("waits for", w.Likely)
}

func (w *waits) holdVerb(h graph.Hold) string {
	switch {
	case w.locks[h.Lock].Kind.Signalled():
		return hedged("needs", h.Likely)
	case h.Mode == graph.Shared:
		return hedged("read-held by", h.Likely)
	}
	return hedged("held by", h.Likely)
}

func hedged(verb string, likely bool) string {
	if likely {
		return "likely " + verb
	}
	return verb
}
