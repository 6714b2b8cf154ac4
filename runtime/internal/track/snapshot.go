package track

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// Snapshot returns the state of the program's locks, and the other waits that have been
// proved endless. It does not stop the world.
func Snapshot() graph.Snapshot {
	p := snapshotOf(sampleAll())
	p.addAwaits(surveys.leaks())
	return p.whole()
}

// whole adds all that is not about a goroutine.
func (p *snapshot) whole() graph.Snapshot {
	p.addPools()
	p.addRefused()
	p.addOrder()
	s := p.Snapshot
	s.Reports, s.Totals = reports.history()
	s.PID, s.StallAfter, s.Untracked, s.Learning = os.Getpid(), current().Stall, !Enabled, Learning()
	if len(os.Args) > 0 {
		s.Program = filepath.Base(os.Args[0])
	}
	slices.SortFunc(s.Locks, func(a, b graph.Lock) int { return cmp.Compare(a.ID, b.ID) })
	return annotated(s)
}

// A snapshot is the model's, with the samples that it was made from.
type snapshot struct {
	graph.Snapshot
	// samples runs parallel to Goroutines.
	samples []sample
	place   map[graph.GoroutineID]int
	stacks  symbols
	chains  chains
	listed  map[uint64]bool
	// deadlocks is made when first needed.
	deadlocks map[graph.GoroutineID]*graph.Report
}

func snapshotOf(samples []sample) *snapshot {
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.id, b.id) })
	p := &snapshot{
		Snapshot: graph.Snapshot{Version: graph.Version, Time: sys.Time(), Goroutines: make([]graph.Goroutine, len(samples))},
		samples:  samples,
		place:    make(map[graph.GoroutineID]int, len(samples)),
		stacks:   symbols{},
		chains:   chains{},
		listed:   map[uint64]bool{},
	}
	now := uptime()
	for i := range samples {
		p.Goroutines[i] = p.goroutine(&samples[i], now)
		p.place[p.Goroutines[i].ID] = i
	}
	p.markHandoffs()
	return p
}

func (p *snapshot) goroutine(s *sample, now int64) graph.Goroutine {
	g := graph.Goroutine{ID: graph.GoroutineID(s.id)}
	for i := range s.holds {
		h := &s.holds[i]
		g.Holds = append(g.Holds, graph.Hold{Lock: p.lock(h), Mode: h.way.mode(), Stack: p.stacks.of(h.stack), AtLeast: max(h.seen.until(now), 0)})
	}
	if w := &s.wait; w.lock != nil {
		g.Wait = &graph.Wait{Lock: p.lock(&w.use), Mode: w.way.mode(), Stack: p.stacks.of(w.stack), For: time.Duration(max(now-w.since, 1))}
	}
	return g
}

// lock returns the ID of the lock in use, and lists the lock.
func (p *snapshot) lock(u *use) graph.LockID { return p.list(u.lock.current(), u.way) }

// An instance is a lock in one of its lives: recycling begins another.
type instance struct {
	node *node
	id   uint64
}

//go:norace
func (n *node) current() instance { return instance{n, n.id} }

// list adds a lock to the snapshot unless it is there, and returns its ID.
func (p *snapshot) list(i instance, way Way) graph.LockID {
	if !p.listed[i.id] {
		p.listed[i.id] = true
		l := i.node.describe(i.id, way)
		if l.Kind == graph.Pool {
			l.InUse = i.node.permitsInUse()
		}
		p.Locks = append(p.Locks, l)
	}
	return graph.LockID(i.id)
}

// deadlockOf returns the deadlock that stops a goroutine, if any.
func (p *snapshot) deadlockOf(id graph.GoroutineID) (*graph.Report, bool) {
	if p.deadlocks == nil {
		p.deadlocks = map[graph.GoroutineID]*graph.Report{}
		for _, r := range p.Deadlocks() {
			for _, stuck := range r.Stuck {
				p.deadlocks[stuck] = &r
			}
		}
	}
	r, ok := p.deadlocks[id]
	return r, ok
}

func (p *snapshot) waitIDs(ids []graph.GoroutineID) []waitID {
	waits := make([]waitID, len(ids))
	for i, id := range ids {
		waits[i] = p.samples[p.place[id]].waitID()
	}
	return waits
}

func (p *snapshot) waitsOf(goroutines []graph.Goroutine) []waitID {
	waits := make([]waitID, len(goroutines))
	for i, g := range goroutines {
		waits[i] = p.samples[p.place[g.ID]].waitID()
	}
	return waits
}
