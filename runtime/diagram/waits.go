package diagram

import (
	"fmt"
	"slices"
	"time"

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
	g      *digraph
	locks  graph.LockIndex
	nodes  map[graph.LockID]node
	wanted map[graph.LockID]bool
	faults
	// idle counts the holds of locks that nobody wants, drawn or not.
	idle int
}

func drawWaits(g *digraph, s graph.Snapshot, v graph.Verdict) {
	w := waits{g: g, locks: graph.Index(s.Locks), nodes: map[graph.LockID]node{}, wanted: map[graph.LockID]bool{}, faults: findFaults(s, v)}
	all := withStalls(s.Goroutines, v.Stalls)
	for _, g := range all {
		if g.Wait != nil {
			for _, lock := range g.Wait.Locks() {
				w.wanted[lock] = true
			}
		}
	}
	members, others := w.split(all)
	shown := others[:min(len(others), maxGoroutines)]
	for _, g := range slices.Concat(members, shown) {
		w.goroutine(g)
	}
	if goroutines, locks := graph.Count(others[len(shown):]), max(w.idle-maxIdleLocks, 0); goroutines+locks > 0 {
		note(g, fmt.Sprintf("not drawn: %d goroutines, and %d holds that nobody waits for", goroutines, locks))
	}
}

// split returns the members of rings, and the other goroutines: like ones
// merged, the stuck first, then those who wait or are waited for.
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
	stuck := slices.DeleteFunc(slices.Clone(others), func(g graph.Goroutine) bool { return !w.isStuck(g) })
	return members, slices.Concat(stuck, slices.DeleteFunc(others, w.isStuck), graph.Group(idle))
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
	// One that gave up a wait may be in the snapshot again, for what it does now.
	n := w.g.node(fmt.Sprint("goroutine ", g.ID, gaveUp(g)))
	n.set("label", label(g.String(), doing(g)), "style", "filled", "fillcolor", "white")
	if g.Wait != nil {
		w.wait(g, n)
	}
	if gaveUp(g) {
		return
	}
	w.holds(g, n, w.before[g.ID].Wait)
}

func (w *waits) wait(g graph.Goroutine, n node) {
	tone, faulty := w.toneOf(g)
	for i, lock := range g.Wait.Locks() {
		text := label("or")
		if i == 0 {
			text = label(waitVerb(*g.Wait), site(g.Wait.Stack.Site()), waited(*g.Wait))
		}
		e := w.g.edge(n, w.lock(lock), text).set("style", "dashed")
		if faulty {
			tone.node(n)
			tone.node(w.lock(lock))
			tone.edge(e)
		}
	}
}

// holds draws what g holds. In a ring, blocked is the wait that it keeps going.
func (w *waits) holds(g graph.Goroutine, n node, blocked *graph.Wait) {
	for _, h := range g.Holds {
		if !w.wanted[h.Lock] {
			if w.idle++; w.idle > maxIdleLocks {
				continue
			}
		}
		e := w.g.edge(w.lock(h.Lock), n, label(w.holdVerb(h), site(h.Stack.Site()), age(h)))
		if blocked != nil && slices.Contains(blocked.Locks(), h.Lock) {
			alarm.edge(e)
			blocked = nil
		} else if w.stalled[h.Lock] {
			warning.edge(e)
		}
	}
	if blocked != nil {
		alarm.edge(w.g.edge(w.lock(blocked.Lock), n, label("readers queue behind")).set("style", "dotted"))
	}
}

func (w *waits) lock(id graph.LockID) node {
	if _, drawn := w.nodes[id]; !drawn {
		l := w.locks.Get(id)
		w.nodes[id] = drawLock(w.g, fmt.Sprint("held ", id), l.String(), condition(l))
	}
	return w.nodes[id]
}

func condition(l graph.Lock) string {
	switch {
	case l.Capacity > 0:
		return fmt.Sprintf("%d of %d in use", l.InUse, l.Capacity)
	case l.Abandoned:
		return "left locked"
	}
	return ""
}

func gaveUp(g graph.Goroutine) bool { return g.Wait != nil && g.Wait.GaveUp }

func waited(w graph.Wait) string {
	if w.For < time.Second {
		return ""
	}
	return "for " + graph.Rounded(w.For).String()
}

func age(h graph.Hold) string {
	if h.AtLeast < time.Second {
		return ""
	}
	return "for at least " + h.AtLeast.Truncate(time.Second).String()
}

func doing(g graph.Goroutine) string {
	switch {
	case g.Exited:
		return "has exited"
	case g.State == "":
		return ""
	}
	return "[" + g.State + "] " + site(g.Stack.Site())
}

func waitVerb(w graph.Wait) string {
	switch {
	case w.GaveUp:
		return "keeps giving up on"
	case w.Mode == graph.Shared:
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
