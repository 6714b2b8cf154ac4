package link_test

import (
	"slices"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

func TestEdgesAndTheirGates(t *testing.T) {
	t.Parallel()
	const nest = "func nest() { a.Lock(); b.Lock(); b.Unlock(); a.Unlock() }\n"
	const locks = "var a, b sync.Mutex\nvar g sync.RWMutex\nvar done chan int\ntype T struct{ n int }\n" + nest
	for callers, want := range map[string][]record.GateKind{
		"func F() { nest() }":                                                        nil,
		"func F() { g.Lock(); nest(); g.Unlock() }":                                  {record.Exclusive},
		"func F() { g.Lock(); nest(); g.Unlock(); g.RLock(); nest(); g.RUnlock() }":  {record.Shared},
		"func F() { g.Lock(); nest(); g.Unlock(); nest() }":                          nil,
		"func F() { g.Lock(); go nest(); g.Unlock() }":                               nil,
		"func F() { <-done; nest() }":                                                {record.After},
		"func F(wait bool) { if wait { <-done }; nest() }":                           nil,
		"func F() { defer close(done); nest() }":                                     {record.Before},
		"func F() { close(done); nest() }":                                           nil,
		"func (t *T) run() { nest() }\nfunc F() { t := new(T); go t.run() }":         {record.Alone},
		"func (t *T) run() { nest() }\nfunc F() { t := new(T); for { go t.run() } }": nil,
	} {
		edges := buildtest.Source(t, locks+callers).Own().Edges.Get()
		i := slices.IndexFunc(edges, func(e *record.Edge) bool { return e.From.Class.Name == "a" && e.To.Class.Name == "b" })
		if i < 0 {
			t.Fatalf("%s: there is no edge from a to b", callers)
		}
		var got []record.GateKind
		for _, gate := range edges[i].Gates {
			got = append(got, gate.Kind)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: the gates are %v, want %v", callers, got, want)
		}
	}
}

func TestOneInstanceIsARelockAndTwoAreANesting(t *testing.T) {
	t.Parallel()
	r := buildtest.Source(t, `
type T struct { mu sync.Mutex; next *T }
func (t *T) get() { t.mu.Lock(); t.mu.Unlock() }
func (t *T) Self() { t.mu.Lock(); defer t.mu.Unlock(); t.get() }
func (t *T) Next() { t.mu.Lock(); defer t.mu.Unlock(); t.next.get() }
func (t *T) Fresh() { t.mu.Lock(); defer t.mu.Unlock(); new(T).get() }`)
	funcs := func(pairs []record.Pair) (names []string) {
		for _, p := range pairs {
			names = append(names, p.Taken.Trace.Site.Func)
		}
		return names
	}
	o := r.Own().Observed.Get()
	if !slices.Equal(funcs(o.Relocks), []string{"T.Self"}) || !slices.Equal(funcs(o.Nestings), []string{"T.Next"}) {
		t.Errorf("relocks are in %q, and nestings in %q", funcs(o.Relocks), funcs(o.Nestings))
	}
}
