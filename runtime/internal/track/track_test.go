//go:build !lockgraph_off

package track

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/seam"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// A bench drives the tracker by hand, as the overlay's hooks do. Its host collects
// an allocation when the test says so.
type bench struct {
	*testing.T
	g       *Goroutine
	reports []graph.Report
}

func newBench(t *testing.T) *bench {
	b := &bench{T: t}
	Host(&seam.Runtime{
		Self: func() uintptr { return 1 }, Lives: func(uintptr, int64) bool { return true },
		Watch: func(p unsafe.Pointer) *uintptr { return new(uintptr(p)) },
	})
	b.g = Self(sys.OwnHeader().ID)
	Forget()
	Configure(func(s *Settings) { s.Order = true })
	t.Cleanup(Intercept(func(r *graph.Report) bool { b.reports = append(b.reports, *r); return false }))
	t.Cleanup(collectAll)
	return b
}

//go:norace
func (*bench) collect(m *sync.Mutex) { *ref(m).known().allocation = 0 }

//go:norace
func collectAll() {
	for _, n := range addresses.slots {
		if n != nil {
			*n.allocation = 0
		}
	}
	sweepSideTable()
}

func ref(m *sync.Mutex) Ref { return SyncRef(unsafe.Pointer(m)) }

// nest takes the locks in turn, at places that site tells apart.
func (b *bench) nest(site uintptr, locks ...*sync.Mutex) {
	for i, m := range locks {
		b.g.Acquired(ref(m), Exclusive, &Stack{site, uintptr(i + 1)})
	}
	for _, m := range slices.Backward(locks) {
		b.g.Release(ref(m))
	}
}

func (b *bench) wantCycles(n int) {
	b.Helper()
	if len(b.reports) != n {
		b.Errorf("got %d reports, want %d: %v", len(b.reports), n, b.reports)
	}
}

func TestOnlyANestedLockGetsANode(t *testing.T) {
	b, alone, outer, inner := newBench(t), new(sync.Mutex), new(sync.Mutex), new(sync.Mutex)
	b.nest(1, alone)
	b.nest(2, outer, inner)
	if ref(inner).known() == nil || ref(outer).known() == nil || ref(alone).known() != nil {
		t.Error("want nodes for the nested locks alone")
	}
}

func TestLockStartsAfresh(t *testing.T) {
	type entry struct {
		_     int
		locks [2]struct{ mu sync.Mutex }
	}
	for name, c := range map[string]struct {
		between func(*bench, *entry)
		cycles  int
	}{
		"not while it lives":     {func(*bench, *entry) {}, 1},
		"at a reused address":    {func(b *bench, e *entry) { b.collect(&e.locks[1].mu) }, 0},
		"after a trip in a pool": {func(_ *bench, e *entry) { Recycled(e) }, 0},
		"not for a neighbour's":  {func(_ *bench, e *entry) { Recycled(&e.locks[0]); Recycled((*entry)(nil)); Recycled(nil) }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			b, table, e := newBench(t), new(sync.Mutex), new(entry)
			b.nest(1, table, &e.locks[1].mu)
			c.between(b, e)
			b.nest(2, &e.locks[1].mu, table)
			b.wantCycles(c.cycles)
		})
	}
}

func TestLockZeroedWhileHeldIsNoLongerHeld(t *testing.T) {
	b, m := newBench(t), new(sync.Mutex)
	b.g.Acquired(ref(m), Exclusive, &Stack{1})
	b.nest(2, m)
	if holds := b.g.sample().holds; len(holds) > 0 {
		t.Errorf("it still has %d holds", len(holds))
	}
}

