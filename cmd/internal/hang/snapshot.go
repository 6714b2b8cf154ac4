package hang

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/cmd/internal/infer"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A builder turns a matched scene into a snapshot.
type builder struct {
	*scene
	reading  *infer.Reading
	snapshot graph.Snapshot
	locks    []*instance // by graph.LockID, less one
	ids      map[*instance]graph.LockID
	entries  map[*actor]int // the place of each in the snapshot
	byID     map[graph.GoroutineID]*actor
}

func newBuilder(r *infer.Reading, s *scene) *builder {
	b := &builder{
		scene: s, reading: r, snapshot: graph.Snapshot{Version: graph.Version},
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
			g.Holds = append(g.Holds, graph.Hold{Lock: b.id(h.of), Mode: h.Mode, Stack: h.Stack, Likely: h.likely || h.unproven})
		}
	}
	if w := a.wait; w != nil {
		g.Wait = &graph.Wait{Lock: b.id(w.of), Mode: w.Mode, Stack: w.Stack, For: a.Waited, Likely: w.likely}
	} else {
		g.State, g.Stack = state(a), a.Calls
	}
	return g
}

func state(a *actor) string {
	s := cmp.Or(a.State, a.Activity)
	if a.State == "semacquire" { // older Go's word for several kinds of wait
		s = cmp.Or(a.Activity, s)
	}
	if a.Waited > 0 {
		s += fmt.Sprintf(", %.0f minutes", a.Waited.Minutes())
	}
	return s
}

func (b *builder) id(in *instance) graph.LockID {
	if b.ids[in] == 0 {
		b.locks = append(b.locks, in)
		b.ids[in] = graph.LockID(len(b.locks))
		b.snapshot.Locks = append(b.snapshot.Locks, graph.Lock{ID: b.ids[in], Kind: cmp.Or(in.Kind, graph.Mutex), Class: in.Name, Package: in.Class().Package})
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
		case in.Name != "" && total[in.Name] == 1:
		case in.Addr != 0:
			l.Name = fmt.Sprintf("%s@%#x", cmp.Or(in.Name, string(l.Kind)), in.Addr)
		case in.Name == "" && len(in.waits) > 0:
			l.Name = fmt.Sprintf("the %s locked at %s", l.Kind, in.waits[0].Stack.Site().Short())
		case in.Name != "":
			l.Name = fmt.Sprintf("%s#%d", in.Name, seen[in.Name])
		}
	}
}
