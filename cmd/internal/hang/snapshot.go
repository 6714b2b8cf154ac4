package hang

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A builder turns a matched scene into a snapshot.
type builder struct {
	*scene
	reading  *stacks.Reading
	dump     *dump.Dump
	still    map[int64]bool
	snapshot graph.Snapshot
	locks    []*instance // by graph.LockID, less one
	ids      map[*instance]graph.LockID
	entries  map[*actor]int // the place of each in the snapshot
	byID     map[graph.GoroutineID]*actor
}

func newBuilder(r *stacks.Reading, s *scene, d *dump.Dump) *builder {
	b := &builder{
		scene: s, reading: r, dump: d, snapshot: graph.Snapshot{Version: graph.Version},
		ids: map[*instance]graph.LockID{}, entries: map[*actor]int{}, byID: map[graph.GoroutineID]*actor{},
	}
	for _, a := range s.actors {
		b.byID[a.id] = a
		if a.wait != nil || slices.ContainsFunc(a.holds, shown) {
			b.entry(a)
		}
	}
	b.nameLocks()
	return b
}

func shown(h *claim) bool {
	return !h.unproven || len(h.of.waits) > 0
}

// entry returns the actor's entry in the snapshot, adding it if need be.
func (b *builder) entry(a *actor) *graph.Goroutine {
	if _, ok := b.entries[a]; !ok {
		b.entries[a] = len(b.snapshot.Goroutines)
		b.snapshot.Goroutines = append(b.snapshot.Goroutines, b.goroutine(a))
	}
	return &b.snapshot.Goroutines[b.entries[a]]
}

func (b *builder) goroutine(a *actor) graph.Goroutine {
	g := graph.Goroutine{ID: a.id, More: a.count - 1}
	for _, h := range a.holds {
		if shown(h) {
			g.Holds = append(g.Holds, graph.Hold{Lock: b.id(h.of), Mode: h.Mode, Stack: h.Stack, Likely: h.likely || h.unproven, AtLeast: h.tracked.AtLeast, MaybeHandedOff: h.tracked.MaybeHandedOff})
		}
	}
	if w := a.wait; w != nil {
		g.Wait = &graph.Wait{Lock: b.id(w.of), Mode: w.Mode, Stack: w.Stack, For: a.Waited, Likely: w.likely}
	} else {
		g.State, g.Stack = state(a), a.Calls
	}
	return g
}

// addAwaits adds the waits that are stuck and matter, and then the chains from those that need an explanation.
func (b *builder) addAwaits(q *inquiry) {
	for _, w := range q.awaits {
		if w.stuck && !w.quiet {
			causes := w.causes()
			// A profile shows a goroutine that has just been woken as if it were still parked.
			w.open = len(causes) == 0 && b.dump.Profile && !q.proved(w.party)
			b.addAwait(w, causes)
		}
	}
	for _, p := range q.parties {
		drained := p.Await != nil && !p.Await.Idle() && slices.ContainsFunc(p.Await.Cases(), func(c *stacks.Case) bool { return c.Kind == graph.Pool })
		if p.wanted || drained || slices.ContainsFunc(p.actors, b.overdue) && p.Await != nil && !p.Await.Idle() {
			q.lead(b, p, 0)
		}
	}
}

// addAwait adds a wait, with a lock for each of its cases, which the helpers hold.
func (b *builder) addAwait(w *await, helpers []helper) {
	ids := map[*stacks.Case]graph.LockID{}
	var locks []graph.LockID
	add := func(kind graph.LockKind, name string) graph.LockID {
		id := b.id(&instance{Lock: stacks.Lock{Kind: kind}})
		b.snapshot.Locks[id-1].Name, b.snapshot.Locks[id-1].Open, locks = name, w.open, append(locks, id)
		return id
	}
	for _, c := range w.Await.Cases() {
		if c.Kind == graph.WaitGroup && !w.own {
			ids[c] = add(graph.Signal, c.Name)
		} else {
			ids[c] = add(c.Kind, c.Name)
		}
	}
	if len(locks) == 0 {
		add(graph.Signal, map[bool]string{true: "nothing", false: "its " + w.Activity}[w.Await.Forever])
	}
	if len(helpers) > 0 { // the case that somebody could end comes first
		i := slices.Index(locks, ids[helpers[0].of])
		locks[0], locks[i] = locks[i], locks[0]
	}
	for _, a := range w.waiters {
		g := b.entry(a)
		g.State, g.Stack, g.Wait = "", nil, &graph.Wait{Lock: locks[0], Or: locks[1:], Stack: w.Await.Stack, For: a.Waited}
	}
	for _, h := range helpers {
		for i, a := range h.actors {
			if i == 0 || h.Holds || a.wait != nil || len(h.waits) > 1 { // otherwise one stands for all
				g := b.entry(a)
				g.Holds = append(g.Holds, graph.Hold{Lock: ids[h.of], Stack: h.Stack, Likely: !b.dump.Asleep() && !w.waiters[0].Leaked})
			}
		}
	}
}

func state(a *actor) string {
	s := cmp.Or(a.State, a.Activity)
	if a.State == "semacquire" { // a WaitGroup's, before Go 1.24
		s = cmp.Or(a.Activity, s)
	}
	if a.Waited >= time.Minute {
		s += fmt.Sprintf(", %.0f minutes", a.Waited.Minutes())
	}
	return s
}

func (b *builder) id(in *instance) graph.LockID {
	if b.ids[in] == 0 {
		b.locks = append(b.locks, in)
		b.ids[in] = graph.LockID(len(b.locks))
		b.snapshot.Locks = append(b.snapshot.Locks, graph.Lock{ID: b.ids[in], Kind: cmp.Or(in.Kind, graph.Mutex), Class: in.Name, Package: in.Class().Pkg, Abandoned: in.abandoned})
		if in.tracked != nil {
			l := &b.snapshot.Locks[b.ids[in]-1]
			*l = *in.tracked
			l.ID, l.Abandoned, l.HandedOff = b.ids[in], in.abandoned, l.HandedOff && !in.abandoned
		}
	}
	return b.ids[in]
}

// nameLocks names the locks whose class does not tell them apart.
func (b *builder) nameLocks() {
	total, seen := map[string]int{}, map[string]int{}
	for _, in := range b.locks {
		total[in.Name]++
	}
	for i, in := range b.locks {
		l := &b.snapshot.Locks[i]
		seen[in.Name]++
		switch {
		case in.tracked != nil, in.Name != "" && total[in.Name] == 1:
		case in.Addr != 0:
			l.Name = fmt.Sprintf("%s@%#x", cmp.Or(in.Name, string(l.Kind)), in.Addr)
		case in.Name == "" && len(in.waits) > 0:
			l.Name = fmt.Sprintf("the %s locked at %s", l.Kind, in.waits[0].Stack.Site().Short())
		case in.Name != "":
			l.Name = fmt.Sprintf("%s#%d", in.Name, seen[in.Name])
		}
	}
}
