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

// Snapshot returns the state of the program's locks. It does not stop the world.
func Snapshot() graph.Snapshot {
	p := pictureOf(sampleAll())
	p.addPools()
	p.addOrder()
	s := p.Snapshot
	s.Reports, s.Totals = reports.history()
	s.PID, s.StallAfter, s.Untracked = os.Getpid(), current().Stall, !Enabled
	if len(os.Args) > 0 {
		s.Program = filepath.Base(os.Args[0])
	}
	slices.SortFunc(s.Locks, func(a, b graph.Lock) int { return cmp.Compare(a.ID, b.ID) })
	return annotated(s)
}

// A picture is a snapshot, with the samples that it was made from.
type picture struct {
	graph.Snapshot
	// samples runs parallel to Goroutines.
	samples []sample
	place   map[graph.GoroutineID]int
	stacks  symbols
	chains  chains
	ids     map[*Lock]graph.LockID
	listed  map[*node]bool
	// deadlocks is made when first needed.
	deadlocks map[graph.GoroutineID]*graph.Report
}

func pictureOf(samples []sample) *picture {
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.id, b.id) })
	p := &picture{
		Snapshot: graph.Snapshot{Version: graph.Version, Time: sys.Time(), Goroutines: make([]graph.Goroutine, len(samples))},
		samples:  samples,
		place:    make(map[graph.GoroutineID]int, len(samples)),
		stacks:   symbols{},
		chains:   chains{},
		ids:      map[*Lock]graph.LockID{},
		listed:   map[*node]bool{},
	}
	// A lock that is waited for gets a node first, so that it has the same ID in
	// every report.
	for i := range samples {
		if l := samples[i].wait.lock; l != nil {
			l.node()
		}
	}
	now := uptime()
	for i := range samples {
		p.Goroutines[i] = p.goroutine(&samples[i], now)
		p.place[p.Goroutines[i].ID] = i
	}
	p.markHandoffs()
	return p
}

func (p *picture) goroutine(s *sample, now int64) graph.Goroutine {
	g := graph.Goroutine{ID: graph.GoroutineID(s.id)}
	for i := range s.holds {
		h := &s.holds[i]
		g.Holds = append(g.Holds, graph.Hold{Lock: p.lock(h), Mode: h.way.mode(), Stack: p.stacks.of(h.stack)})
	}
	if w := &s.wait; w.lock != nil {
		g.Wait = &graph.Wait{Lock: p.lock(&w.use), Mode: w.way.mode(), Stack: p.stacks.of(w.stack), For: time.Duration(max(now-w.since, 1))}
	}
	return g
}

// lock returns the ID of the lock in use, and lists the lock.
func (p *picture) lock(u *use) graph.LockID {
	id, ok := p.ids[u.lock]
	if ok {
		return id
	}
	if n := u.lock.known(); n != nil {
		id = p.node(n, u.way)
	} else {
		id = newID()
		p.Locks = append(p.Locks, graph.Lock{ID: id, Kind: u.way.kind()})
	}
	p.ids[u.lock] = id
	return id
}

// node returns the ID of a node's lock, and lists the lock.
func (p *picture) node(n *node, way Way) graph.LockID {
	if !p.listed[n] {
		p.listed[n] = true
		l := n.describe(way)
		if l.Kind == graph.Pool {
			l.InUse = n.permitsInUse()
		}
		p.Locks = append(p.Locks, l)
	}
	return n.lockID()
}

//go:norace
func (n *node) lockID() graph.LockID { return graph.LockID(n.id) }

// deadlockOf returns the deadlock that stops a goroutine, if any.
func (p *picture) deadlockOf(id graph.GoroutineID) (*graph.Report, bool) {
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

func (p *picture) waitIDs(ids []graph.GoroutineID) []waitID {
	waits := make([]waitID, len(ids))
	for i, id := range ids {
		waits[i] = p.samples[p.place[id]].waitID()
	}
	return waits
}

func (p *picture) waitsOf(goroutines []graph.Goroutine) []waitID {
	waits := make([]waitID, len(goroutines))
	for i, g := range goroutines {
		waits[i] = p.samples[p.place[g.ID]].waitID()
	}
	return waits
}