func TestHandoffVoidsOnlyEarlierHolds(t *testing.T) {
	b, m, other, taker := newBench(t), new(sync.Mutex), new(sync.Mutex), Self(1<<40)
	taker.Acquired(ref(m), Exclusive, &Stack{1})
	taker.Acquired(ref(other), Exclusive, &Stack{2})
	b.g.Release(ref(m))
	b.g.Acquired(ref(m), Exclusive, &Stack{3})
	if theirs, ours := taker.sample().holds, b.g.sample().holds; len(theirs) != 1 || theirs[0].stack[0] != 2 || len(ours) != 1 {
		t.Errorf("the taker holds %v, and the next %v", theirs, ours)
	}
	b.g.Release(ref(m))
	if taker.Release(ref(other)); ref(other).known().handedOff {
		t.Error("another lock's hand-off counts for this one")
	}
}

func TestTableSharesItsEdgesUntilOneMatters(t *testing.T) {
	b, table, entries := newBench(t), new(sync.Mutex), make([]sync.Mutex, 5000)
	for i := range entries {
		b.nest(1, table, &entries[i])
	}
	if s := Snapshot(); len(s.Edges) > maxAlike || len(s.Notes) != 1 || ref(&entries[4000]).known().vertex != nil {
		t.Errorf("the snapshot has %d edges, and notes %q", len(s.Edges), s.Notes)
	}
	b.nest(2, &entries[4000], table)
	b.wantCycles(1)
}

func TestSideTableAgainstAMap(t *testing.T) {
	b, locks, random := newBench(t), make([]sync.Mutex, 2000), rand.New(rand.NewPCG(1, 2))
	model := map[*sync.Mutex]*node{}
	for step := range 50_000 {
		switch m := &locks[random.IntN(len(locks))]; {
		case ref(m).known() != model[m]:
			t.Fatalf("step %d: the table and the map differ", step)
		case step%5000 == 0:
			sweepSideTable()
		case model[m] == nil:
			model[m] = ref(m).node()
		case random.IntN(3) == 0:
			b.collect(m)
			delete(model, m)
		}
	}
}

func TestHeldLockKeepsItsNameAndAges(t *testing.T) {
	b, m := newBench(t), new(sync.Mutex)
	held := func() graph.Hold { return snapshotOf([]sample{b.g.sample()}).Goroutines[0].Holds[0] }
	before := time.Now()
	b.g.Acquired(ref(m), Exclusive, &Stack{1})
	first := held()
	time.Sleep(60 * time.Millisecond)
	if later := held(); later.Lock != first.Lock || later.AtLeast < 20*time.Millisecond || later.AtLeast > time.Since(before) {
		t.Errorf("it was %+v, and after %v is %+v", first, time.Since(before), later)
	}
	b.g.Release(ref(m))
	b.g.Acquired(ref(m), Exclusive, &Stack{1})
	if again := held(); again.AtLeast > time.Since(before)-60*time.Millisecond {
		t.Errorf("a new hold has lasted %v", again.AtLeast)
	}
	b.g.Release(ref(m))
}

func TestJobsLockedForAWorkerAreNotNested(t *testing.T) {
	b, jobs, worker := newBench(t), make([]sync.Mutex, 1000), Self(1<<41)
	const backlog = 20
	for i := range len(jobs) + backlog {
		if i < len(jobs) {
			b.g.Acquired(ref(&jobs[i]), Exclusive, &Stack{1})
		}
		if i >= backlog {
			worker.Release(ref(&jobs[i-backlog]))
		}
	}
	if ref(&jobs[len(jobs)-1]).known().vertex != nil {
		t.Error("the last job is in the order graph")
	}
}

func TestSavedGraphGoesOutOfDateWhileSomebodyWaits(t *testing.T) {
	b, m := newBench(t), new(sync.Mutex)
	old := current()
	Configure(func(s *Settings) { s.Grace = time.Millisecond })
	defer Configure(func(s *Settings) { *s = old })
	idle := Shape()
	b.g.Wait(ref(m), Exclusive, &Stack{1}, nil)
	time.Sleep(5 * time.Millisecond)
	waiting := Shape()
	b.g.EndWait()
	if waiting == idle || Shape() != idle {
		t.Errorf("the shape went from %d to %d to %d", idle, waiting, Shape())
	}
}
